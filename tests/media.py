"""Video files of every kind, made with PyAV."""

from fractions import Fraction

import av
import numpy as np

COLOURS = np.array([[(200, 30, 30), (30, 200, 30)], [(30, 30, 200), (230, 230, 230)]], np.uint8)
QUARTERS = COLOURS.repeat(16, 0).repeat(24, 1)
LOSSLESS = {"qp": "0"}


def corners(frame):
    return frame[[4, -5]][:, [4, -5]].astype(int)


def greys(count):
    return [np.full((16, 16, 3), 8 * index, np.uint8) for index in range(count)]


def shades(frames):
    """The numbers of frames that `greys` made."""
    return np.round(np.asarray(frames).mean((1, 2, 3)) / 8).astype(int).tolist()


def encode(
    path,
    frames,
    fps=10,
    codec="libx264",
    times=None,
    options=None,
    muxing=None,
    prepare=None,
    reformat=None,
    **tags,
):
    """`times` are in seconds. `tags` are set on the encoder, and `prepare` gets the stream."""
    tags = {"pix_fmt": "yuv420p", "time_base": Fraction(1, 600) if times else 1 / Fraction(fps)} | tags
    with av.open(str(path), "w", options=muxing) as container:
        stream = container.add_stream(codec, Fraction(fps), options)
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        for name, value in tags.items():
            setattr(stream.cctx, name, value)
        if prepare:
            prepare(stream)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[-1] == 4 else "rgb24")
            frame = frame.reformat(format=tags["pix_fmt"], **reformat or {})
            frame.pts, frame.time_base = round(600 * times[number]) if times else number, tags["time_base"]
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
