"""Each measurement has a process to itself, so that the peak memory is its own.

A child's peak begins at its parent's size. So this module, and all that the parent imports, avoid PyTorch.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple

MUTOSCOPE = sys.executable, "-m", "mutoscope"

_ENOUGH_SECONDS = 2.0


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    notes: str = ""
    output: str = ""
    cores: float = 0  # that it kept busy

    def __str__(self) -> str:
        took = f"{1e3 * self.seconds:.3g} ms" if self.seconds < 0.1 else f"{self.seconds:.3g} s"
        return f"{took} | {self.gigabytes:.2f} GB"


class Row(NamedTuple):
    title: str
    ours: Callable[[], Cost]
    baseline_title: str
    baseline: Callable[[], Cost]

    def measured(self) -> str:
        ours, baseline = self.ours(), self.baseline()
        ratio = baseline.seconds / ours.seconds
        return f"| {self.title} | {ours} | {self.baseline_title} | {baseline} | {ratio:.2f} | {ours.notes} |"


def once(*command: object, until_it_speaks: bool = False) -> Cost:
    with tempfile.TemporaryFile("w+") as complaints:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=complaints, text=True
        )
        with process.stdout:
            output = process.stdout.readline() if until_it_speaks else process.stdout.read()
            if until_it_speaks:
                process.kill()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if process.returncode and not (until_it_speaks and output):
            complaints.seek(0)
            raise SystemExit(f"{command} failed:\n{complaints.read()}")
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Cost(seconds, gigabytes, output=output, cores=(usage.ru_utime + usage.ru_stime) / seconds)


def typical(measure: Callable[[], Cost]) -> Cost:
    """The median, where it is quick enough to repeat."""
    costs = [measure()]
    while sum(cost.seconds for cost in costs) < 2 * _ENOUGH_SECONDS and len(costs) < 5:
        costs.append(measure())
    return sorted(costs)[(len(costs) - 1) // 2]


def of_call(function: str, *arguments: object) -> Cost:
    """`function` is "module.name" in this package. It returns its own seconds, and perhaps notes."""
    module, name = function.split(".")
    call = f"from {__package__}.{module} import {name}; result = {name}(*json.loads(sys.argv[1]))"
    script = f"import json, sys; {call}; print(json.dumps(result))"
    whole = once(sys.executable, "-c", script, json.dumps(arguments, default=str))
    result = json.loads(whole.output.splitlines()[-1])
    seconds, notes = result if isinstance(result, list) else (result, "")
    return Cost(seconds, whole.gigabytes, notes)


def median_seconds(call: Callable[[], object], warm_up: bool = True) -> float:
    if warm_up:
        call()
    times = []
    while sum(times) < _ENOUGH_SECONDS:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times)
