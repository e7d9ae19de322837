"""Training the fast model: find the cast, teach the tracker to follow it, then learn to direct and draw."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mutoscope.playable.fast.lessons import crowd, find_cast
from mutoscope.playable.fast.network import FastNetwork
from mutoscope.playable.fast.practice import Practice
from mutoscope.playable.fast.rollouts import CLIP_FRAMES, Script, events
from mutoscope.playable.fast.survey import director_examples, survey_play, survey_scene
from mutoscope.playable.fast.tracks import Tracks
from mutoscope.playable.review import review
from mutoscope.training import team
from mutoscope.training.devices import Compute
from mutoscope.training.learner import Batch, Learner
from mutoscope.training.optimizer import MuonWithAdam
from mutoscope.video.clips import Clips
from mutoscope.video.framing import Frames

# The tracker's lessons take a number of steps, unless that is over a share of what the search leaves.
_LESSON_STEPS, _LONGEST_LESSON_SHARE = 800, 0.4
_LESSON_FRAMES = 12
_DIRECTOR_STEPS, _DIRECTOR_BATCH = 2000, 384  # with more, it learns the footage by heart
_CELLS_A_FRAME = 2048  # over all the windows of a batch
_CUDA_BATCH_FACTOR = 4
_TRACKER_RATES, _DIRECTOR_RATES = (0.02, 0.005), (0.02, 0.002)  # of Muon, and of Adam


class FastLearner(Learner):
    clip_length = CLIP_FRAMES

    def __init__(self, network: FastNetwork, clips: Clips, compute: Compute) -> None:
        super().__init__()
        self.network, self._clips, self._compute = network, clips, compute
        survey_scene(network, clips)
        self._lessons = team.from_leader(lambda: find_cast(network, clips))
        team.align(network)
        self._examples: tuple[Tensor, ...] = ()  # the director's
        network.to(compute.device)
        self.tracks, self.practice = Tracks(network, clips), Practice(network, compute)
        self.tracker_optimizer = MuonWithAdam(network.tracker, *_TRACKER_RATES, compute)
        self.director_optimizer = MuonWithAdam(network.director, *_DIRECTOR_RATES, compute)
        self.lesson_steps, self.director_steps = nn.Buffer(torch.tensor(0)), nn.Buffer(torch.tensor(0))
        self.searched = nn.Buffer(torch.tensor(1.0))  # the share of the budget that the search took
        self.surveyed = nn.Buffer(torch.tensor(False))
        self._lesson_step = compute.accelerate(self._follow)
        self._director_step = compute.accelerate(self._direct)

    def batch_shape(self, progress: float) -> tuple[int, int]:
        factor = _CUDA_BATCH_FACTOR if self._compute.is_cuda else 1
        if self._lesson_progress(progress) < 1:
            return factor * _LESSON_FRAMES, 1
        return factor * _CELLS_A_FRAME // self.practice.window_side**2, self.clip_length

    def choose(self, clips: Clips, progress: float, rng: np.random.Generator) -> NDArray[np.int64]:
        self.searched.clamp_(max=progress)
        count, length = self.batch_shape(progress)
        if self._lesson_progress(progress) < 1:
            return rng.choice(self._lessons.indices, (count, length))
        if not self.surveyed:
            survey_play(self.network, clips, self.tracks)
            team.align(self.network)
            self.surveyed.fill_(True)
        # The agent is never lost in play, so clips without it would only teach the predictor to lose it.
        indices = clips.indices(4 * count, length, rng)
        poses = self.tracks.poses(indices)
        eventful = events(poses, self.network.cell).any(1)
        merits = 2 * self.tracks.followed(poses).all(1) + (eventful & (eventful.cumsum(0) <= count / 3))
        return rng.permutation(indices[merits.argsort(descending=True, stable=True)[:count]])

    def train_step(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        self.network.train()
        if (taught := self._lesson_progress(progress)) < 1:
            self.lesson_steps.add_(1)
            self.surveyed.fill_(False)
            self._examples = ()
            rows = (self._lessons.indices == batch.indices).argmax(1)
            answers = self._on_device(self._lessons.positions[rows], self._lessons.labels[rows], taught)
            return self._lesson_step(batch.frames[:, 0], *answers)
        tracks, indices = self.tracks, batch.indices
        poses = tracks.poses(indices)
        told = self._on_device(
            poses, tracks.scrolls(indices), tracks.followed(poses), tracks.backgrounds(indices)
        )
        return self._teach_director(progress) | self.practice.step(Script(batch.frames, *told), progress)

    def publish(self) -> dict[str, Tensor]:
        if not self.surveyed:
            survey_play(self.network, self._clips, self.tracks)
        return self.network.state_dict()

    def review(self, batch: Batch) -> tuple[dict[str, float], Frames]:
        return review(self.network.eval(), batch.frames)

    def _lesson_progress(self, progress: float) -> float:
        steps = int(self.lesson_steps)
        if self.surveyed and steps >= _LESSON_STEPS / 4:  # a larger budget reopens lessons cut short
            return 1
        searched = min(self.searched.item(), 0.99)
        return max(steps / _LESSON_STEPS, (progress - searched) / (1 - searched) / _LONGEST_LESSON_SHARE)

    def _teach_director(self, progress: float) -> dict[str, Tensor]:
        progress = max(progress, int(self.director_steps) / _DIRECTOR_STEPS)
        if self.network.needs.members == 1 or progress >= 1:
            return {}
        self.director_steps.add_(1)
        if not self._examples:
            found = team.from_leader(lambda: director_examples(self.network, self._clips, self.tracks))
            self._examples = tuple(self._on_device(*found))
            team.align(self.network.director)
        chosen, now = self._on_device(torch.randint(len(self._examples[0]), (_DIRECTOR_BATCH,)), progress)
        return self._director_step(*(part[chosen] for part in self._examples), now)

    def _follow(self, frames: Tensor, positions: Tensor, labels: Tensor, now: Tensor) -> dict[str, Tensor]:
        """The tracker learns from the search's matches, and so also finds looks that no template fits."""
        foreground, positions = crowd(self.network, self.network.foreground(frames), positions, labels)
        foreground = foreground.unflatten(-1, (3, -1))
        tint = torch.exp(0.2 * torch.randn_like(foreground[:, :1, :1, :, :1]))
        with self._compute.autocast():
            loss = self.network.tracker.loss((foreground * tint).flatten(-2), positions, labels)
        self.tracker_optimizer.minimize(loss, (20 * now + 0.1).minimum(1 - now))
        return {"loss": loss.detach()}

    def _direct(self, situations: Tensor, moves: Tensor, now: Tensor) -> dict[str, Tensor]:
        loss = self.network.director.loss(situations, moves)
        self.director_optimizer.minimize(loss, 1 - now)
        return {"director": loss.detach()}

    def _on_device(self, *values: Tensor | float) -> list[Tensor]:
        return [torch.as_tensor(value).to(self._compute.device, non_blocking=True) for value in values]
