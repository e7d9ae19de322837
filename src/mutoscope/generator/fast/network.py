"""The fast generator as it is saved: a planner of codes, a decoder, and the discriminator."""

import math

import torch
from torch import Tensor

from mutoscope.generator.config import CLIP_FRAMES, GeneratorConfig
from mutoscope.generator.fast.critic import STRIDES, FastCritic, glances
from mutoscope.generator.fast.grain import Grain
from mutoscope.generator.fast.pictures import CONTENT, POSE, Decoder, as_frames, as_picture
from mutoscope.generator.fast.planner import Plan, Planner
from mutoscope.generator.network import GeneratorNetwork, pick
from mutoscope.video.config import Size

_MANNER = 1 + POSE  # numbers of noise, for a tempo and a bearing
_QUICKEST = 4 / 3


class FastGenerator(GeneratorNetwork):
    content_size = CONTENT + 1

    def __init__(self, config: GeneratorConfig, size: Size, classes: int) -> None:
        super().__init__(config, size, classes)
        self.planner = Planner(config, size, len(self.shares))
        self.decoder = Decoder(config, size)
        self.grain = Grain(size)
        self.critic = FastCritic(config, size, len(self.shares))
        self.travels = False  # whether any figure in the footage does

    def get_extra_state(self) -> Tensor:
        return torch.tensor(self.travels)

    def set_extra_state(self, state: Tensor) -> None:
        self.travels = bool(state)

    def motion_size(self, frames: int) -> int:
        return _MANNER + self.planner.motion_size(int((frames - 1) * _QUICKEST) + 2)

    def plan(self, content: Tensor, motion: Tensor, labels: Tensor, frames: int) -> tuple[Tensor, Tensor]:
        """Each clip gets its own tempo and bearing, or on small footage it would retrace a real one."""
        haste, bearing, rest = motion.tensor_split([1, _MANNER], 1)
        content, poses, places = self.planner(content, rest, labels)
        tempo = _QUICKEST ** torch.erf(haste / math.sqrt(2))  # even on a log scale
        times = tempo * torch.arange(frames, device=motion.device)
        before, way = times.long().clamp(max=poses.shape[1] - 2), times.frac()[..., None]
        poses, places = (pick(part, before).lerp(pick(part, before + 1), way) for part in (poses, places))
        return self._codes(Plan(content, poses + self.planner.pace * bearing[:, None], places), motion)

    def rehearse(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Codes for training: random clips just as the planner has them."""
        content, motion = self.noise(len(labels), CLIP_FRAMES)
        motion = motion[:, : self.planner.motion_size(CLIP_FRAMES)]
        return self._codes(self.planner(content, motion, labels), motion)

    def _codes(self, plan: Plan, noise: Tensor) -> tuple[Tensor, Tensor]:
        chance = noise[:, : plan.poses.shape[1], None]  # any will do, to pick each frame's grain
        return plan.content, torch.cat([plan.poses, self.planner.in_pixels(plan.places), chance], 2)

    def paint(self, content: Tensor, motion: Tensor) -> Tensor:
        """Pictures from the codes of `plan`."""
        (content, strength), (poses, path, chance) = content.split(CONTENT, 1), motion.split([POSE, 2, 1], 2)
        return self.grain(self.decoder(content, poses, path if self.travels else None), strength, chance)

    def _draw(self, content: Tensor, motion: Tensor, labels: Tensor) -> Tensor:
        return as_frames(self.paint(content, motion), self.size)

    def pretext_accuracy(self, clips: Tensor, labels: Tensor) -> Tensor | None:
        if not self.critic.pretext:
            return None
        times, strides = glances(len(clips), clips.device)
        return self.critic.pretext_accuracy(as_picture(pick(clips, times)), labels * STRIDES + strides)
