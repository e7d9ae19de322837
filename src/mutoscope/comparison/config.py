"""Settings of a comparison."""

from dataclasses import dataclass, replace
from pathlib import Path

from mutoscope.comparison.tables import MODELS, TABLES, TableName
from mutoscope.errors import require
from mutoscope.generator.config import GeneratorConfig
from mutoscope.report.config import ScoringConfig
from mutoscope.training.config import TrainingConfig


@dataclass(frozen=True)
class ComparisonConfig:
    """Which models to train, and how to score them."""

    tables: tuple[TableName, ...] = ("4", "5", "6", "8")
    """The paper's tables, by number. fast tries the arrow on the fast model."""
    only: tuple[str, ...] = ()
    """Of those tables, just these models, such as mocogan-none mocogan-arrow."""
    steps: int = 100_000
    """Of every run."""
    seeds: tuple[int, ...] = (0, 1, 2)
    """Each model is trained once with each. A verdict needs two or more."""
    width: float = 1.0
    """Scales the channels of every layer of every model."""
    batch: int | None = None
    """Clips in a step. By default, what suits the model and the device."""
    pretext_weight: float | None = None
    """The paper's beta: 0.5 for arrowgan, and otherwise 0.2. On UCF-101, the paper has 0.5 for all."""
    count: int = 1024
    """Clips that each run is scored on. The paper takes 10,000."""
    extractor: str = ScoringConfig.extractor
    """For Fréchet distances and the Inception score: a Hugging Face image or video model."""
    i3d: Path | None = None
    """StyleGAN-V's i3d_torchscript.pt, to add FVD. TorchScript is code: use a copy you trust."""
    device: str = "auto"
    """auto, cpu, cuda, cuda:N or mps."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "tables", tuple(dict.fromkeys(map(str, self.tables))))
        require(self.tables and set(self.tables) <= set(TABLES), f"--tables: use {', '.join(TABLES)}")
        for name in self.only:
            require(name in self._offered, f"--only {name}: these tables have {', '.join(self._offered)}")
        require(0 < len(self.seeds) == len(set(self.seeds)), "--seeds must be one or more, and all differ")
        # Each of these checks its own fields, before any run has taken hours.
        _ = self.models, self.scoring, [self.training(seed) for seed in self.seeds]

    @property
    def models(self) -> dict[str, GeneratorConfig]:
        return {
            name: replace(
                MODELS[name], width=self.width, batch=self.batch, pretext_weight=self.pretext_weight
            )
            for name in self._offered
            if name in self.only or not self.only
        }

    @property
    def scoring(self) -> ScoringConfig:
        """One sample from each run: the spread that matters is between runs."""
        return ScoringConfig(self.count, 1, self.extractor, self.i3d, device=self.device)

    def training(self, seed: int) -> TrainingConfig:
        return TrainingConfig(steps=self.steps, seed=seed, device=self.device, resume=True)

    @property
    def _offered(self) -> list[str]:
        return list(dict.fromkeys(name for table in self.tables for name in TABLES[table].models))
