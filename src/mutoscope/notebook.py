"""Clips that show inline in Jupyter."""

import base64
import io

import numpy as np
from numpy.typing import ArrayLike

from mutoscope.errors import require
from mutoscope.video.framing import Frames, tile
from mutoscope.video.writing import viewing_zoom, write_webp


class Animation:
    """A notebook shows it, as the last value of a cell or through `IPython.display.display`."""

    def __init__(self, frames: Frames, fps: float) -> None:
        self._shape, file = frames.shape, io.BytesIO()
        write_webp(file, frames, fps)
        self._source = f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"

    def _repr_html_(self) -> str:
        _, height, width, _ = self._shape
        shown = width * viewing_zoom(2 * height, 2 * width)
        return f'<img src="{self._source}" alt="A clip" width="{shown}" style="image-rendering: pixelated">'

    def __repr__(self) -> str:
        length, height, width, _ = self._shape
        return f"<{length} frames of {width}x{height}>"


def show(frames: ArrayLike, fps: float = 20) -> Animation:
    """A frame, a clip (time, height, width, RGB), or several clips as a grid, for a notebook."""
    require(fps > 0, "fps must be above 0")
    array = np.asarray(frames)
    require(
        array.dtype == np.uint8 and array.ndim in (3, 4, 5) and array.shape[-1] == 3 and array.size,
        f"frames must be uint8 ([clips,] time, height, width, RGB), not {array.dtype} {array.shape}",
    )
    return Animation(tile(array.reshape((1,) * (5 - array.ndim) + array.shape)), fps)
