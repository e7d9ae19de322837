"""Footage decoded once into a memory-mapped file, so that training never waits for a decoder."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mutoscope.console import console, with_progress
from mutoscope.errors import MutoscopeError, require
from mutoscope.files import cache_folder, replacing
from mutoscope.video.config import Defaults, FootageConfig, Size, View
from mutoscope.video.finding import StrPath, Video, find_videos, numbered_pictures
from mutoscope.video.framing import Frames
from mutoscope.video.reading import UNKNOWN_FPS, UnreadableVideoError, probe, stream_video

_CACHE_VERSION = 1  # raise it when decoding gives other pixels


@dataclass(frozen=True)
class Footage:
    """Videos laid end to end."""

    frames: Frames  # (all frames, height, width, RGB), on disk
    videos: dict[Video, range]
    view: View

    def listing(self) -> list[tuple[str, int]]:
        """Each video's name and length, by which a run recognises its footage."""
        return [(video.path.absolute().name, len(span)) for video, span in self.videos.items()]


def load_footage(
    paths: Iterable[StrPath], config: FootageConfig, defaults: Defaults | None = None
) -> Footage:
    """Open the training footage under `paths`."""
    videos = [video for video in find_videos(paths) if video.split != "test"]
    require(videos, "all the videos are in a folder named test, which training leaves alone")
    return open_videos(videos, _settle(videos, config, defaults or Defaults()))


def open_videos(videos: list[Video], view: View) -> Footage:
    """Decode the videos, unless the cache is up to date."""
    name = _digest([[str(video.path.resolve()) for video in videos], view])
    stamp = _digest([_CACHE_VERSION, [_stamp(video.path) for video in videos]])
    folder = cache_folder() / "footage" / name
    pixels, listing = folder / f"{stamp}.rgb", folder / f"{stamp}.json"
    if not (listing.exists() and pixels.exists()):
        for stale in folder.glob("[!.]*"):
            stale.unlink()
        with replacing(listing) as new_listing, replacing(pixels) as new_pixels:
            new_listing.write_text(json.dumps(_decode(videos, view, new_pixels)), "utf-8")

    index = json.loads(listing.read_text("utf-8"))
    for problem in index["problems"]:
        console.print(f"Skipping a video: {problem}")
    frames = np.memmap(pixels, np.uint8, "r").reshape(-1, view.size.height, view.size.width, 3)
    spans = {video: range(*span) for video, span in zip(videos, index["spans"], strict=True) if span}
    return Footage(np.asarray(frames), spans, view)


def _decode(videos: list[Video], view: View, target: Path) -> dict[str, Any]:
    spans: list[tuple[int, int] | None] = []
    problems, total = [], 0
    with target.open("wb") as file:
        for video in with_progress(videos, "Reading videos"):
            offset, start = file.tell(), total
            try:
                for frame in stream_video(video.path, FootageConfig(*view)):
                    file.write(frame.data)
                    total += 1
                spans.append((start, total))
            except UnreadableVideoError as error:
                file.truncate(file.seek(offset))
                total = start
                spans.append(None)
                problems.append(str(error))
    if not total:
        others = f" (nor any of the other {len(problems) - 1})" if len(problems) > 1 else ""
        raise MutoscopeError(problems[0] + others)
    return {"spans": spans, "problems": problems}


def _settle(videos: list[Video], config: FootageConfig, defaults: Defaults) -> View:
    """Fill in what the user left open, from the commonest size and rate among a sample of the videos."""
    sizes: Counter[Size] = Counter()
    rates: Counter[float] = Counter()
    for video in videos[:: 1 + len(videos) // 64]:
        try:
            info = probe(video.path)
        except UnreadableVideoError:
            continue  # decoding reports it
        sizes[info.size] += 1
        rates.update([info.fps] if info.fps else [])
    picture = Size(*config.crop[2:]) if config.crop else max(sizes, key=sizes.__getitem__, default=Size(1, 1))
    fps = config.fps or max(rates, key=rates.__getitem__, default=UNKNOWN_FPS) / defaults.frame_step
    return View(config.size or defaults.size(picture), float(fps), config.crop)


def _stamp(path: Path) -> list[tuple[str, int, int]]:
    files = numbered_pictures(path) if path.is_dir() else [path]
    return [(file.name, (status := file.stat()).st_size, status.st_mtime_ns) for file in files]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
