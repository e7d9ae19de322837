"""The report as one HTML file that holds its pictures, and needs no network and no script."""

import io
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from mutoscope.files import replacing
from mutoscope.report.summary import Summary
from mutoscope.video.framing import Frames, tile
from mutoscope.video.writing import write_webp

_CELL_WIDTH = 168  # CSS pixels, where the page has room
_PAUSE_SECONDS = 0.5  # on the last frame, so that the eye can tell where a loop begins


class Exhibit(NamedTuple):
    title: str
    reading: str
    source: str  # a data URI
    width: int  # at most, in CSS pixels
    columns: Sequence[str] = ()  # labels, for a grid
    rows: Sequence[str] = ()


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def grid(
    title: str, reading: str, clips: Frames, fps: float, columns: Sequence[str] = (), rows: Sequence[str] = ()
) -> Exhibit:
    """Clips (rows, columns, time, ...) as one moving picture, which keeps them in step."""
    height, width = clips.shape[3:5]
    gap = 1 + width // 100
    framed = np.pad(clips, [*[(0, 0)] * 3, (gap, gap), (gap, gap), (0, 0)], constant_values=255)
    file = io.BytesIO()
    write_webp(file, tile(np.concatenate(framed), clips.shape[1]), fps, _PAUSE_SECONDS)
    shown = clips.shape[1] * max(width, round(_CELL_WIDTH * max(1, width / height)))
    return Exhibit(title, reading, data_uri("image/webp", file.getvalue()), shown, columns, rows)


def write_report(target: Path, name: str, summary: Summary, exhibits: list[Exhibit]) -> None:
    source = files("mutoscope.report").joinpath("page.html").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    with replacing(target) as partial:
        partial.write_text(template.render(name=name, summary=summary, exhibits=exhibits), "utf-8", "replace")
