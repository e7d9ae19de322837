"""Finding Breakout's paddle and ball in a picture of 80×104. Positions are in the screen's 160×210 pixels."""

import numpy as np
from scipy import ndimage

from mutoscope.video.config import Size
from mutoscope.video.framing import Frames

SIZE = Size(80, 104)
SCALE = np.array([160 / SIZE.width, 210 / SIZE.height])
OPEN_FIELD = range(98, 185)  # heights at which the ball is clear of the bricks and the paddle

_RED = 200  # the red level of paddle and ball
_BETWEEN_WALLS = slice(4, 76)
_PADDLE_ROW = 94
_BALL_ROWS = slice(47, 93)


def find_paddle(frame: Frames) -> float | None:
    """The paddle's centre, if the picture has exactly one and it is whole."""
    red = frame[_PADDLE_ROW, _BETWEEN_WALLS, 0] / _RED
    runs = [run for (run,) in ndimage.find_objects(ndimage.label(red > 0.35)[0]) if run.stop - run.start > 3]
    if len(runs) != 1:  # anything narrower is the ball
        return None
    (run,) = runs
    narrowest = 4 if run.stop == len(red) else 6  # it slides half behind the right wall
    if not narrowest <= run.stop - run.start <= 11 or np.median(red[run]) < 0.7:
        return None
    left_edge = run.start + 1 - red[max(run.start - 1, 0) : run.start + 1].clip(max=1).sum()
    return float((_BETWEEN_WALLS.start + left_edge) * SCALE[0] + 8)


def find_ball(frame: Frames) -> np.ndarray | None:
    """The brightest spot in the open field, if it holds at least half of a ball's light."""
    red = frame[_BALL_ROWS, _BETWEEN_WALLS, 0] / _RED
    light = ndimage.convolve(red, np.ones((3, 3)), mode="constant")
    row, column = np.unravel_index(light.argmax(), light.shape)
    if light[row, column] < 1:  # the ball covers 2 pixels
        return None
    top, left = max(row - 1, 0), max(column - 1, 0)
    y, x = ndimage.center_of_mass(red[top : row + 2, left : column + 2])
    return (np.array([_BETWEEN_WALLS.start + left + x, _BALL_ROWS.start + top + y]) + 0.5) * SCALE
