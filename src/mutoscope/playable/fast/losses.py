"""How a drawn frame is scored against the real one."""

import torch
from torch import Tensor

from mutoscope.nn.cells import gaussian_sampler, to_planes
from mutoscope.playable.fast.x import X


def picture_loss(drawn: Tensor, real: Tensor, cell: int) -> Tensor:
    """Both are foreground cells (..., rows, columns, channels)."""
    error = drawn - real
    loss = X("l2", 1.0) * error.square().mean() + X("l1", 0.1) * error.abs().mean()
    rows, columns = real.shape[-3:-1]
    sigma = cell * X("sigma", 0.4)
    down, across = (
        gaussian_sampler((torch.arange(side, device=real.device) + 0.5) * cell, side * cell, sigma)
        for side in (rows, columns)
    )
    if X("mass", 0.5):
        loss = loss + X("mass", 0.5) * (down @ (to_planes(error, cell) @ across.T)).abs().mean()
    if X("energy", 0.5):
        energy = (drawn.square() - real.square()).unflatten(-1, (3, -1)).mean(-2)
        loss = loss + X("energy", 0.5) * (down @ (to_planes(energy, cell) @ across.T)).abs().mean()
    return 100 * loss
