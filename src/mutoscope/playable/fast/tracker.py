"""Finding things in a single frame. The agent's position is the state whose differences are actions."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mutoscope.nn.cells import CellConv

CANDIDATES = 3
_WIDTH = 32
_DILATIONS = (1, 2, 4)
_VOTING_RADIUS = 3  # cells


class Sighting(NamedTuple):
    scores: Tensor  # (..., candidates, rows, columns): the log-probability that a cell shows the thing
    positions: Tensor  # (..., candidates, xy), in pixels
    offsets: Tensor  # (..., candidates, xy): how many cells a position lies from the cells that voted for it


class Tracker(nn.Module):
    """Follows a few candidates. Each cell scores how likely it is to show one, and votes for its centre."""

    def __init__(self, cell: int) -> None:
        super().__init__()
        self.cell = cell
        self.stem = CellConv(3 * cell**2, _WIDTH, 1)
        self.layers = nn.ModuleList(CellConv(_WIDTH, _WIDTH, 3, dilation) for dilation in _DILATIONS)
        self.head = CellConv(_WIDTH, 3 * CANDIDATES, 1)
        self.wilfulness = nn.Buffer(torch.zeros(CANDIDATES))  # the agent is the candidate with the most

    def forward(self, foreground: Tensor) -> Sighting:
        *lead, rows, columns, _ = foreground.shape
        hidden = self.stem(foreground.flatten(0, -4)).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        outputs = (
            self.head(hidden).reshape(*lead, rows * columns, -1).mT.float().unflatten(-2, (CANDIDATES, 3))
        )
        scores = outputs[..., 0, :].log_softmax(-1).unflatten(-1, (rows, columns))

        # Only cells near the peak vote, so that a second object does not pull the position toward itself.
        chances = scores.detach().clamp(min=-50).exp()
        peak = total_nearby(chances, 1).flatten(-2).argmax(-1)[..., None, None]
        x, y = torch.arange(columns, device=peak.device), torch.arange(rows, device=peak.device)[:, None]
        near = ((x - peak % columns).abs() <= _VOTING_RADIUS) & (
            (y - peak // columns).abs() <= _VOTING_RADIUS
        )
        weights = chances * near
        weights = weights / weights.sum((-2, -1), keepdim=True)
        offsets = (weights.flatten(-2)[..., None, :] * outputs[..., 1:, :]).sum(-1)
        cells = torch.stack([(weights * x).sum((-2, -1)), (weights * y).sum((-2, -1))], -1)
        return Sighting(scores, (cells + 0.5 + offsets) * self.cell, offsets)

    def agent(self, foreground: Tensor) -> Tensor:
        """The agent's position, (..., xy)."""
        return self(foreground).positions[..., self.wilfulness.argmax(), :]

    @torch.no_grad()
    def shift(self, cells: Tensor) -> None:
        """Move every position that is reported from now on by `cells` (xy)."""
        assert self.head.bias is not None
        self.head.bias.view(CANDIDATES, 3)[:, 1:] += cells.to(self.head.bias.device)


def total_nearby(maps: Tensor, radius: int) -> Tensor:
    """For each cell of `maps` (..., rows, columns), the sum over the square around it."""
    rows, columns = (torch.arange(side, device=maps.device) for side in maps.shape[-2:])
    down, across = (((line - line[:, None]).abs() <= radius).float() for line in (rows, columns))
    with torch.autocast(maps.device.type, enabled=False):
        return down @ maps @ across
