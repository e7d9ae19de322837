"""The real side of a playable model's evaluation: a sample of the footage, and where the agent is in it."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mutoscope.console import console
from mutoscope.errors import require
from mutoscope.metrics.finder import Finder
from mutoscope.metrics.tracking import Positions, follow_agent
from mutoscope.report.footage import RealPlay
from mutoscope.video.clips import Clips
from mutoscope.video.positions import POSITIONS_FILE, in_view, read_tracks

_MOST_FRAMES, _LONGEST_PIECE = 6000, 600
_FOLLOWED_FRAMES = 32  # in each of the clips that the agent's motion is looked for in
_FEWEST_EXAMPLES = 12
_LEAST_FOLLOWED = 0.25  # of the frames: what is seen less often is not taken for an agent


@dataclass(frozen=True)
class Truth:
    clips: Clips
    positions: Positions  # (frames, xy): from the table if there is one, and otherwise from the finder
    finder: Finder | None  # None if there is no agent to be found
    found: Positions  # by the finder
    notes: dict[str, Any]

    @property
    def steps(self) -> Positions:
        """From each frame to the next. NaN at a video's end."""
        steps = np.diff(self.positions, axis=0, append=np.nan)
        steps[[span[-1] for span in self.clips.spans]] = np.nan
        return steps


def establish(real: RealPlay, table: Path | None) -> Truth:
    pieces = _sample(real.spans)
    numbers = np.concatenate(pieces)
    spans = [range(*ends) for ends in pairwise(accumulate(map(len, pieces), initial=0))]
    clips = Clips(real.footage.frames[numbers], spans)
    tabled, files = _tabled(real, numbers, table)
    examples = tabled if files else _followed(clips)
    known = np.isfinite(examples[:, 0])
    notes: dict[str, Any] = {"positions": sorted({file.name for file in files}), "finder": None}
    if known.sum() < _FEWEST_EXAMPLES or (not files and known.mean() < _LEAST_FOLLOWED):
        return Truth(clips, tabled, None, np.full_like(tabled, np.nan), notes)

    # Every fourth stretch of frames is kept from the finder, to test it on.
    tested = known & ((known.cumsum() - 1) // min(20, known.sum() // 8) % 4 == 3)
    finder = Finder(clips.frames[known & ~tested], examples[known & ~tested])
    found = finder.locate(clips.frames)
    errors = np.linalg.norm(found - examples, axis=1)[tested]
    notes["finder"] = {
        "example_share": float(known.mean()),
        "tested_frames": len(errors),
        "found_share": float(np.isfinite(errors).mean()),
        "median_error": float(np.nanmedian(errors)) if np.isfinite(errors).any() else None,
    }
    return Truth(clips, tabled if files else found, finder, found, notes)


def evenly(items: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _sample(spans: list[range]) -> list[range]:
    """Pieces from all over the footage, so that the time does not grow with it."""
    pieces = []
    for span in spans:
        ends = np.linspace(0, len(span), 1 - (-len(span) // _LONGEST_PIECE)).astype(int)
        pieces += [span[start:stop] for start, stop in pairwise(ends)]
    most = max(1, _MOST_FRAMES * len(pieces) // sum(map(len, pieces)))
    return [pieces[number] for number in evenly(np.arange(len(pieces)), most)]


def _tabled(real: RealPlay, numbers: NDArray[np.int64], table: Path | None) -> tuple[Positions, set[Path]]:
    """True positions in the frames `numbers`, and the files that they are from."""
    footage, by_file, used = real.footage, defaultdict(list), set()
    spans: dict[Path, list[int]] = defaultdict(list)  # a file may be there in several time ranges
    for video, span in footage.videos.items():
        spans[video.path] += span
    for path in spans:
        by_file[Path(table) if table else path.absolute().parent / POSITIONS_FILE].append(path)
    positions, wanted = np.full((len(footage.frames), 2), np.nan), np.zeros(len(footage.frames), bool)
    wanted[numbers] = True
    for file in filter(Path.is_file, by_file):
        if not (tracks := read_tracks(file, by_file[file])) and not table:
            console.print(f"Passing over {file}: it has no position in any video beside it.")
        for path, track in tracks.items():
            if wanted[spans[path]].any():
                shown = footage.numbers[spans[path]].tolist()
                positions[spans[path]] = in_view(track, path, shown, footage.view, file)
                used.add(file)
    require(
        used or not table, f"{table} has no position in the {real.source}, such as {_example(real, numbers)}"
    )
    return positions[numbers], used


def _example(real: RealPlay, numbers: NDArray[np.int64]) -> Path:
    return next(video.path for video, span in real.footage.videos.items() if int(numbers[0]) in span)


def _followed(clips: Clips) -> Positions:
    length = min(_FOLLOWED_FRAMES, int(np.median([len(span) for span in clips.spans])))
    starts = [start for span in clips.spans for start in span[: max(len(span) - length + 1, 0) : length]]
    windows = np.array(starts)[:, None] + np.arange(length)
    positions = np.full((len(clips.frames), 2), np.nan)
    positions[windows] = follow_agent(clips.frames[windows])
    return positions
