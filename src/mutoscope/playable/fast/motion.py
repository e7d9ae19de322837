"""Where footage moves, from its pixels alone, and which cells lie around the cast."""

import torch
from torch import Tensor

from mutoscope.nn.cells import pad_to_cells

LONGEST_STEP = 5  # cells: the predictor sees no further
NOISE_LEVELS = 16  # a change of this many grey levels or fewer is taken for noise


def moving_cells(before: Tensor, after: Tensor, cell: int) -> Tensor:
    """Which cells (..., rows, columns) differ between two sets of frames (..., height, width, RGB)."""
    change = pad_to_cells(after.maximum(before) - after.minimum(before), cell)
    strips = change.unflatten(-3, (-1, cell)).amax(-3).flatten(-2)
    return strips.unflatten(-1, (-1, 3 * cell)).amax(-1) > NOISE_LEVELS


def covered_cells(poses: Tensor, reaches: Tensor, rows: int, columns: int, cell: int) -> Tensor:
    """Which cells (..., rows, columns) lie within `reaches` (members, xy) of a member that is present."""
    across, down = (
        ((torch.arange(side, device=poses.device) + 0.5) * cell - poses[..., axis, None]).abs()
        <= reaches[:, axis, None] + cell / 2
        for axis, side in enumerate((columns, rows))
    )
    return ((down & (poses[..., 2:] > 0))[..., None] & across[..., None, :]).any(-3)


def box(positions: Tensor, reach: Tensor, rows: int, columns: int, cell: int) -> Tensor:
    """1 for the pixels (..., rows, columns, cell × cell) within `reach` of `positions`, and then fading."""
    across, down = (
        (
            reach[..., axis, None]
            + 1
            - (torch.arange(side * cell, device=reach.device) + 0.5 - positions[..., axis, None]).abs()
        )
        .clamp(0, 1)
        .unflatten(-1, (side, cell))
        for axis, side in enumerate((columns, rows))
    )
    return (down[..., None, :, None] * across[..., None, :, None, :]).flatten(-2)
