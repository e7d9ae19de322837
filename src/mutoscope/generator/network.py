"""What sampling and evaluation ask of any generator."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from mutoscope.generator.config import GeneratorConfig
from mutoscope.video.config import Size

_DRAWN_STEPS = 128  # of a motion code at a time, which bounds the memory that a long clip takes


class GeneratorNetwork(nn.Module, ABC):
    """Noise becomes codes in `plan`, and codes become pictures in `draw`. All noise is standard normal."""

    content_size: int  # of the noise that holds for a whole clip
    separates_motion = True  # from content, so that one can change without the other

    def __init__(self, config: GeneratorConfig, size: Size, classes: int) -> None:
        """`classes` is 0 for footage that has none. Its clips then all have the label 0."""
        super().__init__()
        self.config, self.size, self.classes = config, size, classes
        self.shares = nn.Buffer(torch.ones(max(classes, 1)) / max(classes, 1))  # of each class's clips

    @abstractmethod
    def motion_size(self, frames: int) -> int:
        """How much noise moves a clip. A longer clip's noise begins with a shorter one's."""

    @abstractmethod
    def plan(self, content: Tensor, motion: Tensor, labels: Tensor, frames: int) -> tuple[Tensor, Tensor]:
        """The codes of each clip's content, (batch, size), and of its motion, (batch, steps, size)."""

    def draw(self, content: Tensor, motion: Tensor, labels: Tensor, frames: int) -> Tensor:
        """Clips from codes: uint8 (batch, frames, height, width, RGB)."""
        pieces = [self._draw(content, piece, labels) for piece in motion.split(_DRAWN_STEPS, 1)]
        return (torch.cat(pieces, 1) if len(pieces) > 1 else pieces[0])[:, :frames]

    @abstractmethod
    def _draw(self, content: Tensor, motion: Tensor, labels: Tensor) -> Tensor: ...

    @abstractmethod
    def pretext_accuracy(self, clips: Tensor, labels: Tensor) -> Tensor | None:
        """How often the discriminator gets its task right on uint8 clips. None without a task."""

    def noise(self, count: int, frames: int) -> tuple[Tensor, Tensor]:
        device = self.shares.device
        sizes = self.content_size, self.motion_size(frames)
        content, motion = (torch.randn(count, size, device=device) for size in sizes)
        return content, motion


def pick(clips: Tensor, times: Tensor) -> Tensor:
    """From each clip (batch, time, ...), its own frames (batch, picks)."""
    return clips[torch.arange(len(clips), device=clips.device)[:, None], times]


def to_signal(frames: Tensor) -> Tensor:
    """uint8 (..., height, width, RGB) to (..., RGB, height, width), from −1 to 1."""
    return frames.movedim(-1, -3) / 127.5 - 1


def to_pixels(signal: Tensor) -> Tensor:
    """The inverse of `to_signal`."""
    return signal.float().mul(127.5).add_(128).clamp_(0, 255).to(torch.uint8).movedim(-3, -1)
