"""Where things come into the picture: traffic at its sides, or a scrolling world at its top.

A predictor cannot foresee them, so it would never draw them. The model keeps a reel of what really showed in
those few cells, and plays it there. The predictor takes over from one cell further in.
"""

import scipy
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.playable.fast.stretches import nearest, stretch_numbers

REEL_FRAMES = 1024
_BRANCHES = 4
_SHORTEST_RUN = 16  # frames
_RIM = 1 / 8  # of the picture's sides, within which a fixed camera has its doorways
_FEWEST_ARRIVALS = 3  # fewer may be accidents


class Doorways(nn.Module):
    def __init__(self, rows: int, columns: int, channels: int) -> None:
        super().__init__()
        self.slots = nn.Buffer(torch.full((rows, columns), -1))  # each cell's place in a frame of the reel
        self.reel = nn.Buffer(torch.zeros(REEL_FRAMES, 2 * max(rows, columns), channels, dtype=torch.uint8))
        self.scrolls = nn.Buffer(torch.zeros(REEL_FRAMES, 2))  # how far the world moved into each frame
        self.successors = nn.Buffer(torch.zeros(REEL_FRAMES, _BRANCHES, dtype=torch.long))

    def forward(self, moment: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The reel's next moment (clips,), its cells in their places, and its scroll."""
        moment = self.successors.flatten()[moment * _BRANCHES + (noise * _BRANCHES).long()]
        return moment, self.reel[moment].float()[:, self.slots.clamp(min=0)], self.scrolls[moment]

    def join(self, cells: Tensor) -> Tensor:
        """The moment that is most like each of the frames `cells` (clips, rows, columns, channels)."""
        places = self.slots.flatten() == torch.arange(self.reel.shape[1], device=cells.device)[:, None]
        shown, reel = (places.float() @ cells.flatten(1, 2)).flatten(1), self.reel.flatten(1).float()
        return nearest(shown, reel * places.any(1).repeat_interleave(cells.shape[-1]))

    def open(self, ranks: Tensor) -> None:
        """Make doorways of the cells whose `ranks` are above 0, or of the highest that there is room for."""
        least = ranks.flatten().topk(min(self.reel.shape[1] + 1, ranks.numel())).values[-1].clamp(min=0)
        chosen = ranks > least
        self.slots.copy_(torch.where(chosen, chosen.flatten().cumsum(0).view_as(chosen) - 1, -1))

    def load(self, cells: Tensor, scrolls: Tensor, joined: Tensor) -> None:
        """Fill the reel from frames. `joined` says which of them lead on to the next."""
        shown = cells[:, self.slots.cpu() >= 0]
        self.reel[:, : shown.shape[1]] = shown
        self.scrolls.copy_(scrolls)
        self.successors.copy_(_splice(shown.flatten(1).float(), joined))


def _splice(looks: Tensor, joined: Tensor) -> Tensor:
    """The moments that may follow each one. Each stretch is left where another looks most alike.

    It is left in its last third, for the first third of another, or the reel could go round in a short loop.
    """
    moments, stretches = torch.arange(len(looks)), stretch_numbers(joined)
    ahead, lengths = (
        torch.searchsorted(stretches, stretches, right=True) - moments,
        stretches.bincount()[stretches],
    )
    unfit = (ahead < (2 * lengths / 3).clamp(min=_SHORTEST_RUN)) | (stretches[:, None] == stretches)
    # Each branch leads to other stretches, so that the whole reel is seen.
    elsewhere = stretches % _BRANCHES != torch.arange(_BRANCHES)[:, None, None]
    tie_breaks = (moments[:, None] + 389 * moments) % len(looks) / len(looks)
    distances = torch.cdist(looks, looks) + 20 * tie_breaks
    alike = (distances + 1e6 * unfit + 1e5 * elsewhere).argmin(2).T
    seams = (distances.gather(1, alike).mean(1) + ahead).masked_fill(ahead > lengths / 3 + 1, torch.inf)
    best = torch.zeros_like(seams).scatter_reduce(0, stretches, seams, "amin", include_self=False)
    goes_on = joined & (seams > best[stretches])
    return (torch.where(goes_on[:, None], moments[:, None], alike) + 1) % len(looks)


def arrivals(moving: Tensor, watched: Tensor) -> Tensor:
    """How often, at the picture's rim, something starts in each cell where all was calm, and keeps moving.

    `moving` is (clips, steps, rows, columns). Only where `watched` is true does motion count.
    """
    rows, columns = moving.shape[2:]
    if moving.shape[1] < 8:
        return torch.zeros(rows, columns)
    around = (F.max_pool2d(moving.float(), 3, 1, 1) > 0).unfold(1, 8, 1)
    new = ~around[..., :3].any(-1) & (moving & watched)[:, 3:-4] & (around[..., 4:].sum(-1) >= 2)
    counts, y, x = (
        new.sum((0, 1)),
        (torch.arange(rows)[:, None] + 0.5) / rows,
        (torch.arange(columns) + 0.5) / columns,
    )
    rim = (y - 0.5).abs().maximum((x - 0.5).abs()) >= 0.5 - _RIM
    usual = counts[~rim].float().quantile(0.98)  # a shaking camera starts things everywhere
    return counts * (rim & (counts >= _FEWEST_ARRIVALS + 2 * usual))


def upstream(moving: Tensor, scrolls: Tensor) -> Tensor:
    """The edges of the scrolling part of the picture from which the world comes in."""
    blobs = torch.from_numpy(scipy.ndimage.label(moving.flatten(0, 1).any(0))[0])
    world = blobs == blobs.flatten().bincount(moving.sum((0, 1)).flatten()).argmax()
    rows, columns = world.nonzero().unbind(1)
    edges, (dx, dy) = torch.zeros_like(world), scrolls.flatten(0, -2).unbind(1)
    for edge, steps in (
        (edges[rows.min()], dy),
        (edges[rows.max()], -dy),
        (edges[:, columns.min()], dx),
        (edges[:, columns.max()], -dx),
    ):
        edge |= (steps > 0.5).float().mean() > 0.1
    return (edges & world).float()
