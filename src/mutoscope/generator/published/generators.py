"""The generators that the ArrowGAN paper builds on, and leaves unchanged.

Each draws clips (batch, time, RGB, side, side) from codes. VGAN and TGAN make 16 frames from one code. Their
layers are convolutional in time, so a longer clip is drawn from a row of codes, one for each 16 frames.
"""

import math
from abc import ABC, abstractmethod
from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.generator.config import CLIP_FRAMES, GeneratorConfig
from mutoscope.generator.published.layers import (
    Canvas,
    ConditionalNorm,
    Stack,
    batch_norm,
    hidden,
    initialise,
    up,
)

_MOTION = 10  # MoCoGAN's
_MASK_WEIGHT = 0.1  # VGAN's


class Generator(nn.Module, ABC):
    content_size, separates_motion = 100, False

    def motion_size(self, frames: int) -> int:
        return self.content_size * ((frames - 1) // CLIP_FRAMES)

    def plan(self, content: Tensor, motion: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        return content, torch.cat([content, motion], 1).unflatten(1, (-1, self.content_size))

    @abstractmethod
    def forward(self, content: Tensor, motion: Tensor, labels: Tensor) -> tuple[Tensor, Tensor | float]:
        """The clips, and a penalty of the generator's own."""


class VGAN(Generator):
    """Vondrick, Pirsiavash and Torralba (2016): a moving foreground, masked over a still background."""

    def __init__(self, config: GeneratorConfig, canvas: Canvas) -> None:
        super().__init__()
        widths, base = [config.channels(width) for width in canvas.widths(512, 256, 128, 64)], canvas.base
        still = [up(2, *pair, bias=True) for pair in pairwise(widths)]
        still = hidden([nn.ConvTranspose2d(100, widths[0], base), *still], nn.BatchNorm2d)
        self.background = Stack(*still, up(2, widths[-1], 3, bias=True), nn.Tanh())
        moving = [up(3, *pair, bias=True, in_time=depth < 3) for depth, pair in enumerate(pairwise(widths))]
        self.trunk = Stack(
            *hidden([nn.ConvTranspose3d(100, widths[0], (1, base, base)), *moving], nn.BatchNorm3d)
        )
        self.foreground = Stack(up(3, widths[-1], 3, bias=True), nn.Tanh())
        self.mask = Stack(up(3, widths[-1], 1, bias=True), nn.Sigmoid())
        initialise(self, partial(nn.init.normal_, std=0.01), scale_deviation=0.02)

    def forward(self, content: Tensor, motion: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        features = self.trunk(motion.mT[..., None, None])
        mask, background = self.mask(features), self.background(content[..., None, None])[:, :, None]
        clips = mask * self.foreground(features) + (1 - mask) * background
        return clips.transpose(1, 2), _MASK_WEIGHT * mask.float().mean()


class TGAN(Generator):
    """Saito, Matsumoto and Saito (2017): one network makes a code for each frame, and another draws it."""

    def __init__(self, config: GeneratorConfig, canvas: Canvas, classes: int) -> None:
        super().__init__()
        self._classes = classes
        widths = [config.channels(width) for width in (512, 256, 128, 128)]
        layers = [
            nn.ConvTranspose1d(100 + classes, widths[0], 1),
            *(up(1, *pair, bias=True) for pair in pairwise(widths)),
        ]
        layers = hidden(layers, partial(batch_norm, 1, shifts=False))
        self.temporal = Stack(*layers, up(1, widths[-1], 100, bias=True), nn.Tanh())

        half = config.channels(256)
        features, shape = half * canvas.base**2, (half, canvas.base, canvas.base)
        self.stems = nn.ModuleList(
            Stack(
                nn.Linear(inputs, features, bias=False),
                nn.BatchNorm1d(features),
                nn.ReLU(),
                nn.Unflatten(1, shape),
            )
            for inputs in (100 + classes, 100)
        )
        widths = [2 * half, *(config.channels(width) for width in canvas.widths(256, 128, 64, 32))]
        layers = hidden([up(2, *pair) for pair in pairwise(widths)], nn.BatchNorm2d)
        self.frames = Stack(*layers, nn.Conv2d(widths[-1], 3, 3, 1, 1), nn.Tanh())
        for part in self.stems, self.frames:
            initialise(part, partial(nn.init.uniform_, a=-0.01, b=0.01))

    def plan(self, content: Tensor, motion: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        content, motion = (torch.erf(noise / math.sqrt(2)) for noise in (content, motion))  # U(−1, 1)
        content, row = super().plan(content, motion, labels)
        return content, self.temporal(with_label(row, labels, self._classes).mT).mT

    def forward(self, content: Tensor, motion: Tensor, labels: Tensor) -> tuple[Tensor, float]:
        still = self.stems[0](with_label(content, labels, self._classes))
        still = still[:, None].expand(-1, motion.shape[1], -1, -1, -1).flatten(0, 1)
        pictures = self.frames(torch.cat([still, self.stems[1](motion.flatten(0, 1))], 1))
        return pictures.unflatten(0, motion.shape[:2]), 0.0


class MoCoGAN(Generator):
    """Tulyakov, Liu, Yang and Kautz (2018): one content code, and a motion code from a GRU for each frame.

    The class joins the codes, or, in the categorical ArrowGAN, chooses the batch norms' scales and shifts.
    """

    content_size, separates_motion = 50, True

    def __init__(self, config: GeneratorConfig, canvas: Canvas, classes: int, conditional_norm: bool) -> None:
        super().__init__()
        self._classes = 0 if conditional_norm else classes
        self.recurrence = nn.GRUCell(_MOTION, _MOTION)
        widths = [config.channels(width) for width in canvas.widths(512, 256, 128, 64)]
        stem = nn.ConvTranspose2d(
            self.content_size + self._classes + _MOTION, widths[0], canvas.base, bias=False
        )
        norm = partial(ConditionalNorm, classes=max(classes, 1)) if conditional_norm else nn.BatchNorm2d
        layers = hidden([stem, *(up(2, *pair) for pair in pairwise(widths))], norm)
        self.frames = Stack(*layers, up(2, widths[-1], 3), nn.Tanh())

    def motion_size(self, frames: int) -> int:
        return _MOTION * (1 + frames)

    def plan(self, content: Tensor, motion: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        state, *inputs = motion.split(_MOTION, 1)
        return content, torch.stack([state := self.recurrence(noise, state) for noise in inputs], 1)

    def forward(self, content: Tensor, motion: Tensor, labels: Tensor) -> tuple[Tensor, float]:
        length = motion.shape[1]
        content = with_label(content, labels, self._classes)[:, None].expand(-1, length, -1)
        codes = torch.cat([content, motion], 2).flatten(0, 1)[..., None, None]
        return self.frames(codes, labels[:, None].expand(-1, length).flatten()).unflatten(
            0, (-1, length)
        ), 0.0


def with_label(features: Tensor, labels: Tensor, classes: int) -> Tensor:
    """Append the one-hot class to the last axis of (batch, ..., channels)."""
    if not classes:
        return features
    one_hot = F.one_hot(labels, classes).to(features.dtype).view(len(labels), *[1] * (features.ndim - 2), -1)
    return torch.cat([features, one_hot.expand(*features.shape[:-1], -1)], -1)
