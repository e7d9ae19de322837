"""Muon for a network's hidden matrices and Adam for the rest, as one optimiser."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from mutoscope.training.devices import Compute

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al. 2024, "Muon"


class MuonWithAdam(nn.Module):
    """Its whole state is in buffers, so it is saved like any module and can be part of a CUDA graph.

    `torch.optim.Muon` takes no convolutions, and always works in bfloat16, which most laptops emulate.
    """

    def __init__(self, network: nn.Module, muon_rate: float, adam_rate: float, compute: Compute) -> None:
        super().__init__()
        self._rates, self._dtype = (muon_rate, adam_rate), compute.dtype
        self._parameters_by_name = {name.replace(".", "/"): p for name, p in network.named_parameters()}
        self._matrices: dict[torch.Size, list[str]] = defaultdict(list)
        self._others = []
        for name, parameter in self._parameters_by_name.items():
            self.register_buffer(f"{name}/mean", torch.zeros_like(parameter))
            if name.endswith("weight") and not name.startswith("head"):
                self._matrices[parameter.shape].append(name)
            else:
                self._others.append(name)
                self.register_buffer(f"{name}/square", torch.zeros_like(parameter))
        self.steps = nn.Buffer(torch.zeros((), device=compute.device))

    def minimize(self, loss: Tensor, rate: Tensor) -> None:
        """Take one step down `loss`, at `rate` times the base learning rates."""
        parameters = self._parameters_by_name
        found = torch.autograd.grad(loss, list(parameters.values()), materialize_grads=True)
        with torch.no_grad():
            gradients = dict(zip(parameters, found, strict=True))
            self.steps += 1
            for names in self._matrices.values():
                means = [self.get_buffer(f"{name}/mean") for name in names]
                torch._foreach_lerp_(means, [gradients[name] for name in names], 1 - _MOMENTUM)
                ahead = torch.stack([gradients[n].lerp(m, _MOMENTUM) for n, m in zip(names, means, strict=True)])
                updates = _orthogonalize(ahead.flatten(2).to(self._dtype)) * (rate * self._rates[0])
                for name, update in zip(names, updates, strict=True):
                    parameters[name].sub_(update.view_as(parameters[name]))
            self._adam([parameters[n] for n in self._others], [gradients[n] for n in self._others], rate)

    def _adam(self, parameters: list[Tensor], gradients: list[Tensor], rate: Tensor) -> None:
        means = [self.get_buffer(f"{name}/mean") for name in self._others]
        squares = [self.get_buffer(f"{name}/square") for name in self._others]
        torch._foreach_lerp_(means, gradients, 0.1)
        torch._foreach_lerp_(squares, torch._foreach_mul(gradients, gradients), 0.01)
        size = rate * self._rates[1] * (1 - 0.99**self.steps).sqrt() / (1 - 0.9**self.steps)
        updates = torch._foreach_div(means, torch._foreach_add(torch._foreach_sqrt(squares), 1e-8))
        torch._foreach_sub_(parameters, torch._foreach_mul(updates, size))


def _orthogonalize(matrices: Tensor) -> Tensor:
    """Push the singular values of each matrix (count, rows, columns) toward 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalize(matrices.mT).mT.contiguous()
    a, b, c = _NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
