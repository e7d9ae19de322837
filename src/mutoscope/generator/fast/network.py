"""The fast generator as it is saved: a planner of codes, a decoder, and the discriminator."""

import torch
from torch import Tensor

from mutoscope.generator.config import GeneratorConfig
from mutoscope.generator.fast.critic import STRIDES, FastCritic, glances
from mutoscope.generator.fast.grain import Grain
from mutoscope.generator.fast.pictures import CONTENT, POSE, Decoder, as_frames, as_picture
from mutoscope.generator.fast.planner import Planner
from mutoscope.generator.network import GeneratorNetwork, pick
from mutoscope.video.config import Size


class FastGenerator(GeneratorNetwork):
    content_size = CONTENT + 1  # the last is the strength of the grain

    def __init__(self, config: GeneratorConfig, size: Size, classes: int) -> None:
        super().__init__(config, size, classes)
        self.planner = Planner(config, size, len(self.shares))
        self.decoder = Decoder(config, size)
        self.grain = Grain(size)
        self.critic = FastCritic(config, size, len(self.shares))
        self.travels = torch.nn.Buffer(torch.tensor(False))  # whether any figure in the footage does

    def motion_size(self, frames: int) -> int:
        return self.planner.motion_size(frames)

    def plan(self, content: Tensor, motion: Tensor, labels: Tensor, frames: int) -> tuple[Tensor, Tensor]:
        content, steps = self.planner(content, motion, labels, frames)
        return content, torch.cat(
            [steps, motion[:, :frames, None]], 2
        )  # any noise will do, to pick the grain

    def paint(self, content: Tensor, motion: Tensor, travels: bool) -> Tensor:
        """Pictures from the codes of `plan`."""
        (content, strength), (poses, path, chance) = content.split(CONTENT, 1), motion.split([POSE, 2, 1], 2)
        return self.grain(self.decoder(content, poses, path if travels else None), strength, chance)

    def _draw(self, content: Tensor, motion: Tensor, labels: Tensor) -> Tensor:
        return as_frames(self.paint(content, motion, bool(self.travels)), self.size)

    def pretext_accuracy(self, clips: Tensor, labels: Tensor) -> Tensor | None:
        if not self.critic.pretext:
            return None
        times, strides = glances(len(clips), clips.device)
        return self.critic.pretext_accuracy(as_picture(pick(clips, times)), labels * STRIDES + strides)
