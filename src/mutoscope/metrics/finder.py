"""Finding the agent in a single picture, with a small network that learns from real frames in seconds.

It shares no weights, positions or actions with any model that it judges.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.metrics.tracking import Positions
from mutoscope.nn.cells import CellConv, to_cells
from mutoscope.video.framing import Frames

_CELLS = 520  # in a picture, about: cells grow with it, so that the network sees as far at any size
_WIDTH, _DILATIONS = 32, (1, 2, 1)
_STEPS, _BATCH, _RATE = 500, 12, 6e-3
_WHOLE, _FADED = 0.72, 0.5  # of its contrast: above, an agent must be found, and below, it must not
_LOCATED_FRAMES = 64  # at a time


class Finder(nn.Module):
    """Each cell scores whether the agent's centre lies in it, and points to that centre."""

    def __init__(self, frames: Frames, positions: Positions) -> None:
        """Learn from `frames`, each of which shows the agent at its position."""
        super().__init__()
        self.cell = max(2, round((frames.shape[1] * frames.shape[2] / _CELLS) ** 0.5))
        with torch.random.fork_rng([]), torch.enable_grad():
            torch.manual_seed(0)
            self.stem = CellConv(3 * self.cell**2, _WIDTH, 1)
            self.layers = nn.ModuleList(CellConv(_WIDTH, _WIDTH, 3, dilation) for dilation in _DILATIONS)
            self.head = CellConv(_WIDTH, 3, 1)
            self.head.bias = nn.Parameter(torch.tensor([-4.0, 0, 0]))
            self._learn(torch.tensor(frames), torch.tensor(positions, dtype=torch.float32) / self.cell)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell's logit (batch, rows, columns), and the centre that it points to (..., xy), in cells."""
        hidden = self.stem(to_cells(pictures / 64 - 1.5, self.cell)).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        outputs = self.head(hidden)
        return outputs[..., 0], _middles(*outputs.shape[1:3]) + outputs[..., 1:]

    @torch.inference_mode()
    def locate(self, frames: Frames) -> Positions:
        """The centre (..., xy) in each frame that shows exactly one whole agent, and NaN in the others."""
        found = []
        for part in torch.tensor(frames).flatten(0, -4).split(_LOCATED_FRAMES):
            logits, centres = self(part)
            logits, centres = logits.flatten(1), centres.flatten(1, 2)
            best = centres[torch.arange(len(part)), logits.argmax(1)]
            near, sure = (centres - best[:, None]).norm(dim=-1) < 1.5, logits > 0
            votes = (logits.sigmoid() * (near & sure))[..., None]
            single = sure.any(1) & ~(sure & ~near).any(1)
            found.append(((votes * centres).sum(1) / votes.sum(1)).where(single[:, None], torch.nan))
        return (torch.cat(found).double() * self.cell).view(*frames.shape[:-3], 2).numpy()

    def _learn(self, frames: Tensor, positions: Tensor) -> None:
        optimizer = torch.optim.Adam(self.parameters(), _RATE, betas=(0.9, 0.99), fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, _STEPS, cycle_momentum=False)
        for _ in range(_STEPS):
            chosen = torch.randint(len(frames), (2, _BATCH))
            pictures, strengths = _spoil(frames[chosen].float(), positions[chosen], self.cell)
            logits, centres = self(pictures)
            truth = positions[chosen][:, :, None, None]  # (2, batch, 1, 1, xy)
            gaps = (_middles(*logits.shape[1:]) - truth).abs().amax(-1)
            strengths = strengths[..., None, None]
            voters = (gaps < 1.5) & (strengths >= _WHOLE)
            present = (voters & (gaps <= 0.75)).any(0)
            judged = present | ~((gaps < 1.5) & (strengths > _FADED)).any(0)
            errors = F.binary_cross_entropy_with_logits(logits, present.float(), reduction="none")
            misses = (centres - truth).abs().sum(-1) * voters
            loss = ((errors * judged).sum() + misses.sum() / 2) / _BATCH
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.parameters(), 5.0)
            optimizer.step()
            schedule.step()


def _middles(rows: int, columns: int) -> Tensor:
    return torch.stack(torch.meshgrid(torch.arange(columns), torch.arange(rows), indexing="xy"), -1) + 0.5


def _spoil(pairs: Tensor, positions: Tensor, cell: int) -> tuple[Tensor, Tensor]:
    """Mix pairs of frames into pictures with faults that models have, and say how strong each agent still is.

    A blend fades both agents. A splice shows none, one or two. All are a little blurred, tinted and grainy.
    """
    _, batch, height, width, _ = pairs.shape
    blend = (2.4 * torch.rand(batch) - 0.7).clamp(0, 1)
    seam = torch.rand(batch) * width / cell
    spliced = torch.rand(batch) < 0.25
    left = ((torch.arange(width) + 0.5) / cell < seam[:, None]).float()
    share = left.where(spliced[:, None], blend[:, None])[:, None, :, None]
    pictures = pairs[1].lerp(pairs[0], share)

    beyond = (positions[..., 0] - seam) * torch.tensor([[-1], [1]])  # cells into its own side of the seam
    strengths = (0.5 + 0.12 * beyond).where(spliced, torch.stack([blend, 1 - blend]))
    # Where the two overlap they make one agent, which is neither whole nor missing.
    overlapping = (positions[0] - positions[1]).norm(dim=-1) < 1.5
    strengths = strengths.where(~overlapping | (strengths >= _WHOLE), (_WHOLE + _FADED) / 2)

    edged = F.pad(pictures.permute(0, 3, 1, 2), (1, 1, 1, 1), "replicate")
    blurred = F.avg_pool2d(edged, 3, 1).permute(0, 2, 3, 1)
    pictures = pictures.lerp(blurred, (torch.rand(batch, 1, 1, 1) - 0.5).relu())
    grain = 4 * torch.rand(batch, 1, 1, 1) * torch.randn(height, width, 3)
    return pictures + 4 * torch.randn(batch, 1, 1, 3) + grain, strengths
