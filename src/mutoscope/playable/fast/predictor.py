"""Drawing the next frame from the last few, and from where the agent is going."""

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.nn.cells import CellConv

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
        self.steering = CellConv(2 * pixels + 5, width, 1)
        self.stem = CellConv(3 * pixels * CONTEXT, width, 1)
        self.blocks = nn.Sequential(*(Block(width) for _ in range(_BLOCKS)))
        self.head = CellConv(width, 5 * pixels, 1)
        # Start by nearly copying the last frame.
        nn.init.zeros_(self.head.weight)
        self.head.bias = nn.Parameter(torch.tensor([2.0, -2.0, 0, 0, 0]).repeat_interleave(pixels))

    def scene(self, background: Tensor, places: Tensor | None = None) -> Tensor:
        """What never changes about each cell: of the whole frame, or of windows at `places`."""
        learned = self.places[0] if places is None else F.embedding(places, self.places.flatten(0, 2))
        return self.scenery(background / 128 - 1) + learned

    def cue(self, rows: int, columns: int, position: Tensor, target: Tensor) -> Tensor:
        """Tell each cell of the agent's step from `position` to `target`, both (batch, xy)."""
        within = (torch.arange(self.cell, device=target.device) + 0.5) / self.cell
        x = torch.arange(columns, device=target.device)[:, None]
        y = torch.arange(rows, device=target.device)[:, None, None]
        spots = []
        for point in (position, target):
            px, py = (point / self.cell)[:, None, None].split(1, -1)
            across, down = _bell(1.2 * (x + within - px)), _bell(1.2 * (y + within - py))
            spots.append((down[..., None] * across[..., None, :]).flatten(-2))
        # A wide halo around the target reaches the far parts of a large agent.
        dx, dy = (x + 0.5 - px) / 4, (y + 0.5 - py) / 4
        halo = _bell(dx) * _bell(dy)
        step = (target - position)[:, None, None] / self.cell
        return self.steering(2 * torch.cat([*spots, halo, halo * dx, halo * dy, halo * step], -1))

    def forward(self, past: list[Tensor], guidance: Tensor) -> Drawing:
        """Draw what follows the last `CONTEXT` foregrounds. `guidance` is the sum of scene and cue."""
        last = past[-1]
        inputs = 2 * torch.cat([last, *(later - earlier for earlier, later in pairwise(past))], -1)
        outputs = self.head(self.blocks(self.stem(inputs) + guidance)).float()
        # Each pixel has a gate that keeps what was there, and one that lets a new colour in.
        logits, colour = outputs.unflatten(-1, (5, -1)).split([2, 3], -2)
        gates = logits.sigmoid()
        if not self.training:  # gates that reach exactly 0 and 1 let still things stay still for ever
            gates = (1.1 * gates - 0.05).clamp(0, 1)
        keep, paint = gates.split(1, -2)
        old, new = last.unflatten(-1, (3, -1)), paint * colour
        if not self.training:
            # A faint second guess at where a thing goes would grow into a second thing. Faint paint
            # stays only where it makes up for what the other gate takes away.
            replaces = (keep < 1) & (old.abs().amax(-2, keepdim=True) > 3 * _FAINTEST)
            new = new * (replaces | (new.abs().amax(-2, keepdim=True) > _FAINTEST))
        return Drawing((keep * old + new).flatten(-2), logits)


def _bell(distance: Tensor) -> Tensor:
    return torch.exp(-distance.square().clamp(max=15))  # tinier values slow a processor's arithmetic
