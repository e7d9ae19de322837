"""Settings of generators: which one learns, and what it draws."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from mutoscope.errors import require

CLIP_FRAMES = 16  # what every generator learns from, and what is scored

ModelName = Literal["fast", "arrowgan", "mocogan", "tgan", "vgan"]
PretextName = Literal["arrow", "none", "shuffle", "rotate-frames", "rotate-videos", "rotate-both"]


@dataclass(frozen=True)
class GeneratorConfig:
    """Which model learns the footage."""

    model: ModelName = "fast"
    """The network and its training recipe. All but fast are as in the ArrowGAN paper."""
    pretext: PretextName | None = None
    """The discriminator's second task, which the generator must satisfy: none for fast, or else arrow."""
    classes: bool = True
    """Take each sub-folder as a class. vgan has no classes."""
    width: float = 1.0
    """Scales the channels of every layer. Half the width is about a quarter of the arithmetic."""
    batch: int | None = None
    """Clips in a step. By default, what suits the model and the device."""
    pretext_weight: float | None = None
    """The generator's weight on the pretext, the paper's beta: 0.5 for arrowgan, and otherwise 0.2."""
    diversity: float | None = None
    """Published models: the weight of the diversity term. 0.2 for arrowgan, and otherwise 0."""
    projection: bool = True
    """arrowgan: conditional batch norm, projection, spectral norm and hinge loss, as one switch."""
    optimizer: Literal["adam", "rmsprop"] = "adam"
    """Published models: the paper's Adam, or the RMSprop that TGAN's authors used."""
    paper_frames: bool = False
    """Published models: stretch, crop and thin the frames as the paper does."""

    def __post_init__(self) -> None:
        if self.pretext is None:  # filled in, so that a run records it
            object.__setattr__(self, "pretext", "none" if self.model == "fast" else "arrow")
        for flag, value, kind in ("model", self.model, ModelName), ("pretext", self.pretext, PretextName):
            require(value in get_args(kind), f"--{flag} {value}: use {', '.join(get_args(kind))}")
        require(self.optimizer in ("adam", "rmsprop"), "--optimizer must be adam or rmsprop")
        require(0 < self.width <= 8, "--width must be above 0 and at most 8")
        require(self.batch is None or self.batch >= 2, "--batch must be at least 2")
        for flag, weight in ("pretext-weight", self.pretext_weight), ("diversity", self.diversity):
            require(weight is None or 0 <= weight < math.inf, f"--{flag} must be a number, 0 or above")
        require(
            self.pretext not in ("rotate-frames", "rotate-both") or self.has_frame_critic,
            f"--pretext {self.pretext} needs a frame discriminator, which only mocogan and arrowgan have",
        )
        require(self.projection or self.model == "arrowgan", "--no-projection is for --model arrowgan")
        require(
            self.model != "fast" or not (self.diversity or self.paper_frames or self.optimizer != "adam"),
            "--diversity, --optimizer and --paper-frames are for the published models, not for fast",
        )

    @property
    def has_frame_critic(self) -> bool:
        return self.model in ("mocogan", "arrowgan")

    @property
    def beta(self) -> float:
        usual = 0.5 if self.model == "arrowgan" else 0.2
        return usual if self.pretext_weight is None else self.pretext_weight

    def channels(self, at_full_width: int) -> int:
        return 4 * max(1, round(at_full_width * self.width / 4))


@dataclass(frozen=True)
class SamplingConfig:
    """Which clips to draw."""

    count: int = 16
    """How many clips. A seed's first clips are the same whatever the count."""
    label: str | None = None
    """The class to draw. By default, classes come as often as in the footage."""
    frames: int = CLIP_FRAMES
    """The length of each clip."""
    seed: int = 0
    """The same seed draws the same clips."""
    vary: Literal["both", "motion", "content"] = "both"
    """What differs between the clips. The rest is as in the first."""
    towards: int | None = None
    """Another seed: the clips go in even steps from the first clip of --seed to the first of this one."""

    def __post_init__(self) -> None:
        require(self.count >= 1 and self.frames >= 1, "--count and --frames must be at least 1")
        require(min(self.seed, self.towards or 0) >= 0, "seeds must be at least 0")
        require(self.vary in ("both", "motion", "content"), "--vary must be both, motion or content")
        require(self.towards is None or self.count >= 2, "--towards needs a --count of 2 or more")
