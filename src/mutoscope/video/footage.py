"""Footage: videos at one size and rate, in shots within which every step is a real one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mutoscope.console import announce, console, counted
from mutoscope.errors import MutoscopeError, require
from mutoscope.video.cache import Decoded, decode_videos, file_bytes
from mutoscope.video.changes import Rhythm, cuts, rhythms
from mutoscope.video.config import NO_VALIDATION, Defaults, FootageConfig, Size, TimeRange, View
from mutoscope.video.decoding import UNKNOWN_FPS
from mutoscope.video.finding import StrPath, UnreadableVideoError, Video
from mutoscope.video.framing import Frames
from mutoscope.video.reading import probe
from mutoscope.video.selection import select_videos

_PROBED_VIDEOS = 64
_SLOWEST_SHARE = 0.2  # of the footage: less does not slow down the rest
_TRIAL_PIECES, _TRIAL_SECONDS = 8, 10.0


class Entry(NamedTuple):
    """By these, a run recognises a video."""

    name: str
    frames: int
    bytes: int


@dataclass(frozen=True)
class Footage:
    """Videos laid end to end."""

    frames: Frames  # (all frames, height, width, RGB), on disk
    numbers: NDArray[np.int32]  # of each frame, in its video
    videos: dict[Video, range]
    shots: dict[Video, list[range]]
    view: View
    holds_out: bool = True  # whether some may be spared for validation

    def listing(self) -> list[Entry]:
        return [Entry(video.name, len(span), file_bytes(video)) for video, span in self.videos.items()]


def load_footage(
    paths: Iterable[StrPath], config: FootageConfig, defaults: Defaults | None = None
) -> Footage:
    """Open the training footage under `paths`."""
    videos = [video for video in select_videos(paths, config) if video.split != "test"]
    require(videos, "all the videos are in a folder named test, which training leaves alone")
    view, seconds = _settle(videos, config, defaults or Defaults())
    return replace(open_videos(videos, view, seconds), holds_out=config.val != NO_VALIDATION)


def open_videos(videos: list[Video], view: View, expected_seconds: float = 0) -> Footage:
    decoded = decode_videos(videos, view, expected_seconds)
    if not decoded.spans:
        first, *others = decoded.unreadable
        raise MutoscopeError(first + f" (nor any of the other {len(others)})" * bool(others))
    announce(f"Skipping {counted(len(decoded.unreadable), 'unreadable video')}", decoded.unreadable)
    announce(f"Using what is left of {counted(len(decoded.damaged), 'damaged video')}", decoded.damaged)

    slow = {
        video: [rhythm.steps for rhythm in own if rhythm.new_share < 1]
        for video, own in _rhythms(decoded).items()
    }
    lost = {video: sum(map(len, own)) for video, own in slow.items() if own}
    if 2 * sum(lost.values()) > len(decoded.frames):
        console.print(f"At {view.fps:.4g} fps, most of the footage repeats its frames. Try a lower --fps.")
        slow = {}
    elif lost:
        title = f"Leaving out frames that repeat at {view.fps:.4g} fps, which a lower --fps would keep"
        announce(title, [f"{count:,} in {video}" for video, count in lost.items()])
    shots = {video: _shots(decoded, span, slow.get(video, [])) for video, span in decoded.spans.items()}
    return Footage(decoded.frames, decoded.numbers, decoded.spans, shots, view)


def _shots(decoded: Decoded, span: range, slow: list[range]) -> list[range]:
    changes = decoded.changes[span.start + 1 : span.stop]
    breaks = sorted({*cuts(changes).tolist(), *(step for steps in slow for step in steps)})
    shots = [span[before + 1 : after + 1] for before, after in pairwise([-1, *breaks, len(changes)])]
    return [shot for shot in shots if len(shot) > 1]


def _rhythms(decoded: Decoded) -> dict[Video, list[Rhythm]]:
    return {
        video: rhythms(decoded.changes[span.start + 1 : span.stop]) for video, span in decoded.spans.items()
    }


def _settle(videos: list[Video], config: FootageConfig, defaults: Defaults) -> tuple[View, float]:
    """Fill in what the user left open, from a sample of the videos. Also estimates their seconds in all."""
    sample, infos = videos[:: 1 + len(videos) // _PROBED_VIDEOS], {}
    for video in sample:
        try:
            infos[video] = probe(video.path, config.fps)
        except UnreadableVideoError:
            continue  # decoding reports it
    lengths = {video: video.times.seconds_of(info.seconds or 0) for video, info in infos.items()}
    seconds = sum(lengths.values()) * len(videos) / len(sample)

    sizes = Counter(info.size for info in infos.values())
    usual = max(sizes, key=sizes.__getitem__, default=Size(1, 1))
    size = config.size or defaults.size(Size(*config.crop[2:]) if config.crop else usual)
    view = View(size, float(config.fps or UNKNOWN_FPS), config.crop, None if config.crop else usual.aspect)
    if config.fps:
        return view, seconds

    # Only the pictures can tell that a game of 30 frames a second was captured at 60.
    rates = {video.path: info.fps for video, info in infos.items() if info.fps}
    timed = {video: length for video, length in lengths.items() if video.path in rates}
    if seconds > 5 * _TRIAL_PIECES * _TRIAL_SECONDS and any(timed.values()):
        trials, expected = _by_rate(_pieces(timed), rates), 0.0
    elif len(set(rates.values())) == 1:  # most likely, this is the only decoding
        trials, expected = {max(rates.values()): videos}, seconds
    else:
        trials, expected = _by_rate(timed, rates), 0.0
    paces = [
        (min(rate * rhythm.new_share, rate / defaults.frame_step), len(rhythm.steps) / rate)
        for rate, tried in trials.items()
        for own in _rhythms(decode_videos(tried, view._replace(fps=rate), expected)).values()
        for rhythm in own
    ]
    nominal = max(trials, default=UNKNOWN_FPS) / defaults.frame_step
    return view._replace(fps=_slowest(paces) if paces else nominal), seconds


def _by_rate(videos: Iterable[Video], rates: dict[Path, float]) -> dict[float, list[Video]]:
    """Each is tried at its own rate, since resampling would blur its rhythm."""
    groups = defaultdict(list)
    for video in videos:
        groups[rates[video.path]].append(video)
    return groups


def _slowest(paces: list[tuple[float, float]]) -> float:
    """Of rates with their seconds. Faster footage can be thinned, but slower would repeat its frames."""
    rates, seconds = np.array(paces).T
    return float(np.quantile(rates, _SLOWEST_SHARE, weights=seconds, method="inverted_cdf"))


def _pieces(lengths: dict[Video, float]) -> list[Video]:
    """Short pieces, spread evenly through the videos."""
    videos, ends = list(lengths), np.cumsum(list(lengths.values()))
    pieces = []
    for time in (np.arange(_TRIAL_PIECES) + 0.5) * ends[-1] / _TRIAL_PIECES:
        video = videos[number := int(ends.searchsorted(time))]
        start = video.times.start + max(int(time - ends[number] + lengths[video] - _TRIAL_SECONDS), 0)
        pieces.append(video._replace(times=TimeRange(start, min(start + _TRIAL_SECONDS, video.times.stop))))
    return pieces
