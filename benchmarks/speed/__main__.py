"""Time each feature through each interface, beside a baseline: python -m benchmarks.speed"""

import os
from pathlib import Path
from typing import Literal

import tyro

from benchmarks.speed.inputs import Inputs
from benchmarks.speed.sections import SECTIONS

Section = Literal["start", "decode", "step", "train", "play", "generate", "label", "evaluate", "export"]


def main(
    sections: tuple[Section, ...] = tuple(SECTIONS),
    only: str = "",
    hd: Path | None = None,
    folder: Path = Path("runs/benchmark/speed"),
) -> None:
    """Print a table for each section. It needs the ffmpeg command, npm and Chromium.

    Args:
        sections: Which features to time.
        only: Of those, the rows whose titles hold this text.
        hd: A 1080p video of your own, in place of the synthetic one.
        folder: For footage and runs. Those that are there already are used again.
    """
    inputs = Inputs(folder.resolve(), hd)
    os.environ["MUTOSCOPE_CACHE"] = str(inputs.cache)
    for name in sections:
        print(f"\n## {name.title()}\n")
        print("| What | Time | Memory | Baseline | Time | Memory | Speed-up | Notes |\n" + "|---" * 8 + "|")
        for row in SECTIONS[name](inputs):
            if only in row.title:
                print(row.measured(), flush=True)


if __name__ == "__main__":
    tyro.cli(main)
