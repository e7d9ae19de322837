"""What the training of every generator shares: class shares, publishing and previews."""

import numpy as np
import torch
from torch import Tensor

from mutoscope.generator.config import CLIP_FRAMES
from mutoscope.generator.network import GeneratorNetwork
from mutoscope.training.devices import Compute
from mutoscope.training.learner import Batch, Learner
from mutoscope.video.clips import Clips
from mutoscope.video.framing import Frames, tile

_PREVIEW_FRAMES = 48


class GeneratorLearner(Learner):
    def __init__(self, network: GeneratorNetwork, clips: Clips, compute: Compute) -> None:
        super().__init__()
        self.network, self._clips, self._compute = network, clips, compute
        counts = np.bincount(clips.labels_at(clips.starts(CLIP_FRAMES)), minlength=len(network.shares))
        network.shares.copy_(torch.from_numpy(counts / counts.sum()))
        network.to(compute.device)

    def publish(self) -> dict[str, Tensor]:
        return self.network.state_dict()

    @torch.no_grad()
    def review(self, batch: Batch) -> tuple[dict[str, float], Frames]:
        network, count = self.network.eval(), len(batch.frames)
        torch.manual_seed(0)  # so that each preview shows the same noise
        labels = torch.arange(count, device=self._compute.device) * len(network.shares) // count
        with self._compute.autocast():
            codes = network.plan(*network.noise(count, _PREVIEW_FRAMES), labels, _PREVIEW_FRAMES)
            drawn = network.draw(*codes, labels, _PREVIEW_FRAMES)
            accuracy = network.pretext_accuracy(batch.frames[:, :CLIP_FRAMES], self._labels(batch))
        return {} if accuracy is None else {"pretext_accuracy": accuracy.item()}, tile(drawn.cpu().numpy())

    def _labels(self, batch: Batch) -> Tensor:
        return torch.from_numpy(self._clips.labels_at(batch.indices[:, 0])).to(self._compute.device)
