"""What labelling, play and export ask of a playable model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mutoscope.video.config import Size

START_CLIPS = 12


class PlayableNetwork(nn.Module, ABC):
    """Frames are uint8 (..., height, width, RGB) at the model's size. A state is a tuple of tensors."""

    is_heavy = True  # a step of play is worth sharing between cores

    def __init__(self, size: Size, actions: int, context: int) -> None:
        super().__init__()
        self.size, self.context = size, context
        # Each action's usual movement, in pixels to the right and down, and its share of the footage.
        self.movements = nn.Buffer(torch.zeros(actions, 2))
        self.shares = nn.Buffer(torch.zeros(actions))
        # Real moments to start from, so that a run plays without its footage.
        shape = (START_CLIPS, context, size.height, size.width, 3)
        self.starts = nn.Buffer(torch.zeros(shape, dtype=torch.uint8))

    @property
    @abstractmethod
    def centroids(self) -> Tensor:
        """Each action's usual direction, (actions, size)."""

    @abstractmethod
    def locate(self, clips: Tensor) -> Tensor:
        """Where the model takes the agent to be, (clips, time, xy). NaN where it cannot tell."""

    @abstractmethod
    def infer_directions(self, clips: Tensor) -> Tensor:
        """The continuous change from frame to frame: (clips, time, ...) to (clips, time - 1, size)."""

    @abstractmethod
    def classify(self, directions: Tensor) -> Tensor:
        """The action that each direction counts as."""

    @abstractmethod
    def confidence(self, directions: Tensor) -> Tensor:
        """How clearly each direction is its action's, from 1 / actions to 1."""

    @abstractmethod
    def begin(self, clips: Tensor) -> tuple[Tensor, ...]:
        """The state after the frames (clips, time, ...), of which there are from 1 to `context`."""

    @abstractmethod
    def forward(self, blend: Tensor, noise: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        """One step of play: the next frames, followed by the next state.

        `blend` (clips, actions) sums to 1, and is one-hot for a plain action. `noise` (clips,), uniform
        from 0 to 1, is the only source of chance.
        """

    @property
    def others(self) -> int:
        """How many things it follows beside the agent."""
        return 0

    def observe(self, clips: Tensor) -> Tensor:
        """As `infer_directions`, but NaN where the model can tell that it does not know."""
        return self.infer_directions(clips)

    def infer_actions(self, clips: Tensor) -> Tensor:
        return self.classify(self.infer_directions(clips))

    def as_blend(self, actions: Tensor) -> Tensor:
        return F.one_hot(actions, len(self.shares)).float()

    def unroll(self, clips: Tensor, actions: Tensor) -> Iterator[Tensor]:
        """Draw what follows `clips`, a step at a time, under actions (clips, steps) or their blends."""
        state = self.begin(clips[:, -self.context :])
        for blend in (actions if actions.is_floating_point() else self.as_blend(actions)).unbind(1):
            frame, *rest = self(blend, torch.rand(len(blend), device=blend.device), *state)
            state = tuple(rest)
            yield frame

    def replay(self, clips: Tensor, actions: Tensor) -> Tensor:
        return torch.stack(list(self.unroll(clips, actions)), 1)


def with_history(clips: Tensor, length: int) -> Tensor:
    """Lengthen clips by repeating their first frame."""
    return clips[:, torch.arange(clips.shape[1] - length, clips.shape[1]).clamp(min=0)]


def centrality(positions: Tensor, bounds: Tensor, slack: float = 4.0) -> Tensor:
    """From 1 in the middle of `bounds` (low and high, xy) to about 0 at an edge. Good starts have room."""
    low, high = bounds
    return 1 - ((2 * positions - low - high).abs() / (high - low + slack)).amax(-1)
