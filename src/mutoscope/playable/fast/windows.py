"""Small windows on the parts of a clip that move. Most of a frame is still, and teaches nothing."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mutoscope.nn.cells import pad_to_cells
from mutoscope.playable.fast.x import X

MOVED_LEVELS = 16  # a smaller change is taken for noise
_SIDE = X("side", 8)  # cells


class Windows(NamedTuple):
    """One window for each clip, as the numbers (clips, side) of its rows and columns of cells."""

    rows: Tensor
    columns: Tensor
    inside: Tensor  # (clips, side, side, 1): 0 along edges where unseen things can come in

    def of_map(self, cells: Tensor) -> Tensor:
        """Cut (rows, columns, channels) to (clips, side, side, channels)."""
        return F.embedding(self.rows[:, :, None] * cells.shape[1] + self.columns[:, None], cells.flatten(0, 1))

    def of_clips(self, clips: Tensor, cell: int) -> Tensor:
        """Cut frames (clips, time, height, width, RGB) to cells (time, clips, side, side, channels)."""
        squares = pad_to_cells(clips, cell).unflatten(3, (-1, cell)).unflatten(2, (-1, cell))
        each = torch.arange(len(clips), device=clips.device)[:, None, None]
        cut = squares[each, :, self.rows[:, :, None], :, self.columns[:, None]]
        return cut.permute(3, 0, 1, 2, 6, 4, 5).flatten(4)


def choose_windows(before: Tensor, after: Tensor, cell: int, agent: Tensor) -> Windows:
    """Put a window on something that moves between two frames of each clip, or now and then anywhere."""
    change = pad_to_cells(after.maximum(before) - after.minimum(before), cell)
    by_cell = change.unflatten(1, (-1, cell)).amax(2).flatten(2).unflatten(2, (-1, 3 * cell)).amax(3)
    moved = (by_cell > MOVED_LEVELS * X("thr", 2)).float()
    count, height, width = moved.shape
    # Each moving thing gets the same chance, so a ball is not drowned out by what is larger.
    chance = moved / (25 * F.avg_pool2d(moved[:, None], 5, 1, 2)[:, 0]).clamp(min=1) 
    if X("agentw", 1.0) != 1:
        near = ((torch.arange(height, device=agent.device)[:, None] - agent[:, 1, None, None] / cell).abs() < 2) & ((torch.arange(width, device=agent.device) - agent[:, 0, None, None] / cell).abs() < 4)
        chance = chance * torch.where(near, X("agentw", 1.0), 1.0)
    chance = chance + X("uniform", 0.2) / (height * width)
    totals = chance.flatten(1).cumsum(1)
    chosen = (totals < torch.rand_like(totals[:, :1]) * totals[:, -1:]).sum(1)

    def span(centres: Tensor, total: int) -> tuple[Tensor, Tensor]:
        side = min(_SIDE, total)
        first = (centres - side // 2 + torch.randint_like(centres, 0, 2)).clamp(0, total - side)[:, None]
        numbers = first + torch.arange(side, device=first.device)
        return numbers, ((numbers > first) | (numbers == 0)) & ((numbers < first + side - 1) | (numbers == total - 1))

    (rows, inner_rows), (columns, inner_columns) = span(chosen // width, height), span(chosen % width, width)
    return Windows(rows, columns, (inner_rows[:, :, None] & inner_columns[:, None])[..., None].float())
