"""A trained playable model as users meet it: NumPy frames in and out."""

import math
import os
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray

from mutoscope.errors import require
from mutoscope.playable.directions import direction_names, steering
from mutoscope.playable.graph import load_step
from mutoscope.playable.network import PlayableNetwork
from mutoscope.playable.session import Session
from mutoscope.video.changes import Change, change, marking_cuts
from mutoscope.video.config import View
from mutoscope.video.finding import StrPath
from mutoscope.video.framing import Frames, fit
from mutoscope.video.reading import stream_video

_CHUNK_FRAMES = 256


class Step(NamedTuple):
    action: int
    confidence: float  # 0 across a cut, and where the agent is not seen
    direction: list[float]  # NaN there


class PlayableModel:
    """Frames go in whole, at any size and at the model's `fps`. A video's path can stand in for them."""

    def __init__(self, network: PlayableNetwork, view: View) -> None:
        self.network = network.eval().requires_grad_(False)
        self.size, self.fps, self.crop, _ = self.view = view
        self.num_actions = len(network.movements)
        self.num_starts = len(network.starts)
        self.movements: NDArray[np.float32] = network.movements.numpy().copy()
        """Each action's step, (actions, xy), in the model's pixels to the right and down."""
        self.shares: NDArray[np.float32] = network.shares.numpy().copy()
        """How often each action occurs in the training footage."""
        self.directions = direction_names(self.movements)
        """Each action's direction in words, such as "still", "left" or "up-right"."""
        self.steering = steering(self.movements, self.shares)
        """The best action for each direction that the agent can go in."""

    def infer_actions(self, frames: Frames | StrPath) -> NDArray[np.int64]:
        """The action that leads from each frame to the next: (time - 1,). Across a cut, it is 0."""
        return np.fromiter((step.action for step in self.read_steps(self._fitted(frames))), np.int64)

    def read_steps(self, fitted: Iterator[Frames]) -> Iterator[Step]:
        """Each step between frames that are already cropped and scaled. They are read a few at a time."""
        for step, is_cut in marking_cuts(self._uncut_steps(fitted)):
            yield Step(0, 0.0, [math.nan] * len(step.direction)) if is_cut else step

    def start(self, frames: Frames | StrPath | None = None, seed: int = 0) -> Session:
        """Begin a game after `frames`: one frame or more.

        The same frames, seed and actions give the same game. Without frames, the seed also picks one of
        the real moments that the run keeps.
        """
        require(seed >= 0, "the seed must be at least 0")
        if frames is None:
            return self.start_fitted(self.network.starts[seed % self.num_starts].numpy(), seed)
        return self.start_fitted(np.stack(deque(self._fitted(frames), self.network.context)), seed)

    def start_fitted(self, clip: Frames, seed: int) -> Session:
        """As `start`, after frames that are already cropped and scaled."""
        state = [part.contiguous().numpy() for part in self.network.begin(torch.tensor(clip)[None])]
        return Session(self._graph, state, clip[-1].copy(), self.num_actions, seed)

    def __getstate__(self) -> dict[str, object]:
        """A copy, as for another process, opens its own graph."""
        return {name: value for name, value in vars(self).items() if name != "_graph"}

    @cached_property
    def _graph(self) -> onnxruntime.InferenceSession:
        return load_step(self.network)

    def _uncut_steps(self, fitted: Iterator[Frames]) -> Iterator[tuple[Step, Change]]:
        network, previous = self.network, [next(fitted)]
        while chunk := list(islice(fitted, _CHUNK_FRAMES)):
            clip = torch.from_numpy(np.stack(previous + chunk))
            directions = network.observe(clip[None])[0, -len(chunk) :]
            actions = network.classify(directions.nan_to_num()).tolist()
            confidences = network.confidence(directions).nan_to_num().tolist()
            steps = map(Step, actions, confidences, directions.tolist())
            yield from zip(steps, map(change, [previous[-1], *chunk], chunk), strict=True)
            previous = chunk[-network.context :]  # an observation may reach this far back

    def _fitted(self, frames: Frames | StrPath) -> Iterator[Frames]:
        if isinstance(frames, str | os.PathLike):
            return (shown.pixels for shown in stream_video(Path(frames), self.fps, self.view.framing))
        array = np.asarray(frames)
        require(
            array.dtype == np.uint8 and array.ndim in (3, 4) and array.shape[-1] == 3 and array.size,
            f"frames must be uint8 (time, height, width, RGB), not {array.dtype} {array.shape}",
        )
        return fit(array if array.ndim == 4 else array[None], self.view.framing)
