"""One game in progress."""

from numbers import Integral

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from mutoscope.errors import require
from mutoscope.video.framing import Frames


class Session:
    """Made by `PlayableModel.start`. Sessions share nothing but the model's weights."""

    def __init__(
        self,
        graph: onnxruntime.InferenceSession,
        state: list[NDArray[np.generic]],
        frame: Frames,
        num_actions: int,
        seed: int,
    ) -> None:
        self._graph, self._state, self._num_actions = graph, state, num_actions
        self._input_names = [node.name for node in graph.get_inputs()]
        self._rng = np.random.default_rng(seed)
        self.frame = frame
        """The picture now. Until the first step, it is the last start frame."""

    def step(self, action: int) -> Frames:
        """Draw the next frame: uint8 (height, width, RGB), at the model's size."""
        require(
            isinstance(action, Integral) and 0 <= action < self._num_actions,
            f"action {action} is out of range: use a whole number from 0 to {self._num_actions - 1}",
        )
        inputs = [np.array([action], np.int64), self._rng.random(1, np.float32), *self._state]
        frames, *self._state = self._graph.run(None, dict(zip(self._input_names, inputs, strict=True)))
        self.frame = frames[0]
        return self.frame
