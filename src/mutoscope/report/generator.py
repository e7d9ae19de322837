"""Scoring a generator against real clips, with the floors and controls that give the figures their scale."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mutoscope.console import with_progress
from mutoscope.generator.config import CLIP_FRAMES, SamplingConfig
from mutoscope.generator.model import GeneratorModel
from mutoscope.metrics.classifier import ClipClassifier
from mutoscope.metrics.distributions import (
    frechet_distance,
    inception_score,
    kernel_distance,
    precision_and_recall,
)
from mutoscope.metrics.extractors import I3D, Extractor, load_extractor
from mutoscope.metrics.nearest import Nearest, nearest_clips, thumbnails
from mutoscope.report.config import ScoringConfig
from mutoscope.report.footage import RealClips
from mutoscope.report.fvd import standard_fvd
from mutoscope.report.unseen import pretext_accuracy, unseen_batches
from mutoscope.training.devices import choose_compute
from mutoscope.video.clips import Clips
from mutoscope.video.framing import Frames

Figures = dict[str, float]

_COUNT = 256
_NEAREST_CLIPS = 512  # of each sample; the search covers every training window


@dataclass(frozen=True)
class _Sample:
    features: NDArray[np.float32]
    labels: NDArray[np.int64]
    movement: float
    thumbnails: torch.Tensor


class Yardstick:
    """The real side of an evaluation, which models trained on the same footage can share."""

    def __init__(self, real: RealClips, scoring: ScoringConfig, extractor: Extractor | None = None) -> None:
        self._real, self._scoring, self._count = real, scoring, scoring.count or _COUNT
        device = choose_compute(scoring.device).device
        self._i3d = I3D(Path(scoring.i3d), device) if scoring.i3d else None
        self._extractor = extractor or load_extractor(scoring.extractor, device)
        self._windows = self._draw(real.reference, seed=0)
        self._reference = self._sample_real(real.reference, self._windows, "Real clips")
        self._overlapping = np.abs(self._windows[:, :1] - self._windows[:, 0]) < CLIP_FRAMES
        known = self._reference.labels >= 0
        features, labels = self._reference.features[known], self._reference.labels[known]
        videos = real.reference.span_numbers(self._windows[known, 0])
        self._classifier = ClipClassifier(features, labels, videos) if len(set(labels)) > 1 else None

    def measure(self, model: GeneratorModel) -> dict[str, Any]:
        count, seeds = self._count, range(self._scoring.seeds)
        by_seed: dict[str, list[float]] = defaultdict(list)
        for seed in seeds:
            sampling = SamplingConfig(count, seed=seed)
            sample = self._sample(model.stream(sampling), model.labels(sampling), f"Seed {seed}")
            for name, value in (self._compare(sample) | self._novelty(sample)).items():
                by_seed[name].append(value)
        if not model.classes:
            by_seed.pop("class_accuracy", None)
        real = dict(self._floor)
        if self._i3d:
            by_seed["fvd"], real["fvd"] = standard_fvd(self._i3d, model, self._real.reference, seeds)
        return {
            "family": "generator",
            "model": model.network.config.model,
            "pretext": model.network.config.pretext,
            "extractor": self._extractor.name,
            "i3d": self._i3d and self._i3d.name,
            "reference": self._real.source,
            "count": count,
            "seeds": len(seeds),
            "generated": {
                name: {
                    "mean": float(np.mean(values)),
                    "std": float(np.std(values, ddof=1)) if len(seeds) > 1 else None,
                }
                for name, values in by_seed.items()
            },
            "real": real,
            "controls": self._controls,
            "unseen": self._on_unseen(model),
        }

    def _compare(self, sample: _Sample) -> Figures:
        real, features = self._reference.features, sample.features
        precision, recall = precision_and_recall(real, features, self._overlapping)
        figures = {
            "frechet_distance": frechet_distance(real, features),
            "kernel_distance": kernel_distance(real, features),
            "precision": precision,
            "recall": recall,
        }
        if self._classifier:
            figures["inception_score"] = inception_score(self._classifier.probabilities(features))
            figures["class_accuracy"] = self._classifier.accuracy(features, sample.labels)
        return figures | {"movement": sample.movement}

    def _novelty(self, sample: _Sample) -> Figures:
        if not (training := self._real.training):
            return {}
        nearest = nearest_clips(sample.thumbnails, training)
        return _median_distance(nearest) | _coverage(nearest.starts, sample.labels[:_NEAREST_CLIPS], training)

    @cached_property
    def _second_windows(self) -> NDArray[np.int64]:
        return self._draw(self._real.reference, seed=1)

    @cached_property
    def _floor(self) -> Figures:
        """What a second sample of the real clips scores."""
        figures = self._compare(self._sample_real(self._real.reference, self._second_windows, "The floor"))
        if training := self._real.training:
            windows = self._draw(training, seed=1)[:_NEAREST_CLIPS]
            queries = torch.stack([thumbnails(training.frames[window]) for window in windows])
            figures |= _median_distance(nearest_clips(queries, training, windows[:, 0]))
            figures |= _coverage(windows[:, 0], training.labels_at(windows[:, 0]), training)
        return figures

    @cached_property
    def _controls(self) -> dict[str, Figures]:
        """Real clips with their motion spoilt: an extractor that sees it puts them far above the floor."""
        frames, windows, controls = self._real.reference.frames, self._second_windows, {}
        spoilt = {
            "frozen": windows[:, [CLIP_FRAMES // 2] * CLIP_FRAMES],
            "shuffled": np.random.default_rng(0).permuted(windows, axis=1),
        }
        for name, order in spoilt.items():
            features = self._extractor(frames[window] for window in with_progress(list(order), name.title()))
            controls[name] = {"frechet_distance": frechet_distance(self._reference.features, features)}
        return controls

    def _on_unseen(self, model: GeneratorModel) -> Figures:
        figures: Figures = {}
        if self._classifier and (accuracy := self._classifier.accuracy_on_unseen) is not None:
            figures["class_accuracy"] = accuracy
        unseen, count = self._real.unseen, min(self._count, _NEAREST_CLIPS)
        if not unseen:
            return figures
        if (accuracy := pretext_accuracy(model, unseen, count)) is not None:
            figures["pretext_accuracy"] = accuracy
        if self._real.training:
            queries = [thumbnails(clip) for batch, _ in unseen_batches(unseen, count) for clip in batch]
            figures |= _median_distance(nearest_clips(torch.stack(queries), self._real.training))
        return figures | {"videos": sum(len(clips.spans) for clips in unseen)}

    def _draw(self, clips: Clips, seed: int) -> NDArray[np.int64]:
        return clips.indices(self._count, CLIP_FRAMES, np.random.default_rng(seed))

    def _sample_real(self, clips: Clips, windows: NDArray[np.int64], title: str) -> _Sample:
        return self._sample(
            (clips.frames[window] for window in windows), clips.labels_at(windows[:, 0]), title
        )

    def _sample(self, clips: Iterable[Frames], labels: NDArray[np.int64], title: str) -> _Sample:
        movements, small = [], []

        def noted() -> Iterator[Frames]:
            for number, clip in zip(with_progress(range(len(labels)), title), clips, strict=True):
                pictures = thumbnails(clip)
                movements.append(pictures.diff(dim=0).square().mean().sqrt().item())
                small.extend([pictures] if number < _NEAREST_CLIPS else [])
                yield clip

        features = self._extractor(noted())
        return _Sample(features, labels, float(np.mean(movements)), torch.stack(small))


def _median_distance(nearest: Nearest) -> Figures:
    distance = float(np.median(nearest.distances))
    return {"nearest_distance": distance} if np.isfinite(distance) else {}


def _coverage(starts: NDArray[np.int64], labels: NDArray[np.int64], training: Clips) -> Figures:
    """How many of its own training videos the least varied class comes nearest to."""
    videos, right = training.span_numbers(starts), training.labels_at(starts) == labels
    return {"videos_shown": min(len(set(videos[right & (labels == label)])) for label in set(labels))}
