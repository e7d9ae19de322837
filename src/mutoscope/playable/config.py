"""Settings of playable models."""

from dataclasses import dataclass, fields
from typing import Literal

from mutoscope.errors import require
from mutoscope.playable.caddy.presets import PRESETS
from mutoscope.video.config import Point

MAX_ACTIONS = 10  # one for each digit key
_USUAL_ACTIONS = 7
_DISCRIMINATORS = ("none", "plain", "arrow")


@dataclass(frozen=True)
class PlayableConfig:
    """Which model learns the footage."""

    model: Literal["fast", "caddy"] = "fast"
    """The network and its training recipe. caddy is as in the paper Playable Video Generation."""
    actions: int | None = None
    """How many actions to find: 7, or a preset's own. Spare ones become versions of the others."""
    agent: Point | None = None
    """fast: a point on the thing to steer, in the first frame of the first video, in that video's pixels."""
    discriminator: Literal["none", "plain", "arrow"] = "none"
    """fast: what judges the model's own long games in training. arrow also learns the arrow of time."""
    preset: Literal["small", "breakout", "bair", "tennis"] = "small"
    """caddy: the paper's settings for one of its data sets, or a small network for a CPU."""
    perceptual: str | None = None
    """caddy: the perceptual loss's VGG or ResNet, by timm's name or as a file. By default, the preset's."""
    batch: int | None = None
    """caddy: clips in a step. By default, the preset's."""
    gumbel: bool = True
    """caddy: sample actions with Gumbel-softmax. Without it, training uses their probabilities."""
    variability: bool = True
    """caddy: in training, tell the dynamics how a step differs from its action's usual one."""
    mutual_information: bool = True
    """caddy: reward actions that can be read back from the drawn frames."""

    def __post_init__(self) -> None:
        require(self.model in ("fast", "caddy"), f"--model {self.model}: use fast or caddy")
        require(self.preset in PRESETS, f"--preset {self.preset}: use {', '.join(PRESETS)}")
        require(self.discriminator in _DISCRIMINATORS, f"--discriminator: use {', '.join(_DISCRIMINATORS)}")
        object.__setattr__(self, "agent", self.agent and Point(*self.agent))
        other, not_own = ("caddy", fields(self)[4:]) if self.model == "fast" else ("fast", fields(self)[2:4])
        for field in not_own:
            flag = "no-" * (field.default is True) + field.name.replace("_", "-")
            require(getattr(self, field.name) == field.default, f"--{flag} is for --model {other}")
        object.__setattr__(self, "actions", self.num_actions)  # so that a run records the number
        require(2 <= self.num_actions <= MAX_ACTIONS, f"--actions must be from 2 to {MAX_ACTIONS}")
        require(self.batch is None or self.batch >= 2, "--batch must be at least 2")

    @property
    def num_actions(self) -> int:
        usual = PRESETS[self.preset].actions if self.model == "caddy" else _USUAL_ACTIONS
        return usual if self.actions is None else self.actions
