"""From pictures to codes and back.

Pictures are grids of cells (..., rows, columns, colours × CELL²), from −1 to 1: see `mutoscope.nn.cells`.
"""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.generator.config import GeneratorConfig
from mutoscope.generator.fast.travel import shift
from mutoscope.generator.network import to_pixels
from mutoscope.nn.cells import CellConv, from_planes, to_cells, to_planes
from mutoscope.video.config import Size

CONTENT, POSE = 32, 8  # sizes of the codes
CELL = 4
RGB = 3 * CELL**2  # the channels of a picture's cell
_MOST_COARSE_CELLS = 144
_EDGE_WEIGHT = 2
_SATURATED = 0.98


def as_picture(frames: Tensor) -> Tensor:
    """From uint8 (..., height, width, RGB). Its last row and column fill what is left of the last cells."""
    for axis in -3, -2:
        if spare := -frames.shape[axis] % CELL:
            frames = torch.cat([frames, *[frames.narrow(axis, -1, 1)] * spare], axis)
    return to_cells(frames, CELL).float().div_(127.5).sub_(1)


def as_frames(pictures: Tensor, size: Size) -> Tensor:
    """The inverse of `as_picture`."""
    if torch.compiler.is_exporting():  # ONNX cannot view bytes as words
        planes = to_planes(pictures, CELL)[..., : size.height, : size.width]
        return to_pixels(planes)
    # A product with a permutation puts each pixel's colours side by side, far sooner than a copy would.
    reorder = 127.5 * torch.eye(RGB, dtype=pictures.dtype, device=pictures.device).view(
        RGB, 3, -1
    ).mT.flatten(1)
    levels = (pictures @ reorder).floor_().clamp_(-128, 127).to(torch.int8).view(torch.uint8).add_(128)
    rows = levels.view(torch.int32).unflatten(-1, (CELL, 3)).transpose(-3, -2).flatten(-4, -3).flatten(-2)
    return rows.contiguous().view(torch.uint8).unflatten(-1, (-1, 3))[..., : size.height, : size.width, :]


def picture_error(drawn: Tensor, real: Tensor) -> Tensor:
    """The squared error of pixels and of edges. As a logarithm, it weighs the same on any footage."""
    error = drawn - real
    # Going further out where the truth is black or white is no error, which lets hard edges be hard.
    error = (error * (error.detach().sign() * real < _SATURATED)).unflatten(-1, (3, CELL, CELL))
    edges = error.diff(dim=-1).square().mean() + error.diff(dim=-2).square().mean()
    return (error.square().mean() + _EDGE_WEIGHT * edges + 1e-4).log()


def moved(pictures: Tensor, offsets: Tensor) -> Tensor:
    return from_planes(shift(to_planes(pictures, CELL), offsets), CELL)


def coarse_grid(size: Size) -> tuple[int, int, int]:
    """How often the grid of cells is halved until it is small, and its rows and columns then."""
    halvings = 1
    while True:
        rows, columns = (-(-side // (CELL << halvings)) for side in (size.height, size.width))
        if rows * columns <= _MOST_COARSE_CELLS:
            return halvings, rows, columns
        halvings += 1


class _Leaky(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        # In place on a view, the backward pass would have to copy.
        return F.leaky_relu(features, 0.2, inplace=not features.requires_grad)


def layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> list[nn.Module]:
    return _activated(CellConv(inputs, outputs, kernel, stride=stride))


def _dense(inputs: int, outputs: int) -> list[nn.Module]:
    return _activated(nn.Linear(inputs, outputs))


def _activated(linear: nn.Linear | CellConv) -> list[nn.Module]:
    nn.init.kaiming_normal_(linear.weight, 1.0)
    return [linear, _Leaky()]


class Encoder(nn.Module):
    def __init__(self, config: GeneratorConfig, size: Size, channels: int, code: int) -> None:
        super().__init__()
        halvings, rows, columns = coarse_grid(size)
        width, hidden = config.channels(48), config.channels(96)
        widths = [channels, *[width] * (halvings + 1)]
        self.body = nn.Sequential(
            *(part for pair in pairwise(widths) for part in layer(*pair, stride=2)),
            nn.Flatten(),
            *_dense(width * -(-rows // 2) * -(-columns // 2), hidden),
        )
        self.head = nn.Linear(hidden, code)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.head(self.body(pictures.flatten(0, -4))).float().unflatten(0, pictures.shape[:-3])


class _Double(nn.Module):
    """Each position becomes four, which share its channels out."""

    def forward(self, grid: Tensor) -> Tensor:
        count, rows, columns, _ = grid.shape
        return grid.unflatten(3, (2, -1)).transpose(2, 3).reshape(count, 2 * rows, 2 * columns, -1)


class Painter(nn.Module):
    def __init__(self, config: GeneratorConfig, size: Size, code: int, channels: int, depth: int) -> None:
        super().__init__()
        halvings, rows, columns = coarse_grid(size)
        hidden, seed, coarse, fine = map(config.channels, (128, 32, 96, 48))
        self._rows, self._columns = -(-size.height // CELL), -(-size.width // CELL)
        layers = [*_dense(code, hidden), *_dense(hidden, hidden), _dense(hidden, rows * columns * seed)[0]]
        layers += [
            nn.Unflatten(1, (rows, columns, seed)),
            *layer(seed, coarse),
            *layer(coarse, 4 * fine, 1),
            _Double(),
        ]
        for _ in range(halvings - 1):
            layers += [*layer(fine, fine), *layer(fine, 4 * fine, 1), _Double()]
        self.body = nn.Sequential(*layers, *(part for _ in range(depth) for part in layer(fine, fine)))
        self.head = CellConv(fine, channels)
        self.head.weight.data.mul_(0.2)

    def forward(self, codes: Tensor) -> Tensor:
        pictures = self.head(self.body(codes.flatten(0, -2)))
        return pictures[:, : self._rows, : self._columns].unflatten(0, codes.shape[:-1])


class Decoder(nn.Module):
    """A backdrop, painted once for a clip, and over it a figure, painted for each frame."""

    def __init__(self, config: GeneratorConfig, size: Size) -> None:
        super().__init__()
        self.backdrop = Painter(config, size, CONTENT, RGB, depth=0)
        self.figure = Painter(config, size, CONTENT + POSE, RGB + CELL**2, depth=1)

    def forward(self, content: Tensor, poses: Tensor, path: Tensor | None) -> Tensor:
        """Clips (batch, time, ...) from (batch, CONTENT), (batch, time, POSE) and (batch, time, xy)."""
        codes = torch.cat([content[:, None].expand(-1, poses.shape[1], -1), poses], 2)
        colour, cover = self.figure(codes).split(RGB, -1)
        cover = cover.contiguous().sigmoid()
        backdrop = self.backdrop(content)[:, None]
        if path is None:
            return (colour - backdrop).mul_(torch.cat([cover] * 3, -1)).add_(backdrop)
        colour, cover = moved(torch.cat([colour * torch.cat([cover] * 3, -1), cover], -1), path).split(
            RGB, -1
        )
        return torch.addcmul(colour, backdrop, torch.cat([1 - cover] * 3, -1))
