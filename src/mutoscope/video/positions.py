"""Tables of the agent's true positions, which only evaluation reads."""

import csv
import io
import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mutoscope.errors import MutoscopeError, require
from mutoscope.video.config import Size, View
from mutoscope.video.reading import count_frames, probe

POSITIONS_FILE = "positions.csv"

_BLANKS = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null", "\\n"}

Track = dict[int, tuple[float, float]]  # by frame number


def read_tracks(file: Path, videos: list[Path], columns: tuple[str, str] = ("x", "y")) -> dict[Path, Track]:
    """The tracks of the `videos` that the table names, by a path from its folder or by a path's end."""
    named: dict[str, Track] = defaultdict(dict)
    for where, (name, *cells) in _rows(file, ("video", "frame", *columns)):
        frame, x, y = (_number(cell, where) for cell in cells)
        require(name, f"{where}: the video's name is missing")
        require(
            frame >= 0 and frame.is_integer(), f"{where}: the frame must be a whole number, not {cells[0]!r}"
        )
        if math.isfinite(x + y):
            known = named[name].setdefault(int(frame), (x, y))
            require(known == (x, y), f"{where}: frame {frame:.0f} of {name} already has another position")

    by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for video in videos:
        for parts in {_parts(str(path)) for path in (video.absolute(), video.absolute().with_suffix(""))}:
            for start in range(len(parts)):
                by_ending[parts[start:]].append(video)
    by_place = {video.resolve(): [video] for video in videos}
    tracks: dict[Path, Track] = {}
    for name, track in named.items():
        beside = file.parent / name
        matches = by_place.get(beside.resolve(), []) if beside.exists() else by_ending[_parts(name)]
        require(
            len(matches) < 2, f"{file}: {name} could be {' or '.join(map(str, matches[:2]))}; add its folder"
        )
        for video in matches:
            tracks.setdefault(video, {}).update(track)
    return tracks


def in_view(track: Track, video: Path, shown: list[int], view: View, file: Path) -> NDArray[np.float64]:
    """(time, xy) in the frames `shown`, in the model's pixels. NaN where unknown or out of view."""
    (width, height), length = probe(video).size, count_frames(video)
    require(
        max(track) < length,
        f"{file} has frame {max(track)} of {video.name}, whose frames are numbered 0 to {length - 1}",
    )
    points = np.array(list(track.values()))
    require(
        ((points >= 0) & (points <= (width, height))).all(1).mean() > 0.5 and points.max() > 1,
        f"{file}: the positions in {video.name} are not pixels of its {width}x{height} picture",
    )
    crop = view.window(Size(width, height))
    shares = (np.array([track.get(number, (np.nan, np.nan)) for number in shown]) - crop[:2]) / crop[2:]
    return np.where(((shares >= 0) & (shares <= 1)).all(1, keepdims=True), shares * view.size, np.nan)


def _rows(file: Path, columns: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    """The cells of `columns` in each row below the header, and where that row is."""
    try:
        text = file.read_text("utf-8-sig")
        for delimiter in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            rows = ([cell.strip() for cell in row] for row in reader)
            headers = ([cell.lower() for cell in row] for row in rows)
            if header := next((names for names in headers if set(columns) <= set(names)), None):
                break
        else:
            raise MutoscopeError(f"{file} needs a header with the columns {', '.join(columns)}")
        for name in columns:
            require(header.count(name) == 1, f"{file} has more than one column named {name}")
        for row in rows:
            where = f"{file}, line {reader.line_num}"
            require(not any(row[len(header) :]), f"{where}: there are more cells than the header has")
            cells = [(row + [""] * len(header))[header.index(name)] for name in columns]
            if any(cells[1:]) and [cell.lower() for cell in cells] != list(columns):  # not a note or a header
                yield where, cells
    except UnicodeDecodeError as error:
        raise MutoscopeError(f"{file} is not UTF-8 text; save it as CSV UTF-8") from error
    except csv.Error as error:
        raise MutoscopeError(f"{file} is not a CSV file: {error}") from error


def _number(cell: str, where: str) -> float:
    if cell.lower() in _BLANKS:
        return math.nan
    whole, comma, fraction = cell.replace("−", "-").partition(",")
    ambiguous = len(fraction) == 3 and whole.lstrip("-") in set("123456789")  # no picture is 10,000 wide
    require(not ambiguous, f"{where}: {cell} could be thousands or a fraction; write it without the comma")
    try:
        return float(whole + "." * bool(comma) + fraction)
    except ValueError:
        raise MutoscopeError(f"{where}: {cell!r} is not a number") from None


def _parts(name: str) -> tuple[str, ...]:
    """Spreadsheets drop the zeros of numbered folders, and systems differ in slashes, spaces and accents."""
    parts = unicodedata.normalize("NFKC", name).casefold().replace("\\", "/").split("/")
    return tuple(str(int(part)) if part.isdecimal() else part for part in parts if part not in ("", "."))
