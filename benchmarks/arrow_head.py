"""Can a discriminator learn the arrow of time from some people, and see it in others?

It learns that task alone. Each third of the people is held out in turn, so every person is tested once.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mutoscope import FootageConfig, GeneratorConfig
from mutoscope.api import MODELS
from mutoscope.comparison.results import difference
from mutoscope.generator.config import CLIP_FRAMES
from mutoscope.generator.fast.critic import glances
from mutoscope.generator.fast.network import FastGenerator
from mutoscope.generator.fast.pictures import as_picture
from mutoscope.generator.footage import as_clips, load_training_footage, picture_size
from mutoscope.generator.network import GeneratorNetwork, pick, to_signal
from mutoscope.training.devices import choose_compute
from mutoscope.video.clips import Clips
from mutoscope.video.finding import Video

_FOLDS, _STEPS, _RATE = 3, 1500, 1e-3
_GAITS = {"walk", "run"}
_LOOKS = 4  # at each clip, since the fast model sees only some of its frames


def report_heads(videos: Path, config: GeneratorConfig, framing: FootageConfig) -> None:
    footage, _ = load_training_footage([videos], config, framing)
    spans = {video: span for video, span in footage.videos.items() if len(span) >= CLIP_FRAMES}
    clips, people = as_clips(footage, [], config, []), sorted(set(map(_person, spans)))
    seen, unseen = [], {}
    for fold in range(_FOLDS):
        torch.manual_seed(fold)
        network = MODELS[f"generator {config.model}"].network(config, picture_size(config, footage.view), 0)
        held = [video for video in spans if _person(video) in people[fold::_FOLDS]]
        training = replace(clips, spans=[span for video, span in spans.items() if video not in held])
        seen.append(_learn(network, training, np.random.default_rng(fold)))
        unseen |= {video: _accuracy(network, replace(clips, spans=[spans[video]])) for video in held}

    print(f"\n{config.model}'s arrow head is right on {np.mean(seen):.1%} of its last training clips.\n")
    print("| Unseen people's videos | Right | 95% margin, over people |\n|---|---|---|")
    classes = sorted({video.label for video in spans})
    groups = {"All": set(classes), "Walking and running": _GAITS, "The others": set(classes) - _GAITS}
    for title, labels in (groups | {name: {name} for name in classes}).items():
        by_person = defaultdict(list)
        for video, right in unseen.items():
            if video.label in labels:
                by_person[_person(video)].append(right)
        right = difference([float(np.mean(own)) for own in by_person.values()], 0.0)
        print(f"| {title} | {right.mean:.1%} | {right.margin:.1%} |", flush=True)


def _learn(network: GeneratorNetwork, clips: Clips, rng: np.random.Generator) -> float:
    fast = isinstance(network, FastGenerator)
    critic, compute = network.critic if fast else network.video_critic, choose_compute("cpu")
    optimizer, right = torch.optim.Adam(critic.parameters(), _RATE, (0.5, 0.999), fused=True), []
    for _ in range(_STEPS):
        frames = torch.from_numpy(clips.sample(12 if fast else 4, CLIP_FRAMES, rng))
        times, strides = glances(len(frames), frames.device)
        shown = (as_picture(pick(frames, times)), strides) if fast else (to_signal(frames), _no_class(frames))
        with compute.autocast():
            terms = critic.generator_losses(*shown)
        optimizer.zero_grad()
        terms["pretext"].backward()
        optimizer.step()
        right.append(terms["accuracy"].item())
    return float(np.mean(right[-_STEPS // 10 :]))


@torch.no_grad()
def _accuracy(network: GeneratorNetwork, video: Clips) -> float:
    frames = torch.from_numpy(video.frames[video.starts(CLIP_FRAMES)[:, None] + np.arange(CLIP_FRAMES)])
    looks = range(_LOOKS if isinstance(network, FastGenerator) else 1)
    return float(np.mean([network.eval().pretext_accuracy(frames, _no_class(frames)) for _ in looks]))


def _no_class(frames: Tensor) -> Tensor:
    return torch.zeros(len(frames), dtype=torch.long)


def _person(video: Video) -> str:
    return video.path.name.partition("_")[0]
