"""What the tracker, the camera and the medians say about the footage, worked out as clips need it."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mutoscope.nn.cells import to_cells
from mutoscope.playable.fast.camera import scrolls_between
from mutoscope.playable.fast.network import FastNetwork
from mutoscope.playable.fast.scenes import median_behind
from mutoscope.playable.fast.tracker import mend
from mutoscope.video.clips import Clips

_AT_ONCE = 256  # frames
_SCENE_FRAMES = 48


class Tracks(nn.Module):
    """It stays on the CPU. `indices` are (clips, time), of frames that follow one another."""

    def __init__(self, network: FastNetwork, clips: Clips) -> None:
        super().__init__()
        self._networks, self._clips = [network], clips  # in a list, so that it is not saved a second time
        self._scenes: dict[int, Tensor] = {}
        count, needs = len(clips.frames), network.needs
        self.known_poses = nn.Buffer(torch.full((count, needs.members, 3), torch.nan))
        self.known_scrolls = nn.Buffer(torch.full((count, 2), torch.nan if needs.scrolling else 0.0))
        self.longest_step = nn.Buffer(torch.zeros(()))

    def forget(self) -> None:
        self.known_poses.fill_(torch.nan)
        self._scenes.clear()

    def poses(self, indices: NDArray[np.int64]) -> Tensor:
        return mend(self._found(indices), self._networks[0].cell)

    def scrolls(self, indices: NDArray[np.int64]) -> Tensor:
        """How far the world moves in each step, (clips, time - 1, xy)."""
        known, pairs = self.known_scrolls.numpy(), np.stack([indices[:, :-1], indices[:, 1:]], -1)
        for part in _parts(np.unique(pairs[np.isnan(known[indices[:, 1:], 0])], axis=0)):
            known[part[:, 1]] = scrolls_between(*torch.from_numpy(self._clips.frames[part]).unbind(1)).numpy()
        return torch.from_numpy(known[indices[:, 1:]])

    def followed(self, poses: Tensor) -> Tensor:
        """The steps (clips, time - 1) in which the agent is in view, and does not leap as at a cut."""
        agent = poses[:, :, 0]
        near = agent[..., :2].diff(dim=1).norm(dim=-1) <= self.longest_step
        return near & (agent[:, 1:, 2] > 0) & (agent[:, :-1, 2] > 0)

    def backgrounds(self, indices: NDArray[np.int64]) -> Tensor:
        """Each clip's, as cells."""
        (network,) = self._networks
        if not network.needs.scenes:
            return network.background.expand(len(indices), -1, -1, -1)
        numbers = self._clips.span_numbers(indices[:, 0]).tolist()
        for number in set(numbers) - self._scenes.keys():
            span = sorted(self._clips.spans, key=lambda span: span.start)[number]
            sample = np.array(span[:: 1 + len(span) // _SCENE_FRAMES])
            cells = to_cells(torch.from_numpy(self._clips.frames[sample]), network.cell)
            self._scenes[number] = median_behind(cells, network.covered(self._found(sample))).byte()
        return torch.stack([self._scenes[number] for number in numbers]).float()

    def _found(self, indices: NDArray[np.int64]) -> Tensor:
        known, (network,) = self.known_poses.numpy(), self._networks
        for part in _parts(np.unique(indices[np.isnan(known[indices, 0, 0])])):
            frames = torch.from_numpy(self._clips.frames[part]).to(network.background.device)
            known[part] = network.poses(frames).cpu().numpy()
        return torch.from_numpy(known[indices])


def _parts(items: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    return [items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE)]
