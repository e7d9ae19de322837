"""Train generators on a labelled folder and score them: python -m benchmarks.generators FOOTAGE"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import tyro

from benchmarks.commands import train
from mutoscope import GeneratorModel, SamplingConfig, ScoringConfig
from mutoscope.api import load_generator
from mutoscope.generator.config import CLIP_FRAMES
from mutoscope.generator.saving import save_clips
from mutoscope.metrics.nearest import nearest_clips, thumbnails
from mutoscope.report.footage import gather
from mutoscope.report.generator import Yardstick
from mutoscope.report.summary import describe
from mutoscope.training.run import Run
from mutoscope.video.clips import Clips
from mutoscope.video.framing import Frames

SKIPPED_FRAMES = 144
CLIPS_A_CLASS = 128


def main(
    footage: Path,
    /,
    minutes: float = 10,
    seeds: tuple[int, ...] = (0, 1, 2),
    baseline: bool = True,
    device: str = "cpu",
    folder: Path = Path("runs/benchmark"),
) -> None:
    """Print the scores, and leave a grid in each run. Runs that are already in `folder` are used again."""
    flags = {f"fast-seed{seed}": {"seed": seed} for seed in seeds}
    if baseline:
        flags["mocogan"] = {"model": "mocogan", "pretext": "none"}
    runs = {name: folder / f"{footage.resolve().name}-{device}-{minutes:g}min-{name}" for name in flags}
    for name, run in runs.items():
        if not run.exists():
            train("generator", footage, run, minutes=minutes, device=device, **flags[name])
    models = {name: load_generator(run, device) for name, run in runs.items()}
    first = next(iter(runs))

    real = gather(Run(runs[first]), [])
    yardstick = Yardstick(real, ScoringConfig(count=1024, device=device))
    for name, model in models.items():
        print(f"\n## {name}, {Run(runs[name]).read_checkpoint().step:,} steps\n")
        print(describe(yardstick.measure(model)), end="\n\n")
        report_classes(model, real.training)
        if not (grid := runs[name] / "grid.png").exists():
            save_clips(model, SamplingConfig(24), grid)
    print(f"\n## {first}, from frame {SKIPPED_FRAMES} on\n")
    print(describe(yardstick.measure(Late.of(models[first]))))


class Late(GeneratorModel):
    """Shows the end of long clips."""

    @classmethod
    def of(cls, model: GeneratorModel) -> "Late":
        return cls(model.network, model.classes, model.fps, model.compute)

    def stream(self, sampling: SamplingConfig) -> Iterator[Frames]:
        longer = replace(sampling, frames=SKIPPED_FRAMES + sampling.frames)
        return (clip[SKIPPED_FRAMES:] for clip in super().stream(longer))


def report_classes(model: GeneratorModel, training: Clips) -> None:
    def nearest(clips: Frames, own_starts: Any = None) -> Any:
        return nearest_clips(torch.stack([thumbnails(clip) for clip in clips]), training, own_starts)

    print("| Class | Videos shown | Nearest clip | Nearest other clip, for real ones |\n|---|---|---|---|")
    for label, name in enumerate(model.classes):
        own = replace(
            training, spans=[span for span in training.spans if training.labels[span.start] == label]
        )
        windows = own.indices(CLIPS_A_CLASS, CLIP_FRAMES, np.random.default_rng(0))
        drawn, real = (
            nearest(model.generate(CLIPS_A_CLASS, name)),
            nearest(own.frames[windows], windows[:, 0]),
        )
        shown = len(set(own.span_numbers(drawn.starts[training.labels[drawn.starts] == label])))
        distances = " | ".join(f"{np.median(found.distances):.1f}" for found in (drawn, real))
        print(f"| {name} | {shown} of {len(own.spans)} | {distances} |", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
