"""What the predictor practises on, and how it is scored.

Foregrounds are (time, clips, rows, columns, channels), in units of the footage's contrast.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

_SPECKLE = 0.5
_GHOST_STRENGTH, _GHOST_SHARE = 0.4, 0.3
_PASSING_WEIGHT = 5.0
_ABSOLUTE_WEIGHT = 0.05
_SATURATED = 4.0


def wear(context: Tensor) -> Tensor:
    """Damage real frames as long play damages drawn ones, so that the predictor learns to mend them.

    What moves is speckled, and some clips get a faint, still ghost of another.
    """

    def chance() -> Tensor:
        return torch.rand_like(context[0, :, :1, :1, :1])

    still = (context.sum(0) - context.amax(0) - context.amin(0)) / (len(context) - 2)
    moving = (context - still).unflatten(-1, (3, -1))
    speckle = moving * (torch.randn_like(moving[..., :1, :]) * _SPECKLE * chance()[..., None])
    ghosts = context[0].roll(1, 0) * (_GHOST_STRENGTH * chance() * (chance() < _GHOST_SHARE))
    return context + speckle.flatten(-2) + ghosts


def out_of_nowhere(real: Tensor, noise: Tensor, context: int) -> Tensor:
    """Which cells change, in the frames after the first `context`, though nothing near them was moving.

    They are left out of the loss. Asked to foresee them, the predictor would draw faint ones all the time.
    """
    moved = real.diff(dim=0).abs().amax(-1) > noise
    lately = moved[:-1].unfold(0, context - 1, 1).any(-1)
    return moved[context - 1 :] & (F.max_pool2d(lately.float(), 5, 1, 2) == 0)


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
    # Weighted squared error, plus absolute error to clear the faint residue that it barely sees.
    slope = (1 + _PASSING_WEIGHT * passing) * error + _ABSOLUTE_WEIGHT * error.detach().sign()
    return 100 * (error * slope).mean()


def saturation_loss(gate_logits: Tensor) -> Tensor:
    """Keep gates where they have a gradient. Shut tight, they never learn rare changes to still things."""
    return 0.02 * (gate_logits.abs() - _SATURATED).relu().square().mean()
