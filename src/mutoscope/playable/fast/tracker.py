"""Finding the agent in a single frame. Its position is the per-frame state whose differences are actions.

Nothing says which thing is the agent, except that it is steered from outside: it is where the next frame is
hardest to foresee. So the tracker learns to point at the errors of a predictor that is not told the action.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.nn.cells import CellConv, gaussian_sampler, to_planes
from mutoscope.playable.fast.x import X

_WIDTH = 32
_VOTING_RADIUS = 2  # cells


class Tracker(nn.Module):
    """Each cell scores how likely it is to show the agent, and votes for where exactly the agent is."""

    def __init__(self, cell: int) -> None:
        super().__init__()
        self.cell = cell
        self.stem = CellConv(3 * cell**2, _WIDTH, 1)
        self.layers = nn.ModuleList(CellConv(_WIDTH, _WIDTH, 3, dilation) for dilation in X("tdil", (1, 1, 2)))
        self.head = CellConv(_WIDTH, 3, 1)
        nn.init.zeros_(self.head.weight)

    def forward(self, foreground: Tensor) -> tuple[Tensor, Tensor]:
        """Cells (frames, rows, columns, channels) to log-probabilities by cell, and positions (frames, xy)."""
        hidden = self.stem(foreground).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        outputs = self.head(hidden).float()
        scores = outputs[..., 0].flatten(1).log_softmax(1).view(outputs.shape[:3])

        rows, columns = (torch.arange(side, device=scores.device) for side in scores.shape[1:])
        places = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1).flatten(0, 1)
        votes = (places + 0.5 + outputs[..., 1:].flatten(1, 2)) * self.cell
        # Only cells near the peak vote, so that a second object does not pull the position toward itself.
        peak = places[F.avg_pool2d(scores.detach().exp()[:, None], 3, 1, 1).flatten(1).argmax(1)]
        far = (places - peak[:, None]).abs().amax(-1) > _VOTING_RADIUS
        weights = scores.detach().flatten(1).masked_fill(far, -torch.inf).softmax(1)
        return scores, (weights[..., None] * votes).sum(1), (weights[..., None] * outputs[..., 1:].flatten(1, 2)).sum(1)


def attention_loss(scores: Tensor, surprise: Tensor, commitment: Tensor) -> Tensor:
    """Draw the scores (clips, time, rows, columns) to the predictor's errors (clips, rows, columns).

    Cross-entropy spreads them over all that surprises. As `commitment` goes to 1, they are paid only for the
    surprise that they catch, which is greatest when they settle on one thing.
    """
    totals = surprise.sum((1, 2), keepdim=True)
    target = (surprise / (totals + totals.mean() + 1e-9))[:, None]  # a cut counts like any other frame
    spread = -(target * scores).sum((2, 3)).mean()
    nearby = F.avg_pool2d(target, 3, 1, 1) * 9
    caught = (scores.exp() * nearby).sum((2, 3)).mean() / (target.sum((2, 3)).mean() + 1e-9)
    return (1 - X("commit", 0.9) * commitment) * spread - commitment * X("caught", 1.0) * caught


def alignment_loss(foreground: Tensor, positions: Tensor, cell: int) -> Tensor:
    """Make positions (clips, time, xy) exact: the view around the agent should stay the same as it moves."""
    planes = to_planes(foreground, cell)  # (clips, time, RGB, height, width)
    offsets = torch.linspace(-2.5, 2.5, 17, device=planes.device)
    vignette = torch.exp(-(offsets**2) / 8)[:, None]
    across, down = (
        vignette * gaussian_sampler(positions[:, :, None, axis, None] + offsets * cell, side, cell / 4)
        for axis, side in ((0, planes.shape[-1]), (1, planes.shape[-2]))
    )
    views = (down @ planes @ across.mT).flatten(2)
    views = views / (views.square().sum(2, keepdim=True) + 0.2).sqrt()  # looking away must not pay
    loss = 1 - (views[:, 1:] * views[:, :-1]).sum(2).mean()
    return loss + X("cross", 0.3) * (1 - (views * views.roll(1, 0)).sum(2).mean())
