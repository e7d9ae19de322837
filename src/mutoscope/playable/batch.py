"""Many games that take their steps together, in PyTorch and on any device."""

from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mutoscope.playable.network import PlayableNetwork
from mutoscope.training.devices import choose_compute
from mutoscope.video.framing import Frames

_PIXELS_AT_ONCE = 140_000  # on a CPU, whose cache then holds the work


class SessionBatch:
    def __init__(self, network: PlayableNetwork, count: int, device: str) -> None:
        self._compute = compute = choose_compute(device)
        self._network = network = deepcopy(network).to(compute.device)
        self._starts = network.begin(network.starts)
        self._state = [part[[0] * count] for part in self._starts]
        pixels = network.size.width * network.size.height
        self._at_once = count if compute.is_cuda else max(1, _PIXELS_AT_ONCE // pixels)

    def restart(self, games: NDArray[np.intp], starts: NDArray[np.int64]) -> Frames:
        """Put `games` at the run's start moments `starts`. Returns their frames."""
        for part, fresh in zip(self._state, self._starts, strict=True):
            part[games] = fresh[starts]
        return self._network.starts[starts, -1].cpu().numpy()

    def step(self, actions: Tensor, noise: Tensor) -> Frames:
        device, frames = self._compute.device, []
        inputs = self._network.as_blend(actions.to(device)), noise.to(device), *self._state
        for blend, chance, *state in zip(*(part.split(self._at_once) for part in inputs), strict=True):
            frame, *following = self._network(blend, chance, *state)
            frames.append(frame)
            for part, new in zip(state, following, strict=True):
                part.copy_(new)
        return torch.cat(frames).contiguous().cpu().numpy()
