"""How the predictor's drawings are scored. Foregrounds are (time, clips, rows, columns, channels)."""

import torch
from torch import Tensor

_PASSING_WEIGHT = 5.0
_ABSOLUTE_WEIGHT = 0.05
_SATURATED = 4.0


def picture_loss(drawn: Tensor, real: Tensor, agent: Tensor) -> Tensor:
    """Score `drawn` against `real`, which has one more frame at each end.

    Pixels that something passes over count extra. Otherwise, the safest way to draw a small thing whose
    path is uncertain is not to draw it. So do the `agent`'s, which the player looks at.
    """
    drawn, real = drawn.unflatten(-1, (3, -1)), real.unflatten(-1, (3, -1))
    change = real.diff(dim=0).abs().amax(-2, keepdim=True)
    present = real[1:-1].abs().amax(-2, keepdim=True) > 0.1
    passing = (5 * change[:-1].minimum(change[1:])).clamp(max=1) * present
    error = drawn - real[1:-1]
    # Weighted squared error, plus absolute error to clear the faint residue that it barely sees.
    slope = (
        1 + _PASSING_WEIGHT * passing.maximum(agent[..., None, :])
    ) * error + _ABSOLUTE_WEIGHT * error.detach().sign()
    return 100 * (error * slope).mean()


def saturation_loss(gate_logits: list[Tensor]) -> Tensor:
    """Keep gates where they have a gradient. Shut tight, they never learn rare changes to still things."""
    return 0.02 * torch.stack([(own.abs() - _SATURATED).relu().square().mean() for own in gate_logits]).sum()
