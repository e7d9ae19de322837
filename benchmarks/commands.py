"""Running the product as a user does."""

from itertools import product
from pathlib import Path

from benchmarks.speed.measuring import MUTOSCOPE, once


def train(family: str, footage: Path, run: Path, **flags: object) -> None:
    """Train through the command line, and say what the whole command cost."""
    print(f"Training {run}", flush=True)
    spelled = (f"--{name}={value}" for name, value in flags.items())
    cost = once(*MUTOSCOPE, "train", family, footage, "--out", run, *spelled)
    print(cost.output, end="")
    print(f"The command took {cost.seconds:.0f} s, {cost.cores:.2f} cores and {cost.gigabytes:.2f} GB.\n")


def trained(
    footage: Path, folder: Path, seeds: tuple[int, ...], discriminators: tuple[str, ...], **flags: object
) -> dict[str, Path]:
    """Playable runs in `folder`, by their titles. Those that are there already are not trained again."""
    runs = {}
    for judge, seed in product(discriminators or [None], seeds):
        own = flags | {"seed": seed} | ({"discriminator": judge} if judge else {})
        run = folder / "-".join(f"{name}={value}" for name, value in own.items())
        if not run.exists():
            train("playable", footage, run, **own)
        runs[f"{judge}, seed {seed}" if judge else f"seed {seed}"] = run
    return runs
