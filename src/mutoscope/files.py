"""Where files go, and writing them so that nothing is overwritten or left half done."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from mutoscope.errors import require

PARTIAL = ".partial-"


def cache_folder() -> Path:
    return Path(os.environ.get("MUTOSCOPE_CACHE") or platformdirs.user_cache_path("mutoscope"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, which takes its place once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name with no content
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def require_new_file(path: Path, *suffixes: str) -> None:
    require(path.suffix.lower() in suffixes, f"--out {path}: the name must end in {' or '.join(suffixes)}")
    require(not path.exists(), f"{path} already exists; choose another --out")


def require_vacant(folder: Path) -> None:
    """Refuse an output folder in which something could be overwritten. Hidden files do not count."""
    vacant = not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*")))
    require(vacant, f"{folder} already exists and is not an empty folder; choose another --out")
