"""How well Breakout plays, judged from the pictures alone. docs/benchmarks.md defines each measure."""

import csv
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.detectors import OPEN_FIELD, find_ball, find_paddle
from mutoscope import read_video
from mutoscope.video.atari import POSITIONS_FILE
from mutoscope.video.framing import Frames

START_FRAMES = 6
LONGEST_STEP = 18  # of the real paddle, in screen pixels
MID_FIELD = range(60, 101)
LATE = slice(500, 600)


class Episode(NamedTuple):
    frames: Frames
    paddle: np.ndarray  # (time,)
    ball: np.ndarray  # (time, xy), NaN while there is none


class Start(NamedTuple):
    episode: int
    frame: int  # the last real one


# From a start and a list of actions to the pictures that follow.
Play = Callable[[Start, Iterable[int]], list[Frames]]


def read_episodes(folder: Path) -> list[Episode]:
    with (folder / POSITIONS_FILE).open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    episodes = []
    for path in sorted(folder.glob("*.mp4")):
        own = [row for row in rows if row["video"] == path.name]
        truth = np.array([[float(row[name] or "nan") for name in ("x", "ball_x", "ball_y")] for row in own])
        episodes.append(Episode(read_video(path), truth[:, 0], truth[:, 1:]))
    return episodes


def starts(episodes: list[Episode], every: int, ahead: int = 0) -> list[Start]:
    return [
        Start(number, frame)
        for number, episode in enumerate(episodes)
        for frame in range(START_FRAMES - 1, len(episode.frames) - ahead, every)
    ]


def obeys(play: Play, episodes: list[Episode], still: int, left: int, right: int) -> float:
    outcomes = []
    for start in starts(episodes, every=5):
        origin = episodes[start.episode].paddle[start.frame]
        if origin not in MID_FIELD:
            continue
        for action, sign in ((still, 0), (left, -1), (right, 1)):
            paddle = find_paddle(play(start, [action] * 5)[-1])
            if paddle is None:
                outcomes.append(False)
            elif sign:
                outcomes.append(LONGEST_STEP < sign * (paddle - origin) <= 5 * LONGEST_STEP)
            else:
                outcomes.append(abs(paddle - origin) <= LONGEST_STEP / 3)
    return float(np.mean(outcomes))


def ball_at_16(play: Play, episodes: list[Episode], actions: list[np.ndarray]) -> float:
    outcomes = []
    for start in starts(episodes, every=4, ahead=16):
        truth = episodes[start.episode].ball[start.frame + 16]
        if truth[1] in OPEN_FIELD:
            ball = find_ball(play(start, actions[start.episode][start.frame : start.frame + 16])[-1])
            outcomes.append(ball is not None and np.linalg.norm(ball - truth) <= 6)
    return float(np.mean(outcomes))


def random_games(play: Play, episodes: list[Episode], actions: int) -> list[list[Frames]]:
    """The late frames of games in which random keys are held for 2 to 5 steps."""
    rng = np.random.default_rng(0)
    return [
        play(start, rng.integers(actions, size=300).repeat(rng.integers(2, 6, 300))[: LATE.stop])[LATE]
        for start in starts(episodes, every=150)
    ]


def paddle_alive(games: list[list[Frames]]) -> float:
    shares = []
    for frames in games:
        found = [paddle for paddle in map(find_paddle, frames) if paddle is not None]
        shares.append(len(found) / len(frames) if found and np.ptp(found) > LONGEST_STEP else 0)
    return float(np.mean(shares))


def ball_flying(games: list[list[Frames]]) -> float:
    outcomes = []
    for frames in games:
        balls = [find_ball(frame) for frame in frames]
        for before, after in pairwise(balls):
            outcomes.append(
                before is not None and after is not None and 2 < np.linalg.norm(after - before) < 16
            )
    return float(np.mean(outcomes))
