"""`label`: the action at each step of videos, as a table that joins to their logs."""

import csv
import math
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from mutoscope.console import announce, counted, with_progress
from mutoscope.errors import MutoscopeError, require
from mutoscope.files import replacing, require_new_file
from mutoscope.playable.model import PlayableModel
from mutoscope.video.config import FootageConfig
from mutoscope.video.finding import StrPath, UnreadableVideoError, Video
from mutoscope.video.framing import Frames
from mutoscope.video.reading import stream_video
from mutoscope.video.selection import select_videos

_COLUMNS = (
    "video",
    "start_frame",
    "end_frame",
    "start_time",
    "end_time",
    "action",
    "action_name",
    "confidence",
)


def write_labels(model: PlayableModel, paths: list[StrPath], out: Path, times: str | None = None) -> int:
    """Returns the number of steps."""
    require_new_file(out, ".csv")
    videos, steps, unreadable = select_videos(paths, FootageConfig(times=times)), 0, []
    axes = [f"direction_{axis}" for axis in range(model.network.centroids.shape[1])]
    with replacing(out) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        table = csv.writer(file)
        table.writerow([*_COLUMNS, *axes])
        for video in with_progress(videos, "Labelling"):
            try:
                for row in _rows(model, video):
                    table.writerow(row)
                    steps += 1
            except UnreadableVideoError as error:
                unreadable.append(str(error))
            except MutoscopeError as error:
                raise MutoscopeError(f"{video}: {error}") from error
        require(steps, unreadable[0] if unreadable else "no video has two frames at the model's rate")
    announce(f"Skipping {counted(len(unreadable), 'unreadable video')}", unreadable)
    return steps


def _rows(model: PlayableModel, video: Video) -> Iterator[list[object]]:
    waiting: deque[tuple[int, float]] = deque()

    def frames() -> Iterator[Frames]:
        for shown in stream_video(video.path, model.fps, model.view.framing, video.times):
            waiting.append((shown.number, shown.time))
            yield shown.pixels

    name = _as_text(video.path)
    for action, confidence, direction in model.read_steps(frames()):
        (first, start), (last, end) = waiting.popleft(), waiting[0]
        figures = ["" if math.isnan(value) else f"{value:.4f}" for value in (confidence, *direction)]
        yield [name, first, last, f"{start:.6f}", f"{end:.6f}", action, model.directions[action], *figures]


def _as_text(path: Path) -> str:
    """The same path, spelled so that no spreadsheet takes it for a formula, a number or a date."""
    name = path.as_posix()
    plain = path.is_absolute() or (re.match(r"\w", name) and re.search(r"[./][^\W\d]\w\w|[^\W\d]{2}/", name))
    return name if plain else f"./{name}"
