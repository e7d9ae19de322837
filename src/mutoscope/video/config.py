"""How footage is cut, scaled and timed before a model sees it."""

import math
import os
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from mutoscope.errors import require

DEFAULT_AREA = 80 * 104
MIN_SIDE, MAX_SIDE = 16, 1024
MAX_FPS = 240
NO_VALIDATION = "none"

_TIME = r"(?:\d+:){0,2}\d+(?:\.\d+)?"
TIME_RANGE = re.compile(rf"({_TIME})\s*[-–]\s*({_TIME})?")


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def aspect(self) -> float:
        return self.width / self.height


class Crop(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def __str__(self) -> str:
        return ",".join(map(str, self))


class Point(NamedTuple):
    x: int
    y: int

    def __str__(self) -> str:
        return f"{self.x},{self.y}"


class TimeRange(NamedTuple):
    """In seconds since a video's first frame."""

    start: float
    stop: float

    @classmethod
    def parse(cls, text: str, where: str) -> "TimeRange":
        match = TIME_RANGE.fullmatch(text.strip())
        require(match, f"{where}: {text!r} is not a time range, such as 20-45.5, 1:30-2:00 or 1:00:00-")
        assert match
        start, stop = (
            sum(float(part) * 60**place for place, part in enumerate(time.split(":")[::-1]))
            for time in match.groups("inf")
        )
        require(start < stop, f"{where}: {text} ends before it starts")
        return cls(start, stop)

    def seconds_of(self, length: float) -> float:
        return max(min(self.stop, length) - self.start, 0)

    def overlaps(self, other: "TimeRange") -> bool:
        return self.start < other.stop and other.start < self.stop

    def __str__(self) -> str:
        return f"{self.start:g}-{self.stop:g} s".replace("-inf s", " s to the end")


WHOLE = TimeRange(0, math.inf)


@dataclass(frozen=True)
class FootageConfig:
    """What the model sees of the videos."""

    size: Size | None = None
    """The model's picture size. By default, about 8,000 pixels at the footage's aspect ratio."""
    fps: float | None = None
    """Steps a second. By default, the rate at which the footage shows new pictures."""
    crop: Crop | None = None
    """The part of each frame to keep, in the video's own pixels. By default, all of it."""
    times: str | None = None
    """The parts of each video to keep, such as 1:30-4:00,10:00-. By default, all of it."""
    val: str | None = None
    """A video, folder or list file to validate on, or none. By default, a val folder, or else 5% held out."""

    @property
    def ranges(self) -> list[TimeRange]:
        if self.times is None:
            return [WHOLE]
        return [TimeRange.parse(text, "--times") for text in self.times.split(",")]

    def __post_init__(self) -> None:
        object.__setattr__(self, "val", self.val and os.fspath(self.val))
        for first, second in pairwise(sorted(self.ranges)):
            require(not first.overlaps(second), f"--times: {first} and {second} overlap")
        if self.size is not None:
            object.__setattr__(self, "size", Size(*self.size))
            require(
                all(MIN_SIDE <= side <= MAX_SIDE for side in self.size),
                f"--size {self.size}: each side must be from {MIN_SIDE} to {MAX_SIDE} pixels",
            )
        if self.crop is not None:
            object.__setattr__(self, "crop", Crop(*self.crop))
            require(
                min(self.crop[:2]) >= 0 and min(self.crop[2:]) > 0,
                f"--crop {self.crop}: X and Y must be at least 0, and W and H at least 1",
            )
        require(self.fps is None or 0 < self.fps <= MAX_FPS, f"--fps must be above 0 and at most {MAX_FPS}")


class Framing(NamedTuple):
    size: Size | None = None
    crop: Crop | None = None
    aspect: float | None = None  # a picture of another shape gets bars, and is not stretched


class View(NamedTuple):
    """How a model sees any video, with nothing left open."""

    size: Size
    fps: float
    crop: Crop | None
    aspect: float | None = None  # of the usual video, unless it is cropped

    @property
    def framing(self) -> Framing:
        return Framing(self.size, self.crop, self.aspect)

    def window(self, picture: Size) -> Crop:
        """What the model sees of a video's picture, in that picture's pixels. Bars lie outside of it."""
        across, down = filled_shares(picture, self.aspect or picture.aspect)
        width, height = round(picture.width / across), round(picture.height / down)
        return self.crop or Crop((picture.width - width) // 2, (picture.height - height) // 2, width, height)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "View":
        checked = FootageConfig(fields["size"], float(fields["fps"]), fields["crop"])
        return cls(Size(*fields["size"]), float(fields["fps"]), checked.crop, fields["aspect"])


class Defaults(NamedTuple):
    """What a model prefers, where the user leaves a choice open."""

    longest_side: int | None = None
    frame_step: int = 1

    def size(self, picture: Size) -> Size:
        if self.longest_side is None:
            return default_size(picture)
        scale = min(1, self.longest_side / max(picture))
        return Size(*(max(round(side * scale), MIN_SIDE) for side in picture))


def filled_shares(picture: Size, aspect: float) -> tuple[float, float]:
    """How much of a frame's width and height `picture` fills. Nearly the same shape fills all of it."""
    wider = picture.aspect / aspect
    return (1, 1) if abs(wider - 1) < 0.05 else (min(wider, 1), min(1 / wider, 1))


def default_size(picture: Size) -> Size:
    """The size at which a CPU learns in minutes. Smaller pictures keep their own."""
    scale = math.sqrt(DEFAULT_AREA / (picture.width * picture.height))
    sides = picture if scale >= 1 else (4 * round(side * scale / 4) for side in picture)
    return Size(*(max(side, MIN_SIDE) for side in sides))


@dataclass(frozen=True)
class RecordConfig:
    """How much to record."""

    episodes: int = 40
    """Number of videos."""
    frames: int = 600
    """Most frames in a video, at 20 a second. It ends sooner when the game is over."""
    seed: int = 0
    """The same seed records the same play."""

    def __post_init__(self) -> None:
        require(self.episodes >= 1 and self.frames >= 1, "--episodes and --frames must be at least 1")
        require(self.seed >= 0, "--seed must be at least 0")
