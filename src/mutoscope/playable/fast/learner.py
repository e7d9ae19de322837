"""Training the fast model: first find the agent, then learn to draw from the model's own rollouts."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mutoscope.nn.cells import to_planes
from mutoscope.playable.fast.motion import LONGEST_STEP, NOISE_LEVELS, distances, moving_cells
from mutoscope.playable.fast.network import FastNetwork
from mutoscope.playable.fast.predictor import CONTEXT
from mutoscope.playable.fast.rollouts import out_of_nowhere, picture_loss, saturation_loss, wear
from mutoscope.playable.fast.search import Views, attention_loss, wilfulness
from mutoscope.playable.fast.survey import centre_on_agent, survey_play, survey_scene
from mutoscope.playable.fast.tracker import CANDIDATES
from mutoscope.playable.fast.windows import Windows
from mutoscope.playable.review import review
from mutoscope.training.devices import Compute
from mutoscope.training.learner import Batch, Learner
from mutoscope.training.optimizer import MuonWithAdam
from mutoscope.video.clips import Clips
from mutoscope.video.framing import Frames

# The search for the agent takes a share of the budget, within limits on its steps.
_SEARCH_SHARE, _LONGEST_SEARCH_SHARE = 0.1, 0.5
_FEWEST_SEARCH_STEPS, _MOST_SEARCH_STEPS = 200, 3000
_SEARCH_CLIPS = 8
_ROLLOUT = 4  # frames
_CELLS_A_FRAME = 2048  # over all the windows of a batch
_CUDA_BATCH_FACTOR = 4
_TRACKED_FRAMES = 256
_ALIGNMENT_WEIGHT = 15
_DECAY_SHARE = 0.7  # of the budget, over which the learning rate falls to zero
_TRACKER_RATES, _PREDICTOR_RATES = (0.02, 0.005), (0.025, 0.003)  # of Muon, and of Adam


class FastLearner(Learner):
    clip_length = CONTEXT + _ROLLOUT + 1  # the loss looks one frame ahead

    def __init__(self, network: FastNetwork, clips: Clips, compute: Compute) -> None:
        super().__init__()
        self.network, self._clips, self._compute = network, clips, compute
        self._extent = survey_scene(network, clips)
        self._window_side = min(max(self._extent + 3, 6), 16)  # room for a moving thing, and a margin
        network.to(compute.device)
        self.tracker_optimizer = MuonWithAdam(network.tracker, *_TRACKER_RATES, compute)
        self.predictor_optimizer = MuonWithAdam(network.predictor, *_PREDICTOR_RATES, compute)
        self.habits = nn.Buffer(torch.zeros(3, CANDIDATES, device=compute.device))
        self.search_steps = nn.Buffer(torch.tensor(0))
        self.agent_found = nn.Buffer(torch.tensor(False))
        # The agent in each frame of the footage, filled in as clips need it.
        self.positions = nn.Buffer(torch.full((len(clips.frames), 2), torch.nan))
        self._search_step = compute.accelerate(self._search)
        self._rollout_step = compute.accelerate(self._roll_out)

    def batch_shape(self, progress: float) -> tuple[int, int]:
        factor = _CUDA_BATCH_FACTOR if self._compute.is_cuda else 1
        if self._search_progress(progress) < 1:
            return factor * _SEARCH_CLIPS, CONTEXT + 1
        return factor * _CELLS_A_FRAME // self._window_side**2, self.clip_length

    def train_step(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        self.network.train()
        device = self._compute.device
        if (searched := self._search_progress(progress)) < 1:
            self.search_steps.add_(1)
            self.agent_found.fill_(False)
            return self._search_step(batch.frames, torch.full((), searched, device=device))
        if not self.agent_found:
            centre_on_agent(self.network, self._clips)
            self._survey()
            self.agent_found.fill_(True)
        positions = self._track(batch.indices[:, CONTEXT - 1 : -1]).to(device, non_blocking=True)
        return self._rollout_step(batch.frames, positions, torch.full((), progress, device=device))

    def publish(self) -> dict[str, Tensor]:
        if not self.agent_found:
            self._survey()
        return self.network.state_dict()

    def review(self, batch: Batch) -> tuple[dict[str, float], Frames]:
        return review(self.network.eval(), batch.frames)

    def _survey(self) -> None:
        self.positions.fill_(torch.nan)  # the tracker has changed
        survey_play(self.network, self._clips, self._track)

    def _search_progress(self, progress: float) -> float:
        steps = int(self.search_steps)
        if self.agent_found and steps >= _FEWEST_SEARCH_STEPS:  # a larger budget reopens a search cut short
            return 1
        usual = min(progress / _SEARCH_SHARE, steps / _FEWEST_SEARCH_STEPS)
        return max(usual, progress / _LONGEST_SEARCH_SHARE, steps / _MOST_SEARCH_STEPS)

    def _search(self, frames: Tensor, progress: Tensor) -> dict[str, Tensor]:
        """On whole frames: the predictor guesses without the action, and the tracker points at its errors."""
        network, predictor = self.network, self.network.predictor
        foreground = network.foreground(frames)
        *past, real = foreground.unbind(1)
        with self._compute.autocast():
            drawn = predictor(past, predictor.scene(network.background[None])).foreground
            sighting = network.tracker(foreground[:, -2:])
            with torch.no_grad():
                earlier = network.tracker(foreground[:, -3]).positions
        surprise = (drawn - real).square().mean(-1)
        loss = 100 * surprise.mean()
        commitment = (3 * progress - 1).clamp(0, 1)
        attention = attention_loss(sighting.scores, surprise.detach(), max(1, self._extent / 2), commitment)
        views = Views(foreground[:, -2:], network.cell, max(2.5, 0.7 * self._extent))
        alignment = views.alignment_loss(sighting)
        self.habits.lerp_(views.habits(earlier, sighting.positions), 0.02)
        network.tracker.wilfulness.copy_(wilfulness(self.habits))

        warm_up = (10 * progress + 0.1).clamp(max=1)
        self.predictor_optimizer.minimize(loss, 0.5 * warm_up)
        tracker_loss = attention + _ALIGNMENT_WEIGHT * (3 * progress).clamp(max=1) * alignment
        self.tracker_optimizer.minimize(tracker_loss, warm_up * (2 - 2 * progress).clamp(max=1))
        return {"loss": loss.detach(), "attention": attention.detach(), "alignment": alignment.detach()}

    def _roll_out(self, frames: Tensor, positions: Tensor, progress: Tensor) -> dict[str, Tensor]:
        """On windows: draw several frames, each from the last, following the agent's real steps.

        A real step is its action's centre plus CADDY's variability. Play uses the centre alone.
        """
        network, predictor, cell = self.network, self.network.predictor, self.network.cell
        # Chosen by past motion alone. Windows on what is about to appear would teach that it always does.
        moving = moving_cells(frames[:, CONTEXT - 2], frames[:, CONTEXT - 1], cell)
        windows = Windows(moving, self._window_side, cell)
        background = windows.cut(to_planes(network.background, cell).permute(1, 2, 0)[None, None])[0]
        real = (windows.cut(frames) - background) / network.contrast
        _time, _clips, rows, columns, _channels = real.shape
        track = windows.relative(positions)
        unbroken = track.diff(dim=0).norm(dim=-1).amax(0) <= LONGEST_STEP * cell
        beyond_agent = distances(track[:-1], track[1:], rows, columns, cell) > network.agent_radius + 1
        by_chance = out_of_nowhere(real[:-1], NOISE_LEVELS / network.contrast, CONTEXT) & beyond_agent
        # What the predictor cannot know is filled in from the footage, and so costs it nothing.
        knowable = (windows.inside & unbroken[:, None, None] & ~by_chance)[..., None].float()

        past, drawn, logits = list(wear(real[:CONTEXT])), [], []
        with self._compute.autocast():
            cues = predictor.cue(rows, columns, track[:-1].flatten(0, 1), track[1:].flatten(0, 1))
            scene = predictor.scene(background, windows.places).to(cues.dtype)
            for step, cue in enumerate(cues.chunk(_ROLLOUT)):
                drawing = predictor(past[-CONTEXT:], scene + cue)
                drawn.append(real[CONTEXT + step].lerp(drawing.foreground, knowable[step]))
                logits.append(drawing.gate_logits)
                past.append(drawn[-1].detach())
        loss = picture_loss(torch.stack(drawn), real[CONTEXT - 1 :]) + sum(map(saturation_loss, logits))
        self.predictor_optimizer.minimize(loss, ((1 - progress) / _DECAY_SHARE).clamp(max=1))
        return {"loss": loss.detach()}

    def _track(self, indices: NDArray[np.int64]) -> Tensor:
        """The agent's positions (..., xy) in the footage's frames `indices`."""
        known = self.positions.numpy()
        missing = np.unique(indices[np.isnan(known[indices, 0])])
        for start in range(0, len(missing), _TRACKED_FRAMES):
            part = missing[start : start + _TRACKED_FRAMES]
            frames = torch.from_numpy(self._clips.frames[part]).to(self._compute.device)
            known[part] = self.network.locate(frames).cpu().numpy()
        return torch.from_numpy(known[indices])
