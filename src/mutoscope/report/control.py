"""Whether a game obeys its keys and lasts, judged from its pictures alone."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mutoscope.metrics.finder import Finder
from mutoscope.metrics.tracking import Positions
from mutoscope.playable.directions import DIRECTIONS, STILL
from mutoscope.report.truth import Truth, evenly
from mutoscope.video.framing import Frames

START_FRAMES = 4  # real ones, before a game's own
LATE_FRAMES = 100  # at the end of a long game

_HELD_FRAMES = 5
_OBEYING_STARTS, _LONG_GAMES = 64, 16
_MID_FIELD = 0.2  # the most central share of the frames
_FINDER_SLACK = 1.0  # pixels

Numbers = NDArray[np.int64]


class Game(NamedTuple):
    """A model, or whatever stands in for one to check the measures."""

    # From the last real frames' numbers (games,) and actions (games, steps) to each game's last few frames.
    play: Callable[[Numbers, Numbers, int], Frames]
    num_actions: int
    keys: dict[str, int]  # the action for each direction. Action 0 is the stillest
    labels: Numbers  # the action that follows each real frame


def starts_of(truth: Truth, ahead: int = 0) -> Numbers:
    """The frames that have enough real ones before them, and `ahead` more after."""
    return truth.clips.starts(START_FRAMES + ahead) + START_FRAMES - 1


def real_steps(truth: Truth) -> dict[str, float]:
    """The agent's longest ordinary step in each of the four directions that it goes in."""
    steps, longest = truth.steps[np.isfinite(truth.steps[:, 0])], {}
    for name, unit in list(DIRECTIONS.items())[:4] if len(steps) else ():
        ahead = steps @ unit
        ahead = ahead[(ahead > _FINDER_SLACK / 2) & (ahead > 0.5 * np.linalg.norm(steps, axis=1))]
        if len(ahead) >= 0.03 * len(steps):
            longest[name] = float(np.quantile(ahead, 0.9))  # above it lie cuts and fresh lives
    return {name: step for name, step in longest.items() if step >= 0.25 * max(longest.values())}


def mid_field(truth: Truth, most: int) -> Numbers:
    """Starts with room to move. Where the agent is nowhere known, any will do."""
    starts = starts_of(truth)
    if len(known := starts[np.isfinite(truth.found[starts, 0])]):
        low, high = np.quantile(truth.found[known], [0.01, 0.99], axis=0)
        offness = (np.abs(2 * truth.found[known] - low - high) / (high - low + 8 * _FINDER_SLACK)).max(1)
        starts = known[offness <= np.quantile(offness, _MID_FIELD)]
    return evenly(starts, most)


def obeys(game: Game, truth: Truth, finder: Finder, steps: dict[str, float]) -> dict[str, float]:
    """For stillness and each real direction, the share of held keys that work. A missing key fails."""
    starts, shares = mid_field(truth, _OBEYING_STARTS), {}
    for name in STILL, *steps:
        held = np.full((len(starts), _HELD_FRAMES), game.keys.get(name, 0))
        travel = finder.locate(game.play(starts, held, 1)[:, 0]) - truth.found[starts]
        if name == STILL:
            obeyed = np.linalg.norm(travel, axis=1) <= max(max(steps.values()) / 3, _FINDER_SLACK)
        else:
            ahead, aside = travel @ DIRECTIONS[name], np.abs(travel @ DIRECTIONS[name][::-1])
            furthest = _HELD_FRAMES * steps[name] + _FINDER_SLACK
            obeyed = (ahead > np.maximum(steps[name], aside)) & (ahead <= furthest) & (name in game.keys)
        shares[name] = float(obeyed.mean())
    return shares


def late_frames(game: Game, truth: Truth, length: int) -> Frames:
    """The ends of games of `length` frames, in which random keys are held for 2 to 5 steps."""
    rng = np.random.default_rng(0)
    starts = np.resize(evenly(starts_of(truth), _LONG_GAMES), _LONG_GAMES)
    keys = [rng.integers(game.num_actions, size=length).repeat(rng.integers(2, 6, length)) for _ in starts]
    return game.play(starts, np.stack([own[:length] for own in keys]), LATE_FRAMES)


def alive(late: Frames, truth: Truth, finder: Finder, steps: dict[str, float]) -> float | None:
    """The share of `late` frames with one whole agent that still moves, over that of real footage."""

    def share(tracks: Iterable[Positions]) -> float:
        found = [(track[np.isfinite(track[:, 0])], len(track)) for track in tracks]
        moving = [
            len(own) for own, _ in found if len(own) and np.ptp(own, axis=0).max() > max(steps.values())
        ]
        return sum(moving) / sum(length for _, length in found)

    pieces = (
        np.array_split(truth.found[span], max(1, len(span) // LATE_FRAMES)) for span in truth.clips.spans
    )
    real = share(piece for own in pieces for piece in own)
    return share(finder.locate(late)) / real if real else None
