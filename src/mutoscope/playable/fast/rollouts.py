"""What the predictor practises on, and how it is scored. Tensors are (time, clips, rows, columns, channels)."""

import torch
from torch import Tensor

from mutoscope.playable.fast.x import X

_PASSING_WEIGHT = X("mw", 6.0)
_ABSOLUTE_WEIGHT = 0.05


def wear(context: Tensor) -> Tensor:
    """Damage real frames as long play damages drawn ones, so that the predictor learns to mend them."""

    def chance() -> Tensor:
        return torch.rand_like(context[0, :, :1, :1, :1])

    still = (context.sum(0) - context.amax(0) - context.amin(0)) / (len(context) - 2)
    moving = (context - still).unflatten(-1, (3, -1))
    speckle = X("noise", 0.5) * chance()[..., None] * torch.randn_like(moving[..., :1, :])
    fading = X("fade", 0.0) * (1.4 * chance() - 1) * (chance() < 0.5)
    ghosts = X("ghost", 0.4) * chance() * (chance() < 0.3) * context[0].roll(1, 0)
    if X("echo", 0):
        cell = round((moving.shape[-1]) ** 0.5)
        echo = moving.unflatten(-1, (cell, cell)).flip(3, -1).flatten(-2)
        if X("echoroll", 0):
            echo = torch.where(chance()[..., None] < 0.5, echo, moving.roll(1, 1))
        share = X("echo", 0) * chance() * (chance() < X("echop", 0.4))
        ghosts = ghosts + share * (echo - X("echosub", 1.0) * moving).flatten(-2)
    return context + (moving * (speckle + fading[..., None])).flatten(-2) + ghosts


def picture_loss(drawn: Tensor, real: Tensor) -> Tensor:
    """Score `drawn` against `real`, which has one more frame at each end.

    Pixels that something passes over count extra. Otherwise, the safest way to draw a small thing whose
    path is uncertain is not to draw it.
    """
    drawn, real = drawn.unflatten(-1, (3, -1)), real.unflatten(-1, (3, -1))
    change = real.diff(dim=0).abs().amax(-2, keepdim=True)
    present = real[1:-1].abs().amax(-2, keepdim=True) > 0.1
    passing = (5 * change[:-1].minimum(change[1:])).clamp(max=1) * present
    error = drawn - real[1:-1]
    # The absolute term clears faint residue, which squared error barely sees.
    weights = 1 + _PASSING_WEIGHT * passing
    if X("lasting", 0):
        weights = weights + X("lasting", 0) * (5 * (real[1:-1] - real[:1]).abs().amax(-2, keepdim=True).minimum((real[-1:] - real[:1]).abs().amax(-2, keepdim=True))).clamp(max=1) * present
    return 100 * (error * (weights * error + _ABSOLUTE_WEIGHT * error.detach().sign())).mean()
