"""Things that come into the scene by chance, such as a ball that is served.

A predictor cannot foresee them, so it never draws them. The model keeps a few real ones instead. When all
but the agent has been still for longer than it usually is in the footage, it adds one to its memory of the
last frames, and the predictor carries it on from there.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.playable.fast.predictor import CONTEXT

_KEPT = 8
_FEWEST = 3  # fewer may be accidents
_CALM_STEPS = 3


class Entrances(nn.Module):
    def __init__(self, rows: int, columns: int, channels: int) -> None:
        super().__init__()
        # What each entrance adds to the foreground. The first stays empty, for steps without one.
        self.changes = nn.Buffer(
            torch.zeros(1 + _KEPT, CONTEXT, rows, columns, channels, dtype=torch.float16)
        )
        self.patience = nn.Buffer(torch.zeros(()))  # still steps before an entrance

    def forward(self, still_steps: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The changes (clips, CONTEXT, rows, columns, channels) that are due, and the new count."""
        due = still_steps >= self.patience
        chosen = 1 + (noise * _KEPT).long().clamp(max=_KEPT - 1)
        return self.changes[due * chosen].float(), still_steps * ~due


def find_entrances(others: Tensor, clear: Tensor, tracked: Tensor) -> list[tuple[int, int, Tensor]]:
    """Moments at which something appears well away from the agent, and keeps moving.

    `others` marks the cells that move without the agent, and `clear` those well away from it. Both are
    (clips, steps, rows, columns). `tracked` (clips, steps) is false where the agent was lost.
    Returns the clip, the last frame before, and the thing's cells.
    """
    found = []
    active = others.flatten(2).any(2)
    for clip, step in (active[:, 1:] & ~active[:, :-1]).nonzero().add(torch.tensor([0, 1])).tolist():
        within_clip = _CALM_STEPS <= step <= others.shape[1] - CONTEXT
        if not within_clip or not tracked[clip, step - 1 : step + CONTEXT].all():
            continue
        # Follow it back from its last step, which leaves out whatever merely blinked at the same moment.
        trail = [others[clip, step + CONTEXT - 1]]
        for earlier in others[clip, step : step + CONTEXT - 1].flip(0):
            trail.append(earlier & _around(trail[-1]))
        cells = torch.stack(trail).any(0)
        from_nowhere = not (others[clip, step - _CALM_STEPS : step] & _around(cells)).any()
        if trail[-1].any() and from_nowhere and clear[clip, step][trail[-1]].all():
            found.append((clip, step, cells))
    return found if len(found) >= _FEWEST else []


def usual_wait(others: Tensor) -> float:
    """A number of steps that a still spell in the footage seldom outlasts."""
    clips, steps = others.flatten(2).any(2).nonzero().unbind(1)
    spells = (steps.diff() - 1)[(clips.diff() == 0) & (steps.diff() > 1)]
    return spells.float().quantile(0.98).item() + 2 if len(spells) else others.shape[1]


def _around(cells: Tensor) -> Tensor:
    return F.max_pool2d(cells[None].float(), 3, 1, 1)[0] > 0
