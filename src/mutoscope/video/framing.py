"""Decoded frames to RGB arrays, upright, cropped and scaled, through FFmpeg's filters."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mutoscope.errors import require
from mutoscope.video.config import Crop, Size

if TYPE_CHECKING:
    import av
    import av.filter

Frames = NDArray[np.uint8]  # (..., height, width, RGB)

_SCALING = "flags=area+accurate_rnd+full_chroma_int"
_TURNS = {
    90: [("transpose", "cclock")],
    180: [("hflip", ""), ("vflip", "")],
    270: [("transpose", "clock")],
}


def render(
    frames: Iterable[av.VideoFrame],
    size: Size | None = None,
    crop: Crop | None = None,
    pixel_aspect: float = 1,
) -> Iterator[Frames]:
    """Frames as a player shows them, then cropped and scaled. The first frame's size holds for all."""
    shown = None
    for _, alike in groupby(frames, lambda frame: (frame.width, frame.height, frame.format.name)):
        graph = None
        for frame in alike:
            if graph is None:
                shown = shown or _shown_size(frame, pixel_aspect)
                graph = _filters(frame, shown, size, crop)
            graph.vpush(frame)
            yield np.array(graph.vpull().to_ndarray(), np.uint8)


def fit(frames: Iterable[Frames], size: Size, crop: Crop | None = None) -> Iterator[Frames]:
    """Crop and scale whole RGB frames."""
    for shape, alike in groupby(frames, np.shape):
        if crop is None and shape[:2] == (size.height, size.width):
            yield from alike
        else:
            yield from render(map(as_video_frame, alike), size, crop)


def tile(clips: Frames, columns: int | None = None) -> Frames:
    """Clips (count, time, height, width, RGB) as one video: a grid, filled row by row."""
    count, length, height, width, _ = clips.shape
    columns = columns or math.ceil(math.sqrt(count))
    cells = np.pad(clips, [(0, -count % columns), *[(0, 0)] * 4]).reshape(-1, columns, *clips.shape[1:])
    return cells.transpose(2, 0, 3, 1, 4, 5).reshape(length, len(cells) * height, columns * width, 3)


def as_video_frame(frame: Frames) -> av.VideoFrame:
    import av

    return av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")


def _shown_size(frame: av.VideoFrame, pixel_aspect: float) -> Size:
    width = round(frame.width * pixel_aspect)
    return Size(frame.height, width) if frame.rotation % 180 == 90 else Size(width, frame.height)


def _filters(frame: av.VideoFrame, shown: Size, size: Size | None, crop: Crop | None) -> av.filter.Graph:
    import av.filter

    steps = list(_TURNS.get(frame.rotation % 360, []))
    if crop is not None:
        require(
            crop.x + crop.width <= shown.width and crop.y + crop.height <= shown.height,
            f"the crop {crop} does not fit in a {shown} frame",
        )
        # In RGB, because subsampled colour cannot be cut at an odd pixel.
        steps += [("scale", f"{shown}:{_SCALING}"), ("format", "rgb24")]
        steps += [("crop", f"{crop.width}:{crop.height}:{crop.x}:{crop.y}")]
        shown = Size(crop.width, crop.height)
    steps += [("scale", f"{size or shown}:{_SCALING}"), ("format", "rgb24")]

    graph = av.filter.Graph()
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base="1/1000",
        colorspace=str(frame.colorspace),
        range=str(frame.color_range),
    )
    graph.link_nodes(source, *(graph.add(name, options) for name, options in steps), graph.add("buffersink"))
    graph.configure()
    return graph
