"""Drawing the next frame from the last few, and from where the cast and the world are going."""

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.nn.cells import CellConv, from_planes, to_planes
from mutoscope.playable.fast.camera import shifted
from mutoscope.playable.fast.tracker import CAST

CONTEXT = 4  # frames
_BLOCKS = 5
_FAINTEST = 0.15  # of the footage's contrast


class Drawing(NamedTuple):
    foreground: Tensor
    gate_logits: Tensor


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gather = CellConv(width, width * 4 // 3, 3)
        self.mix = CellConv(width * 4 // 3, width, 1)

    def forward(self, cells: Tensor) -> Tensor:
        return cells + self.mix(self.gather(cells).relu())


class Predictor(nn.Module):
    """Convolutional and local, so it can learn on small windows and then draw whole frames.

    Its tensors are cells, (batch, rows, columns, channels).
    """

    def __init__(self, rows: int, columns: int, cell: int) -> None:
        super().__init__()
        self.cell = cell
        pixels, width = cell**2, 12 * cell
        self.places = nn.Parameter(torch.zeros(2, rows, columns, width))  # as filmed, and mirrored
        self.scenery = CellConv(3 * pixels, width, 1)
        self.steering = nn.Linear(CAST * (2 * pixels + 5), width, bias=False)
        self.sketching = CellConv(3 * pixels, width, 1)
        self.stem = CellConv(3 * pixels * (CONTEXT + 1), width, 1)
        self.blocks = nn.Sequential(*(Block(width) for _ in range(_BLOCKS)))
        self.head = CellConv(width, 6 * pixels, 1)
        # Start by nearly copying the last frame.
        nn.init.zeros_(self.head.weight)
        self.head.bias = nn.Parameter(torch.tensor([2.0, -2.0, 0, 0, 0, 0]).repeat_interleave(pixels))

    def scene(self, background: Tensor, places: Tensor | None = None) -> Tensor:
        """What never changes about each cell: of the whole frame, or of windows at `places`."""
        learned = self.places[0] if places is None else F.embedding(places, self.places.flatten(0, 2))
        return self.scenery(background / 128 - 1) + learned

    def cue(self, rows: int, columns: int, before: Tensor, after: Tensor) -> Tensor:
        """Tell each cell of the step from the poses `before` to those `after`, (batch, members, 3)."""
        within = (torch.arange(self.cell, device=after.device) + 0.5) / self.cell
        x = torch.arange(columns, device=after.device)[:, None, None]
        y = torch.arange(rows, device=after.device)[:, None, None, None]
        spots = []
        for poses in (before, after):
            px, py, present = poses[:, None, None].split(1, -1)
            across, down = (
                _bell(1.2 * (x + within - px / self.cell)),
                _bell(1.2 * (y + within - py / self.cell)),
            )
            spots.append(((2 * present * down)[..., None] * across[..., None, :]).flatten(-2))
        # A wide halo around the new position reaches the far parts of a large thing.
        dx, dy = (x + 0.5 - px / self.cell) / 4, (y + 0.5 - py / self.cell) / 4
        halo = 2 * present * _bell(dx) * _bell(dy)
        step = ((after - before)[..., :2] * before[..., 2:] / self.cell).clamp(-3, 3)[:, None, None]
        features = torch.cat([*spots, halo, halo * dx, halo * dy, halo * step], -1).flatten(-2)
        return F.linear(features, self.steering.weight[:, : features.shape[-1]])

    def carry(
        self, last: Tensor, scenery: Tensor, step: Tensor, box: Tensor, scroll: Tensor | None
    ) -> Tensor:
        """The last foreground as it would be if nothing changed its look. Things drawn anew would blur.

        What is in `box` has taken `step`, and the rest has moved by `scroll`. `scenery` is the background.
        """
        planes = to_planes(last, self.cell)
        agent = from_planes(shifted(planes, step), self.cell).unflatten(-1, (3, -1))
        if scroll is not None:
            last = from_planes(shifted(planes + to_planes(scenery, self.cell), scroll), self.cell) - scenery
        world = last.unflatten(-1, (3, -1))
        return (world + box[..., None, :] * (agent - world)).flatten(-2)

    def forward(self, past: list[Tensor], carried: Tensor, guidance: Tensor) -> Drawing:
        """Draw what follows the last `CONTEXT` foregrounds. `guidance` is the sum of scene and cue."""
        last = past[-1]
        inputs = 2 * torch.cat(
            [last, *(later - earlier for earlier, later in pairwise([*past, carried]))], -1
        )
        outputs = self.head(self.blocks(self.stem(inputs) + guidance)).float()
        # Each pixel's gates keep what was there, let a new colour in, and choose what was carried instead.
        logits, colour = outputs.unflatten(-1, (6, -1)).chunk(2, -2)
        gates = logits.sigmoid()
        if not self.training:  # gates that reach exactly 0 and 1 let still things stay still for ever
            gates = (1.1 * gates - 0.05).clamp(0, 1)
        keep, paint, move = gates.split(1, -2)
        old, new = last.unflatten(-1, (3, -1)), paint * colour
        old = old + move * (carried.unflatten(-1, (3, -1)) - old)
        if not self.training:
            # A faint second guess at where a thing goes would grow into a second thing. Faint paint
            # stays only where it makes up for what the other gate takes away.
            replaces = (keep < 1) & (_strength(old) > 3 * _FAINTEST)
            new = new * (replaces | (_strength(new) > _FAINTEST))
        return Drawing((keep * old + new).flatten(-2), logits)


def _strength(colours: Tensor) -> Tensor:
    red, green, blue = colours.abs().split(1, -2)
    return red.maximum(green).maximum(blue)


def _bell(distance: Tensor) -> Tensor:
    return torch.exp(-distance.square().clamp(max=15))  # tinier values slow a processor's arithmetic
