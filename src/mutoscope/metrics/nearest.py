"""The training clip that is nearest to a given clip in pixels, among all windows of the footage."""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from mutoscope.video.clips import Clips
from mutoscope.video.framing import Frames

_AREA = 48 * 48  # pictures are averaged down to at most this, which also hides their grain
_WINDOWS, _SHRUNK_FRAMES = 1024, 32  # at a time


class Nearest(NamedTuple):
    distances: NDArray[np.float32]  # root mean square, in levels of 255; infinite if there is no candidate
    starts: NDArray[np.int64]  # the first frame of each nearest window


def thumbnails(frames: Frames) -> Tensor:
    """(time, height, width, RGB) to (time, values), around 0 so that sums of squares stay precise."""
    factor = math.ceil(math.sqrt(frames.shape[1] * frames.shape[2] / _AREA))
    pictures = torch.tensor(frames).permute(0, 3, 1, 2).float() - 128
    return F.avg_pool2d(pictures, factor, ceil_mode=True).flatten(1)


def nearest_clips(queries: Tensor, footage: Clips, own_starts: NDArray[np.int64] | None = None) -> Nearest:
    """For a stack of `thumbnails`. Those cut from the footage at `own_starts` skip what overlaps them."""
    count, length, size = queries.shape
    centre = queries.mean((0, 1))  # small values keep a difference of squares precise
    kernels = (queries - centre)[:, None].movedim(-1, 1)
    own_squares = kernels.square().sum((1, 2, 3))[:, None]
    best, found = torch.full((count,), torch.inf), torch.zeros(count, dtype=torch.int64)
    every = np.sort(footage.starts(length))
    for starts in np.split(every, range(_WINDOWS, len(every), _WINDOWS)):
        numbers = np.unique(starts[:, None] + np.arange(length))
        parts = np.split(numbers, range(_SHRUNK_FRAMES, len(numbers), _SHRUNK_FRAMES))
        frames = torch.cat([thumbnails(footage.frames[part]) for part in parts]).sub_(centre)
        # Its products with every window are a convolution along time.
        products = F.conv2d(frames[None, None].movedim(-1, 1), kernels)[0, :, 0]
        squares = own_squares + frames.square().sum(1).unfold(0, length, 1).sum(1) - 2 * products
        squares = squares[:, numbers.searchsorted(starts)]
        if own_starts is not None:
            squares[np.abs(own_starts[:, None] - starts) < length] = torch.inf
        least, where = squares.min(1)
        found = torch.where(least < best, torch.from_numpy(starts)[where], found)
        best = best.minimum(least)
    return Nearest((best.clamp(min=0) / (length * size)).sqrt().numpy(), found.numpy())
