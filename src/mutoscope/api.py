"""The table of models, and the two ways to get one: `train` and `load`."""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import torch

from mutoscope.console import console
from mutoscope.errors import MutoscopeError, require
from mutoscope.files import require_vacant
from mutoscope.playable.config import PlayableConfig
from mutoscope.playable.fast.learner import FastLearner
from mutoscope.playable.fast.network import FastNetwork
from mutoscope.playable.model import PlayableModel
from mutoscope.playable.network import PlayableNetwork
from mutoscope.training.config import TrainingConfig
from mutoscope.training.devices import choose_compute
from mutoscope.training.learner import Learner
from mutoscope.training.loop import Trainer
from mutoscope.training.run import Run, Settings
from mutoscope.video.cache import load_footage
from mutoscope.video.clips import split
from mutoscope.video.config import FootageConfig, Size
from mutoscope.video.finding import StrPath


class Recipe(NamedTuple):
    network: Callable[[PlayableConfig, Size], PlayableNetwork]
    learner: Callable[..., Learner]  # from the network, the training clips and the device
    clip_length: int  # the longest that training asks for


MODELS = {
    ("playable", "fast"): Recipe(FastNetwork, FastLearner, FastLearner.clip_length),
}


def load(run: StrPath) -> PlayableModel:
    """Open a trained model. It needs the run folder alone, not the footage."""
    folder = Run(Path(run))
    settings = folder.read_settings()
    kind = settings.family, settings.model["model"]
    require(kind in MODELS, f"{run} holds a model that this version does not know: {' '.join(kind)}")
    assert settings.footage.size is not None
    with torch.random.fork_rng([]):
        network = MODELS[kind].network(PlayableConfig(**settings.model), settings.footage.size)
    try:
        network.load_state_dict(folder.read_model())
    except RuntimeError as error:
        raise MutoscopeError(f"{folder.model_file} does not match {folder.settings_file}") from error
    return PlayableModel(network, settings.footage)


def train(
    videos: StrPath | Iterable[StrPath],
    out: StrPath,
    model: PlayableConfig | None = None,
    footage: FootageConfig | None = None,
    training: TrainingConfig | None = None,
) -> PlayableModel:
    """Train a model on video files, folders of them or folders of numbered pictures, and save it in `out`."""
    model, footage, training = (
        model or PlayableConfig(),
        footage or FootageConfig(),
        training or TrainingConfig(),
    )
    run = Run(Path(out))
    earlier = run.read_settings() if training.resume and run.exists() else None
    if earlier is None:
        require(
            not run.exists(),
            f"{out} already holds a run; add --resume to continue it, or choose another --out",
        )
        require_vacant(run.folder)
    else:
        training = training.continuing(earlier.training)
    compute = choose_compute(training.device)
    recipe = MODELS["playable", model.model]
    decoded = load_footage([videos] if isinstance(videos, str | os.PathLike) else videos, footage)
    clips, validation = split(decoded, recipe.clip_length)
    size, fps = decoded.config.size, decoded.config.fps
    assert size is not None and fps is not None

    settings = Settings(
        "playable",
        asdict(model),
        decoded.config,
        {"minutes": training.minutes, "steps": training.steps, "seed": training.seed},
        [(video.path.absolute().name, len(span)) for video, span in decoded.videos.items()],
    )
    if earlier is not None:
        _require_same(earlier, settings, run)
    started = time.monotonic()
    with torch.random.fork_rng([compute.device] if compute.is_cuda else []):
        torch.manual_seed(training.seed)
        learner = recipe.learner(recipe.network(model, size), clips, compute)
        trainer = Trainer(learner, clips, validation, run, training, compute, fps)
        run.write_settings(settings)
        console.print(
            f"Learning from {len(clips):,} frames at {size}, {fps:.4g} a second, on {compute}; "
            f"{len(validation or []):,} more are held out."
        )
        trainer.train(started)
    return load(out)


def _require_same(earlier: Settings, now: Settings, run: Run) -> None:
    def flags(settings: Settings) -> dict[str, Any]:
        return settings.model | vars(settings.footage) | {"seed": settings.training["seed"]}

    before = flags(earlier)
    changes = [
        f"--{name} {before[name]}, not {value}" for name, value in flags(now).items() if value != before[name]
    ]
    require(not changes, f"cannot resume {run.folder}: it was trained with {'; '.join(changes)}")
    require(earlier.videos == now.videos, f"cannot resume {run.folder}: it was trained on other videos")
