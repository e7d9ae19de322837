"""Pictures as grids of cells: each square of pixels becomes the channels of one position.

Tensors are laid out (..., rows, columns, channels), which is the layout that convolutions run fastest in.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def pad_to_cells(pictures: Tensor, cell: int) -> Tensor:
    """Pad (..., height, width, colours) with zeros, below and to the right, to whole cells."""
    height, width = pictures.shape[-3:-1]
    if height % cell == width % cell == 0:
        return pictures
    return F.pad(pictures, (0, 0, 0, -width % cell, 0, -height % cell))


def to_cells(pictures: Tensor, cell: int) -> Tensor:
    """(..., height, width, colours) to (..., rows, columns, colours × cell × cell)."""
    *lead, height, width, colours = (pictures := pad_to_cells(pictures, cell)).shape
    squares = pictures.reshape(-1, height // cell, cell, width // cell, cell, colours)
    return squares.permute(0, 1, 3, 5, 2, 4).reshape(*lead, height // cell, width // cell, -1)


def to_planes(cells: Tensor, cell: int) -> Tensor:
    """Cells back to pixels, (..., colours, height, width), with their padding still on."""
    *lead, rows, columns, channels = cells.shape
    squares = cells.reshape(-1, rows, columns, channels // cell**2, cell, cell)
    return squares.permute(0, 3, 1, 4, 2, 5).reshape(*lead, -1, rows * cell, columns * cell)


def from_planes(planes: Tensor, cell: int) -> Tensor:
    """The inverse of `to_planes`."""
    return to_cells(planes.movedim(-3, -1), cell)


def put_channels_last(network: nn.Module) -> None:
    """Give that layout to the kernels of an ordinary network, whose features then take it on."""
    layouts = {4: torch.channels_last, 5: torch.channels_last_3d}
    for layer in network.modules():
        if isinstance(layer, nn.modules.conv._ConvNd) and layer.weight.ndim in layouts:
            layer.weight.data = layer.weight.data.contiguous(memory_format=layouts[layer.weight.ndim])


class CellConv(nn.Conv2d):
    """A convolution over (batch, rows, columns, channels) that keeps the size, or divides it by `stride`."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 3, dilation: int = 1, stride: int = 1
    ) -> None:
        super().__init__(inputs, outputs, kernel, stride, dilation * (kernel // 2), dilation)

    def forward(self, cells: Tensor) -> Tensor:
        return super().forward(cells.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
