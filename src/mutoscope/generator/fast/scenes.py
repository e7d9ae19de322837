"""The training footage as scenes: stretches short enough for one content code to describe."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mutoscope.console import with_progress
from mutoscope.generator.config import CLIP_FRAMES
from mutoscope.generator.fast.grain import measure_grain
from mutoscope.generator.fast.travel import find_path, shift
from mutoscope.generator.network import to_pixels, to_signal
from mutoscope.video.clips import Clips

_MOST_WINDOWS = 144  # in a scene
_GLIMPSES = 9  # frames that make a scene's backdrop and portrait


class Scene(NamedTuple):
    span: range
    label: int
    looks: Tensor  # uint8 (2, height, width, RGB): the median frame, and the mean one around the figure
    path: Tensor  # (time, xy); zero unless the figure travels
    travels: bool
    grain: float  # the deviation of the camera's noise, in levels of 255


class Scenes:
    def __init__(self, clips: Clips) -> None:
        spans = []
        for span in sorted(clips.spans, key=lambda span: span.start):
            windows = max(len(span) - CLIP_FRAMES + 1, 0)
            cuts = np.linspace(0, windows, -(-windows // _MOST_WINDOWS) + 1).astype(int)
            # Neighbours overlap, so that every window lies whole in the last scene that starts before it.
            spans += [span[start : stop + CLIP_FRAMES - 1] for start, stop in pairwise(cuts)]
        # Two blocks hold all that is kept. Scattered among the surveys' arrays, it would pin their memory.
        looks = torch.empty(len(spans), 2, *clips.frames.shape[1:], dtype=torch.uint8)
        paths = torch.empty(sum(map(len, spans)), 2).split([len(span) for span in spans])
        surveys = (_survey(clips, span) for span in with_progress(spans, "Surveying"))
        self.all = [
            scene._replace(looks=own.copy_(scene.looks), path=path.copy_(scene.path))
            for scene, own, path in zip(surveys, looks, paths, strict=True)
        ]
        self._starts = np.array([span.start for span in spans])

    def around(self, indices: NDArray[np.int64]) -> tuple[Tensor, Tensor, Tensor]:
        """Windows' looks (batch, 2, height, width, RGB), paths (batch, time, xy) and grain (batch, 1)."""
        scenes = [self.all[number] for number in self._starts.searchsorted(indices[:, 0], "right") - 1]
        paths = [scene.path[frames - scene.span.start] for scene, frames in zip(scenes, indices, strict=True)]
        grain = torch.tensor([[scene.grain] for scene in scenes])
        return torch.stack([scene.looks for scene in scenes]), torch.stack(paths), grain


def _survey(clips: Clips, span: range) -> Scene:
    frames = clips.frames[span.start : span.stop]
    glimpsed = np.linspace(0, len(span) - 1, _GLIMPSES).astype(int)
    glimpses = frames[glimpsed]
    backdrop = np.sort(glimpses, 0)[_GLIMPSES // 2]
    found = find_path(frames, backdrop)
    path = torch.zeros(len(span), 2) if found is None else torch.from_numpy(found).float()
    portrait = to_pixels(shift(to_signal(torch.from_numpy(glimpses)), -path[glimpsed]).mean(0))
    looks = torch.stack([torch.from_numpy(backdrop), portrait])
    grain = measure_grain(glimpses[:-1], frames[glimpsed[:-1] + 1])
    return Scene(span, int(clips.labels_at(np.array(span.start))), looks, path, found is not None, grain)
