"""Choosing the cast: the agent, and the extras, which are the other things of which there is only ever one.

Everything that often stands out is tried as a template, at three scales, and judged by its track.
Tracks are (clips, time, looks, xy), and judged over spells of four steps.
"""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from mutoscope.errors import require
from mutoscope.playable.fast.motion import LONGEST_STEP
from mutoscope.playable.fast.stage import Look, Member, Stage
from mutoscope.playable.fast.templates import Matches

_ALONE, _USUALLY_MOVING = 0.85, 0.3  # shares of the frames, for an extra
_ROAMING, _CROSSING = 0.2, 0.8  # of the picture
_ATTACHED = 0.35  # the share of its travel, at most, in which a part goes its own way
_RIVAL = 0.6  # of the most wilful member's wilfulness


def choose_cast(stage: Stage, most: int, pointed: dict[int, Tensor] | None = None) -> list[Member]:
    """The agent comes first. `pointed` are the looks of what the user pointed at."""
    look = _best(stage, pointed or stage.common_looks(), _wilfulness)
    require(look or not pointed, "--agent: nothing moves there; point at the middle of the thing to steer")
    require(look, "the footage shows nothing that can be followed from frame to frame")
    cast: list[Member] = []
    while look:
        cast.append(stage.take(look))
        fitness = partial(_fitness_as_extra, size=stage.size, cast=cast)
        look = _best(stage, stage.common_looks(), fitness) if len(cast) < most else None
    if not pointed:
        tracks, likeness, margins = (torch.stack([member[part] for member in cast], 2) for part in range(3))
        wills = _wilfulness(Matches(tracks, likeness, margins, torch.ones_like(margins)), 1)
        rivals = (wills >= _RIVAL * wills.max()).nonzero()[:, 0].tolist()
        cast.insert(0, cast.pop(max(rivals, key=lambda number: _independence(cast[number], cast))))
    return cast


def _best(stage: Stage, looks: dict[int, Tensor], merit: Callable[[Matches, int], Tensor]) -> Look | None:
    """Of the templates at each scale, the one with the most `merit`, if any has some."""
    best, most = None, 0.0
    for scale, templates in looks.items():
        if len(templates) and (merits := merit(stage.trial(templates, scale), scale)).max() > most:
            best, most = Look(templates[merits.argmax()], scale), merits.max().item()
    return best


def _wilfulness(found: Matches, scale: int) -> Tensor:
    """The agent is steered from outside: it often starts, stops and turns, and it goes both ways.

    A ball seldom changes course, and traffic or a scrolling world goes one way.
    """
    tracks, followed = found.positions, _followed(found, scale)
    swerves = _noticeable(tracks[:, 4:] - 2 * tracks[:, 2:-2] + tracks[:, :-4]).abs()
    travel, both_ways = _travel(tracks, followed)
    liveliness = ((followed * swerves).mean((0, 1)) + 0.1 * travel).sum(-1)
    return (both_ways**2 + 0.01) * liveliness * followed.mean((0, 1, 3))


def _fitness_as_extra(found: Matches, scale: int, size: Tensor, cast: list[Member]) -> Tensor:
    """An extra is usually seen on the move, and never twice in a frame. Traffic is left to the doorways."""
    seen, followed, tracks = found.scores > 0.75, _followed(found, scale), found.positions * scale
    alone = (seen & (found.margins > 0.15)).sum((0, 1)) / seen.sum((0, 1)).clamp(min=1)
    travel, both_ways = _travel(found.positions, followed)
    places = tracks.where(seen[..., None], torch.nan).flatten(0, 1)
    roaming = (places.nanquantile(torch.tensor([0.02, 0.98]), dim=0).diff(dim=0)[0] / size).amax(-1)
    traffic = (both_ways < 0.2) & (roaming > _CROSSING)
    attached = torch.stack([_attached(tracks, followed, member) for member in cast]).any(0)
    moving = travel.amax(-1)
    return moving * (
        (alone >= _ALONE) & (moving >= _USUALLY_MOVING) & (roaming > _ROAMING) & ~traffic & ~attached
    )


def _attached(tracks: Tensor, followed: Tensor, member: Member) -> Tensor:
    """Which looks go wherever `member` goes, as its limbs and its shadow do."""
    offsets = tracks - member.positions[:, : tracks.shape[1], None]
    travel, drift = ((own[:, 4:] - own[:, :-4]).norm(dim=-1) for own in (tracks, offsets))
    weights = followed[..., 0] * (travel > 2)
    return (weights * (drift > travel / 2)).sum((0, 1)) < _ATTACHED * weights.sum((0, 1))


def _followed(found: Matches, scale: int) -> Tensor:
    """How surely each spell follows one thing, from 0 to 1."""
    sure = (found.margins / 0.15).clamp(0, 1) * ((found.scores - 0.5) / 0.2).clamp(0, 1)
    near = found.positions.diff(dim=1).norm(dim=-1) * scale <= 4 * LONGEST_STEP
    return (near * sure[:, 1:].minimum(sure[:, :-1])).unfold(1, 4, 1).amin(-1)[..., None]


def _travel(tracks: Tensor, followed: Tensor) -> tuple[Tensor, Tensor]:
    """How often each look moves along each axis, and how much of that goes both ways, from 0 to 1."""
    steps = _noticeable(tracks[:, 4:] - tracks[:, :-4])
    out, back = ((followed * way.relu()).mean((0, 1)) for way in (steps, -steps))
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
