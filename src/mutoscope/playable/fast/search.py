"""Choosing the cast: the agent, and the extras, which are the other things of which there is only ever one.

Everything that often stands out is tried as a template, at three scales, and judged by its track.
Matches are (clips, time, looks, ...).
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from mutoscope.errors import require
from mutoscope.playable.fast.templates import Matches, common_looks, cut, match

_LOOKS = {1: 48, 2: 16, 4: 8}  # how many are tried at each scale
_JUDGED_FRAMES = 8  # of each clip
_PORTRAIT = 28  # pixels: how far a thing may extend from where it was matched
_FIT = 3.3  # how much of a template's radius a thing should fill
_FAINTEST = 0.6  # of a thing's usual contrast
_ATTACHED = 0.35  # the share of its travel, at most, in which a part goes its own way
_ROAMING, _CROSSING = 0.2, 0.8  # of the picture
_STILL_PRIOR = 0.7  # of two equally good matches, the one near motion wins
_ALONE, _USUALLY_MOVING = 0.85, 0.3  # shares of the frames, for an extra


class Look(NamedTuple):
    template: Tensor
    scale: int


class Member(NamedTuple):
    """One of the cast, in each frame of the stage: (clips, time, ...)."""

    positions: Tensor
    likeness: Tensor  # to its usual look: about 1 where it is seen as usual
    margins: Tensor
    reach: Tensor  # (xy,): half its width and height


class Stage:
    """A sample of the footage. Whoever is found is taken off it, so that the next search finds another."""

    def __init__(self, planes: Tensor, moving: Tensor, longest_step: float) -> None:
        """`planes` are foregrounds (clips, time, RGB, height, width), and `moving` has one channel."""
        self._planes, self._longest_step = planes, longest_step
        self._taken: list[Tensor] = []  # their positions
        self._priors = _STILL_PRIOR + (1 - _STILL_PRIOR) * moving

    def common_looks(self) -> dict[int, Tensor]:
        return {scale: common_looks(_shrunk(self._planes[:, 0], scale), n) for scale, n in _LOOKS.items()}

    def best(
        self, looks: dict[int, Tensor], merit: Callable[[Matches, Tensor, Tensor], Tensor]
    ) -> Look | None:
        """Of the templates at each scale, the one with the most `merit`, if any has some."""
        best, most, size = None, 0.0, torch.tensor(self._planes.shape[:2:-1])
        for scale, templates in looks.items():
            if len(templates):
                found = self._match(templates, scale, _JUDGED_FRAMES)
                sure = (found.margins / 0.15).clamp(0, 1) * ((found.scores - 0.5) / 0.2).clamp(0, 1)
                near = found.positions.diff(dim=1).norm(dim=-1) * scale <= self._longest_step
                followed = near * sure[:, 1:].minimum(sure[:, :-1])
                merits = merit(found, followed, size / scale) * ~self._attached(
                    found.positions * scale, followed
                )
                if merits.max() > most:
                    best, most = Look(templates[merits.argmax()], scale), merits.max().item()
        return best

    def take(self, look: Look) -> Member:
        """Find all of the thing that `look` is part of, in every frame, and erase it."""
        template, scale = look.template, torch.full((2,), look.scale)
        for _ in range(2):  # the mean of its matches is a better template than any one of them
            found = self._match(template[None], scale, 2)
            scores, positions = found.scores.flatten(), found.positions.flatten(0, 2) * scale
            clear = (scores >= 0.9 * scores.quantile(0.75).clamp(min=0)).nonzero()[:, 0]
            planes, positions = self._planes[:, :2].flatten(0, 1), positions[clear]
            # Each place counts once. Where it often waits, its surroundings would seem part of it.
            weights = 1 / (torch.cdist(positions, positions) < 2).sum(1)
            weights = (weights / weights.sum()).view(-1, 1, 1, 1)
            middle, reach = _extent((weights * cut(planes, clear, positions, _PORTRAIT)).sum(0), scale)
            scale = (reach / _FIT).round().clamp(min=1)
            template = cut(_shrunk(planes, scale), clear, (positions + middle) / scale).mean(0)
        template = (template + template.flip(-1)) / 2  # so that its middle stays put when it turns round
        found = Matches(*(part[:, :, 0] for part in self._match(template[None], scale)))
        usual = found.margins >= found.margins.quantile(0.6)
        # A correlation ignores contrast, so a faint remnant, such as an explosion, would pass for the thing.
        vivid = (found.contrasts / (_FAINTEST * found.contrasts[usual].median())).clamp(max=1)
        likeness = vivid * found.scores / found.scores[usual].median().clamp(min=0.1)
        member = Member(found.positions * scale, likeness, found.margins, reach)
        x, y = (
            (torch.arange(side) + 0.5 - member.positions[..., axis, None]).abs() <= reach[axis] + 1
            for axis, side in enumerate(self._planes.shape[:2:-1])
        )
        covered = y[..., None] & x[..., None, :] & (member.likeness > 0.6)[..., None, None]
        usual_colours = self._planes[..., ::4, ::4].flatten(3).median(3).values[..., None, None]
        torch.where(covered[:, :, None], usual_colours, self._planes, out=self._planes)
        self._taken.append(member.positions)
        return member

    def _attached(self, positions: Tensor, followed: Tensor) -> Tensor:
        """Which looks go wherever one that is already taken goes, as its limbs and its shadow do."""
        travel, attached = (
            positions[:, 4:] - positions[:, :-4],
            torch.zeros(positions.shape[2], dtype=torch.bool),
        )
        weights = followed.unfold(1, 4, 1).amin(-1) * (travel.norm(dim=-1) > 2)
        for track in self._taken:
            own = track[:, : positions.shape[1], None]
            apart = (travel - own[:, 4:] + own[:, :-4]).norm(dim=-1) > travel.norm(dim=-1) / 2
            attached |= (weights * apart).sum((0, 1)) < _ATTACHED * weights.sum((0, 1))
        return attached

    def _match(self, templates: Tensor, scale: int | Tensor, frames: int | None = None) -> Matches:
        clips = zip(self._planes[:, :frames].split(8), self._priors[:, :frames].split(8), strict=True)
        shrunk = ([_shrunk(part.flatten(0, 1), scale) for part in parts] for parts in clips)
        found = zip(*(match(planes, templates, priors) for planes, priors in shrunk), strict=True)
        return Matches(*(torch.cat(parts).unflatten(0, (len(self._planes), -1)) for parts in found))


def choose_cast(stage: Stage, most: int, pointed: dict[int, Tensor] | None = None) -> list[Member]:
    """The agent comes first. `pointed` are the looks of what the user pointed at."""
    look = stage.best(pointed or stage.common_looks(), _wilfulness)
    require(look or not pointed, "--agent: nothing moves there; point at the middle of the thing to steer")
    require(look, "the footage shows nothing that can be followed from frame to frame")
    cast: list[Member] = []
    while look:
        cast.append(stage.take(look))
        look = stage.best(stage.common_looks(), _singleness) if len(cast) < most else None
    return cast if pointed else sorted(cast, key=lambda member: -_independence(member, cast))


def looks_around(planes: Tensor, point: Tensor) -> dict[int, Tensor]:
    """Templates from in and around `point` (xy) of one picture (1, RGB, height, width)."""
    nudges = torch.cartesian_prod(*[torch.tensor([-2.0, 0, 2])] * 2)
    first = torch.zeros(len(nudges), dtype=torch.long)
    return {scale: cut(_shrunk(planes, scale), first, (point + nudges) / scale) for scale in _LOOKS}


def _wilfulness(found: Matches, followed: Tensor, size: Tensor) -> Tensor:
    """The agent is steered from outside: it often starts, stops and turns, and it goes both ways.

    A ball seldom changes course, and traffic or a scrolling world goes one way. `followed` says how surely
    each step follows one thing.
    """
    positions, weights = found.positions, followed.unfold(1, 4, 1).amin(-1)[..., None]
    swerves = _noticeable(positions[:, 4:] - 2 * positions[:, 2:-2] + positions[:, :-4]).abs()
    travel, both_ways = _travel(positions, weights)
    liveliness = ((weights * swerves).mean((0, 1)) + 0.1 * travel).sum(-1)
    return (both_ways**2 + 0.01) * liveliness * weights.mean((0, 1, 3))


def _singleness(found: Matches, followed: Tensor, size: Tensor) -> Tensor:
    """An extra is usually seen on the move, and never twice in a frame. Traffic is left to the doorways."""
    seen, weights = found.scores > 0.75, followed.unfold(1, 4, 1).amin(-1)[..., None]
    alone = (seen & (found.margins > 0.15)).sum((0, 1)) / seen.sum((0, 1)).clamp(min=1)
    travel, both_ways = _travel(found.positions, weights)
    places = found.positions.where(seen[..., None], torch.nan).flatten(0, 1)
    low, high = places.nanquantile(torch.tensor([0.02, 0.98]), dim=0)
    roaming = ((high - low) / size).amax(-1)
    traffic = (both_ways < 0.2) & (roaming > _CROSSING)
    moving = travel.amax(-1)
    return moving * (alone >= _ALONE) * (moving >= _USUALLY_MOVING) * (roaming > _ROAMING) * ~traffic


def _travel(positions: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """How often each look moves along each axis, and how much of that goes both ways, from 0 to 1."""
    steps = _noticeable(positions[:, 4:] - positions[:, :-4])
    out, back = ((weights * way.relu()).mean((0, 1)) for way in (steps, -steps))
    return out + back, 2 * out.minimum(back).sum(-1) / (out + back + 1e-6).sum(-1)


def _independence(member: Member, cast: list[Member]) -> float:
    """How much of its travel cannot be foreseen from the cast's. An opponent follows; the agent leads."""
    tracks = torch.cat([other.positions for other in cast], -1)
    seen = torch.stack([other.likeness > 0.7 for other in cast]).all(0).unfold(1, 7, 1).all(-1)
    now, travel = tracks[:, 3:-3], member.positions[:, 6:] - member.positions[:, 3:-3]
    offsets = now - member.positions[:, 3:-3].repeat(1, 1, len(cast))
    clues = torch.cat([now - tracks[:, :-6], offsets, (offsets / 3).tanh(), torch.ones_like(now)], -1)[seen]
    if not len(clues):
        return 0
    errors = travel[seen] - clues @ torch.linalg.lstsq(clues, travel[seen], driver="gelsd").solution
    return errors.norm(dim=-1).median().item()


def _noticeable(distances: Tensor) -> Tensor:
    """0 for the jitter of matching, rising to ±1 for two pixels."""
    return (F.softshrink(distances, 0.5) / 1.5).clamp(-1, 1)


def _shrunk(planes: Tensor, scale: int | Tensor) -> Tensor:
    x, y = torch.as_tensor(scale).expand(2).long().tolist()
    return F.avg_pool2d(planes.float(), (y, x), ceil_mode=True) if x * y > 1 else planes.float()


def _extent(portrait: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
    """Where the thing in `portrait` has its middle, from the portrait's own, and half its size."""
    strength = (portrait - portrait.flatten(1).median(1).values[:, None, None]).norm(dim=0)
    near = (torch.arange(len(strength)) - _PORTRAIT).abs() <= 2 * scale.max()
    core = strength * (near[:, None] & near)
    blobs, _ = ndimage.label(strength.numpy() >= 0.35 * core.max().item(), torch.ones(3, 3))
    rows, columns = ndimage.find_objects(blobs)[blobs.flat[core.argmax()] - 1]
    low, high = torch.tensor([[columns.start, rows.start], [columns.stop, rows.stop]]) - _PORTRAIT - 0.5
    return (low + high) / 2, (high - low) / 2
