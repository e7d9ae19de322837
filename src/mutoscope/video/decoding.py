"""From a file, or a folder of numbered pictures, to whole frames with their numbers and times."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from PIL import Image, ImageOps

from mutoscope.errors import MutoscopeError
from mutoscope.video.finding import UnreadableVideoError, numbered_pictures
from mutoscope.video.framing import deinterlaced

if TYPE_CHECKING:
    import av
    from av.container import InputContainer

UNKNOWN_FPS = 20.0
_LONGEST_GAP = 10.0  # seconds; in a broadcast stream, a longer one is a jump of its clock
_TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg draws text files as videos
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own pass over WebM's transparency
_OPTIONS = {
    "protocol_whitelist": "file",  # a playlist must not reach the network
    "fflags": "-genpts",  # PyAV would make up times for AVI's frames, in the order of storing
}

Complain = Callable[[str], object]


class Moment(NamedTuple):
    frame: av.VideoFrame
    number: int  # in the video, from 0
    time: float  # seconds since its first frame


class Source(NamedTuple):
    moments: Iterator[Moment]  # at least one, or an error
    fps: float | None  # pictures have none
    seconds: float | None  # by the header, which may be wrong
    pixel_aspect: float = 1


@contextmanager
def open_source(path: Path, start: float, picture_fps: float, complain: Complain) -> Iterator[Source]:
    """Its moments begin at `start` seconds or earlier. `complain` hears of damage that players bear."""
    import av

    if path.is_dir():
        pictures = numbered_pictures(path)
        if not pictures:
            raise MutoscopeError(f"{path} is a folder without numbered pictures, not a video")
        numbers = range(min(int(start * picture_fps), len(pictures) - 1), len(pictures))
        yield Source(_pictures(pictures, numbers, picture_fps, complain), None, len(pictures) / picture_fps)
        return
    try:
        with av.open(str(path.absolute()), container_options=_OPTIONS) as container:
            stream = _main_stream(container, path)
            seconds = container.duration and container.duration / av.time_base
            moments = _moments(stream, start, path, complain)
            yield Source(moments, _rate(stream), seconds, float(stream.sample_aspect_ratio or 1))
    except av.FFmpegError as error:
        raise UnreadableVideoError(path, error.strerror or str(error)) from error


def _main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    from av.stream import Disposition

    for stream in container.streams.video:
        cover = stream.disposition & Disposition.attached_pic
        if stream.cctx and not cover and stream.cctx.name not in _TEXT_CODECS:
            return stream
    raise UnreadableVideoError(path, "it holds no video")


def _rate(stream: av.VideoStream) -> float:
    # The guess is the nominal rate, which is far too high where timestamps are irregular.
    rates = [float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate]
    return next((rate for rate in rates if rate <= min(1.5 * min(rates), 240)), UNKNOWN_FPS)


def _moments(stream: av.VideoStream, start: float, path: Path, complain: Complain) -> Iterator[Moment]:
    from av.format import Flags

    packets, passed = _packets(stream, path, complain), list[float]()
    if start:
        packets, passed = _from_keyframe(packets, start)
    frames = deinterlaced(_frames(stream, packets, path, complain))
    if (first := next(frames, None)) is None:
        raise UnreadableVideoError(path, "it holds no frames")
    now = first.time or 0
    earlier = [time for time in passed if time < now - 1e-6]
    yield (last := Moment(first, len(earlier), now - min(earlier, default=now)))
    period, jumps = 1 / _rate(stream), stream.container.format.flags & Flags.ts_discont.value
    for frame in frames:
        gap = 0 if frame.time is None or last.frame.time is None else frame.time - last.frame.time
        broken = gap <= 0 or (jumps and gap > _LONGEST_GAP)  # timestamps can be missing, or restart
        yield (last := Moment(frame, last.number + 1, last.time + (period if broken else gap)))


def _packets(stream: av.VideoStream, path: Path, complain: Complain) -> Iterator[av.Packet[Any]]:
    import av

    container, reached = cast("InputContainer", stream.container), 0.0
    try:
        for packet in container.demux():
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                reached = max(reached, (stamp + (packet.duration or 0)) * float(packet.time_base))
            if packet.stream_index == stream.index and packet.size:
                yield packet
    except av.FFmpegError:
        complain(f"{path} breaks off after {reached:.1f} s")
        return
    promised = (container.duration or 0) / av.time_base
    if container.duration_estimation_method == "stream" and reached + 3 / _rate(stream) < 0.98 * promised:
        complain(f"{path} breaks off after {reached:.1f} of {promised:.1f} s")


def _from_keyframe(
    packets: Iterator[av.Packet[Any]], start: float
) -> tuple[Iterator[av.Packet[Any]], list[float]]:
    """The packets from the last keyframe before `start`, and the times of all up to `start`.

    Unlike seeking, this needs no index, and tells the frames' numbers.
    """
    held: list[av.Packet[Any]] = []
    times: list[float] = []
    for packet in packets:
        held.append(packet)
        time = -np.inf if packet.pts is None else packet.pts * float(packet.time_base)
        latest = max(times[-32:], default=time)  # frames are stored out of order, but keyframes are not
        if not abs(time - latest) < _LONGEST_GAP or (packet.is_keyframe and time < latest):
            break
        times += [] if packet.is_discard else [time]
        if times and time - times[0] > start:
            break
        if packet.is_keyframe:
            held = [packet]
    return chain(held, packets), times


def _frames(
    stream: av.VideoStream, packets: Iterator[av.Packet[Any]], path: Path, complain: Complain
) -> Iterator[av.VideoFrame]:
    import av

    decoder, damaged = stream.cctx, False
    transparent = any(key.lower() == "alpha_mode" for key in stream.metadata)
    if transparent and decoder.name in _ALPHA_DECODERS:
        decoder = cast("av.VideoCodecContext", av.CodecContext.create(_ALPHA_DECODERS[decoder.name], "r"))
    decoder.thread_type = "AUTO"
    for packet in chain(packets, [None]):
        try:
            frames = decoder.decode(packet)
        except av.InvalidDataError:
            damaged = True
            continue
        for frame in frames:
            frame.pts, frame.time_base = frame.best_effort_timestamp, stream.time_base
            damaged |= frame.is_corrupt
            yield frame
    if damaged:
        complain(f"{path} has frames that are damaged")


def _pictures(paths: list[Path], numbers: range, fps: float, complain: Complain) -> Iterator[Moment]:
    unread = 0
    for number in numbers:
        try:
            frame = _picture(paths[number])
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            if (unread := unread + 1) == len(numbers):
                raise UnreadableVideoError(paths[number], "it is damaged, or not a picture") from error
            complain(f"{paths[number]} is damaged, or not a picture")
        else:
            yield Moment(frame, number, number / fps)


def _picture(path: Path) -> av.VideoFrame:
    import av

    with Image.open(path) as stored:
        picture = ImageOps.exif_transpose(stored)
    if picture.mode.startswith("I;16"):  # Pillow would clip it to 8 bits, not scale it
        return av.VideoFrame.from_ndarray(np.asarray(picture, np.uint16), "gray16le")
    mode, name = ("RGBA", "rgba") if picture.has_transparency_data else ("RGB", "rgb24")
    return av.VideoFrame.from_ndarray(np.asarray(picture.convert(mode)), name)
