"""What the report shows of each family, besides its figures."""

from collections.abc import Iterator

import numpy as np
import torch

from mutoscope.generator.config import CLIP_FRAMES
from mutoscope.generator.model import GeneratorModel
from mutoscope.metrics.nearest import nearest_clips, thumbnails
from mutoscope.playable.session import blend_of
from mutoscope.report import plots
from mutoscope.report.control import START_FRAMES, Numbers, mid_field
from mutoscope.report.page import Exhibit, grid
from mutoscope.report.playable import Contestant, PlayYardstick
from mutoscope.report.truth import Truth, evenly
from mutoscope.video.clips import Clips
from mutoscope.video.framing import Frames

_ACROSS = 6  # clips in a row
_MOST_CLASSES = 24
_HELD_STARTS, _HELD_FRAMES, _BLENDED_FRAMES = 2, 12, 5
_BLENDS = (0, 0.3, 0.5, 0.7, 1)  # as in the figure 14 of CADDY's supplement
_FASTEST_FPS = 12  # these clips are short, and would be over at a glance
_RING = (0, 255, 120)


def of_generator(model: GeneratorModel, training: Clips | None) -> Iterator[Exhibit]:
    shown = [model.classes[number] for number in evenly(np.arange(len(model.classes)), _MOST_CLASSES)]
    rows = [model.generate(_ACROSS, label, seed=seed) for seed, label in enumerate(shown or [None] * 3)]
    reading = "New clips, none of them chosen. Look for variety along each row."
    if len(shown) < len(model.classes):
        reading += f" These are {len(shown)} of the {len(model.classes)} classes."
    yield grid("Clips by class" if shown else "Clips", reading, np.stack(rows), model.fps, rows=shown)
    if training:
        owners = np.resize(evenly(np.arange(len(rows)), _ACROSS), _ACROSS)
        drawn = np.stack([rows[owner][column] for column, owner in enumerate(owners)])
        nearest = nearest_clips(torch.stack([thumbnails(clip) for clip in drawn]), training)
        real = training.frames[nearest.starts[:, None] + np.arange(CLIP_FRAMES)]
        reading = (
            "The nearest in pixels, among all windows of the footage. Two that are the same are a replay."
        )
        labels = [shown[owner] for owner in owners] if shown else []
        pairs = np.stack([drawn, real])
        yield grid(
            "Beside the nearest training clips", reading, pairs, model.fps, labels, ["drawn", "nearest"]
        )


def of_play(contestant: Contestant, yardstick: PlayYardstick) -> Iterator[Exhibit]:
    model, truth, game = contestant.model, yardstick.truth, contestant.game
    names = [f"{number} ({direction})" for number, direction in enumerate(model.directions)]
    fps, starts = min(model.fps, _FASTEST_FPS), mid_field(truth, _HELD_STARTS)

    def after(numbers: Numbers, drawn: Frames) -> Frames:
        return np.concatenate(
            [truth.clips.frames[numbers[:, None] + np.arange(1 - START_FRAMES, 1)], drawn], 1
        )

    def held(start: int, blends: list[np.ndarray], length: int) -> Frames:
        own = np.full(len(blends), start)
        return after(own, contestant.play(own, np.stack(blends)[:, None].repeat(length, 1), length))

    plain = list(np.eye(model.num_actions, dtype=np.float32))
    reading = (
        f"Each row begins with the same {START_FRAMES} real frames. Then the model draws, with one key held."
    )
    yield grid(
        "Each action, held", reading, np.stack([held(s, plain, _HELD_FRAMES) for s in starts]), fps, names
    )

    windows = yardstick.windows[evenly(np.arange(len(yardstick.windows)), _ACROSS)]
    both = truth.clips.frames[windows], yardstick.reconstruct(game, windows)
    reading = (
        f"After {START_FRAMES} real frames, the model is told only the action that it inferred at each step."
    )
    pairs = np.stack([after(windows[:, 0] - 1, clips) for clips in both])
    yield grid("Real beside reconstructed", reading, pairs, fps, rows=["real", "reconstructed"])

    ends = _opposites(model.steering, model.movements)
    blends = [[blend_of(model.num_actions, *pair, share) for share in _BLENDS] for pair in ends]
    clips = np.stack([held(starts[0], row, _BLENDED_FRAMES) for row in blends])
    reading = "A blend of two actions is held. The agent should end up between where the two take it."
    rows = [f"from {names[first]} to {names[second]}" for first, second in ends]
    yield grid("Actions in between", reading, clips, fps, [f"blend {share:g}" for share in _BLENDS], rows)

    steps = truth.clips.starts(2)
    centroids = model.network.centroids.numpy()
    yield plots.direction_space(contestant.directions[steps], game.labels[steps], centroids, names)
    if (known := np.isfinite(truth.steps[:, 0])).any():
        yield plots.displacements(truth.steps[known], game.labels[known], names)
    if truth.finder:
        reading = (
            "Real frames, with a ring where it sees the agent. If that is the wrong thing, give --positions."
        )
        yield grid("What the finder follows", reading, _ringed(truth, windows)[None], fps)


def _opposites(steering: dict[str, int], movements: np.ndarray) -> list[tuple[int, int]]:
    axes = ("left", "right"), ("up", "down")
    pairs = [(steering[one], steering[other]) for one, other in axes if {one, other} <= steering.keys()]
    return pairs or [(0, 1 + int(np.linalg.norm(movements[1:], axis=1).argmax()))]


def _ringed(truth: Truth, windows: Numbers) -> Frames:
    frames = truth.clips.frames[windows]
    rows, columns = np.indices(frames.shape[2:4]) + 0.5
    x, y = np.moveaxis(truth.found[windows], -1, 0)[..., None, None]
    radius = max(frames.shape[2:4]) / 13
    frames[np.abs(np.hypot(columns - x, rows - y) - radius) < max(0.5, radius / 14)] = _RING
    return frames
