"""Which videos lie in a folder, and which pictures make one."""

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from mutoscope.errors import MutoscopeError
from mutoscope.video.config import WHOLE, TimeRange

VIDEO_SUFFIXES = {
    *(".3gp", ".apng", ".asf", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4"),
    *(".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
}
PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
SPLITS = {"train", "val", "test"}
RUN_MARKER = "run.json"

_MAYBE_ANIMATED = {".png", ".webp"}
_SYSTEM_FOLDERS = {"$recycle.bin", "@eadir", "__macosx", "lost+found", "system volume information"}

StrPath = str | os.PathLike[str]


class UnreadableVideoError(MutoscopeError):
    """The file is missing, damaged, or not a video."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"cannot read {path}: {reason}")


class Video(NamedTuple):
    path: Path  # a file, or a folder of numbered pictures
    split: str | None
    label: str | None  # the folder that would be its class
    times: TimeRange = WHOLE

    @property
    def name(self) -> str:
        return self._with_times(composed(self.path.absolute().name))

    def __str__(self) -> str:
        return self._with_times(str(self.path))

    def _with_times(self, name: str) -> str:
        return name if self.times == WHOLE else f"{name} ({self.times})"


def videos_at(root: Path, root_may_be_class: bool) -> list[Video]:
    """Every video at or under `root`, in natural order."""
    paths = _videos_under(root, frozenset()) if root.is_dir() else [root]
    return [_place(path, root, root_may_be_class) for path in paths]


def numbered_pictures(folder: Path) -> list[Path]:
    """The longest series of pictures, so that a cover with a number in its name is no frame."""
    series = [own for start, own in _series(_visible(folder)).items() if start is not None]
    longest, second, *_ = sorted([*series, [], []], key=len, reverse=True)
    if len(second) > max(2, len(longest) / 2):
        names = f"{longest[0].name} and {second[0].name}"
        raise UnreadableVideoError(folder, f"{names} begin two series of pictures; give each its own folder")
    return longest


def composed(name: str) -> str:
    """macOS spells accents in file names otherwise than a keyboard does."""
    return unicodedata.normalize("NFC", name)


def _place(path: Path, root: Path, root_may_be_class: bool) -> Video:
    parts = path.relative_to(root).parts
    split = parts[0].lower() if parts and parts[0].lower() in SPLITS else None
    folders = list(parts[bool(split) : -1])
    if root_may_be_class and parts and root.resolve().name.lower() not in SPLITS:  # as in `people/*`
        folders.append(root.resolve().name)
    return Video(path, split, composed(folders[0]) if folders else None)


def _videos_under(folder: Path, above: frozenset[Path]) -> list[Path]:
    # A run's previews are not footage, and a link may lead back up.
    if (folder / RUN_MARKER).exists() or folder.resolve() in above:
        return []
    found, paths = [], _visible(folder)
    series = _series(paths)
    # The ends of a series tell whether it is worth opening all of it.
    mixed = (own for start, own in series.items() if start is None or any(map(_animated, {own[0], own[-1]})))
    animations = {path for own in mixed for path in own if _animated(path)}
    for path in paths:
        if path.is_dir():
            found += _videos_under(path, above | {folder.resolve()})
        elif path.suffix.lower() in VIDEO_SUFFIXES or path in animations:
            found.append(path)
    # Pictures that lie beside videos are thumbnails, not frames.
    return found or ([folder] if series.keys() - {None} else [])


def _series(paths: list[Path]) -> dict[str | None, list[Path]]:
    """Pictures, by what comes before the first digit in their names. Those without one are under None."""
    series = defaultdict(list)
    for path in paths:
        if path.suffix.lower() in PICTURE_SUFFIXES:
            start = re.match(r"(\D*)\d", path.stem.lower())
            series[start[1] if start else None].append(path)
    return series


def _animated(path: Path) -> bool:
    if path.suffix.lower() in _MAYBE_ANIMATED:
        with suppress(OSError, Image.DecompressionBombError), Image.open(path) as picture:
            return getattr(picture, "is_animated", False)
    return False


def _visible(folder: Path) -> list[Path]:
    paths = (path for path in folder.iterdir() if path.name.lower() not in _SYSTEM_FOLDERS)
    return sorted((path for path in paths if not path.name.startswith(".")), key=_natural_order)


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
