"""Small windows on the parts of a clip that move. Most of a frame is still, and teaches nothing."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mutoscope.nn.cells import pad_to_cells, to_cells

_ANYWHERE = 0.3  # the chance of a window on nothing in particular, relative to that of one moving thing


class Windows:
    """One square of `side` cells in each clip, on a cell of `moving` or `cast` (clips, rows, columns).

    `cast` holds chances, relative to that of all that moves.
    Half are mirrored, which doubles the examples of rare events such as bounces. `places` tells the
    predictor which those are, so footage that is not symmetrical comes to no harm.
    """

    def __init__(self, moving: Tensor, cast: Tensor, side: int, cell: int) -> None:
        count, rows, columns = moving.shape
        device = moving.device
        # Each moving thing gets the same chance, so that a small one is not drowned out.
        crowd = F.avg_pool2d(moving.float(), 5, 1, 2) * 25
        things = moving / crowd.clamp(min=1) + _ANYWHERE / (rows * columns)
        totals = (things / things.sum((1, 2), keepdim=True) + cast).flatten(1).cumsum(1)
        chosen = (totals < torch.rand(count, 1, device=device) * totals[:, -1:]).sum(1)
        self._cell, self._mirrored = cell, torch.rand(count, 1, device=device) < 0.5

        def span(centres: Tensor, total: int) -> tuple[Tensor, Tensor, Tensor]:
            length = min(side, total)
            first = (centres - length // 2 + torch.randint_like(centres, 2)).clamp(0, total - length)[:, None]
            cells = first + torch.arange(length, device=device)
            inner = (cells > first) & (cells < first + length - 1) | (cells == 0) | (cells == total - 1)
            return cells, inner, first * cell + torch.arange(length * cell, device=device)

        row, inner_rows, self._ys = span(chosen // columns, rows)
        column, inner_columns, self._xs = (
            torch.where(self._mirrored, line.flip(1), line) for line in span(chosen % columns, columns)
        )
        self.places = ((self._mirrored * rows + row) * columns)[:, :, None] + column[:, None]
        """Each cell's number (clips, rows, columns) in the frame, or in the mirrored one after it."""
        self.inside = inner_rows[:, :, None] & inner_columns[:, None]
        """False along the edges over which unseen things can come in."""

    def cut(self, clips: Tensor) -> Tensor:
        """Frames (clips or 1, time, height, width, RGB) to cells (time, clips, rows, columns, channels)."""
        clips = pad_to_cells(clips, self._cell)
        pixels = self._ys[:, :, None] * clips.shape[3] + self._xs[:, None]
        order = to_cells(3 * pixels[..., None] + torch.arange(3, device=clips.device), self._cell)
        values = clips.flatten(2).transpose(0, 1).expand(-1, len(order), -1)
        return values.gather(2, order.flatten(1).expand(len(values), -1, -1)).unflatten(2, order.shape[1:])

    def relative(self, poses: Tensor) -> Tensor:
        """Poses (clips, time, members, 3) as (time, clips, members, 3) within the windows."""
        x, y, present = poses.unbind(-1)
        x, y = x - self._xs[:, :1, None], y - self._ys[:, :1, None]
        return torch.stack([torch.where(self._mirrored[..., None], 1 - x, x), y, present], -1).transpose(0, 1)

    def unmirrored(self, poses: Tensor) -> Tensor:
        """As `relative`, but as if no window were mirrored."""
        corners = torch.stack([self._xs.amin(1), self._ys[:, 0], torch.zeros_like(self._ys[:, 0])], 1)
        return poses.transpose(0, 1) - corners[:, None]

    def mirror(self, cells: Tensor) -> Tensor:
        """Flip the windows (time, clips, rows, columns, channels) that are to be mirrored."""
        flipped = cells.unflatten(-1, (-1, self._cell)).flip(-3, -1).flatten(-2)
        return flipped.where(self._mirrored[..., None, None], cells)

    def turned(self, steps: Tensor) -> Tensor:
        """Steps (clips, time, xy) as (time, clips, xy) within the windows."""
        x, y = steps.unbind(-1)
        return torch.stack([torch.where(self._mirrored, -x, x), y], -1).transpose(0, 1)
