"""CADDY's settings for the paper's three data sets, and for a CPU."""

from dataclasses import dataclass, replace

from mutoscope.video.config import Size

PAPER_STEPS = 300_000  # schedules are shares of the budget, so they are the paper's at this many steps
REAL_OBSERVATIONS = 6  # the paper's T_f: later ones are the model's own
SHORTEST = 7  # frames in a sequence, at first


@dataclass(frozen=True)
class Preset:
    size: Size | None  # None leaves it to the footage
    actions: int
    direction_size: int
    longest: int  # frames in a sequence, in the end
    pretraining: float  # this and the next four are shares of the budget
    annealing: float = 20_000 / PAPER_STEPS
    growth: float = 5_000 / PAPER_STEPS  # for each further frame
    decay: float = 0.0  # over which the learning rate falls to zero
    information_delay: float = 0.0  # before the mutual information counts
    rate: float = 2e-4
    batch: int = 8
    features: int = 64  # channels of the encoder's output
    hidden: int = 128  # channels of the dynamics' state
    stack: int = 1  # frames in an observation
    frame_step: int = 1
    smoothing: float = 0.8  # of the mutual information's joint distribution, from step to step
    perceptual: str = "timm/vgg19.tv_in1k"


_BREAKOUT = Preset(Size(160, 208), 3, direction_size=1, longest=9, pretraining=3_000 / PAPER_STEPS, hidden=64)
_BAIR = Preset(Size(256, 256), 7, direction_size=2, longest=12, pretraining=1_000 / PAPER_STEPS)
_TENNIS = replace(
    _BAIR,
    size=Size(256, 96),
    direction_size=5,
    pretraining=3_000 / PAPER_STEPS,
    batch=6,
    stack=4,
    frame_step=5,
    smoothing=0.0,
)
_SMALL = Preset(
    size=None,
    actions=7,
    direction_size=2,
    longest=9,
    pretraining=0.15,
    annealing=0.5,
    growth=0.3,
    decay=0.4,
    # Any code of position satisfies it. Begun sooner, it fixes one that folds, so that left reads as right.
    information_delay=0.5,
    rate=2e-3,
    batch=4,
    smoothing=0.0,
    features=32,
    hidden=32,
    perceptual="timm/resnet18.a1_in1k",
)

PRESETS = {"small": _SMALL, "breakout": _BREAKOUT, "bair": _BAIR, "tennis": _TENNIS}
