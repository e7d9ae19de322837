"""The models in the paper's tables, and which of them it says beats which."""

from itertools import pairwise
from typing import Literal, NamedTuple, get_args

from mutoscope.generator.config import GeneratorConfig, ModelName, PretextName

TableName = Literal["4", "5", "6", "8", "fast"]


class Claim(NamedTuple):
    better: str
    worse: str


class Table(NamedTuple):
    title: str
    claims: list[Claim]

    @property
    def models(self) -> list[str]:
        named = {name for claim in self.claims for name in claim}
        return [name for name in MODELS if name in named]


_BASELINES: tuple[ModelName, ...] = ("vgan", "tgan", "mocogan")
_WITHOUT_AND_WITH: tuple[PretextName, ...] = ("none", "arrow")
_RIVALS: list[PretextName] = [task for task in get_args(PretextName) if task != "arrow"]
_ABLATION = "categorical-none", "arrowgan-projection", "arrowgan-diversity", "arrowgan"

MODELS = {
    **{
        f"{model}-{task}": GeneratorConfig(model, task, classes=False, paper_frames=True)
        for model in _BASELINES
        for task in ([*_RIVALS, "arrow"] if model == "mocogan" else _WITHOUT_AND_WITH)
    },
    **{
        f"categorical-{task}": GeneratorConfig("mocogan", task, paper_frames=True)
        for task in _WITHOUT_AND_WITH
    },
    "arrowgan-projection": GeneratorConfig("arrowgan", "none", diversity=0, paper_frames=True),
    "arrowgan-diversity": GeneratorConfig("arrowgan", "none", paper_frames=True),
    "arrowgan": GeneratorConfig("arrowgan", "arrow", paper_frames=True),
    "fast-none": GeneratorConfig("fast", "none"),
    "fast-shuffle": GeneratorConfig("fast", "shuffle"),
    "fast-arrow": GeneratorConfig("fast", "arrow"),
}

TABLES: dict[TableName, Table] = {
    "4": Table(
        "Table 4: each baseline, without and with the arrow",
        [Claim(f"{model}-arrow", f"{model}-none") for model in _BASELINES],
    ),
    "5": Table("Table 5: the same with classes", [Claim("categorical-arrow", "categorical-none")]),
    "6": Table("Table 6: rival tasks", [Claim("mocogan-arrow", f"mocogan-{task}") for task in _RIVALS]),
    "8": Table("Table 8: one part at a time", [Claim(more, less) for less, more in pairwise(_ABLATION)]),
    "fast": Table("The fast model", [Claim("fast-arrow", "fast-none"), Claim("fast-arrow", "fast-shuffle")]),
}
