"""What the change from frame to frame says about a video: where it is cut, and where it repeats frames.

`changes` are (steps, 2): a `Change` for each step of a video.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mutoscope.video.framing import Frames

T = TypeVar("T")
Changes = NDArray[np.float32]

REPEAT = 0.05  # of a real step's change, at most
_NOISE = 8  # grey levels, of a camera or a codec
_SLIGHT = 0.002  # less change is no movement
_CUT_REACH = 15  # steps on each side that decide whether one is a cut
_LEAST_CUT, _CUT_RATIO = 5.0, 3
_WINDOW = 96  # steps: enough to be sure of a pattern, and few enough for its phase to hold
_PERIODS = 2, 3, 4, 5, 6, 12  # 12 is for 25 in 60
_CUT_SHARE = 0.4  # less may be one thing that appears or leaps
_CHANCE = 1e-4
_FEWEST_EVEN, _MOST_UNEVEN = 10, 2.0  # steps


class Change(NamedTuple):
    amount: float  # the mean difference, less noise
    share: float  # of the picture


class Rhythm(NamedTuple):
    """A stretch of a video in which something moves."""

    steps: range
    new: tuple[bool, ...]  # a pattern that recurs from the first step on: which steps bring a new picture

    @property
    def new_share(self) -> float:
        return sum(self.new) / len(self.new)


def change(before: Frames, after: Frames) -> Change:
    difference = np.maximum(before, after) - np.minimum(before, after)
    beyond = difference[difference > _NOISE] - _NOISE
    return Change(float(beyond.sum()) / difference.size, beyond.size / difference.size)


def cuts(changes: Changes) -> NDArray[np.intp]:
    """The steps in which much of the picture changes, and far more than in the steps around."""
    amounts, shares = changes.reshape(-1, 2).T
    padded = np.pad(amounts, _CUT_REACH, "reflect") if len(amounts) else amounts
    large = np.flatnonzero((amounts >= _LEAST_CUT) & (shares >= _CUT_SHARE))
    # The fourth largest, since a flash is two cuts, and another may be near.
    usual = np.sort(padded[large[:, None] + np.arange(2 * _CUT_REACH + 1)])[:, -4]
    return large[amounts[large] > _CUT_RATIO * usual]


def marking_cuts(steps: Iterator[tuple[T, Change]]) -> Iterator[tuple[T, bool]]:
    """`cuts` for a stream of any length: each step, and whether it is one."""
    window, passed = list(islice(steps, 4 * _CUT_REACH)), 0
    while passed < len(window):
        more = list(islice(steps, 4 * _CUT_REACH))
        window += more
        found = cuts(np.array([own for _, own in window], np.float32)).tolist()
        settled = len(window) - _CUT_REACH * bool(more)
        yield from ((window[number][0], number in found) for number in range(passed, settled))
        forgotten = max(settled - _CUT_REACH, 0)
        window, passed = window[forgotten:], settled - forgotten


def rhythms(changes: Changes) -> list[Rhythm]:
    found = []
    ends = np.linspace(0, len(changes), max(1, round(len(changes) / _WINDOW)) + 1).astype(int).tolist()
    for steps in map(range, ends, ends[1:]):
        own = changes[steps.start : steps.stop, 0]
        if len(lively := own[own > _SLIGHT]):
            moves = np.flatnonzero(own > max(_SLIGHT, REPEAT * float(np.quantile(lively, 0.75))))
            chance, new = min(_pattern(moves, period) for period in _PERIODS)
            found.append(Rhythm(steps, new if chance < _CHANCE else _even_spread(moves, len(own))))
    return found


def _even_spread(moves: NDArray[np.intp], length: int) -> tuple[bool, ...]:
    """Other ratios, such as 12 in 25, have no short period. They show where something moves throughout."""
    ideal = np.linspace(moves[0], moves[-1], len(moves))
    skipped = moves[-1] - moves[0] + 1 - len(moves)
    throughout = min(len(moves), skipped) >= _FEWEST_EVEN and np.ptp(moves) > 0.9 * length
    even = throughout and np.ptp(moves - ideal) < _MOST_UNEVEN and np.ptp(np.diff(moves)) <= 1
    return tuple(np.isin(np.arange(length), moves).tolist()) if even else (True,)


def _pattern(moves: NDArray[np.intp], period: int) -> tuple[float, tuple[bool, ...]]:
    """Which phases of `period` move, and how likely it is that real stillness left the others so empty."""
    counts = np.bincount(moves % period, minlength=period)
    new = counts > 0.2 * counts.max()
    gaps = np.diff(np.flatnonzero(np.tile(new, 2)))
    if new.all() or np.ptp(gaps) > 1:  # a conversion of rates spreads its repeats evenly
        return 1, ()
    strays, share = int(counts[~new].sum()), 1 - new.mean()
    chance = sum(
        math.comb(len(moves), k) * share**k * (1 - share) ** (len(moves) - k) for k in range(strays + 1)
    )
    return chance * math.comb(period, int(new.sum())), tuple(new.tolist())
