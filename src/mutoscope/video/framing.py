"""Decoded frames to RGB arrays as a player shows them, cropped and scaled, through FFmpeg's filters."""

from __future__ import annotations

import math
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, groupby
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mutoscope.errors import require
from mutoscope.video.config import Crop, Framing, Size, filled_shares

if TYPE_CHECKING:
    import av
    import av.filter

Frames = NDArray[np.uint8]  # (..., height, width, RGB)
_Filters = list[tuple[str, str]]

_SCALING = "flags=area+accurate_rnd+full_chroma_int"
_CROP_MARGIN = 8  # a multiple of any colour subsampling, and beyond the reach of its interpolation
_PIXELS_FOR_THREADS = 80_000  # in and out together; with fewer, waking threads costs more than they save
_UNTAGGED = 2  # this and the next two are codes of ITU-T H.273
_HDR_TRANSFERS, _WIDE_PRIMARIES = {16, 18}, {9, 11, 12}
_TO_SDR = "out_transfer=bt709:out_primaries=bt709:intent=perceptual"


def render(frames: Iterable[av.VideoFrame], framing: Framing, pixel_aspect: float = 1) -> Iterator[Frames]:
    """Where the size changes, later frames are fitted into the first one's."""
    whole = None
    for _, alike in groupby(frames, _layout):
        graph = None
        for frame in alike:
            if graph is None:
                whole = whole or shown_size(frame, pixel_aspect)
                filters = _filters(frame, pixel_aspect, whole, framing)
                few = frame.width * frame.height + math.prod(framing.size or whole) < _PIXELS_FOR_THREADS
                graph = _shared_graph(threading.get_ident(), _source(frame), *filters, threads=int(few))
            graph.vpush(frame)
            yield np.array(graph.vpull().to_ndarray(), np.uint8)


def fit(frames: Iterable[Frames], framing: Framing) -> Iterator[Frames]:
    """Crop and scale whole RGB frames."""
    for (height, width, _), alike in groupby(frames, np.shape):
        if framing.crop is None and framing.size == (width, height):
            yield from alike
        else:
            yield from render(map(as_video_frame, alike), framing)


