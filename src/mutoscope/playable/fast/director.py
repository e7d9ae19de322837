"""Deciding where the extras go next: a ball, or an opponent.

Their next step is often in doubt, and a picture of the average outcome is a blur. So the director gives
each of the *moves* seen in the footage a chance, and play picks one. A history is the last few poses,
(clips, CONTEXT, members, 3).
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.playable.directions import k_means
from mutoscope.playable.fast.motion import LONGEST_STEP
from mutoscope.playable.fast.predictor import CONTEXT
from mutoscope.playable.fast.tracker import CAST
from mutoscope.video.config import Size

_STEPS, _ENTRIES = 96, 8  # moves that go on from where an extra is, and places where it turns up
_VIEW = 7  # points along each side of what an extra sees around it
_WAVES = (1, 2, 4, 8)
_WIDTH = 128
_FEATURES = CAST + CONTEXT + 2 * (CONTEXT - 1) + 2 + 4 * len(_WAVES) + 9 * CAST + _VIEW**2
_NOISE = 0.04  # on what it is told in training
_SHARPNESS = 3


class Director(nn.Module):
    def __init__(self, size: Size, cell: int) -> None:
        super().__init__()
        self.cell = cell
        self.size = nn.Buffer(torch.tensor(size, dtype=torch.float32), persistent=False)
        self.waves = nn.Buffer(math.pi * torch.tensor(_WAVES), persistent=False)
        self.layers = nn.Sequential(
            nn.Linear(_FEATURES, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()
        )
        self.head = nn.Linear(_WIDTH, _STEPS + _ENTRIES + 1)  # the last move is to be absent
        self.slowest = nn.Buffer(torch.zeros(CAST - 1, 1))  # each extra's step, but for rare ones
        self.moves = nn.Buffer(torch.zeros(_STEPS + _ENTRIES, 2))

    def forward(self, history: Tensor, agent: Tensor, brightness: Tensor, noise: Tensor) -> Tensor:
        """The extras' next poses. `noise` is (clips, extras)."""
        position, present = history[:, -1, 1:].split([2, 1], -1)
        logits = self.head(self.layers(self._situations(history, agent, brightness)))
        numbers = torch.arange(len(self.moves) + 1, device=noise.device)
        # Sharpened, so that the tracker's rare slips are not played. The wait for an entry is left as it is.
        sharpness, impossible = 1 + (_SHARPNESS - 1) * present, (1 - present) * (numbers < _STEPS)
        totals = (sharpness * logits - 100 * impossible).softmax(-1).cumsum(-1)
        chosen = ((totals[..., :-1] < noise[..., None]).sum(-1, keepdim=True) == numbers[:-1]).float()
        # One that never rests in the footage, and yet is stuck, leaves.
        pace = history[:, :, 1:, :2].diff(dim=1).norm(dim=-1, keepdim=True).mean(1)
        chosen = chosen * ((pace >= self.slowest[: pace.shape[1]] / 2) | (present == 0))
        stepped = chosen[..., :_STEPS].sum(-1, keepdim=True)
        return torch.cat([stepped * position + chosen @ self.moves, chosen.sum(-1, keepdim=True)], -1)

    def examples(self, poses: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        """Situations in clips, as filmed and mirrored, and the poses before and after each (..., 2, 3)."""
        poses = poses.unfold(1, CONTEXT + 1, 1).movedim(-1, 2).flatten(0, 1)
        red, green, blue = frames[:, CONTEXT - 1 : -1].flatten(0, 1).unbind(-1)
        brightness = red.maximum(green).maximum(blue) / 255
        turned = torch.cat([self.size[0] - poses[..., :1], poses[..., 1:]], -1)
        situations = [
            self._situations(own[:, :-1], own[:, -1, 0, :2], seen, mirrored)
            for own, seen, mirrored in ((poses, brightness, False), (turned, brightness.flip(-1), True))
        ]
        return torch.cat(situations), torch.cat([poses, turned])[:, -2:, 1:].transpose(1, 2)

    def learn_moves(self, changes: Tensor) -> Tensor:
        """Cluster pairs of poses (count, extras, 2, 3) into moves. Returns the move that each one is."""
        speeds = changes[..., :2].diff(dim=2).norm(dim=-1).where(changes[..., 2:].amin(2) > 0, torch.nan)
        self.slowest[: changes.shape[1]] = speeds.nanquantile(0.02, dim=0).nan_to_num()
        before, after = changes.flatten(0, 1).unbind(1)
        steps, present = (after - before)[:, :2], after[:, 2] > 0
        stepped = present & (before[:, 2] > 0) & (steps.norm(dim=1) <= LONGEST_STEP * self.cell)
        answers = torch.full_like(present, len(self.moves), dtype=torch.long)
        kinds = (0, _STEPS, stepped, steps), (_STEPS, _ENTRIES, present & ~stepped, after[:, :2])
        for first, count, own, points in kinds:
            if own.any():
                sample = points[own][:: 1 + int(own.sum()) // 4000].cpu().numpy()
                self.moves[first : first + count] = torch.from_numpy(k_means(sample, count, tries=1))
                answers[own] = first + torch.cdist(points[own], self.moves[first : first + count]).argmin(1)
        return answers

    def loss(self, situations: Tensor, answers: Tensor) -> Tensor:
        noisy = situations + _NOISE * torch.randn_like(situations)
        return F.cross_entropy(self.head(self.layers(noisy)), answers)

    def _situations(
        self, history: Tensor, agent: Tensor, brightness: Tensor, mirrored: bool = False
    ) -> Tensor:
        """What the network is told of each extra, (clips, extras, features).

        `agent` is the agent's next position, and `brightness` (clips, height, width) is of the last frame.
        """
        positions, seen = history.transpose(1, 2).split([2, 1], -1)  # (clips, members, time, ...)
        steps = (positions.diff(dim=2) / self.cell).clamp(-3, 3) * seen[:, :, 1:] * seen[:, :, :-1]
        own, present = positions[:, 1:, -1], seen[:, 1:, -1]
        place = 2 * own / self.size - 1
        phases = (place[..., None] * self.waves).flatten(-2)
        # Of everyone's doings, the agent's are known a step ahead.
        others = torch.cat([agent[:, None], own], 1)
        travel = torch.cat([(agent - positions[:, 0, -1])[:, None] / self.cell, steps[:, 1:, -1]], 1)
        offsets = (others[:, None] - own[:, :, None]) / self.cell
        about = [offsets.tanh(), (offsets / 3).tanh(), offsets / 10, travel[:, None].expand_as(offsets) / 2]
        company = torch.cat([*about, torch.ones_like(offsets[..., :1])], -1) * seen[:, None, :, -1]
        surroundings = [
            place,
            phases.sin(),
            phases.cos(),
            F.pad(company, (0, 0, 0, CAST - company.shape[2])).flatten(2),
            self._view(brightness, own),
        ]
        features = [
            torch.eye(own.shape[1], CAST - 1, device=own.device).expand(len(own), -1, -1),
            torch.full_like(present, mirrored),
            seen[:, 1:].flatten(2),
            4 * steps[:, 1:].flatten(2),
            torch.cat(surroundings, -1) * present,
        ]
        return torch.cat(features, -1)

    def _view(self, brightness: Tensor, positions: Tensor) -> Tensor:
        """The blurred brightness at a grid of points around each of `positions` (clips, extras, xy)."""
        spacing = 0.5 * self.cell
        points = (torch.arange(_VIEW, device=positions.device) - _VIEW // 2) * spacing

        def sampler(axis: int) -> Tensor:
            pixels = torch.arange(brightness.shape[-1 - axis], device=positions.device) + 0.5
            gaps = ((positions[..., axis, None] + points)[..., None] - pixels) / spacing
            return torch.exp(-2 * gaps.square().clamp(max=8)) / spacing

        return (sampler(1) @ brightness[:, None] @ sampler(0).mT).flatten(2)
