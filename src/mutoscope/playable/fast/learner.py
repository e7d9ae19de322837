"""Training the fast model: first find the agent, then learn to draw from the model's own rollouts."""

import numpy as np
import torch
from torch import Tensor, nn

from mutoscope.errors import require
from mutoscope.nn.cells import to_cells
from mutoscope.playable.directions import cluster_steps, straighten
from mutoscope.playable.fast.losses import picture_loss
from mutoscope.playable.fast.network import FastNetwork
from mutoscope.playable.fast.predictor import CONTEXT
from mutoscope.playable.fast.tracker import alignment_loss, attention_loss
from mutoscope.playable.fast.windows import MOVED_LEVELS, choose_windows
from mutoscope.playable.fast.x import X
from mutoscope.playable.review import review
from mutoscope.training.devices import Compute
from mutoscope.training.learner import Batch, Learner
from mutoscope.training.optimizer import MuonWithAdam
from mutoscope.video.clips import Clips
from mutoscope.video.framing import Frames

_SEARCH_SHARE = X("search", 0.12)
_ROLLOUT = X("rollout", 4)
_SURVEY_PIXELS = 3_000_000


class FastLearner(Learner):
    clip_length = CONTEXT + _ROLLOUT

    def __init__(self, network: FastNetwork, clips: Clips, compute: Compute) -> None:
        super().__init__()
        self.network, self._clips, self._compute = network, clips, compute
        self._survey_scene()
        network.to(compute.device)
        self.tracker_optimizer = MuonWithAdam(network.tracker, X("tlr", 0.02), X("talr", 0.005), compute)
        self.predictor_optimizer = MuonWithAdam(network.predictor, X("lr", 0.01), X("alr", 0.003), compute)
        self.agent_found = nn.Buffer(torch.tensor(False))
        # The agent in each frame of the footage, filled in as clips need it.
        self.positions = nn.Buffer(torch.full((len(clips.frames), 2), torch.nan))
        self._search_step = compute.accelerate(self._search)
        self._rollout_step = compute.accelerate(self._roll_out)

    def batch_shape(self, progress: float) -> tuple[int, int]:
        return (X("sbatch", 8), CONTEXT + 1) if self._searching(progress) else (X("batch", 32), self.clip_length)

    def train_step(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        self.network.train()
        device = self._compute.device
        if self._searching(progress):
            return self._search_step(batch.frames, torch.full((), progress / _SEARCH_SHARE, device=device))
        if not self.agent_found:
            self._settle_actions()
            self.agent_found.fill_(True)
        positions = self._positions_of(batch.indices[:, CONTEXT - 1 :]).to(device)
        return self._rollout_step(batch.frames, positions, torch.full((), progress, device=device))

    def publish(self) -> dict[str, Tensor]:
        if not self.agent_found:
            self._settle_actions()
            self.positions.fill_(torch.nan)  # the tracker is still learning
        return self.network.state_dict()

    def review(self, clips: Tensor) -> tuple[dict[str, float], Frames]:
        return review(self.network.eval(), clips)

    def _searching(self, progress: float) -> bool:
        return progress < _SEARCH_SHARE and not self.agent_found

    def _survey_scene(self) -> None:
        network = self.network
        count = min(512, max(32, _SURVEY_PIXELS // (network.size.width * network.size.height)))
        pairs = torch.from_numpy(self._clips.sample(count, 2, np.random.default_rng(0)))
        change = (pairs.amax(1) - pairs.amin(1)).amax(-1)
        moving = change[change > MOVED_LEVELS].float()
        require(len(moving) >= 8, "the footage has no motion to learn from")
        network.contrast.copy_(moving.square().mean().sqrt())
        network.background.copy_(to_cells(pairs[:128, 0].median(0).values, network.cell))

    def _search(self, frames: Tensor, progress: Tensor) -> dict[str, Tensor]:
        network, predictor = self.network, self.network.predictor
        foreground = network.foreground(frames)
        *past, real = foreground.unbind(1)
        pair = foreground[:, -2:]
        with self._compute.autocast():
            drawn = predictor(past, predictor.scene(network.background))
            scores, positions, offsets = (part.unflatten(0, (-1, 2)) for part in network.tracker(pair.flatten(0, 1)))
        error = (drawn - real).square().mean(-1)
        loss = 100 * error.mean()
        attention = attention_loss(scores, error.detach(), (3 * progress - 1).clamp(0, 1))
        alignment = alignment_loss(pair, positions, network.cell) + X("tether", 0.3) * (offsets.abs() - 0.5).relu().square().mean()
        warm_up = (10 * progress + 0.1).clamp(max=1)
        self.predictor_optimizer.minimize(loss, warm_up)
        self.tracker_optimizer.minimize(attention + X("align", 6.0) * (3 * progress).clamp(max=1) * alignment, warm_up * (2 - 2 * progress).clamp(max=1))
        return {"loss": loss.detach(), "attention": attention.detach(), "alignment": alignment.detach()}

    def _settle_actions(self) -> None:
        network = self.network
        indices = self._clips.indices(800, self.clip_length, np.random.default_rng(0))
        tracks = self._positions_of(indices)
        steps = tracks.diff(dim=1)
        speeds = steps.norm(dim=-1)
        # Cuts, and frames in which the tracker loses the agent, are far faster than any real step.
        smooth = speeds <= 3 * speeds[speeds >= speeds.mean()].median()
        smooth = speeds <= torch.minimum(3 * speeds[speeds >= speeds.mean()].median(), 3 * speeds.quantile(0.9).clamp(min=network.cell))
        steady = smooth.sum(1) == smooth.sum(1).max()
        centres = cluster_steps(steps[smooth].numpy(), len(network.centres))
        network.centres.copy_(torch.from_numpy(centres))
        counts = network.nearest_actions(steps[smooth].to(network.centres.device)).bincount(minlength=len(centres))
        network.shares.copy_(counts / counts.sum())
        network.movements.copy_(torch.from_numpy(straighten(centres, network.shares.cpu().numpy())))
        network.bounds.copy_(tracks[steady].flatten(0, 1).quantile(torch.tensor([0.005, 0.995]), dim=0))
        starts = np.resize(indices[steady.numpy(), :CONTEXT], network.starts.shape[:2])
        network.starts.copy_(torch.from_numpy(self._clips.frames[starts]))

    def _positions_of(self, indices: np.ndarray) -> Tensor:
        unknown = np.unique(indices[np.isnan(self.positions.numpy()[indices, 0])])
        if len(unknown) and X("eager_track", 0): unknown = np.arange(len(self.positions))
        for start in range(0, len(unknown), 256):
            part = unknown[start : start + 256]
            frames = torch.from_numpy(self._clips.frames[part]).to(self._compute.device)
            self.positions[part] = self.network.locate(frames).cpu()
        return torch.from_numpy(self.positions.numpy()[indices])

    def _roll_out(self, frames: Tensor, positions: Tensor, progress: Tensor) -> dict[str, Tensor]:
        network, predictor = self.network, self.network.predictor
        middle = CONTEXT + _ROLLOUT // 2 - 1
        windows = choose_windows(frames[:, middle - 1], frames[:, middle], network.cell, positions[:, _ROLLOUT // 2])
        real = (windows.of_clips(frames, network.cell) - windows.of_map(network.background)) / network.contrast
        context = real[:CONTEXT]
        def rand():
            return torch.rand(len(frames), 1, 1, 1, device=frames.device)
        if X("fade", 0):
            still = real[[0, len(real) // 2, -1]] if 0 else torch.stack([real[0], real[len(real) // 2], real[-1]])
            still = still.sum(0) - still.amax(0) - still.amin(0)
            context = still + (context - still) * (1 + X("fade", 0) * (rand() * 1.4 - 1) * (rand() < 0.5))
        if X("ghost", 0):
            context = context + real[0].roll(1, 0) * X("ghost", 0) * rand() * (rand() < 0.3)
        past = list(context)
        tracks = positions.transpose(0, 1)
        with self._compute.autocast():
            cues = predictor.cue(windows.rows.repeat(_ROLLOUT, 1), windows.columns.repeat(_ROLLOUT, 1), tracks[:-1].flatten(0, 1), tracks[1:].flatten(0, 1))
            guidance = cues.unflatten(0, (_ROLLOUT, -1)) + windows.of_map(predictor.scene(network.background)[0]).to(cues.dtype)
            drawn = []
            for truth, guide in zip(real[CONTEXT:], guidance, strict=True):
                drawn.append(truth.lerp(predictor(past[-CONTEXT:], guide), windows.inside))
                past.append(drawn[-1].detach() if X("detach", 0) else drawn[-1])
        loss = picture_loss(torch.stack(drawn), real[CONTEXT:], network.cell)
        self.predictor_optimizer.minimize(loss, ((1 - progress) / X("decay", 0.7)).clamp(max=1))
        return {"loss": loss.detach()}
