"""Muon for a network's hidden matrices and Adam for the rest, as one optimiser."""

from collections import defaultdict
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from mutoscope.training import team
from mutoscope.training.devices import Compute

_SQUARE_MOMENTUM = 0.99
_WEIGHT_DECAY = 0.06
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al. 2024, "Muon"


class MuonWithAdam(nn.Module):
    """Its whole state is in buffers, so it is saved like any module and can be part of a CUDA graph.

    `torch.optim.Muon` takes no convolutions, and always works in bfloat16, which most laptops emulate.
    Layers named `head` are left to Adam, with the biases and embeddings.
    """

    def __init__(
        self, network: nn.Module, muon_rate: float, adam_rate: float, compute: Compute, momentum: float = 0.9
    ) -> None:
        super().__init__()
        self._muon_rate, self._adam_rate, self._dtype = muon_rate, adam_rate, compute.dtype
        # Matrices of one shape are updated together, and so is all that Adam takes.
        matrices: dict[torch.Size, list[Tensor]] = defaultdict(list)
        self._others: list[Tensor] = []
        for name, parameter in network.named_parameters():
            hidden = name.endswith("weight") and "head" not in name.split(".")
            (matrices[parameter.shape] if hidden else self._others).append(parameter)
        self._groups, self._momentum = list(matrices.values()), momentum
        self.targets = [parameter for group in (*self._groups, self._others) for parameter in group]
        for number, group in enumerate(self._groups):
            self.register_buffer(
                f"momentum{number}", torch.zeros(len(group), len(group[0]), group[0][0].numel())
            )
        self.mean = nn.Buffer(torch.zeros(sum(parameter.numel() for parameter in self._others)))
        self.square = nn.Buffer(torch.zeros_like(self.mean))
        self.steps = nn.Buffer(torch.zeros(()))
        self.to(compute.device)

    def minimize(self, loss: Tensor, rate: Tensor) -> None:
        """Take one step down `loss`, at `rate` times the base learning rates."""
        minimize_together(loss, {self: rate})

    @torch.no_grad()
    def descend(self, gradients: Iterator[Tensor], rate: Tensor) -> None:
        """Take one step, with as many of `gradients` as there are `targets`."""
        keep = self._momentum
        for number, group in enumerate(self._groups):
            gradient = torch.stack([next(gradients).flatten(1) for _ in group])
            momentum = self.get_buffer(f"momentum{number}").lerp_(gradient, 1 - keep)
            update = _orthogonalize(gradient.lerp(momentum, keep).to(self._dtype)).float()
            torch._foreach_mul_(group, 1 - rate * self._muon_rate * _WEIGHT_DECAY)
            _subtract(group, update * (rate * self._muon_rate))

        gradient = torch.cat([next(gradients).flatten() for _ in self._others])
        self.steps.add_(1)
        mean = self.mean.lerp_(gradient, 1 - keep) / (1 - keep**self.steps)
        square = self.square.lerp_(gradient**2, 1 - _SQUARE_MOMENTUM) / (1 - _SQUARE_MOMENTUM**self.steps)
        _subtract(self._others, mean / (square.sqrt() + 1e-8) * (rate * self._adam_rate))


def minimize_together(loss: Tensor, rates: dict[MuonWithAdam, Tensor]) -> None:
    """Step several optimisers, each at its own rate, from one backward pass."""
    targets = [target for optimizer in rates for target in optimizer.targets]
    gradients = iter(team.averaged(torch.autograd.grad(loss, targets, materialize_grads=True)))
    for optimizer, rate in rates.items():
        optimizer.descend(gradients, rate)


def _subtract(parameters: list[Tensor], update: Tensor) -> None:
    parts = update.flatten().split([parameter.numel() for parameter in parameters])
    torch._foreach_sub_(parameters, [part.view_as(p) for part, p in zip(parts, parameters, strict=True)])


def _orthogonalize(matrices: Tensor) -> Tensor:
    """Push the singular values of each matrix (count, rows, columns) toward 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    a, b, c = _NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x.mT @ x if tall else x @ x.mT  # the smaller of the two
        factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        x = torch.baddbmm(x, x, factor, beta=a) if tall else torch.baddbmm(x, factor, x, beta=a)
    return x
