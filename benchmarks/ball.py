"""How Breakout's ball fares in pictures of 80×104. Positions are in the screen's 160×210 pixels."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import ndimage

from mutoscope.report.control import Game, starts_of
from mutoscope.report.truth import Truth
from mutoscope.video.config import Size
from mutoscope.video.framing import Frames
from mutoscope.video.positions import POSITIONS_FILE, read_tracks

SIZE = Size(80, 104)

_SCALE = np.array([160 / SIZE.width, 210 / SIZE.height])
_OPEN_FIELD = 98, 184  # heights at which the ball is clear of the bricks and the paddle
_RED = 200  # the ball's red level
_ROWS, _COLUMNS = slice(47, 93), slice(4, 76)


def read_balls(folder: Path, truth: Truth) -> np.ndarray:
    """The true ball in each frame, and NaN while there is none. `truth` must hold every episode whole."""
    videos = sorted(folder.glob("*.mp4"))
    tracks = read_tracks(folder / POSITIONS_FILE, videos, ("ball_x", "ball_y"))
    episodes = zip(videos, truth.clips.spans, strict=True)
    return np.array(
        [tracks[video].get(time, [np.nan] * 2) for video, span in episodes for time in range(len(span))]
    )


def find_ball(frame: Frames) -> np.ndarray:
    """The brightest spot in the open field, or NaN unless it holds at least half of a ball's light."""
    red = frame[_ROWS, _COLUMNS, 0] / _RED
    light = ndimage.convolve(red, np.ones((3, 3)), mode="constant")
    row, column = np.unravel_index(light.argmax(), light.shape)
    if light[row, column] < 1:  # the ball covers 2 pixels
        return np.full(2, np.nan)
    top, left = max(row - 1, 0), max(column - 1, 0)
    y, x = ndimage.center_of_mass(red[top : row + 2, left : column + 2])
    return (np.array([_COLUMNS.start + left + x, _ROWS.start + top + y]) + 0.5) * _SCALE


def ball_at_16(game: Game, truth: Truth, balls: np.ndarray) -> float:
    starts = starts_of(truth, ahead=16)[::4]
    heights = balls[starts + 16, 1]
    starts = starts[(heights >= _OPEN_FIELD[0]) & (heights <= _OPEN_FIELD[1])]
    drawn = game.play(starts, game.labels[starts[:, None] + np.arange(16)], 1)[:, 0]
    return float(
        np.mean(np.linalg.norm([find_ball(frame) for frame in drawn] - balls[starts + 16], axis=1) <= 6)
    )


def ball_flying(games: list[Frames]) -> float:
    steps = [after - before for frames in games for before, after in pairwise(map(find_ball, frames))]
    speeds = np.linalg.norm(steps, axis=1)
    return float(np.mean((speeds > 2) & (speeds < 16)))
