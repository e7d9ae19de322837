"""Small networks on codes: a plain one, and one that turns noise into a code by flow matching."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_STEPS = 12
_SETTLED_SIGNAL, _MOST_STRAYING = 0.15, 0.45


class Perceptron(nn.Module):
    """Residual blocks on an input and a context, which a sequence of calls can share."""

    def __init__(self, inputs: int, outputs: int, given: int, classes: int, hidden: int) -> None:
        super().__init__()
        self.labels = nn.Parameter(0.3 * torch.randn(classes, hidden))
        self.given = nn.Linear(given, hidden) if given else None
        self.stem = nn.Linear(inputs, hidden)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Linear(hidden, hidden), nn.SiLU(), nn.Linear(hidden, hidden)) for _ in range(2)
        )
        self.head = nn.Linear(hidden, outputs)
        self.head.weight.data.mul_(0.1)

    def context(self, labels: Tensor, given: Tensor | None = None) -> Tensor:
        return F.embedding(labels, self.labels) + (self.given(given) if self.given else 0)

    def forward(self, inputs: Tensor, context: Tensor) -> Tensor:
        hidden = self.stem(inputs) + context
        for block in self.blocks:
            hidden = hidden + block(F.layer_norm(hidden, hidden.shape[-1:]))
        return self.head(hidden).float()


class Flow(Perceptron):
    """It predicts the clean code from a mix of code and noise, at each of a few fixed steps."""

    def __init__(self, size: int, given: int, classes: int, hidden: int) -> None:
        super().__init__(size, size, given, classes, hidden)
        self.size = size
        self.steps = nn.Parameter(0.5 * torch.randn(_STEPS, hidden))

    def sample(self, noise: Tensor, context: Tensor) -> Tensor:
        """Only the last step is differentiated."""
        mix = noise
        with torch.no_grad():
            for step in range(_STEPS - 1):
                stride = (_signal(step + 1) - _signal(step)) / (1 - _signal(step))
                mix = mix.lerp(self(mix, context + self.steps[step]), stride)
        return self(mix, context + self.steps[-1])

    def loss(self, clean: Tensor, context: Tensor) -> Tensor:
        steps = torch.randint(_STEPS, (len(clean),), device=clean.device)
        signal = _signal(steps[:, None])
        # Once the mode is settled, it learns to leave the gaps between modes: from codes that stray toward
        # another, and by the distance and not its square, which would reward a compromise.
        settled = signal > _SETTLED_SIGNAL
        strayed = clean.lerp(clean.roll(1, 0), _MOST_STRAYING * torch.rand_like(signal).square() * settled)
        guess = self(torch.randn_like(clean).lerp(strayed, signal), context + F.embedding(steps, self.steps))
        squared = (guess - clean).square().mean(1, keepdim=True) + 1e-3
        return torch.where(settled, squared.sqrt(), squared).mean()


def _signal(step: Any) -> Any:
    """The code's share of the mix. Most steps are early, where it is decided which mode a sample takes."""
    return (step / _STEPS) ** 1.5
