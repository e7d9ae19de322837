"""A training step of any model, in the real trainer and late in its schedule."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from unittest.mock import patch

import torch
from torch.utils.flop_counter import FlopCounterMode

import mutoscope
from benchmarks.speed.inputs import MODELS
from benchmarks.speed.measuring import median_seconds
from benchmarks.speed.plain import make_plain, plain_code
from mutoscope.training.devices import choose_compute
from mutoscope.training.loop import Trainer
from mutoscope.training.memory import reusing_memory
from mutoscope.video.clips import Clips

_LATE = 0.9
_CYCLES = {"fast": 6, "tgan": 5}  # steps after which the kinds of step repeat
_SETTLING_STEPS = 4  # after which the memory that a step needs is all at hand
_FIRST_PHASE_STEPS = 30  # of a fast model, whose later phases build on it


class _TimedError(Exception):
    """Leaves the trainer before it saves."""


def step(model: str, video: str, size: str, out: str, plain: bool) -> tuple[float, str]:
    """The fast models are built around their layout, so their baseline differs only in precision."""
    (family, name), results = model.split(), []

    def timed(trainer: Trainer, *_: object) -> None:
        trainer._step, cycle = 0, _CYCLES.get(name, 1)
        if name == "fast":
            for progress in [0] * _FIRST_PHASE_STEPS + [_LATE] * cycle:
                trainer._take_step(progress)
        elif plain:
            make_plain(trainer._learner)
        results.append(_time_cycles(lambda: trainer._take_step(_LATE), cycle, plain))
        raise _TimedError

    config = mutoscope.PlayableConfig if family == "playable" else mutoscope.GeneratorConfig
    footage = mutoscope.FootageConfig(tuple(map(int, size.split("x"))))
    with ExitStack() as stack, suppress(_TimedError):
        stack.enter_context(patch.object(Trainer, "train", timed))
        if plain:
            float32 = patch.object(torch.cpu, "get_capabilities", dict)
            stack.enter_context(float32 if name == "fast" else plain_code())
        mutoscope.train(
            video, out, config(name, **MODELS[model]), footage, mutoscope.TrainingConfig(device="cpu")
        )
    return results[0]


def _time_cycles(take_step: Callable[[], object], cycle: int, plain: bool) -> tuple[float, str]:
    fetching, running = [], []

    def noted(call: Callable[..., object], times: list[float]) -> Callable[..., object]:
        def timed(*arguments: object) -> object:
            started, result = time.perf_counter(), call(*arguments)
            times.append(time.perf_counter() - started)
            return result

        return timed

    def run() -> None:
        for _ in range(cycle):
            take_step()

    with FlopCounterMode(display=False) as counter:  # this also warms up
        take_step() if plain else run()
    for _ in range(0 if plain else _SETTLING_STEPS - cycle):
        take_step()
    with (
        patch.object(Trainer, "_batch", noted(Trainer._batch, fetching)),
        patch.object(Clips, "indices", noted(Clips.indices, fetching)),
    ):
        seconds = median_seconds(noted(run, running), warm_up=False)
    rate, waiting = counter.get_total_flops() / seconds / 1e9, sum(fetching) / sum(running)
    return seconds / cycle, f"{rate:.0f} GFLOP/s, {waiting:.1%} for data"


def convolution(plain: bool) -> tuple[float, str]:
    """Forward and backward, on a shape that suits the processor: the most that any step can reach."""
    dtype = torch.float32 if plain else choose_compute("cpu").dtype
    layer = torch.nn.Conv2d(256, 256, 3, padding=1, bias=False).to(dtype, memory_format=torch.channels_last)
    maps = torch.randn(16, 32, 32, 256, dtype=dtype).movedim(-1, 1).requires_grad_()

    def both_ways() -> None:
        torch.autograd.grad(layer(maps), [maps, layer.weight], maps.detach())

    with reusing_memory():
        seconds = median_seconds(both_ways)
    operations = 3 * 2 * layer.weight.numel() * maps[:, 0].numel()  # three passes of multiplying and adding
    return seconds, f"{operations / seconds / 1e9:.0f} GFLOP/s"
