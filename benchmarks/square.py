"""CADDY and its ablations on a scene that a CPU can learn: python -m benchmarks.square"""

import csv
from pathlib import Path
from typing import Literal

import numpy as np
import tyro

import mutoscope
from mutoscope.report.playable import Contestant, PlayYardstick
from mutoscope.video.framing import Frames
from mutoscope.video.positions import POSITIONS_FILE
from mutoscope.video.writing import write_video

SIZE, SIDE, MARGIN = 32, 6, 7
STEPS = {"still": (0, 0), "left": (-2, 0), "right": (2, 0)}

Variant = Literal["whole", "gumbel", "variability", "mutual_information"]

_FIGURES = "{delta_mse:.3f} | {obeys:.1%} | {alive_at_600:.1%} | {delta_psnr:.1f}"


def film(length: int, seed: int) -> tuple[Frames, np.ndarray]:
    """A square that is steered across a shaded wall, and its centre in each frame."""
    rng = np.random.default_rng(seed)
    keys = rng.integers(len(STEPS), size=length).repeat(rng.integers(1, 5, length))[:length]
    frames = np.full((length, SIZE, SIZE, 3), 20, np.uint8)
    frames[..., 1], frames[..., 2] = np.linspace(10, 140, SIZE)[:, None], np.linspace(10, 200, SIZE)
    corners = [np.full(2, (SIZE - SIDE) // 2)]
    for frame, key in zip(frames, keys, strict=True):
        corners.append((corners[-1] + list(STEPS.values())[key]).clip(MARGIN, SIZE - SIDE - MARGIN))
        x, y = corners[-1]
        frame[y : y + SIDE, x : x + SIDE] = (250, 200, 60)
    return frames, np.array(corners[1:]) + SIDE / 2


def write_footage(folder: Path) -> Path:
    """Ten videos to train on, and two with their true positions to test on."""
    rows: list[tuple[object, ...]] = [("video", "frame", "x", "y")]
    for seed in range(12):
        (split := folder / ("train" if seed < 10 else "test")).mkdir(parents=True, exist_ok=True)
        frames, centres = film(300, seed)
        write_video(split / f"{seed}.mp4", frames, 20)
        rows += [(f"{seed}.mp4", time, *centre) for time, centre in enumerate(centres) if seed >= 10]
    with (folder / "test" / POSITIONS_FILE).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return folder


def main(
    steps: int = 1500,
    seeds: tuple[int, ...] = (0, 1, 2),
    variants: tuple[Variant, ...] = ("whole",),
    folder: Path = Path("runs/benchmark"),
) -> None:
    """Print a table. A variant is the whole method, or the part to switch off. Runs are used again."""
    footage, yardstick = folder / "square", None
    if not footage.exists():
        write_footage(footage)
    print("| | Δ-MSE | obeys | alive at 600 | ΔPSNR |\n|---|---|---|---|---|")
    for variant in variants:
        config = mutoscope.PlayableConfig("caddy", **{} if variant == "whole" else {variant: False})
        for seed in seeds:
            run = folder / f"square-{steps}steps-{variant}-seed{seed}"
            training = mutoscope.TrainingConfig(steps=steps, seed=seed, resume=True)
            model = mutoscope.train(footage, run, config, training=training)
            yardstick = yardstick or PlayYardstick(run, [], mutoscope.ScoringConfig())
            scores = yardstick.measure(Contestant(model, yardstick.truth, yardstick.device).game)
            figures = _FIGURES.format(**scores["actions"], **scores["drawn"])
            print(f"| {variant}, seed {seed} | {figures} |", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
