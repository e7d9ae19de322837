"""Precision, and the rules of CUDA graphs, checked without a card."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import mutoscope
from mutoscope import GeneratorConfig, PlayableConfig, TrainingConfig
from mutoscope.training.devices import Compute, choose_compute

# Each of these copies a value to or from the host, which a recorded graph cannot do.
HOST_OPERATIONS = {"_local_scalar_dense", "lift_fresh", "masked_select", "nonzero"}


@pytest.mark.parametrize(("instructions", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_precision_follows_the_processor(monkeypatch, instructions, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": instructions})
    assert choose_compute("cpu").dtype == dtype


def test_float32_trains_too(footage, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    model = mutoscope.train(footage, tmp_path, training=TrainingConfig(steps=4, device="cpu"))
    assert model.network.predictor.head.weight.abs().sum() > 0


@pytest.mark.parametrize(
    ("model", "steps", "phases"),
    [
        (None, 6, 3),
        (PlayableConfig(discriminator="arrow"), 6, 3),
        (PlayableConfig("caddy", batch=2), 40, 4),
        (GeneratorConfig(width=0.25), 12, 4),
        (GeneratorConfig(width=0.25, pretext="shuffle"), 12, 4),
        (GeneratorConfig("arrowgan", "rotate-both", width=0.05), 2, 1),
        (GeneratorConfig("vgan", width=0.05), 2, 1),
    ],
)
def test_accelerated_steps_keep_their_shapes_and_stay_on_the_device(
    footage, labelled, tmp_path, monkeypatch, model, steps, phases
):
    traces = {}

    class Trace(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            result = operation(*args, **kwargs or {})
            self.calls.append((operation.overloadpacket.__name__, getattr(result, "shape", None)))
            return result

    def accelerate(self, step):
        def traced(*inputs):
            # A tensor that is made without naming its device lands on "meta", and fails when it is used.
            with Trace() as trace, torch.device("meta"):
                trace.calls = []
                logs = step(*inputs)
            traces.setdefault((step.__name__, inputs[0].shape), []).append(trace.calls)
            return logs

        return traced

    monkeypatch.setattr(Compute, "accelerate", accelerate)
    mutoscope.train(
        footage if not model or model == PlayableConfig(discriminator="arrow") else labelled,
        tmp_path,
        model,
        training=TrainingConfig(steps=steps, device="cpu"),
    )
    assert len(traces) == phases
    for first, second, *_ in traces.values():
        assert first == second
        assert not HOST_OPERATIONS & {name for name, _ in first}
