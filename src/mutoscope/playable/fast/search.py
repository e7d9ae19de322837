"""Teaching the tracker to follow things, and telling which of them is the agent.

Nothing marks the agent, except that it is steered from outside. So the candidates go where a predictor that
is not told the action goes wrong, and the one that most often breaks its course is chosen.
Tensors begin with (clips, time), and positions are (clips, time, candidates, xy).
"""

import math

import torch
from torch import Tensor

from mutoscope.nn.cells import to_planes
from mutoscope.playable.fast.motion import LONGEST_STEP
from mutoscope.playable.fast.tracker import CANDIDATES, Sighting, total_nearby

_VIEW_POINTS = 17


def attention_loss(scores: Tensor, surprise: Tensor, radius: float, commitment: Tensor) -> Tensor:
    """Draw the scores of two frames to the predictor's errors (clips, rows, columns) between them.

    At first, cross-entropy spreads them over all that surprises. As `commitment` goes to 1, they are paid
    for the surprise that no other has caught and for staying with one thing, so each settles on its own.
    """
    totals = surprise.sum((1, 2), keepdim=True)
    target = (surprise / (totals + totals.mean() + 1e-9))[:, None]  # a cut counts like any other step
    spread = -(target * (scores.logsumexp(2) - math.log(CANDIDATES))).sum((2, 3)).mean()
    chances = scores.clamp(min=-50).exp()
    missed = math.prod((1 - total_nearby(chances, round(radius))).unbind(2))
    caught = (target * (1 - missed)).sum((2, 3)).mean() / (target.sum((2, 3)).mean() + 1e-9)
    stayed = (total_nearby(chances[:, 0], 3) * chances[:, 1]).sum((2, 3))
    return (1 - 0.9 * commitment) * spread - commitment * (3 * caught + (stayed + 0.01).log().mean())


class Views:
    """What is seen within `radius` cells of a position, as a unit vector. An empty view is shorter."""

    def __init__(self, foreground: Tensor, cell: int, radius: float) -> None:
        self._planes, self._cell, self._radius = to_planes(foreground, cell), cell, radius

    def at(self, positions: Tensor) -> Tensor:
        points = torch.linspace(-1, 1, _VIEW_POINTS, device=positions.device)
        vignette = torch.exp(-0.8 * points**2)[:, None]
        reach = self._radius * self._cell

        def sampler(axis: int) -> Tensor:
            # Gaussian interpolation, whose gradient does not favour whole pixels as a linear one does.
            pixels = torch.arange(self._planes.shape[-1 - axis], device=points.device) + 0.5
            gaps = (positions[:, :, None, :, axis, None] + points * reach)[..., None] - pixels
            return vignette * torch.exp(-0.5 * (10 * gaps / reach).square().clamp(max=40)) * (10 / reach)

        strips = (sampler(1).flatten(3, 4) @ self._planes).unflatten(3, (CANDIDATES, -1))
        views = (strips @ sampler(0).mT).transpose(2, 3).flatten(3)
        return views / (views.square().sum(3, keepdim=True) + 8).sqrt()

    def alignment_loss(self, sighting: Sighting) -> Tensor:
        """Make positions exact: the view around a thing should stay the same wherever it goes."""
        views = self.at(sighting.positions)
        between_frames = 1 - (views[:, 0] * views[:, 1]).sum(-1).mean()
        between_clips = 1 - (views * views.roll(1, 0)).sum(-1).mean()
        # A shift of every position would cost nothing above, so positions are tied to their cells.
        drift = (sighting.offsets.abs() / self._radius - 0.5).relu().square().mean()
        return between_frames + 2 * between_clips + 2 * drift

    @torch.no_grad()
    def habits(self, earlier: Tensor, positions: Tensor) -> Tensor:
        """How much each candidate swerves, rests and leaps, (3, candidates), in the step after `earlier`."""
        before, after = positions.unbind(1)
        start, end = self.at(positions).unbind(1)
        _, coasted = self.at(torch.stack([before, 2 * before - earlier], 1)).unbind(1)
        speed, last_speed = (after - before).norm(dim=-1), (before - earlier).norm(dim=-1)
        leaps = speed.maximum(last_speed) > LONGEST_STEP * self._cell
        # Measured in pictures, since jitter in the positions would look like swerving.
        swerves = (start * (end - coasted)).sum(-1) * ~leaps
        return torch.stack([swerves, speed < 0.08 * self._cell, leaps]).mean(1)


def wilfulness(habits: Tensor) -> Tensor:
    """A ball also swerves when it bounces, but never rests. A candidate that leaps has lost its thing."""
    swerves, rests, leaps = habits
    return swerves * (0.25 + rests) * (1 - 5 * leaps).clamp(min=0.05)
