"""Gaussian noise for large feature maps."""

from functools import cache

import torch
from torch import Tensor

_LEVELS = 2**16


def normal_like(features: Tensor) -> Tensor:
    """Standard normal noise with the shape, type and layout of `features`.

    On a CPU, `randn_like` costs more than the convolution that follows it. So there, each random 64-bit word
    picks four of the distribution's 65,536 quantiles.
    """
    if features.device.type != "cpu":
        return torch.randn_like(features)
    count = features.numel()
    words = torch.empty(-(-count // 4), dtype=torch.int64, device="cpu").random_(-(2**63), None)
    noise = _quantiles(features.dtype).index_select(0, words.view(torch.uint16)[:count].int())
    return noise.as_strided(features.shape, torch.empty_like(features, device="meta").stride())


@cache
def _quantiles(dtype: torch.dtype) -> Tensor:
    shares = (torch.arange(_LEVELS, dtype=torch.float64, device="cpu") + 0.5) / _LEVELS
    return torch.special.ndtri(shares).to(dtype)
