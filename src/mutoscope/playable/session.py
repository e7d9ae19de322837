"""One game in progress."""

from numbers import Integral, Real

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from mutoscope.errors import require
from mutoscope.video.framing import Frames


def blend_of(num_actions: int, action: int, towards: int, blend: float) -> NDArray[np.float32]:
    """A weight for each action. The largest is `action`'s up to halfway, that point included."""
    for number in action, towards:
        require(
            isinstance(number, Integral) and 0 <= number < num_actions,
            f"action {number} is out of range: use a whole number from 0 to {num_actions - 1}",
        )
    require(isinstance(blend, Real) and 0 <= blend <= 1, f"the blend must be from 0 to 1, not {blend}")
    share = 0 if action == towards else blend - 1e-6 * (blend == 0.5)
    weights = np.zeros(num_actions, np.float32)
    weights[int(towards)], weights[int(action)] = share, 1 - share
    return weights


def chance(seed: int) -> np.random.Generator:
    """A game takes one float32 from it at each step."""
    return np.random.default_rng(seed)


class Session:
    """Made by `PlayableModel.start`. Sessions share nothing but the weights, and `copy.copy` forks one."""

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
        self._rng = chance(seed)
        self.frame = frame
        """The picture now. Until the first step, it is the last start frame."""

    def __copy__(self) -> "Session":
        fork = Session(self._graph, self._state, self.frame.copy(), self._num_actions, 0)
        fork._rng.bit_generator.state = self._rng.bit_generator.state
        return fork

    def step(self, action: int, towards: int | None = None, blend: float = 0.5) -> Frames:
        """Draw the next frame: uint8 (height, width, RGB), at the model's size.

        With `towards`, take an action in between: `blend`, from 0 to 1, of the way to that other one.
        """
        weights = blend_of(self._num_actions, action, action if towards is None else towards, blend)
        inputs = [weights[None], self._rng.random(1, np.float32), *self._state]
        frames, *self._state = self._graph.run(None, dict(zip(self._input_names, inputs, strict=True)))
        self.frame = frames[0]
        return self.frame
