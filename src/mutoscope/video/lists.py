"""List files: a video on each line, as in UCF-101's official splits."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mutoscope.console import console
from mutoscope.errors import MutoscopeError, require
from mutoscope.video.config import TIME_RANGE, WHOLE, TimeRange
from mutoscope.video.finding import SPLITS, VIDEO_SUFFIXES, Video, composed

LIST_SUFFIX = ".txt"

_LINE = re.compile(
    rf"(?P<name>.+?)(?:[\s,;]+(?P<number>\d+))?(?:[\s,;]+(?P<times>{TIME_RANGE.pattern}))?[\s,;]*"
)


class Listed(NamedTuple):
    videos: list[Video]
    root: Path  # where they are


class _Entry(NamedTuple):
    path: PurePosixPath
    number: str | None  # of its class
    times: TimeRange


def read_list(file: Path, folders: list[Path]) -> Listed | None:
    """The videos that `file` names, under one of `folders` or else beside it. None for other text."""
    text = file.read_text("utf-8-sig", "surrogateescape")  # as file names are read
    require("\0" not in text, f"{file} is not UTF-8 text; save it as UTF-8")
    lines = [line.strip() for line in text.splitlines()]
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip(",;") and line[0] != "#"]
    require(numbered, f"{file} is empty, so it lists no videos")
    found = {
        root: [_entry(line, root, f"{file}, line {number}") for number, line in numbered]
        for root in (*folders, file.parent)
    }
    present = {root: sum(_exists(root / entry.path) for entry in own) for root, own in found.items()}
    root = max(present, key=present.__getitem__)
    entries = found[root]
    if not present[root]:
        named = [entry.path for entry in entries if entry.path.suffix.lower() in VIDEO_SUFFIXES]
        if 2 * len(named) <= len(entries):
            console.print(f"Passing over {file}: it lists no videos.")
            return None
        raise MutoscopeError(
            f"{file} lists {named[0]}, which is not in {' or '.join(map(str, found))}; "
            "name the videos' folder together with the list"
        )
    # Folders name the classes, unless the list's numbers tell more of them apart.
    labelled = {(entry.path.parent, entry.number) for entry in entries if entry.number}
    by_number = len(labelled) > len({folder for folder, _ in labelled})
    return Listed([_place(entry, root, by_number) for entry in entries], root)


def _entry(line: str, root: Path, where: str) -> _Entry:
    """A path, then perhaps a class's number, then perhaps a time range."""
    line = line.replace("\\", "/").replace('"', "")
    parts = _LINE.fullmatch(line)
    if not parts or _exists(root / line):  # a folder's name may end in a number too
        return _Entry(PurePosixPath(line), None, WHOLE)
    times = TimeRange.parse(parts["times"], where) if parts["times"] else WHOLE
    return _Entry(PurePosixPath(parts["name"]), parts["number"], times)


def _place(entry: _Entry, root: Path, by_number: bool) -> Video:
    folder = entry.path.parent.name
    label = entry.number if by_number else None if folder.lower() in {"", "..", *SPLITS} else composed(folder)
    top = entry.path.parts[0].lower() if entry.path.parts else None
    return Video(root / entry.path, top if top in SPLITS else None, label, entry.times)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110, since Path.exists raises for a line too long to be a name
