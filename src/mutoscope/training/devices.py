"""Choosing the device and the precision by what the hardware can do."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from mutoscope.errors import require
from mutoscope.training import team

Step = Callable[..., dict[str, Tensor]]


@dataclass(frozen=True)
class Compute:
    device: torch.device
    dtype: torch.dtype  # of convolutions and matrix products; weights stay float32

    @property
    def is_cuda(self) -> bool:
        return self.device.type == "cuda"

    def autocast(self) -> torch.autocast:
        enabled = self.dtype != torch.float32
        return torch.autocast(self.device.type, torch.bfloat16, enabled, cache_enabled=not self.is_cuda)

    def accelerate(self, step: Step) -> Step:
        """Speed up a training step that takes tensors of fixed shapes and never reads one on the host."""
        return _CudaGraph(step) if self.is_cuda and team.size() == 1 else step

    def __str__(self) -> str:
        name = torch.cuda.get_device_name(self.device) if self.is_cuda else self.device.type
        if name == "cpu":
            name = f"{torch.get_num_threads()} CPU thread{'s' * (torch.get_num_threads() > 1)}"
        each = f", in each of {team.size()} processes" * (team.size() > 1)
        return f"{name} in {str(self.dtype).removeprefix('torch.')}{each}"


def choose_compute(name: str) -> Compute:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and team.size() > 1:
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    require(
        re.fullmatch(r"cpu|mps|cuda(:\d\d?)?", name), f"--device {name}: use auto, cpu, cuda, cuda:N or mps"
    )
    device = torch.device(name)
    if device.type == "cuda":
        require((device.index or 0) < torch.cuda.device_count(), f"--device {name}: there is no such card")
        torch.cuda.set_device(device.index or 0)
        native_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "mps":
        require(torch.backends.mps.is_available(), "--device mps: there is no Apple GPU")
        native_bfloat16 = False
    else:
        # Without these instructions, bfloat16 is emulated and slower than float32.
        native_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return Compute(device, torch.bfloat16 if native_bfloat16 else torch.float32)


class _CudaGraph:
    """Records a step once and replays it: a small network otherwise waits for Python to launch kernels."""

    _WARM_UP_CALLS = 3  # libraries and optimisers allocate on their first calls, which a graph cannot hold

    def __init__(self, step: Step) -> None:
        # An output that kept its autograd graph would tie the weights to this stream in later recordings.
        self._step: Step = lambda *inputs: {name: value.detach() for name, value in step(*inputs).items()}
        self._calls = 0
        self._stream = torch.cuda.Stream()
        self._graph = torch.cuda.CUDAGraph()
        self._inputs: list[Tensor] = []
        self._outputs: dict[str, Tensor] = {}

    def __call__(self, *inputs: Tensor) -> dict[str, Tensor]:
        self._calls += 1
        if self._calls <= self._WARM_UP_CALLS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                outputs = self._step(*inputs)
            torch.cuda.synchronize()
            return outputs
        if not self._inputs:
            self._inputs = [tensor.clone() for tensor in inputs]
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._outputs = self._step(*self._inputs)
        for slot, tensor in zip(self._inputs, inputs, strict=True):
            slot.copy_(tensor)
        self._graph.replay()
        return self._outputs
