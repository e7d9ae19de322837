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
_WINDOWS = 1024  # at a time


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
    best, found = torch.full((count,), torch.inf), torch.zeros(count, dtype=torch.int64)
    for span in footage.spans:
        for start in range(span.start, span.stop - length + 1, _WINDOWS):
            frames = thumbnails(footage.frames[start : min(start + _WINDOWS + length - 1, span.stop)])
            windows = len(frames) - length + 1
            apart = torch.cdist(queries.flatten(0, 1), frames).square().unflatten(0, (count, length))
            # A window's distance is a diagonal of the table of frames.
            squares = torch.stack([apart[:, time, time : time + windows] for time in range(length)]).sum(0)
            if own_starts is not None:
                gaps = torch.from_numpy(own_starts)[:, None] - torch.arange(start, start + windows)
                squares[gaps.abs() < length] = torch.inf
            least, where = squares.min(1)
            found = torch.where(least < best, start + where, found)
            best = best.minimum(least)
    return Nearest((best / (length * size)).sqrt().numpy(), found.numpy())
