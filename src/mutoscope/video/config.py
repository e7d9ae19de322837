"""How footage is cut, scaled and timed before a model sees it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from mutoscope.errors import require

DEFAULT_AREA = 80 * 104
MIN_SIDE, MAX_SIDE = 16, 1024
MAX_FPS = 240


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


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


@dataclass(frozen=True)
class FootageConfig:
    """What the model sees of the videos."""

    size: Size | None = None
    """The model's picture size. By default, about 8,000 pixels at the footage's aspect ratio."""
    fps: float | None = None
    """Steps a second. By default, the footage's own frame rate."""
    crop: Crop | None = None
    """The part of each frame to keep, in the video's own pixels. By default, all of it."""

    def __post_init__(self) -> None:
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


class View(NamedTuple):
    """A `FootageConfig` with nothing left open."""

    size: Size
    fps: float
    crop: Crop | None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "View":
        return cls(Size(*fields["size"]), float(fields["fps"]), fields["crop"] and Crop(*fields["crop"]))


class Defaults(NamedTuple):
    """What a model prefers, where the user leaves a choice open."""

    longest_side: int | None = None
    frame_step: int = 1

    def size(self, picture: Size) -> Size:
        if self.longest_side is None:
            return default_size(picture)
        scale = min(1, self.longest_side / max(picture))
        return Size(*(max(round(side * scale), MIN_SIDE) for side in picture))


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
