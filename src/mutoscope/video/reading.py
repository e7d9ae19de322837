"""Reading a video file, or a folder of numbered pictures, at a chosen frame rate."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from PIL import Image, ImageOps

from mutoscope.errors import MutoscopeError, require
from mutoscope.video.config import FootageConfig, Size
from mutoscope.video.finding import StrPath, numbered_pictures
from mutoscope.video.framing import Frames, as_video_frame, render

if TYPE_CHECKING:
    import av

UNKNOWN_FPS = 20.0


class UnreadableVideoError(MutoscopeError):
    """The file is missing, damaged, or not a video."""


class VideoInfo(NamedTuple):
    size: Size
    fps: float | None  # pictures have none


def read_video(path: StrPath, fps: float | None = None) -> Frames:
    """Read a video as a player shows it: uint8 (time, height, width, RGB).

    With `fps`, frames are dropped or repeated by their timestamps, so that each step lasts 1 / `fps`
    seconds. A folder of numbered pictures has no timestamps, and always gives every picture.
    """
    return np.stack(list(stream_video(Path(path), FootageConfig(fps=fps))))


def stream_video(path: Path, config: FootageConfig) -> Iterator[Frames]:
    """Yield a video's frames one by one: at least one, or an error."""
    if path.is_dir():
        yield from render(_pictures(path), config.size, config.crop)
        return
    with _opened(path) as stream:
        frames = _decoded(stream, path)
        if config.fps is not None:
            frames = resample(frames, _rate(stream), config.fps)
        yield from render(frames, config.size, config.crop, float(stream.sample_aspect_ratio or 1))


def probe(path: Path) -> VideoInfo:
    height, width, _ = next(stream_video(path, FootageConfig())).shape
    if path.is_dir():
        return VideoInfo(Size(width, height), None)
    with _opened(path) as stream:
        return VideoInfo(Size(width, height), _rate(stream))


def frame_numbers(path: Path, fps: float) -> tuple[list[int], int]:
    """The number in the video of each frame that reading it at `fps` gives, and how many it has in all."""
    if path.is_dir():
        count = len(numbered_pictures(path))
        return list(range(count)), count
    numbers: dict[int, int] = {}  # by identity: a frame that reuses a freed one's replaces its entry

    def counted(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        for number, frame in enumerate(frames):
            numbers[id(frame)] = number
            yield frame

    with _opened(path) as stream:
        shown = [
            numbers[id(frame)] for frame in resample(counted(_decoded(stream, path)), _rate(stream), fps)
        ]
    return shown, max(numbers.values()) + 1


def resample(frames: Iterable[av.VideoFrame], source_fps: float, fps: float) -> Iterator[av.VideoFrame]:
    """At each tick of `fps`, the frame that is on screen."""
    period = 1 / source_fps
    slack = min(period, 1 / fps) / 4  # containers round their timestamps
    ticks, clock = 0, 0.0
    shown: av.VideoFrame | None = None
    for frame in frames:
        if shown is not None:
            gap = 0.0 if frame.time is None or shown.time is None else frame.time - shown.time
            clock += gap if gap > 0 else period  # timestamps can be missing, or restart
            while ticks / fps < clock - slack:
                yield shown
                ticks += 1
        shown = frame
    while shown is not None and ticks / fps < clock + period - slack:
        yield shown
        ticks += 1


@contextmanager
def _opened(path: Path) -> Iterator[av.VideoStream]:
    import av

    try:
        # Local files only: a playlist must not reach the network.
        options = {"protocol_whitelist": "file"}
        with av.open(str(path.absolute()), options=options) as container:
            if not container.streams.video:
                raise UnreadableVideoError(f"cannot read {path}: it holds no video")
            stream = container.streams.video[0]
            stream.thread_type = "AUTO"
            yield stream
    except av.FFmpegError as error:
        raise UnreadableVideoError(f"cannot read {path}: {error.strerror}") from error


def _decoded(stream: av.VideoStream, path: Path) -> Iterator[av.VideoFrame]:
    frames = cast("av.container.InputContainer", stream.container).decode(stream)
    if (first := next(frames, None)) is None:
        raise UnreadableVideoError(f"cannot read {path}: it holds no frames")
    yield first
    yield from frames


def _rate(stream: av.VideoStream) -> float:
    # The guess is the nominal rate, which is far too high where timestamps are irregular.
    rates = [float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate]
    return next((rate for rate in rates if rate <= min(1.5 * min(rates), 240)), UNKNOWN_FPS)


def _pictures(folder: Path) -> Iterator[av.VideoFrame]:
    paths = numbered_pictures(folder)
    require(paths, f"{folder} is a folder without numbered pictures, not a video")
    for path in paths:
        try:
            with Image.open(path) as picture:
                yield as_video_frame(np.asarray(ImageOps.exif_transpose(picture).convert("RGB")))
        except OSError as error:
            raise UnreadableVideoError(f"cannot read {path}: it is damaged, or not a picture") from error
