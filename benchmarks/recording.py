"""Record games being played side by side, as in the README: python -m benchmarks.recording OUT RUNS..."""

from pathlib import Path

import numpy as np
import tyro

import mutoscope
from benchmarks import ball
from mutoscope.video.framing import Frames
from mutoscope.video.writing import write_gif

_KEY, _PANEL = 5, 16  # pixels
_ARROWS = {"left": (0, 1), "down": (1, 1), "right": (2, 1), "up": (1, 0)}  # column and row


def main(out: Path, runs: list[Path], /, seconds: float = 10, skip: float = 30, seed: int = 0) -> None:
    """Each game is shown after `skip` seconds of play, above the key that is held. `out` is a GIF file."""
    models = [mutoscope.load(run) for run in runs]
    fps = models[0].fps
    games = [play(model, round((skip + seconds) * fps), seed)[round(skip * fps) :] for model in models]
    write_gif(out, np.concatenate(games, 2), fps, zoom=2)


def play(model: mutoscope.PlayableModel, length: int, seed: int) -> Frames:
    rng, session, frames = np.random.default_rng(seed), model.start(seed=seed), []
    keys = rng.choice([key for key in _ARROWS if key in model.steering], length).repeat(
        rng.integers(5, 14, length)
    )
    for key in keys[:length]:
        if model.size == ball.SIZE and set(model.steering) == {"left", "right"} and model.network.others:
            key = chase_ball(session.frame)
        frames.append(
            np.concatenate([session.step(model.steering.get(key, 0)), panel(key, model.size.width)])
        )
    return np.stack(frames)


def chase_ball(frame: Frames) -> str:
    """A Breakout player who sees only the drawn picture."""
    paddle = 4.5 + np.median((frame[94, 4:76, 0] > 100).nonzero()[0].tolist() or 36)
    gap = ball.find_ball(frame)[0] / 2 - paddle
    return "right" if gap > 3.5 else "left" if gap < -3.5 else "still"


def panel(held: str, width: int) -> Frames:
    picture = np.zeros((_PANEL, width, 3), np.uint8)
    for key, (column, row) in _ARROWS.items():
        x, y = width // 2 + (column - 1) * (_KEY + 1) - _KEY // 2, 2 + row * (_KEY + 1)
        picture[y : y + _KEY, x : x + _KEY] = 255 if key == held else 70
    return picture


if __name__ == "__main__":
    tyro.cli(main)
