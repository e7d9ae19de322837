"""Drawing the next frame from the last few, and from where the agent is going."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.nn.cells import CellConv
from mutoscope.playable.fast.x import X

CONTEXT = X("context", 4)
_WIDTH = X("width", 64)
_HIDDEN = X("hidden", 96)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gather = CellConv(_WIDTH, _HIDDEN, 3)
        self.mix = CellConv(_HIDDEN // 2 if X("act", "relu") == "glu" else _HIDDEN, _WIDTH, X("k2", 1))

    def forward(self, cells: Tensor) -> Tensor:
        h = self.gather(cells)
        act = X("act", "relu")
        h = F.glu(h) if act == "glu" else F.silu(h) if act == "silu" else h.relu()
        return cells + self.mix(h)


class Predictor(nn.Module):
    """Convolutional and local, so it can learn on small windows and then draw whole frames."""

    def __init__(self, rows: int, columns: int, cell: int) -> None:
        super().__init__()
        self.cell = cell
        pixels = cell**2
        self.places = nn.Parameter(torch.zeros(1, rows, columns, _WIDTH))
        self.scenery = CellConv(3 * pixels, _WIDTH, 1)
        self.steering = CellConv(2 * pixels + 5, _WIDTH, 1)
        self.stem = CellConv(3 * pixels * CONTEXT, _WIDTH, 1)
        self.blocks = nn.Sequential(*(Block() for _ in range(X("blocks", 3))))
        self.head = CellConv(_WIDTH, 5 * pixels, 1)
        nn.init.zeros_(self.head.weight)
        with torch.no_grad():
            self.head.bias.copy_(torch.tensor([2.0, -2.0, 0, 0, 0]).repeat_interleave(pixels))

    def scene(self, background: Tensor) -> Tensor:
        """What never changes about each cell: (1, rows, columns, width)."""
        return self.scenery(background[None] / 128 - 1) + self.places * X("places", 1.0)

    def cue(self, rows: Tensor, columns: Tensor, position: Tensor, target: Tensor) -> Tensor:
        """Tell the cells at `rows` and `columns` (batch, side) of the agent's step (batch, xy)."""
        within = (torch.arange(self.cell, device=rows.device) + 0.5) / self.cell
        x, y = columns[:, None, :, None], rows[:, :, None, None]
        maps = []
        for point in (position, target):
            px, py = (point / self.cell)[:, None, None].split(1, -1)
            across, down = (torch.exp(-(X("sharp", 1.5) * d**2).clamp(max=15)) for d in (x + within - px, y + within - py))
            maps.append((down[..., None] * across[..., None, :]).flatten(-2))
        # A wide halo reaches the far parts of a large agent.
        dx, dy = (x + 0.5 - px) / 4, (y + 0.5 - py) / 4
        halo = torch.exp(-(dx**2 + dy**2).clamp(max=15))
        step = (target - position)[:, None, None] / self.cell
        return self.steering(2 * torch.cat([*maps, halo, halo * dx, halo * dy, halo * step], -1))

    def forward(self, past: list[Tensor], guidance: Tensor) -> Tensor:
        """The next foreground, from the last `CONTEXT` ones and the sum of scene and cue."""
        last = past[-1]
        inputs = torch.cat([last, *(later - earlier for earlier, later in zip(past, past[1:]))], -1)
        outputs = self.head(self.blocks(self.stem(inputs * X("gain", 2.0)) + guidance)).float()
        gates, colour = outputs.split([2 * self.cell**2, 3 * self.cell**2], -1)
        # Gates that reach exactly 0 and 1 let still things stay still for ever.
        soft = gates.sigmoid() * 1.1 - 0.05
        gates = soft + (soft.clamp(0, 1) - soft).detach() if X("ste", 0) else soft.clamp(0, 1) if X("hard", 0) or not self.training else soft
        keep, paint = gates.unflatten(-1, (2, 1, -1)).unbind(-3)
        last, colour = last.unflatten(-1, (3, -1)), colour.unflatten(-1, (3, -1))
        return (keep * last + paint * colour).flatten(-2)
