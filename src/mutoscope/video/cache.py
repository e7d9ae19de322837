"""Videos decoded once into a memory-mapped file, so that training never waits for a decoder."""

import errno
import hashlib
import json
import mmap
import shutil
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from rich.filesize import decimal

from mutoscope.console import counter
from mutoscope.errors import MutoscopeError, require
from mutoscope.files import cache_folder, replacing
from mutoscope.video.changes import Change, Changes, change, rhythms
from mutoscope.video.config import View
from mutoscope.video.finding import UnreadableVideoError, Video, numbered_pictures
from mutoscope.video.framing import Frames
from mutoscope.video.reading import Shown, stream_video

_CACHE_VERSION = 2  # raise it when decoding gives other pixels
_KEPT_SECONDS = 30 * 24 * 3600  # since its last use
_MOST_RESIDENT_BYTES = 700_000_000
_FRAMES_AHEAD = 32
_STEP = np.dtype([("number", np.int32), ("change", np.float32, 2)])
_ADVICE = "lower --size or --fps, choose --times, or set MUTOSCOPE_CACHE to a folder on a larger disk"


class Decoded(NamedTuple):
    frames: Frames  # (all frames, height, width, RGB), on disk
    numbers: NDArray[np.int32]  # of each frame, in its video
    changes: Changes  # into each frame
    spans: dict[Video, range]
    unreadable: list[str]
    damaged: list[str]


def decode_videos(videos: list[Video], view: View, expected_seconds: float = 0) -> Decoded:
    """Decode the videos, unless the cache is up to date. Other processes wait meanwhile."""
    name = _digest([[(str(video.path.resolve()), video.times) for video in videos], view])
    folder, stamp = cache_folder() / "footage" / name, _digest([_CACHE_VERSION, list(map(_stamp, videos))])
    pixels, steps, listing = (folder / f"{stamp}.{kind}" for kind in ("rgb", "steps", "json"))
    shape = view.size.height, view.size.width, 3
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not all(file.exists() for file in (pixels, steps, listing)):
            expected = expected_seconds * view.fps
            _make_room(folder, expected * np.prod(shape).item())
            try:
                with replacing(listing) as index, replacing(steps) as table, replacing(pixels) as pictures:
                    index.write_text(json.dumps(_decode(videos, view, expected, pictures, table)), "utf-8")
            except OSError as error:
                full = error.errno in (errno.ENOSPC, errno.EDQUOT)
                require(not full, f"the disk of {folder.parent} is full; {_ADVICE}")
                raise
        (folder / "used").touch()
        spans, unreadable, damaged = json.loads(listing.read_text("utf-8"))
        numbers, changes = (np.fromfile(steps, _STEP)[field] for field in ("number", "change"))
        known = {video: range(*span) for video, span in zip(videos, spans, strict=True) if span}
        return Decoded(_mapped(pixels).reshape(-1, *shape), numbers, changes, known, unreadable, damaged)


def file_bytes(video: Video) -> int:
    return sum(size for _, size, *_ in _stamp(video))


def _make_room(folder: Path, needed: float) -> None:
    """Clear what an earlier state of these files left, and footage that has long been unused."""
    for entry in filter(Path.is_dir, folder.parent.iterdir()):
        with suppress(OSError):  # another process may be clearing it too
            touched = max(path.stat().st_mtime for path in (entry, *entry.iterdir()))
            if entry == folder or time.time() - touched > _KEPT_SECONDS:
                shutil.rmtree(entry)
    free = shutil.disk_usage(folder.parent).free
    require(
        needed <= free,
        f"the decoded footage needs about {decimal(int(needed))}, "
        f"and the disk of {folder.parent} has {decimal(free)} free; {_ADVICE}",
    )


def _decode(videos: list[Video], view: View, expected: float, pictures: Path, table: Path) -> list[object]:
    spans: list[tuple[int, int] | None] = []
    unreadable, damaged, total = [], [], 0
    with (
        pictures.open("w+b") as file,
        table.open("wb") as steps,
        counter("Reading", expected, "frame") as tick,
        ThreadPoolExecutor(1) as reader,
    ):
        for video in videos:
            offset, complaints = file.tell(), list[str]()
            try:
                frames = stream_video(video.path, view.fps, view.framing, video.times, complaints.append)
                own = _append(_ahead(frames, reader), file, tick)
            except UnreadableVideoError as error:
                file.truncate(file.seek(offset))
                spans.append(None)
                unreadable.append(str(error))
                continue
            except MutoscopeError as error:
                raise MutoscopeError(f"{video}: {error}") from error
            if video.path.is_dir():
                own = _drop_repeats(own, file, offset)
            steps.write(own.tobytes())
            spans.append((total, total := total + len(own)))
            damaged += complaints[:1]
    return [spans, unreadable, damaged]


def _ahead(frames: Iterator[Shown], reader: Executor) -> Iterator[Shown]:
    """The next few are decoded while these are compared and written."""
    coming = reader.submit(lambda: list(islice(frames, _FRAMES_AHEAD)))
    while ready := coming.result():
        coming = reader.submit(lambda: list(islice(frames, _FRAMES_AHEAD)))
        yield from ready


def _append(frames: Iterator[Shown], file: BinaryIO, tick: Callable[[], None]) -> NDArray[np.void]:
    steps, last = list[tuple[int, Change]](), None
    for frame, number, _ in frames:
        file.write(frame.data)
        steps.append((number, Change(0, 0) if last is None else change(last, frame)))
        last = frame
        tick()
    return np.array(steps, _STEP)


def _drop_repeats(steps: NDArray[np.void], file: BinaryIO, offset: int) -> NDArray[np.void]:
    """Pictures have no times to be resampled by, so their periodic repeats are simply taken out."""
    kept, size = np.ones(len(steps), bool), (file.tell() - offset) // len(steps)
    for rhythm in rhythms(steps["change"][1:]):
        kept[1:][rhythm.steps] = np.resize(rhythm.new, len(rhythm.steps))
    for place, origin in enumerate(np.flatnonzero(kept).tolist()):
        if place != origin:
            file.seek(offset + origin * size)
            frame = file.read(size)
            file.seek(offset + place * size)
            file.write(frame)
    file.truncate(file.seek(offset + int(kept.sum()) * size))
    return steps[kept]


def _mapped(path: Path) -> Frames:
    """What was read of a large map is handed back to the system's cache, so the process does not grow."""
    if not path.stat().st_size:
        return np.zeros(0, np.uint8)
    with path.open("rb") as file:
        pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def release(reference: weakref.ref[mmap.mmap]) -> None:
        while (alive := reference()) is not None:
            alive.madvise(mmap.MADV_DONTNEED)
            del alive
            time.sleep(0.05)

    if len(pages) > _MOST_RESIDENT_BYTES and hasattr(mmap, "MADV_DONTNEED"):
        threading.Thread(target=release, args=[weakref.ref(pages)], daemon=True).start()
    return np.frombuffer(pages, np.uint8)


def _stamp(video: Video) -> list[tuple[str, int, int, int]]:
    """The last time also tells of a copy that kept its date, and of a mended permission."""
    try:
        files = numbered_pictures(video.path) if video.path.is_dir() else [video.path]
        return [
            (file.name, (status := file.stat()).st_size, status.st_mtime_ns, status.st_ctime_ns)
            for file in files
        ]
    except (OSError, UnreadableVideoError):  # decoding names the cause
        return []


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
