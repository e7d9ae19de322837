"""A world that scrolls or shakes: measuring how far it moves, and moving a picture by as much."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mutoscope.playable.fast.motion import NOISE_LEVELS

_LONGEST = 0.07  # of the picture's sides, in a step
_EXPLAINED = 0.4  # of a step's change
_FULL_CHANGE = 0.3  # of white
_SPREAD = 0.08  # of the picture's sides: the standard deviation of where a moving world changes


def world_moves(before: Tensor, after: Tensor) -> bool:
    """Whether one shift explains the change, all over, in most pairs of frames that differ."""
    changed = _changed(before, after)
    differ, spreads = changed.sum((1, 2)) > 0.005 * changed[0].numel(), []
    for line in changed.sum(1), changed.sum(2):
        places, shares = torch.linspace(0, 1, line.shape[1]), line / line.sum(1, keepdim=True)
        spreads.append((shares @ places**2 - (shares @ places) ** 2).sqrt())
    shifts = (torch.minimum(*spreads) >= _SPREAD) & (_fit(before, after)[1] >= _EXPLAINED)
    return bool(shifts[differ].float().mean() > 0.5)


def scrolls_between(before: Tensor, after: Tensor) -> Tensor:
    """How far the world moves, (pairs, xy)."""
    steps, explained = _fit(before, after)
    return steps * (explained >= 0.1)[:, None]


def _changed(before: Tensor, after: Tensor) -> Tensor:
    red, green, blue = (after.maximum(before) - after.minimum(before)).unbind(-1)
    return (red.maximum(green).maximum(blue) > NOISE_LEVELS).float()


def _fit(before: Tensor, after: Tensor) -> tuple[Tensor, Tensor]:
    """The best shift around the pixels that change, and the share of the change that it explains."""
    size = before.shape[1:3]
    down, across = (torch.arange(-int(_LONGEST * side) - 1, int(_LONGEST * side) + 2) for side in size)
    y, x = int(down[-1]), int(across[-1])
    old, new = (frames.float().movedim(-1, 1) / 255 for frames in (before, after))
    # Every change counts alike, or one bright thing would outweigh a dim world.
    change = F.max_pool2d((new - old).square().sum(1, keepdim=True), 3, 1, 1)[..., y:-y, x:-x]
    weights = (change > (NOISE_LEVELS / 255) ** 2) / (change + _FULL_CHANGE**2)
    weights = F.pad(weights, (x, x, y, y))  # at the edges, a shift would wrap around
    spectrum = torch.fft.rfft2
    # The squared difference at every shift at once.
    errors = torch.fft.irfft2(
        spectrum(weights[:, 0]) * spectrum(old.square().sum(1)).conj()
        - 2 * (spectrum(weights * new) * spectrum(old).conj()).sum(1),
        size,
    ) + (weights * new.square()).sum((2, 3), keepdim=True).sum(1)
    errors = errors[:, down[:, None], across]
    least, place = errors[:, 1:-1, 1:-1].flatten(1).min(1)
    pairs, y, x = torch.arange(len(errors)), place // (len(across) - 2) + 1, place % (len(across) - 2) + 1
    steps, gain = [], torch.zeros_like(least)
    for whole, dx, dy in (across[x], 1, 0), (down[y], 0, 1):
        low, high = errors[pairs, y - dy, x - dx], errors[pairs, y + dy, x + dx]
        part = ((low - high) / (2 * (low + high - 2 * least) + 1e-3)).clamp(-0.5, 0.5)
        steps.append(whole + part)
        gain += (low - high) * part / 4  # how much lower the parabola's vertex lies
    unshifted = errors[:, len(down) // 2, len(across) // 2]
    return torch.stack(steps, 1), (unshifted - least + gain) / (unshifted + 1)


def shifted(planes: Tensor, steps: Tensor) -> Tensor:
    """Move pictures (clips, RGB, height, width) by `steps` (clips, xy)."""
    across, down = (
        interpolation(torch.arange(side, device=planes.device) - steps[:, axis, None], side)
        for axis, side in enumerate(planes.shape[:1:-1])
    )
    with torch.autocast(planes.device.type, enabled=False):
        return down[:, None] @ (planes.flatten(1, 2) @ across.mT).view_as(planes)


def interpolation(sources: Tensor, length: int) -> Tensor:
    """The weights (..., length) that read a line of pixels at `sources`. Beyond its ends, it repeats them.

    They are Catmull-Rom's, since linear ones would blur a little at every step.
    """
    gaps = (sources.clamp(0, length - 1)[..., None] - torch.arange(length, device=sources.device)).abs()
    near, far = (1 - gaps).relu(), (2 - gaps).relu()
    weights = 0.5 * far * far * (far - 1) - near * near * (2 * near - 1)
    return weights / weights.sum(-1, keepdim=True)
