"""Writing frames as MP4, GIF, WebP and PNG files that any player opens."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from mutoscope.video.framing import Frames, as_video_frame

_BT601 = 6  # FFmpeg's tag for the matrix used below; untagged, players guess it from the size
_MOST_LOSSLESS_BYTES = 12_000_000  # before compression


def write_video(target: Path | BinaryIO, frames: Iterable[Frames], fps: float, zoom: int = 1) -> None:
    """Encode RGB frames as H.264, each pixel enlarged to a crisp `zoom` × `zoom` square."""
    import av

    destination = str(target.absolute()) if isinstance(target, Path) else target
    with av.open(destination, "w", format="mp4") as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"crf": "15", "preset": "veryfast"})
        stream.cctx.pix_fmt, stream.cctx.colorspace = "yuv420p", _BT601
        for index, frame in enumerate(frames):
            frame = frame.repeat(zoom, 0).repeat(zoom, 1)
            # H.264's usual colour format needs even sides.
            frame = np.pad(frame, [(0, frame.shape[0] % 2), (0, frame.shape[1] % 2), (0, 0)], "edge")
            if index == 0:
                stream.cctx.height, stream.cctx.width = frame.shape[:2]
            picture = as_video_frame(frame).reformat(
                format="yuv420p", dst_colorspace="ITU601", dst_color_range="MPEG"
            )
            container.mux(stream.encode(picture))
        container.mux(stream.encode())


def write_animation(path: Path, frames: Frames, fps: float, zoom: int = 1) -> None:
    """A GIF or an MP4 file, by its name."""
    (write_gif if path.suffix.lower() == ".gif" else write_video)(path, frames, fps, zoom)


def write_gif(target: Path, frames: Frames, fps: float, zoom: int = 1) -> None:
    """A looping GIF, with one palette for all frames, so that still parts do not flicker."""
    palette = Image.fromarray(np.concatenate(frames[:: 1 + len(frames) // 8])).quantize(
        method=Image.Quantize.MEDIANCUT
    )
    pictures = [
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames
    ]
    first, *rest = (picture.resize((zoom * picture.width, zoom * picture.height)) for picture in pictures)
    # A GIF counts in hundredths of a second, and browsers slow down any frame shorter than two.
    hundredths = np.diff(np.round(np.arange(len(frames) + 1) * 100 / fps)).clip(min=2)
    first.save(target, "GIF", save_all=True, append_images=rest, duration=(10 * hundredths).tolist(), loop=0)


def write_webp(target: BinaryIO, frames: Frames, fps: float, pause: float = 0) -> None:
    """A loop that rests for `pause` seconds on its last frame. It is lossless unless it is large."""
    first, *rest = map(Image.fromarray, frames)
    durations = [round(1000 / fps)] * len(rest) + [round(1000 * (1 / fps + pause))]
    quality = {"lossless": True, "quality": 30} if frames.nbytes <= _MOST_LOSSLESS_BYTES else {"quality": 90}
    first.save(target, "WEBP", save_all=True, append_images=rest, duration=durations, method=1, **quality)


def write_picture(target: Path, frame: Frames) -> None:
    Image.fromarray(frame).save(target, "PNG", compress_level=1)


def viewing_zoom(height: int, width: int) -> int:
    """The zoom that makes a small picture comfortable to watch."""
    return max(1, 640 // max(height, width))
