"""The changing shape of a large agent, such as a walker's stride, as explicit state.

Left to the predictor, limbs blur into their average and then stop. So a *stance* is a few principal
components of the picture around the agent. The model keeps real sequences of them, and for each action, an
endless way through those sequences. The predictor is shown the next stance as a sketch.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.playable.fast.camera import interpolation
from mutoscope.playable.fast.stretches import nearest, stretch_numbers

MOMENTS = 3072
COMPONENTS = 24
_GRID = 32  # points along each side of a sketch
_INERTIA = 0.8  # how much of a jump from one stance to another is still to come after each step
_PACE_STEPS = 9  # over which a moment's pace is averaged
_JUMP_COST, _SHORTEST_LOOP, _DISCOUNT, _ROUNDS = 0.3, 10, 0.9, 40


class Stances(nn.Module):
    """`reach` is the agent's, and `planes` are foregrounds (clips, RGB, height, width)."""

    def __init__(self, actions: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(3 * _GRID**2))
        self.basis = nn.Buffer(torch.zeros(COMPONENTS, 3 * _GRID**2))
        self.kept = nn.Buffer(torch.zeros(MOMENTS, COMPONENTS))
        self.successors = nn.Buffer(torch.zeros(MOMENTS, actions, dtype=torch.long))

    def forward(self, moment: Tensor, stance: Tensor, action: Tensor) -> tuple[Tensor, Tensor]:
        """The next moment and stance."""
        moment = self.successors.flatten()[moment * self.successors.shape[1] + action]
        return moment, self.kept[moment] + _INERTIA * (stance - self.kept[moment - 1])

    def join(self, stance: Tensor) -> Tensor:
        return nearest(stance, self.kept)

    def encode(self, portraits: Tensor) -> Tensor:
        return (portraits - self.mean) @ self.basis.T

    def sketch(self, stances: Tensor, positions: Tensor, reach: Tensor, size: tuple[int, int]) -> Tensor:
        """Planes of `size` (height, width) that show `stances` at `positions`."""
        portraits = F.pad((self.mean + stances @ self.basis).view(-1, 3, _GRID, _GRID), (1, 1, 1, 1))
        spacing = 2 * half_frame(reach) / _GRID
        across, down = (
            interpolation(
                (pixels + 0.5 - positions[:, axis, None]) / spacing[axis] + (_GRID + 1) / 2, _GRID + 2
            )
            for axis, pixels in enumerate(torch.arange(side, device=reach.device) for side in size[::-1])
        )
        return down[:, None] @ portraits @ across[:, None].mT

    def learn(self, portraits: Tensor, steps: Tensor, joined: Tensor, movements: Tensor) -> None:
        """From `MOMENTS` portraits and the steps into them. `joined` says which lead on to the next."""
        self.mean.copy_(portraits.mean(0))
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            self.basis.copy_(torch.pca_lowrank(portraits, 2 * COMPONENTS)[2].T[:COMPONENTS])
        self.kept.copy_(self.encode(portraits.to(self.mean.device)))
        self.successors.copy_(plan_ways(self.kept.cpu(), steps, joined, movements))


def portray(planes: Tensor, positions: Tensor, reach: Tensor) -> Tensor:
    """The picture around each of `positions`, flattened."""
    points = (torch.arange(_GRID, device=reach.device) + 0.5) * 2 / _GRID - 1
    across, down = (
        interpolation(positions[:, axis, None] + half * points - 0.5, planes.shape[-1 - axis])
        * (6 * (1 - points.abs())).clamp(max=1)[:, None]
        for axis, half in enumerate(half_frame(reach))
    )
    return (down[:, None] @ planes @ across[:, None].mT).flatten(1)


def weigh(portraits: Tensor, reach: Tensor) -> tuple[Tensor, Tensor]:
    """Where, from each portrait's middle, lies the bulk of what has the agent's colour, and its spread."""
    pixels = portraits.view(len(portraits), 3, -1)
    pixels = pixels - pixels.median(2, keepdim=True).values
    usual = pixels.mean(0)
    colour = usual[:, usual.norm(dim=0).argmax()]
    masses = (colour @ pixels / (colour @ colour + 1e-6) - 0.15).clamp(0, 0.7) + 1e-6
    points = (torch.arange(_GRID) + 0.5) * 2 / _GRID - 1
    places, shares = (
        torch.cartesian_prod(points, points).flip(1) * half_frame(reach),
        masses / masses.sum(1, keepdim=True),
    )
    return shares @ places, (shares @ places**2 - (shares @ places) ** 2).clamp(min=0).sqrt()


def plan_ways(stances: Tensor, steps: Tensor, joined: Tensor, movements: Tensor) -> Tensor:
    """For each moment and action, the next moment on the cheapest endless way, by value iteration.

    It costs to go at another pace than the action's, and to jump to a moment that looks different.
    """
    moments, stretches = torch.arange(len(stances)), stretch_numbers(joined)
    looks = torch.cat([stances, 2 * (stances - stances.roll(1, 0)) * joined.roll(1)[:, None]], 1)
    distances = torch.cdist(looks, looks).square() / (2 * looks.var(0).sum() + 1e-6)
    same, apart = stretches[:, None] == stretches, (moments[:, None] - moments).abs()
    jumps = (distances + _JUMP_COST + 100 * (same & (apart < _SHORTEST_LOOP))).fill_diagonal_(
        0
    ) + 100 * ~joined
    # Only the cheapest jump into each few moments in a row is worth weighing.
    negated, options = F.max_pool1d(-jumps, _SHORTEST_LOOP, ceil_mode=True, return_indices=True)
    options = (options + 1) % len(moments)

    near = (same & (apart <= _PACE_STEPS // 2)).float()
    near /= near.sum(1, keepdim=True)
    misfits = near @ torch.cdist(steps, movements).square() / (movements.square().sum(1).max() + 1e-6)
    successors = []
    for misfit in misfits.T:
        values = misfit
        for _ in range(_ROUNDS):
            least, best = (values[options] - negated).min(1)
            values = misfit + _DISCOUNT * least
        successors.append(options[moments, best])
    return torch.stack(successors, 1)


def half_frame(reach: Tensor) -> Tensor:
    """With room for limbs."""
    return (1.3 * reach).maximum(0.85 * reach.amax(0))
