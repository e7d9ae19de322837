"""A camera's noise. No code can hold it, and its absence would give every generated clip away."""

import numpy as np
import torch
from torch import Tensor, nn

from mutoscope.generator.fast.pictures import CELL, RGB
from mutoscope.video.config import Size
from mutoscope.video.framing import Frames

_PATTERNS = 4096
_MOST_GRAIN = 4.0  # levels of 255; more change than this is movement


def measure_grain(frames: Frames, following: Frames) -> float:
    """The deviation of the noise in brightness, from the finest detail of the change between frames."""
    change = (following.astype(np.float32) - frames) @ np.full(3, 1 / 3, np.float32)
    # The median passes over what moves. Four pixels' noise is twice one's, and median |N(0, 1)| = 0.6745.
    return min(float(np.median(np.abs(change[:, :-1:2] - change[:, 1::2]))) / (2 * 0.6745), _MOST_GRAIN)


class Grain(nn.Module):
    """Each frame takes a stretch of one stored strip of noise, which is quicker than drawing its own."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self._cells = -(-size.height // CELL) * -(-size.width // CELL)
        self.strip = nn.Buffer(torch.randn(self._cells + _PATTERNS, CELL**2) / 127.5)

    def forward(self, pictures: Tensor, strength: Tensor, chance: Tensor) -> Tensor:
        """`strength` is (batch, 1), and `chance` (batch, time, 1) is any number for each frame."""
        strip = self.strip.to(pictures.dtype).repeat(1, 3).flatten()
        patterns = strip.unfold(0, self._cells * RGB, RGB)
        noise = patterns.index_select(0, (chance.flatten() * 1e5).long() % _PATTERNS).view(pictures.shape)
        return noise.mul_(strength.clamp(min=0).to(pictures.dtype).view(-1, 1, 1, 1, 1)).add_(pictures)
