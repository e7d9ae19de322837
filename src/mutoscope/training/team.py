"""Several processes that train one model, as `torchrun` starts them. In one process, all this costs nothing.

Every process must make the same calls in the same order.
"""

import atexit
import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from mutoscope.console import console
from mutoscope.errors import MutoscopeError

T = TypeVar("T")

_PATIENCE = timedelta(hours=24)  # one machine may decode for hours while another has its cache


def join() -> None:
    """Meet the other processes, if the environment says that there are any. Only the leader speaks."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and "RANK" in os.environ and size() == 1:
        cards = torch.cuda.is_available() and dist.is_nccl_available()
        dist.init_process_group("cpu:gloo,cuda:nccl" if cards else "gloo", timeout=_PATIENCE)
        atexit.register(dist.destroy_process_group)
        console.quiet = not leads()


def size() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def rank() -> int:
    return dist.get_rank() if size() > 1 else 0


def leads() -> bool:
    return rank() == 0


def from_leader(work: Callable[[], T]) -> T:
    """The leader does `work`. All get its result, whose tensors must be on the CPU, or its mistake."""
    if size() == 1:
        return work()
    outcome: list[Any] = [None]
    try:
        outcome = [work() if leads() else None]
    except (MutoscopeError, OSError) as error:
        outcome = [MutoscopeError(str(error))]
    dist.broadcast_object_list(outcome, device=torch.device("cpu"))
    if isinstance(outcome[0], MutoscopeError):
        raise outcome[0]
    return outcome[0]


def anyone(flag: bool) -> bool:
    return bool(averaged([torch.tensor(float(flag))])[0]) if size() > 1 else flag


def averaged(tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    """Each one's mean over the processes, in one exchange."""
    if size() == 1 or not tensors:
        return tensors
    flat = torch.cat([tensor.detach().flatten() for tensor in tensors]) / size()
    dist.all_reduce(flat)
    parts = flat.split([tensor.numel() for tensor in tensors])
    return [part.view(tensor.shape) for part, tensor in zip(parts, tensors, strict=True)]


def average(tensors: Sequence[Tensor]) -> None:
    """As `averaged`, in place."""
    if size() > 1 and tensors:
        torch._foreach_copy_(list(tensors), list(averaged(tensors)))


def average_statistics(module: nn.Module) -> None:
    """Each process normalises its own batch, as one alone would. This joins their running statistics."""
    norms = [layer for layer in module.modules() if isinstance(layer, _BatchNorm)]
    average([buffer for layer in norms for buffer in layer.buffers() if buffer.is_floating_point()])


def pooled(statistic: Tensor) -> Tensor:
    """A batch's mean, as that of all batches. Once gradients are averaged, they are those of the whole."""
    return statistic if size() == 1 else averaged([statistic])[0] + (statistic - statistic.detach())


def align(module: nn.Module) -> None:
    """Give all the leader's state, after work that unlike processors would round differently."""
    if size() > 1:
        module.load_state_dict(from_leader(lambda: {k: v.cpu() for k, v in module.state_dict().items()}))
