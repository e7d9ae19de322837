"""PyTorch's own optimisers as modules, so that a learner's `state_dict` holds their state."""

import torch
from torch import Tensor, nn

from mutoscope.training import team


class Resumable(nn.Module):
    def __init__(self, optimizer: torch.optim.Adam | torch.optim.RMSprop) -> None:
        """The parameters must be on their device already."""
        super().__init__()
        self._optimizer, self._targets = optimizer, optimizer.param_groups[0]["params"]
        moments = ["exp_avg", "exp_avg_sq"] if isinstance(optimizer, torch.optim.Adam) else ["square_avg"]
        for number, target in enumerate(self._targets):
            state = {name: torch.zeros_like(target) for name in moments}
            optimizer.state[target] = state | {"step": torch.zeros((), device=target.device)}
            for name, tensor in optimizer.state[target].items():
                self.register_buffer(f"{name}{number}", tensor)

    def minimize(self, loss: Tensor) -> None:
        self._optimizer.zero_grad()
        loss.backward(inputs=self._targets)
        team.average([target.grad for target in self._targets if target.grad is not None])
        self._optimizer.step()
