"""Settings of the training loop, whatever the model."""

import math
from dataclasses import dataclass

from mutoscope.errors import require

DEFAULT_MINUTES = 5.0
_LAST_SAVE_SECONDS = 2.0


@dataclass(frozen=True)
class TrainingConfig:
    """How long to train, and where."""

    minutes: float | None = None
    """Wall time to train for; every schedule stretches to fit. 5, unless --steps is given."""
    steps: int | None = None
    """Train for this many steps instead. On a CPU, that makes a run repeatable."""
    seed: int = 0
    """Seed of the first weights and of the order of the clips."""
    device: str = "auto"
    """auto, cpu, cuda, cuda:N or mps. auto takes a CUDA card if there is one, or else the CPU."""
    resume: bool = False
    """Continue the run in --out, if there is one, with what is left of its budget."""

    def __post_init__(self) -> None:
        require(self.minutes is None or self.steps is None, "give --minutes or --steps, not both")
        require(self.minutes is None or 0 < self.minutes < math.inf, "--minutes must be a number above 0")
        require(self.steps is None or self.steps >= 1, "--steps must be at least 1")
        require(0 <= self.seed < 2**32, f"--seed must be from 0 to {2**32 - 1}")

    def progress(self, step: int, seconds: float) -> float:
        """The share of the budget that is spent."""
        if self.steps:
            return step / self.steps
        budget = 60 * (self.minutes or DEFAULT_MINUTES)
        return seconds / (budget - min(_LAST_SAVE_SECONDS, budget / 10))
