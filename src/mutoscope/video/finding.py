"""Which videos a user's paths stand for."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mutoscope.errors import require

VIDEO_SUFFIXES = {
    *(".3gp", ".apng", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"),
}
PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
SPLITS = {"train", "val", "test"}
RUN_MARKER = "run.json"

StrPath = str | os.PathLike[str]


class Video(NamedTuple):
    path: Path  # a file, or a folder of numbered pictures
    split: str | None
    label: str | None  # the folder that would be its class


def find_videos(paths: Iterable[StrPath]) -> list[Video]:
    """Every video at or under `paths`, each once, in natural order."""
    videos: dict[Path, Video] = {}
    roots = [Path(path) for path in paths]
    for root in roots:
        require(root.exists(), f"{root} does not exist")
        for path in _videos_under(root) if root.is_dir() else [root]:
            videos.setdefault(path.resolve(), _place(path, root, len(roots) > 1))
    require(videos, f"no videos or numbered pictures in {', '.join(map(str, roots)) or 'an empty list'}")
    return list(videos.values())


def numbered_pictures(folder: Path) -> list[Path]:
    return [
        path
        for path in _visible(folder)
        if path.suffix.lower() in PICTURE_SUFFIXES and re.search(r"\d", path.stem)
    ]


def _place(path: Path, root: Path, root_may_be_class: bool) -> Video:
    parts = path.relative_to(root).parts
    split = parts[0].lower() if parts and parts[0].lower() in SPLITS else None
    folders = list(parts[bool(split) : -1])
    if root_may_be_class and parts and root.resolve().name.lower() not in SPLITS:  # as in `people/*`
        folders.append(root.resolve().name)
    # macOS spells accents in file names otherwise than a keyboard does.
    return Video(path, split, unicodedata.normalize("NFC", folders[0]) if folders else None)


def _videos_under(folder: Path) -> list[Path]:
    if (folder / RUN_MARKER).exists():  # a run's previews are not footage
        return []
    found = []
    for path in _visible(folder):
        if path.is_dir():
            found += _videos_under(path)
        elif path.suffix.lower() in VIDEO_SUFFIXES:
            found.append(path)
    # Pictures that lie beside videos are thumbnails, not frames.
    return found or ([folder] if numbered_pictures(folder) else [])


def _visible(folder: Path) -> list[Path]:
    return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=_natural_order)


def _natural_order(path: Path) -> list[int | str]:
    parts = re.split(r"(\d+)", path.name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
