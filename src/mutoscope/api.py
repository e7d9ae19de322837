"""The table of models, and the two ways to get one: `train` and `load`."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, overload

import torch

from mutoscope.console import console
from mutoscope.errors import MutoscopeError, require
from mutoscope.generator.config import CLIP_FRAMES, GeneratorConfig
from mutoscope.generator.fast.learner import FastGeneratorLearner
from mutoscope.generator.fast.network import FastGenerator
from mutoscope.generator.footage import load_training_footage, picture_size, split_by_class
from mutoscope.generator.model import GeneratorModel
from mutoscope.generator.network import GeneratorNetwork
from mutoscope.generator.published.learner import PublishedLearner
from mutoscope.generator.published.network import PublishedNetwork
from mutoscope.playable.caddy.learner import CaddyLearner
from mutoscope.playable.caddy.network import CaddyNetwork
from mutoscope.playable.caddy.presets import SHORTEST
from mutoscope.playable.config import PlayableConfig
from mutoscope.playable.fast.learner import FastLearner
from mutoscope.playable.fast.network import FastNetwork
from mutoscope.playable.footage import load_playable_footage, split_at_pace
from mutoscope.playable.model import PlayableModel
from mutoscope.playable.network import PlayableNetwork
from mutoscope.training import team
from mutoscope.training.clock import Stopwatch
from mutoscope.training.config import TrainingConfig
from mutoscope.training.devices import choose_compute
from mutoscope.training.learner import Learner
from mutoscope.training.loop import Trainer
from mutoscope.training.memory import reusing_memory
from mutoscope.training.run import Run
from mutoscope.training.settings import Settings
from mutoscope.training.tensors import Tensors
from mutoscope.video.config import NO_VALIDATION, FootageConfig
from mutoscope.video.finding import StrPath

Videos = StrPath | Iterable[StrPath]


class Recipe(NamedTuple):
    # From the configuration and the picture size, and for a generator the number of classes.
    network: Callable[..., PlayableNetwork | GeneratorNetwork]
    learner: Callable[..., Learner]  # from the network, the training clips and the device
    clip_length: int  # the shortest video that it can learn from


MODELS = {
    "playable fast": Recipe(FastNetwork, FastLearner, FastLearner.clip_length),
    "playable caddy": Recipe(CaddyNetwork, CaddyLearner, SHORTEST),
    "generator fast": Recipe(FastGenerator, FastGeneratorLearner, CLIP_FRAMES),
    "generator arrowgan": Recipe(PublishedNetwork, PublishedLearner, CLIP_FRAMES),
    "generator mocogan": Recipe(PublishedNetwork, PublishedLearner, CLIP_FRAMES),
    "generator tgan": Recipe(PublishedNetwork, PublishedLearner, CLIP_FRAMES),
    "generator vgan": Recipe(PublishedNetwork, PublishedLearner, CLIP_FRAMES),
}


def load(run: StrPath, device: str = "auto") -> PlayableModel | GeneratorModel:
    """Open a trained model. It needs the run folder alone, not the footage.

    `run` may also be one of its snapshots, or hf://owner/name.
    A generator draws on `device`. Play always runs on the CPU, where one small step is quickest.
    """
    folder = Run.at(run)
    return _model(folder, folder.read_settings(), folder.read_model(), device)


def load_playable(run: StrPath) -> PlayableModel:
    if isinstance(model := load(run, "cpu"), PlayableModel):
        return model
    raise MutoscopeError(f"{run} is a generator, which cannot be played; use mutoscope generate")


def load_generator(run: StrPath, device: str = "auto") -> GeneratorModel:
    if isinstance(model := load(run, device), GeneratorModel):
        return model
    raise MutoscopeError(f"{run} is a playable model, not a generator; add --script, or use mutoscope play")


@overload
def train(
    videos: Videos,
    out: StrPath,
    model: PlayableConfig | None = None,
    footage: FootageConfig | None = None,
    training: TrainingConfig | None = None,
) -> PlayableModel: ...
@overload
def train(
    videos: Videos,
    out: StrPath,
    model: GeneratorConfig,
    footage: FootageConfig | None = None,
    training: TrainingConfig | None = None,
) -> GeneratorModel: ...
def train(videos: Videos, out: StrPath, model: Any = None, footage: Any = None, training: Any = None) -> Any:
    """Train a model on video files, folders of them or folders of numbered pictures, and save it in `out`.

    The kind of `model`, a `PlayableConfig` or a `GeneratorConfig`, decides what is learned.
    Under `torchrun`, all processes train one model, and each returns it.
    """
    team.join()
    run, training = Run(Path(out)), training or TrainingConfig()
    with ExitStack() as held:
        team.from_leader(lambda: held.enter_context(run.locked()))
        training = team.from_leader(partial(run.budget, training))
        settings = _train(
            as_paths(videos), run, model or PlayableConfig(), footage or FootageConfig(), training
        )
        return _model(run, settings, team.from_leader(run.read_model), training.device)


def as_paths(videos: Videos) -> list[StrPath]:
    return [videos] if isinstance(videos, str | os.PathLike) else list(videos)


def _train(
    paths: list[StrPath],
    run: Run,
    model: PlayableConfig | GeneratorConfig,
    footage: FootageConfig,
    training: TrainingConfig,
) -> Settings:
    family = "generator" if isinstance(model, GeneratorConfig) else "playable"
    recipe, compute = _recipe(family, model.model), choose_compute(training.device)
    if isinstance(model, GeneratorConfig):
        decoded, classes = load_training_footage(paths, model, footage)
        clips, validation = split_by_class(decoded, model, classes)
    else:
        decoded, classes = load_playable_footage(paths, model, footage), []
        clips, validation = split_at_pace(decoded, model, recipe.clip_length)

    settings = Settings(
        family=family,
        model=asdict(model),
        footage=decoded.view,
        training={"minutes": training.minutes, "steps": training.steps, "seed": training.seed},
        videos=decoded.listing(),
        classes=classes,
        sources=[run.way_to(path) for path in paths],
        times=footage.times,
        val=run.way_to(footage.val) if footage.val and footage.val != NO_VALIDATION else footage.val,
    )
    difference = team.from_leader(lambda: settings).difference(settings)
    require(not difference, f"process {team.rank()} differs from the first: {difference}")
    checkpoint = team.from_leader(lambda: run.resume(settings))
    if checkpoint and training.progress(checkpoint.step, checkpoint.seconds) >= 1:
        console.print("This run has spent its budget. Raise --minutes or --steps to train it further.")
        return settings

    height, width = clips.frames.shape[1:3]
    with (
        Stopwatch(checkpoint.seconds if checkpoint else 0) as clock,
        torch.random.fork_rng([compute.device] if compute.is_cuda else []),
        reusing_memory(),
    ):
        torch.manual_seed(training.seed)
        learner = recipe.learner(_network(settings), clips, compute)
        team.align(learner)
        console.print(
            f"Learning from {len(clips):,} frames at {width}x{height} and {decoded.view.fps:.4g} fps, "
            f"with {len(validation or []):,} more held out.\nUsing {compute}."
        )
        Trainer(learner, clips, validation, run, settings, training, compute).train(checkpoint, clock)
    return settings


def _model(run: Run, settings: Settings, weights: Tensors, device: str) -> PlayableModel | GeneratorModel:
    try:
        with torch.random.fork_rng([]):
            network = _network(settings)
    except (KeyError, TypeError) as error:
        raise MutoscopeError(f"{run.settings_file} is damaged: {error}") from error
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise MutoscopeError(f"{run.model_file} does not match {run.settings_file}") from error
    if isinstance(network, GeneratorNetwork):
        return GeneratorModel(network, settings.classes, settings.footage.fps, choose_compute(device))
    return PlayableModel(network, settings.footage)


def _network(settings: Settings) -> PlayableNetwork | GeneratorNetwork:
    build = _recipe(settings.family, settings.model["model"]).network
    if settings.family == "playable":
        return build(PlayableConfig(**settings.model), settings.footage.size)
    config = GeneratorConfig(**settings.model)
    return build(config, picture_size(config, settings.footage), len(settings.classes))


def _recipe(family: str, model: str) -> Recipe:
    name = f"{family} {model}"
    require(name in MODELS, f"unknown model: {name}; this version has {', '.join(MODELS)}")
    return MODELS[name]
