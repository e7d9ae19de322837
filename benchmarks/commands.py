"""Running the product as a user does."""

import os
import subprocess
import sys
import time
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


def trained(footage: Path, folder: Path, **flags: object) -> Path:
    """A playable run in `folder`, named after its flags. It is trained unless it is there already."""
    flags = {name: value for name, value in flags.items() if value is not None}
    run = folder / "-".join(f"{name}={value}" for name, value in flags.items())
    if not run.exists():
        train("playable", footage, run, **flags)
    return run
