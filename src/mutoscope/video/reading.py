"""Reading a video file, or a folder of numbered pictures, at a chosen frame rate."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mutoscope.console import console
from mutoscope.errors import require
from mutoscope.video.config import WHOLE, FootageConfig, Framing, Size, TimeRange
from mutoscope.video.decoding import UNKNOWN_FPS, Complain, Moment, open_source
from mutoscope.video.finding import StrPath, UnreadableVideoError, numbered_pictures
from mutoscope.video.framing import Frames, render, shown_size
from mutoscope.video.resampling import resample, within

if TYPE_CHECKING:
    import av

MAX_READ_BYTES = 16 * 10**9


class VideoInfo(NamedTuple):
    size: Size
    fps: float | None  # pictures have none
    seconds: float | None  # by the header, which may be wrong


class Shown(NamedTuple):
    pixels: Frames
    number: int  # in the video, from 0
    time: float  # seconds since its first frame


def read_video(
    path: StrPath, fps: float | None = None, size: tuple[int, int] | None = None, times: str | None = None
) -> Frames:
    """Read a video as a player shows it: uint8 (time, height, width, RGB).

    With `fps`, frames are dropped or repeated by their timestamps, so that each step lasts 1 / `fps`
    seconds. A folder of numbered pictures has no timestamps, and always gives every picture.
    `size` is (width, height), and `times` are as for `--times`, such as "1:30-2:00".
    """
    path, config = Path(path), FootageConfig(size and Size(*size), fps, times=times)
    info = probe(path, fps)
    width, height = config.size or info.size
    count = sum(part.seconds_of(info.seconds or 0) for part in config.ranges) * (
        fps or info.fps or UNKNOWN_FPS
    )
    too_large = f"{path} would take over {MAX_READ_BYTES / 1e9:.0f} GB; read less, with size=, fps= or times="
    require(count * height * width * 3 <= MAX_READ_BYTES, too_large)
    pixels = bytearray()  # it grows in place, where a list and its stack would take twice the memory
    for part in config.ranges:
        for shown in stream_video(path, fps, Framing(config.size), part):
            pixels += shown.pixels.data
            require(len(pixels) <= MAX_READ_BYTES, too_large)
    return np.frombuffer(pixels, np.uint8).reshape(-1, height, width, 3)


def stream_video(
    path: Path,
    fps: float | None,
    framing: Framing,
    times: TimeRange = WHOLE,
    complain: Complain = console.print,
) -> Iterator[Shown]:
    """Yield a video's frames one by one: at least one, or an error."""
    with open_source(path, times.start, fps or UNKNOWN_FPS, complain) as source:
        timed = fps and source.fps and resample(source.moments, source.fps, fps, times)
        waiting, empty = deque[Moment](), True

        def noted(moment: Moment) -> av.VideoFrame:
            waiting.append(moment)
            return moment.frame

        for frame in render(map(noted, timed or within(source.moments, times)), framing, source.pixel_aspect):
            empty = False
            yield Shown(frame, *waiting.popleft()[1:])
    if empty:
        raise UnreadableVideoError(path, f"it has no frame in {times}")


def probe(path: Path, picture_fps: float | None = None) -> VideoInfo:
    with open_source(path, 0, picture_fps or UNKNOWN_FPS, _ignore) as source:
        return VideoInfo(shown_size(next(source.moments).frame, source.pixel_aspect), *source[1:3])


def count_frames(path: Path) -> int:
    """By decoding the end, since headers are often wrong."""
    if path.is_dir():
        return len(numbered_pictures(path))
    with open_source(path, 1e12, UNKNOWN_FPS, _ignore) as source:
        return 1 + max(moment.number for moment in source.moments)


def _ignore(_complaint: str) -> None:
    """Whoever reads the frames will hear of it."""
