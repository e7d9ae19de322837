"""The table of models, and the two ways to get one: `train` and `load`."""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import torch

from mutoscope.console import console
from mutoscope.errors import MutoscopeError, require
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
    "playable fast": Recipe(FastNetwork, FastLearner, FastLearner.clip_length),
}


def load(run: StrPath) -> PlayableModel:
    """Open a trained model. It needs the run folder alone, not the footage."""
    folder = Run(Path(run))
    settings = folder.read_settings()
    recipe = _recipe(settings.family, settings.model["model"])
    with torch.random.fork_rng([]):
        network = recipe.network(PlayableConfig(**settings.model), settings.footage.size)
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
    model, training, run = model or PlayableConfig(), training or TrainingConfig(), Run(Path(out))
    recipe = _recipe("playable", model.model)
    training = run.claim(training)
    compute = choose_compute(training.device)
    paths = [videos] if isinstance(videos, str | os.PathLike) else videos
    decoded = load_footage(paths, footage or FootageConfig())
    clips, validation = split(decoded, recipe.clip_length)
    size, fps, _ = decoded.view

    settings = Settings(
        family="playable",
        model=asdict(model),
        footage=decoded.view,
        training={"minutes": training.minutes, "steps": training.steps, "seed": training.seed},
        videos=[(video.path.absolute().name, len(span)) for video, span in decoded.videos.items()],
    )
    run.require_resumable(settings)
    started = time.monotonic()
    with torch.random.fork_rng([compute.device] if compute.is_cuda else []):
        torch.manual_seed(training.seed)
        learner = recipe.learner(recipe.network(model, size), clips, compute)
        trainer = Trainer(learner, clips, validation, run, training, compute, fps)
        run.write_settings(settings)
        console.print(
            f"Learning from {len(clips):,} frames at {size} and {fps:.4g} fps, "
            f"with {len(validation or []):,} more held out.\nUsing {compute}."
        )
        trainer.train(started)
    return load(out)


def _recipe(family: str, model: str) -> Recipe:
    name = f"{family} {model}"
    require(name in MODELS, f"unknown model: {name}; this version has {', '.join(MODELS)}")
    return MODELS[name]
