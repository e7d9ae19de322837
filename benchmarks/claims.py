"""Test ArrowGAN's central claim on the Weizmann silhouettes: python -m benchmarks.claims VIDEOS"""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Literal

import tyro

import mutoscope
from benchmarks.arrow_head import report_heads
from benchmarks.people import HELD_OUT
from mutoscope import ComparisonConfig, FootageConfig
from mutoscope.comparison.results import as_markdown

_FAST_SIZE = FootageConfig(size=(80, 64))
_NARROW = ComparisonConfig(("4",), ("mocogan-none", "mocogan-arrow"), width=0.25)


def main(
    videos: Path,
    /,
    parts: tuple[Literal["heads", "fast", "mocogan"], ...] = ("heads", "fast", "mocogan"),
    steps: int = 6000,
    folder: Path = Path("runs/benchmark/claims"),
) -> None:
    """Print the tables. The same command continues. A video's name begins with its person's."""
    footage = folder / "footage"
    for video in videos.glob("*/*.mp4") if not footage.exists() else ():
        if video.parent.name != "skip":  # as in the paper
            place = footage / ("val" if video.name.startswith(HELD_OUT) else "train") / video.parent.name
            place.mkdir(parents=True, exist_ok=True)
            shutil.copy(video, place)
    if "heads" in parts:
        report_heads(footage, _NARROW.models["mocogan-arrow"], FootageConfig())
        report_heads(footage, mutoscope.GeneratorConfig(pretext="arrow"), _FAST_SIZE)
    comparisons = {"fast": (ComparisonConfig(("fast",)), _FAST_SIZE), "mocogan": (_NARROW, None)}
    for name, (comparison, framing) in comparisons.items():
        if name in parts:
            results = mutoscope.compare(footage, folder / name, replace(comparison, steps=steps), framing)
            print(as_markdown(results), end="\n\n", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
