"""Finding the cast in a single frame. The agent's position is the state whose differences are actions.

A *pose* is (x, y, presence): pixels, and 1 or 0. Poses are (..., members, 3), with the agent first.
"""

from enum import IntEnum

import torch
from torch import Tensor, nn

from mutoscope.nn.cells import CellConv

CAST = 3  # the agent, and at most two extras
_LONGEST_HIDING = 3  # frames
_WIDTH = 32
_DILATIONS = (1, 2, 3)
_VOTING_RADIUS = 1.5  # cells


class Label(IntEnum):
    UNKNOWN = 0
    ABSENT = 1
    ROUGH = 2  # within a cell of the position
    EXACT = 3


class Tracker(nn.Module):
    """Each cell scores how likely it is to show each member, and votes for that member's middle."""

    def __init__(self, cell: int) -> None:
        super().__init__()
        self.cell = cell
        self.stem = CellConv(3 * cell**2, _WIDTH, 1)
        self.layers = nn.ModuleList(CellConv(_WIDTH, _WIDTH, 3, dilation) for dilation in _DILATIONS)
        self.head = CellConv(_WIDTH, 3 * CAST, 1)

    def forward(self, foreground: Tensor, bounds: Tensor) -> Tensor:
        """The poses in frames (frames, rows, columns, channels). Absent members are guessed, in `bounds`."""
        scores, middles, votes = self._look(foreground)
        present, (low, high) = scores.logsumexp(-1, keepdim=True) > 0, bounds[:, :, None] / self.cell
        scores = scores - 100 * (~present & ((middles < low - 1) | (middles > high + 1)).any(-1))
        # Only cells near the peak vote, so that a second object does not pull the position toward itself.
        near = (middles - middles[scores.argmax(-1)][..., None, :]).abs().amax(-1) <= _VOTING_RADIUS
        weights = scores.masked_fill(~near, -torch.inf).softmax(-1)[..., None]
        positions = (weights * votes).sum(-2) * self.cell
        return torch.cat([positions.where(present, positions.clamp(*bounds)), present], -1)

    def loss(self, foreground: Tensor, positions: Tensor, labels: Tensor) -> Tensor:
        """`positions` are (frames, members, xy), for as many members as there are."""
        scores, middles, votes = self._look(foreground)
        scores, votes = scores[:, : labels.shape[1]], votes[:, : labels.shape[1]]
        targets = positions[..., None, :] / self.cell
        gaps = (middles - targets).abs().amax(-1)
        near = gaps <= 1
        # A score of 0 stands for being nowhere.
        right = scores.masked_fill(~near, -1e4).logsumexp(-1) * (labels >= Label.ROUGH)
        surprise = (nn.functional.softplus(scores.logsumexp(-1)) - right) * (labels != Label.UNKNOWN)
        weights = scores.detach().masked_fill(~near, -1e4).softmax(-1) + 0.1 * near
        misses = (weights * (votes - targets).abs().sum(-1)).sum(-1) * (labels == Label.EXACT)
        return (surprise + 2 * misses).mean()

    def _look(self, foreground: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Scores (frames, members, cells), the cells' middles (cells, xy), and their votes, in cells."""
        hidden = self.stem(foreground).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        outputs = self.head(hidden).flatten(1, 2).float().unflatten(-1, (CAST, 3)).transpose(1, 2)
        lines = (torch.arange(side, device=hidden.device) + 0.5 for side in hidden.shape[1:3])
        middles = torch.cartesian_prod(*lines).flip(1)
        return 2 * outputs[..., 0] - 5, middles, middles + outputs[..., 1:]


def mend(poses: Tensor, cell: int) -> Tensor:
    """Carry each member through short spells (..., time, members, 3) in which it is hidden, as by a wall."""
    poses, length = poses.clone(), poses.shape[-3]
    for gap in range(1, min(_LONGEST_HIDING, length - 2) + 1):
        spell = poses.unfold(-3, gap + 2, 1)
        first, last = spell[..., 0].clone(), spell[..., -1].clone()
        near = (last - first)[..., :2].norm(dim=-1) <= (gap + 1) * cell
        hidden = (near & (first[..., 2] * last[..., 2] > 0) & (spell[..., 2, 1:-1].amax(-1) == 0))[..., None]
        for step in range(1, gap + 1):
            own = poses[..., step : length - gap - 1 + step, :, :]
            own.copy_(first.lerp(last, step / (gap + 1)).where(hidden, own))
    return poses
