"""Running the product as a user does."""

import os
import subprocess
import sys
import time
from itertools import product
from pathlib import Path


def train(family: str, footage: Path, run: Path, **flags: object) -> None:
    """Train through the command line, and say what the whole command cost."""
    command = [sys.executable, "-m", "mutoscope", "train", family, str(footage), "--out", str(run)]
    started = time.monotonic()
    process = subprocess.Popen([*command, *(f"--{name}={value}" for name, value in flags.items())])
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    if status:
        raise SystemExit("training failed")
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    cores = (usage.ru_utime + usage.ru_stime) / seconds
    print(f"The command took {seconds:.0f} s, {cores:.2f} cores and {gigabytes:.2f} GB.\n", flush=True)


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
