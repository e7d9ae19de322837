"""The few parts that all the published networks are made of."""

from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.video.config import Size

ByDimensions = dict[int, Callable[..., Any]]
CONVOLUTIONS: ByDimensions = {2: nn.Conv2d, 3: nn.Conv3d}
TRANSPOSED: ByDimensions = {1: nn.ConvTranspose1d, 2: nn.ConvTranspose2d, 3: nn.ConvTranspose3d}
BATCH_NORMS = {1: nn.BatchNorm1d, 2: nn.BatchNorm2d, 3: nn.BatchNorm3d}
_NOISE_DEVIATION, _STOCK_SHAPE = 0.1, (2**16, 32)


class Canvas(NamedTuple):
    """The square that a network works on. The paper's are 64 = 4 × 2⁴, 96 = 6 × 2⁴ and 256 = 4 × 2⁶."""

    base: int  # the side of the smallest feature map
    extra: int  # doublings beyond the four of the paper's tables

    @classmethod
    def around(cls, size: Size) -> "Canvas":
        canvases = (cls(base, extra) for extra in count() for base in (4, 6))
        return next(canvas for canvas in canvases if canvas.side >= max(size))

    @property
    def side(self) -> int:
        return self.base << (4 + self.extra)

    def widths(self, *narrowing: int) -> list[int]:
        """A 64-pixel network's channels from coarse to fine, then half as many for each extra doubling."""
        return [*narrowing, *(max(narrowing[-1] >> extra + 1, 16) for extra in range(self.extra))]


class Noise(nn.Module):
    """On a CPU, fresh Gaussian numbers cost more than the convolutions, so rows are drawn from a stock."""

    def forward(self, features: Tensor) -> Tensor:
        if not self.training:
            return features
        if features.device.type != "cpu":
            return features.add(torch.randn_like(features), alpha=_NOISE_DEVIATION)
        stock = _stock_of_noise(features.dtype)
        rows = torch.randint(len(stock), (-(-features.numel() // stock.shape[1]),), device="cpu")
        layout = torch.empty_like(features, device="meta").stride()
        return features + stock.index_select(0, rows).as_strided(features.shape, layout)


@cache
def _stock_of_noise(dtype: torch.dtype) -> Tensor:
    stock = np.random.default_rng(0).normal(0, _NOISE_DEVIATION, _STOCK_SHAPE)
    return torch.from_numpy(stock).to(dtype)


class ConditionalNorm(nn.Module):
    """Batch norm with a scale and a shift for each class."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(channels, affine=False)
        self.scales = nn.Parameter(torch.ones(classes, channels))
        self.shifts = nn.Parameter(torch.zeros(classes, channels))

    def forward(self, features: Tensor, labels: Tensor) -> Tensor:
        scale, shift = (F.embedding(labels, table)[..., None, None] for table in (self.scales, self.shifts))
        return torch.addcmul(shift.to(features.dtype), self.norm(features), scale.to(features.dtype))


class Stack(nn.Sequential):
    """Layers in a row, of which the conditional ones are given the labels."""

    def forward(self, features: Tensor, labels: Tensor | None = None) -> Tensor:
        for layer in self:
            features = layer(features, labels) if isinstance(layer, ConditionalNorm) else layer(features)
        return features


def batch_norm(dimensions: int, channels: int, shifts: bool = True) -> nn.Module:
    norm = BATCH_NORMS[dimensions](channels)
    norm.bias.requires_grad_(shifts)
    return norm


def up(dimensions: int, inputs: int, outputs: int, bias: bool = False, in_time: bool = True) -> nn.Module:
    """A transposed convolution that doubles every side, or only those of space."""
    shape = (4, 2, 1) if in_time else ((1, 4, 4), (1, 2, 2), (0, 1, 1))
    return TRANSPOSED[dimensions](inputs, outputs, *shape, bias=bias)


def hidden(layers: list[Any], norm: Callable[[int], nn.Module]) -> list[nn.Module]:
    """Each layer with its batch norm and ReLU."""
    return [part for layer in layers for part in (layer, norm(layer.out_channels), nn.ReLU(inplace=True))]


def initialise(network: nn.Module, weights: Callable[[Tensor], Tensor], scale_deviation: float = 0.0) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.modules.conv._ConvNd | nn.Linear):
            weights(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
        elif isinstance(layer, nn.modules.batchnorm._BatchNorm):
            nn.init.normal_(layer.weight, 1, scale_deviation)


@torch.no_grad()
def clip_singular_values(critic: nn.Module) -> None:
    """TGAN's way to keep a Wasserstein critic 1-Lipschitz: no layer may stretch its input."""
    for layer in critic.modules():
        if isinstance(layer, nn.modules.conv._ConvNd):
            # Through the small Gram matrix, whose eigenvalues are the squares of the singular values.
            matrix = layer.weight.movedim(1, -1).view(len(layer.weight), -1)  # its channels are last
            squares, vectors = torch.linalg.eigh(matrix @ matrix.T)
            squares, vectors = squares[squares > 1], vectors[:, squares > 1]
            matrix.addmm_(vectors * (squares.rsqrt() - 1), vectors.T @ matrix)
        elif isinstance(layer, nn.modules.batchnorm._BatchNorm):
            assert layer.running_var is not None
            deviation = layer.running_var.sqrt()
            layer.weight.clamp_(0.01 * deviation, deviation)
