"""What the training loop asks of a model."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from mutoscope.video.clips import Clips
from mutoscope.video.framing import Frames


class Batch(NamedTuple):
    frames: Tensor  # uint8 (clips, time, height, width, RGB), on the training device
    indices: NDArray[np.int64]  # (clips, time): each frame's number in the footage


class Learner(nn.Module, ABC):
    """A model with its optimisers and phases. Its `state_dict` is all that resuming needs."""

    @abstractmethod
    def batch_shape(self, progress: float) -> tuple[int, int]:
        """How many clips the next step wants, and of how many frames. `progress` runs from 0 to 1."""

    def choose(self, clips: Clips, progress: float, rng: np.random.Generator) -> NDArray[np.int64]:
        """The frames (clips, time) of the next batch."""
        return clips.indices(*self.batch_shape(progress), rng)

    @abstractmethod
    def train_step(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        """Learn from one batch. Returns scalars for the curves, `loss` among them."""

    @abstractmethod
    def publish(self) -> dict[str, Tensor]:
        """The weights of a model that works, however early it is."""

    @abstractmethod
    def review(self, batch: Batch) -> tuple[dict[str, float], Frames]:
        """Figures and a preview video of the model that was last published, on held-out clips."""
