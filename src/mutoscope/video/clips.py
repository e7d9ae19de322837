"""Splitting footage for validation, and drawing clips that stay inside one shot."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mutoscope.console import announce, counted
from mutoscope.errors import require
from mutoscope.video.footage import Footage
from mutoscope.video.framing import Frames

VALIDATION_SHARE = 0.05
MAX_VALIDATION_SHARE = 0.2
_BLOCK_FRAMES = 48


class Spot(NamedTuple):
    frame: int
    x: float
    y: float


@dataclass(frozen=True)
class Clips:
    """The stretches of the footage that one purpose may see."""

    frames: Frames
    spans: list[range]
    labels: NDArray[np.int64] | None = None  # the class of each frame in `frames`
    pointer: Spot | None = None  # where the user says that the agent is

    def __len__(self) -> int:
        return sum(map(len, self.spans))

    @property
    def longest(self) -> int:
        return max(map(len, self.spans))

    @property
    def usual_length(self) -> int:
        """Three spans in four are this long."""
        return int(np.quantile([len(span) for span in self.spans], 0.25))

    def indices(self, count: int, length: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """Frame numbers (count, length) of random clips. Every window is equally likely."""
        windows = np.array([max(len(span) - length + 1, 0) for span in self.spans])
        chosen = rng.choice(len(windows), count, p=windows / windows.sum())
        starts, steps = np.array([(self.spans[span].start, self.spans[span].step) for span in chosen]).T
        return starts[:, None] + steps[:, None] * (rng.integers(windows[chosen])[:, None] + np.arange(length))

    def before(self, indices: NDArray[np.int64], count: int) -> NDArray[np.int64]:
        """The `count` frames that lead up to each of `indices`. A span's first stands in for earlier ones."""
        spans = (next(span for span in self.spans if index in span) for index in indices.tolist())
        starts, steps = np.array([(span.start, span.step) for span in spans]).T[..., None]
        return np.maximum(indices[:, None] + steps * np.arange(-count, 0), starts)

    def sample(self, count: int, length: int, rng: np.random.Generator) -> Frames:
        return self.frames[self.indices(count, length, rng)]

    def labels_at(self, indices: NDArray[np.int64]) -> NDArray[np.int64]:
        """The class of each frame. Footage without classes is all of class 0."""
        return np.zeros_like(indices) if self.labels is None else self.labels[indices]

    def span_numbers(self, indices: NDArray[np.int64]) -> NDArray[np.intp]:
        """Which span each frame lies in, counting along the footage."""
        return np.searchsorted(sorted(span.start for span in self.spans), indices, "right") - 1

    def starts(self, length: int) -> NDArray[np.int64]:
        """The first frame of every window."""
        return np.concatenate([np.arange(span.start, span.stop - length + 1) for span in self.spans])


def split(footage: Footage, clip_length: int) -> tuple[Clips, Clips | None]:
    """Training and validation clips. There is no validation where the footage cannot spare any."""
    usable = {
        video: [shot for shot in own if len(shot) >= clip_length] for video, own in footage.shots.items()
    }
    training = [shot for video, own in usable.items() if video.split != "val" for shot in own]
    validation = [shot for video, own in usable.items() if video.split == "val" for shot in own]
    lengths = (len(shot) for video, own in footage.shots.items() if video.split != "val" for shot in own)
    require(
        training,
        f"the footage is too short: training needs a video of {clip_length} frames or more without a cut, "
        f"and the longest has {max(lengths, default=1)}",
    )
    short = [str(video) for video, own in usable.items() if not own]
    announce(f"Skipping {counted(len(short), 'video')} without {clip_length} frames in a row", short)
    if footage.holds_out and not validation:
        training, validation = hold_out(training, clip_length)
    return Clips(footage.frames, training), Clips(footage.frames, validation) if validation else None


def hold_out(spans: list[range], clip_length: int) -> tuple[list[range], list[range]]:
    """Hold out whole videos, evenly spread, or blocks where a whole video would be too much to lose."""
    total = sum(map(len, spans))
    small = [span for span in spans if len(span) <= MAX_VALIDATION_SHARE * total]
    count = min(len(small), max(1, round(VALIDATION_SHARE * len(spans))))
    held = [small[(2 * index + 1) * len(small) // (2 * count)] for index in range(count)]
    if held and 0.2 * VALIDATION_SHARE <= sum(map(len, held)) / total <= MAX_VALIDATION_SHARE:
        return [span for span in spans if span not in held], held

    training, validation = [], []
    for span in spans:
        block = max(clip_length, min(_BLOCK_FRAMES, len(span) // 16))
        most = int(MAX_VALIDATION_SHARE * len(span) / block)
        blocks = min(most, max(math.ceil(3 / len(spans)), round(VALIDATION_SHARE * len(span) / block)))
        cursor = 0
        for index in range(blocks):
            start = (2 * index + 1) * len(span) // (2 * blocks) - block // 2
            training.append(span[cursor:start])
            validation.append(span[start : start + block])
            cursor = start + block
        training.append(span[cursor:])
    return training, validation
