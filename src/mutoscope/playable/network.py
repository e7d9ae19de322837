"""What labelling, play and export ask of a playable model."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from mutoscope.video.config import Size

START_CLIPS = 12


class PlayableNetwork(nn.Module, ABC):
    """Frames are uint8 (..., height, width, RGB) at the model's size. A state is a tuple of tensors."""

    def __init__(self, size: Size, actions: int, context: int) -> None:
        super().__init__()
        self.size, self.context = size, context
        # Each action's usual movement, in pixels to the right and down, and its share of the footage.
        self.movements = nn.Buffer(torch.zeros(actions, 2))
        self.shares = nn.Buffer(torch.zeros(actions))
        # Real moments to start from, so that a run plays without its footage.
        shape = (START_CLIPS, context, size.height, size.width, 3)
        self.starts = nn.Buffer(torch.zeros(shape, dtype=torch.uint8))

    @abstractmethod
    def infer_actions(self, clips: Tensor) -> Tensor:
        """The action between each pair of frames: (clips, time, ...) to (clips, time - 1)."""

    @abstractmethod
    def begin(self, clips: Tensor) -> tuple[Tensor, ...]:
        """The state after the frames (clips, context, ...)."""

    @abstractmethod
    def forward(self, action: Tensor, noise: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        """One step of play: the next frames, followed by the next state.

        `action` and `noise` are (clips,). The noise, uniform from 0 to 1, is the only source of chance.
        """

    def replay(self, clips: Tensor, actions: Tensor) -> Tensor:
        """Draw what follows the frames (clips, context, ...) under `actions` (clips, steps)."""
        state, frames = self.begin(clips), []
        for action in actions.unbind(1):
            frame, *rest = self(action, torch.rand(len(action), device=action.device), *state)
            state = tuple(rest)
            frames.append(frame)
        return torch.stack(frames, 1)
