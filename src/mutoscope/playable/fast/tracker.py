"""Finding the agent in a single frame. Its position is the per-frame state whose differences are actions.

Nothing says which thing is the agent, except that it is steered from outside: it is where the next frame is
hardest to foresee. So the tracker learns to point at the errors of a predictor that is not told the action.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.nn.cells import CellConv, to_planes

_WIDTH = 32
_DILATIONS = (1, 2, 4)
_VOTING_RADIUS = 3  # cells
_VIEW_POINTS = 17


class Sighting(NamedTuple):
    scores: Tensor  # (..., rows, columns): the log-probability that each cell shows the agent
    positions: Tensor  # (..., xy), in pixels
    offsets: Tensor  # (..., xy): how many cells the position lies from the cells that voted for it


class Tracker(nn.Module):
    """Each cell scores how likely it is to show the agent, and votes for where exactly the agent is."""

    def __init__(self, cell: int) -> None:
        super().__init__()
        self.cell = cell
        self.stem = CellConv(3 * cell**2, _WIDTH, 1)
        self.layers = nn.ModuleList(CellConv(_WIDTH, _WIDTH, 3, dilation) for dilation in _DILATIONS)
        self.head = CellConv(_WIDTH, 3, 1)
        nn.init.zeros_(self.head.weight)

    def forward(self, foreground: Tensor) -> Sighting:
        *lead, rows, columns, _ = foreground.shape
        hidden = self.stem(foreground.flatten(0, -4)).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        outputs = self.head(hidden).float().view(*lead, rows * columns, 3)
        scores = outputs[..., 0].log_softmax(-1)

        numbers = torch.arange(rows * columns, device=scores.device)
        cells = torch.stack([numbers % columns, numbers // columns], -1)
        # Only cells near the peak vote, so that a second object does not pull the position toward itself.
        peak = _total_nearby(scores.detach().exp().view(-1, rows, columns), 1).view_as(scores).argmax(-1)
        far = (cells - cells[peak][..., None, :]).abs().amax(-1) > _VOTING_RADIUS
        weights = scores.detach().masked_fill(far, -torch.inf).softmax(-1)[..., None]
        offsets = (weights * outputs[..., 1:]).sum(-2)
        positions = ((weights * cells).sum(-2) + 0.5 + offsets) * self.cell
        return Sighting(scores.unflatten(-1, (rows, columns)), positions, offsets)


def attention_loss(scores: Tensor, surprise: Tensor, commitment: Tensor) -> Tensor:
    """Draw the scores (clips, 2, rows, columns) of two frames to the errors (clips, rows, columns) between.

    At first, cross-entropy spreads them over all that surprises. As `commitment` goes to 1, they are paid
    for the surprise that they catch and for staying with one thing, so they settle on the best.
    """
    totals = surprise.sum((1, 2), keepdim=True)
    target = (surprise / (totals + totals.mean() + 1e-9))[:, None]  # a cut counts like any other step
    spread = -(target * scores).sum((2, 3)).mean()
    chances = scores.exp()
    caught = (chances * _total_nearby(target, 1)).sum((2, 3)).mean() / (target.sum((2, 3)).mean() + 1e-9)
    stayed = (_total_nearby(chances[:, 0], 3) * chances[:, 1]).sum((1, 2))
    return (1 - 0.9 * commitment) * spread - commitment * (caught + (stayed + 0.01).log().mean())


def alignment_loss(foreground: Tensor, sighting: Sighting, cell: int, radius: float) -> Tensor:
    """Make positions exact: the view within `radius` cells of the agent should stay the same as it moves.

    `foreground` is (clips, 2, rows, columns, channels).
    """
    planes = to_planes(foreground, cell)
    points = torch.linspace(-1, 1, _VIEW_POINTS, device=planes.device)
    vignette = torch.exp(-0.8 * points**2)[:, None]

    def sampler(axis: int) -> Tensor:
        # Gaussian interpolation, whose gradient does not favour whole pixels as a linear one does.
        pixels = torch.arange(planes.shape[-1 - axis], device=planes.device) + 0.5
        centres = sighting.positions[:, :, None, axis, None] + points * radius * cell
        sigma = radius * cell / 10
        return (
            vignette
            * torch.exp(-0.5 * ((centres[..., None] - pixels) / sigma).square().clamp(max=40))
            / sigma
        )

    views = (sampler(1) @ planes @ sampler(0).mT).flatten(2)
    views = views / (views.square().sum(2, keepdim=True) + 8).sqrt()
    between_frames = 1 - (views[:, 0] * views[:, 1]).sum(1).mean()
    between_clips = 1 - (views * views.roll(1, 0)).sum(2).mean()
    # A shift of every position would cost nothing above, so the position is tied to its cells.
    drift = (sighting.offsets.abs() - 0.5 * radius).relu().square().mean()
    return between_frames + 2 * between_clips + 0.3 * drift * (2.5 / radius) ** 2


def _total_nearby(maps: Tensor, radius: int) -> Tensor:
    return F.avg_pool2d(maps, 2 * radius + 1, 1, radius) * (2 * radius + 1) ** 2
