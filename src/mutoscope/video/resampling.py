"""Choosing a video's frames by their times, so that every step lasts as long."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from mutoscope.video.changes import REPEAT, change
from mutoscope.video.config import TimeRange
from mutoscope.video.decoding import Moment
from mutoscope.video.framing import Frames

if TYPE_CHECKING:
    import av

_GLIMPSE_SIDE = 160


def resample(moments: Iterable[Moment], source_fps: float, fps: float, times: TimeRange) -> Iterator[Moment]:
    """At each tick of `fps`, the frame that is on screen.

    At an uneven ratio, as from 30 to 24, the ticks may hit both a frame and its repeat, and miss a new one.
    There, a repeat gives way to the new frame right after it.
    """
    period, ratio = 1 / source_fps, source_fps / fps
    slack = min(period, 1 / fps) / 4  # containers round their timestamps
    glimpse = _glimpses() if ratio > 1 and abs(ratio - round(ratio)) > 0.02 else None
    ticks, last = 0, None
    for shown, following in pairwise(chain(moments, [None])):
        assert shown
        end = following.time if following else shown.time + period
        while times.start + ticks / fps < min(end, times.stop) - slack:
            chosen = shown
            if glimpse and last and following and end - shown.time < 1.5 * period:
                before, now, after = (glimpse(moment.frame) for moment in (last, shown, following))
                repeats = change(before, now).amount < REPEAT * change(now, after).amount
                chosen = following if repeats else shown
            yield (last := chosen)
            ticks += 1
        if end >= times.stop:
            return


def within(moments: Iterable[Moment], times: TimeRange) -> Iterator[Moment]:
    """Every frame that appears in `times`."""
    for moment in moments:
        if moment.time >= times.stop - 1e-3:
            return
        if moment.time >= times.start - 1e-3:
            yield moment


def _glimpses() -> Callable[[av.VideoFrame], Frames]:
    from av.video.reformatter import VideoReformatter

    reformatter = VideoReformatter()

    @lru_cache(3)
    def glimpse(frame: av.VideoFrame) -> Frames:
        small = reformatter.reformat(frame, _GLIMPSE_SIDE, _GLIMPSE_SIDE, "gray", interpolation="POINT")
        return small.to_ndarray().astype("uint8")

    return glimpse
