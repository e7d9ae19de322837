"""Settings of playable models."""

from dataclasses import dataclass
from typing import Literal

from mutoscope.errors import require

MAX_ACTIONS = 10  # one for each digit key


@dataclass(frozen=True)
class PlayableConfig:
    """Which model learns the footage."""

    model: Literal["fast"] = "fast"
    """The network and its training recipe."""
    actions: int = 7
    """How many actions to find. Spare ones become slower or faster versions of the others."""

    def __post_init__(self) -> None:
        require(2 <= self.actions <= MAX_ACTIONS, f"--actions must be from 2 to {MAX_ACTIONS}")