def deinterlaced(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    for (woven, _), alike in groupby(frames, lambda frame: (frame.interlaced_frame, _layout(frame))):
        yield from (_unwoven if woven else iter)(alike)


def tile(clips: Frames, columns: int | None = None) -> Frames:
    """Clips (count, time, height, width, RGB) as one video: a grid, filled row by row."""
    count, length, height, width, _ = clips.shape
    columns = columns or math.ceil(math.sqrt(count))
    cells = np.pad(clips, [(0, -count % columns), *[(0, 0)] * 4]).reshape(-1, columns, *clips.shape[1:])
    return cells.transpose(2, 0, 3, 1, 4, 5).reshape(length, len(cells) * height, columns * width, 3)


def as_video_frame(frame: Frames) -> av.VideoFrame:
    import av

    return av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")


def shown_size(frame: av.VideoFrame, pixel_aspect: float) -> Size:
    return _turned(Size(round(frame.width * pixel_aspect), frame.height), _turns(frame))


def _layout(frame: av.VideoFrame) -> tuple[object, ...]:
    return frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range, frame.color_trc


def _turns(frame: av.VideoFrame) -> _Filters:
    """The display matrix takes (x, y) to (ax + cy, bx + dy). Other angles go to the nearest quarter turn."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return []
    a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()
    swap, across, down = ([("transpose", "cclock_flip")], c, b) if abs(b) > abs(a) else ([], a, d)
    return swap + [("hflip", "")] * (across < 0) + [("vflip", "")] * (down < 0)


def _turned(size: Size, turns: _Filters) -> Size:
    return Size(size.height, size.width) if "transpose" in dict(turns) else size


def _filters(frame: av.VideoFrame, pixel_aspect: float, whole: Size, framing: Framing) -> _Filters:
    """Scaling comes first where it can, so that all else works on few pixels."""
    size, crop, aspect = framing
    outer = whole if crop else size or whole
    across, down = filled_shares(shown_size(frame, pixel_aspect), aspect or whole.aspect)
    inner = Size(max(round(outer.width * across), 1), max(round(outer.height * down), 1))

    filters, turns = [], _turns(frame)
    if crop:
        require(
            crop.x + crop.width <= whole.width and crop.y + crop.height <= whole.height,
            f"the crop {crop} does not fit in a {whole} frame",
        )
        if inner == whole == _turned(Size(frame.width, frame.height), turns):
            window, crop = _window_around(crop, whole, turns)
            filters, inner = [_cut(window)], _turned(Size(window.width, window.height), turns)
            outer = inner
    if frame.format.has_palette or any(component.is_alpha for component in frame.format.components):
        filters += [("format", "gbrap"), ("premultiply", "inplace=1")]  # onto black
    # Players take large untagged pictures for BT.709, and FFmpeg takes all for BT.601.
    guessed = frame.colorspace == _UNTAGGED and (frame.width >= 1280 or frame.height > 576)
    filters += [("scale", f"{_turned(inner, turns)}:{_SCALING}" + ":in_color_matrix=bt709" * guessed)]
    if frame.color_trc in _HDR_TRANSFERS or frame.color_primaries in _WIDE_PRIMARIES:
        filters += [("format", "yuv444p16le"), ("scale", _TO_SDR)]
    filters += [("format", "rgb24"), *turns]
    if inner != outer:
        filters += [("pad", f"{outer.width}:{outer.height}:-1:-1")]
    if crop:  # in RGB, because subsampled colour cannot be cut at an odd pixel
        filters += [_cut(crop), ("scale", f"{size or Size(*crop[2:])}:{_SCALING}"), ("format", "rgb24")]
    return filters


def _window_around(crop: Crop, whole: Size, turns: _Filters) -> tuple[Crop, Crop]:
    """A part of the stored frame that holds `crop` with a margin, and `crop` in that part, upright."""
    stored, within = [], []
    for start, length, side, flip in zip(crop[:2], crop[2:], whole, ("hflip", "vflip"), strict=True):
        flipped = flip in dict(turns)
        first = side - start - length if flipped else start
        low = max(first // _CROP_MARGIN - 1, 0) * _CROP_MARGIN
        high = min(((first + length) // _CROP_MARGIN + 2) * _CROP_MARGIN, side)
        stored.append((low, high - low))
        within.append(high - first - length if flipped else first - low)
    (x, width), (y, height) = stored[:: -1 if "transpose" in dict(turns) else 1]
    return Crop(x, y, width, height), Crop(within[0], within[1], crop.width, crop.height)


def _cut(crop: Crop) -> tuple[str, str]:
    return "crop", f"{crop.width}:{crop.height}:{crop.x}:{crop.y}:exact=1"


def _source(frame: av.VideoFrame) -> tuple[str, str]:
    picture = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
    return "buffer", f"{picture}:colorspace={frame.colorspace}:range={frame.color_range}:time_base=1/1000"


def _graph(*filters: tuple[str, str], threads: int = 0) -> av.filter.Graph:
    """With 0 `threads`, FFmpeg chooses."""
    import av.filter

    graph = av.filter.Graph()
    graph.threads = threads
    graph.link_nodes(*(graph.add(*step) for step in filters), graph.add("buffersink")).configure()
    return graph


@lru_cache(4)
def _shared_graph(_owner: int, *filters: tuple[str, str], threads: int) -> av.filter.Graph:
    """Like videos share one, since the tables for HDR take seconds to build."""
    return _graph(*filters, threads=threads)


def _unwoven(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    import av

    first = next(frames)
    graph = _graph(_source(first), ("bwdif", "mode=send_frame"))
    waiting = deque[av.VideoFrame]()  # the filter looks a frame ahead
    for frame in chain([first], frames, [None]):
        graph.vpush(frame)
        waiting += [frame] if frame else []
        with suppress(av.BlockingIOError):
            while waiting:
                whole, woven = graph.vpull(), waiting.popleft()
                whole.pts, whole.time_base = woven.pts, woven.time_base
                yield whole
