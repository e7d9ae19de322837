"""A trained generator as users meet it: a seed in, NumPy clips out."""

import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mutoscope.errors import require
from mutoscope.generator.config import CLIP_FRAMES, SamplingConfig
from mutoscope.generator.network import GeneratorNetwork
from mutoscope.training.devices import Compute
from mutoscope.video.framing import Frames

_LABEL, _CONTENT, _MOTION = range(3)  # each clip has a stream of chance for each
_PLANNED_CLIPS = 128
_DRAWN_PIXELS = 8 * CLIP_FRAMES * 64 * 64  # at a time on a CPU, which its cache holds


class GeneratorModel:
    def __init__(self, network: GeneratorNetwork, classes: list[str], fps: float, compute: Compute) -> None:
        self.network = network.eval().requires_grad_(False).to(compute.device)
        self.classes, self.size, self.fps, self.compute = classes, network.size, fps, compute
        self._bounds = network.shares.cpu().numpy().cumsum(dtype=np.float64)[:-1]

    def generate(
        self,
        count: int = 1,
        label: str | None = None,
        frames: int = CLIP_FRAMES,
        seed: int = 0,
        vary: Literal["both", "motion", "content"] = "both",
        towards: int | None = None,
    ) -> Frames:
        """New clips: uint8 (count, frames, height, width, RGB). `SamplingConfig` explains the arguments."""
        sampling = SamplingConfig(count, label, frames, seed, vary, towards)
        clips = np.empty((count, frames, self.size.height, self.size.width, 3), np.uint8)
        for slot, clip in zip(clips, self.stream(sampling), strict=True):
            slot[:] = clip
        return clips

    def labels(self, sampling: SamplingConfig) -> NDArray[np.int64]:
        """Each clip's class, as an index into `classes`."""
        if sampling.label is not None:
            label = unicodedata.normalize("NFC", str(sampling.label))
            known = f"use {', '.join(self.classes)}" if self.classes else "this model has no classes"
            require(label in self.classes, f"unknown label {label!r}; {known}")
            return np.full(sampling.count, self.classes.index(label))
        related = sampling.vary != "both" or sampling.towards is not None
        chance = np.random.default_rng([sampling.seed, _LABEL]).random(1 if related else sampling.count)
        return np.broadcast_to(self._bounds.searchsorted(chance, "right"), sampling.count).copy()

    def stream(self, sampling: SamplingConfig) -> Iterator[Frames]:
        """The clips of `generate` one by one, for more than fit in memory."""
        labels = torch.from_numpy(self.labels(sampling)).to(self.compute.device)
        require(
            sampling.vary == "both" or self.network.separates_motion,
            f"{self.network.config.model} has one code for content and motion, so --vary cannot part them",
        )
        return islice(self._clips(sampling, labels), sampling.count)

    def _clips(self, sampling: SamplingConfig, labels: Tensor) -> Iterator[Frames]:
        # Batches have sizes that do not depend on the count, because rounding depends on a batch's size.
        pixels = sampling.frames * self.size.width * self.size.height
        at_once = max(1, _DRAWN_PIXELS * (16 if self.compute.is_cuda else 1) // pixels)
        group = at_once * max(
            1, min(_PLANNED_CLIPS, _PLANNED_CLIPS * CLIP_FRAMES // sampling.frames) // at_once
        )
        for start in range(0, sampling.count, group):
            numbers = np.arange(start, start + group).clip(max=sampling.count - 1)
            content, motion = self._codes(sampling, numbers, own := labels[numbers])
            for part in (slice(first, first + at_once) for first in range(0, group, at_once)):
                with torch.inference_mode(), self.compute.autocast():
                    clips = self.network.draw(
                        content[part], motion[part], own[part], sampling.frames
                    ).contiguous()
                yield from clips.cpu().numpy()

    @torch.inference_mode()
    def _codes(
        self, sampling: SamplingConfig, numbers: NDArray[np.int64], labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        def plan(
            content: tuple[int, NDArray[np.int64]], motion: tuple[int, NDArray[np.int64]]
        ) -> tuple[Tensor, Tensor]:
            content_noise = self._noise(*content, _CONTENT, self.network.content_size)
            motion_noise = self._noise(*motion, _MOTION, self.network.motion_size(sampling.frames))
            return self.network.plan(content_noise, motion_noise, labels, sampling.frames)

        first = sampling.seed, 0 * numbers
        other = (sampling.seed, numbers) if sampling.towards is None else (sampling.towards, 0 * numbers)
        content, motion = plan(first if sampling.vary == "motion" else other, other)
        if sampling.vary != "content" and sampling.towards is None:
            return content, motion
        first_content, first_motion = plan(first, first)
        motion = first_motion if sampling.vary == "content" else motion
        if sampling.towards is None:
            return content, motion
        way = torch.from_numpy(numbers / (sampling.count - 1)).to(content)[:, None]
        return first_content.lerp(content, way), first_motion.lerp(motion, way[..., None])

    def _noise(self, seed: int, numbers: NDArray[np.int64], stream: int, size: int) -> Tensor:
        rows = [
            np.random.default_rng([seed, stream, number]).standard_normal(size, np.float32)
            for number in numbers
        ]
        return torch.from_numpy(np.stack(rows)).to(self.compute.device)
