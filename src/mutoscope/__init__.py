"""Learn playable games, and generators of new clips, from unlabelled video.

Names are imported on first use, so that `mutoscope --help` does not wait for PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mutoscope.api import load as load
    from mutoscope.api import train as train
    from mutoscope.comparison.config import ComparisonConfig as ComparisonConfig
    from mutoscope.comparison.running import compare as compare
    from mutoscope.errors import MutoscopeError as MutoscopeError
    from mutoscope.exporting.saving import export as export
    from mutoscope.generator.config import GeneratorConfig as GeneratorConfig
    from mutoscope.generator.config import SamplingConfig as SamplingConfig
    from mutoscope.generator.model import GeneratorModel as GeneratorModel
    from mutoscope.notebook import show as show
    from mutoscope.playable.config import PlayableConfig as PlayableConfig
    from mutoscope.playable.model import PlayableModel as PlayableModel
    from mutoscope.playable.session import Session as Session
    from mutoscope.report.config import ScoringConfig as ScoringConfig
    from mutoscope.report.evaluation import evaluate as evaluate
    from mutoscope.training.config import TrainingConfig as TrainingConfig
    from mutoscope.video.atari import record as record
    from mutoscope.video.config import FootageConfig as FootageConfig
    from mutoscope.video.config import RecordConfig as RecordConfig
    from mutoscope.video.reading import read_video as read_video

_HOMES = {
    "ComparisonConfig": "comparison.config",
    "FootageConfig": "video.config",
    "GeneratorConfig": "generator.config",
    "GeneratorModel": "generator.model",
    "MutoscopeError": "errors",
    "PlayableConfig": "playable.config",
    "PlayableModel": "playable.model",
    "RecordConfig": "video.config",
    "SamplingConfig": "generator.config",
    "ScoringConfig": "report.config",
    "Session": "playable.session",
    "TrainingConfig": "training.config",
    "compare": "comparison.running",
    "export": "exporting.saving",
    "show": "notebook",
    "evaluate": "report.evaluation",
    "load": "api",
    "read_video": "video.reading",
    "record": "video.atari",
    "train": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'mutoscope' has no attribute {name!r}")
    return getattr(import_module(f"mutoscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
