"""Where footage moves, from its pixels alone."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from mutoscope.nn.cells import pad_to_cells

LONGEST_STEP = 5  # cells: the predictor sees no further
NOISE_LEVELS = 16  # a change of this many grey levels or fewer is taken for noise


def moving_cells(before: Tensor, after: Tensor, cell: int) -> Tensor:
    """Which cells (..., rows, columns) differ between two sets of frames (..., height, width, RGB)."""
    change = pad_to_cells(after.maximum(before) - after.minimum(before), cell)
    strips = change.unflatten(-3, (-1, cell)).amax(-3).flatten(-2)
    return strips.unflatten(-1, (-1, 3 * cell)).amax(-1) > NOISE_LEVELS


def typical_extent(moving: Tensor) -> int:
    """How many cells long the largest moving thing in a frame usually is."""
    longest = []
    for frame in moving.numpy():
        boxes = ndimage.find_objects(ndimage.label(frame, np.ones((3, 3)))[0])
        longest += [max(side.stop - side.start for box in boxes for side in box)] if boxes else []
    return round(np.median(longest))


def distances(before: Tensor, after: Tensor, rows: int, columns: int, cell: int) -> Tensor:
    """How many cells (..., rows, columns) each cell is from the nearer end of a step (..., xy)."""
    x, y = (torch.stack([before, after])[..., None, None] / cell - 0.5).unbind(-3)
    across, down = (torch.arange(side, device=before.device) for side in (columns, rows))
    return (across - x).abs().maximum((down[:, None] - y).abs()).amin(0)
