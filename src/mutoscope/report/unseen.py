"""What can be measured on videos that a generator never saw."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray

from mutoscope.generator.config import CLIP_FRAMES
from mutoscope.generator.model import GeneratorModel
from mutoscope.video.clips import Clips
from mutoscope.video.framing import Frames

_BATCH = 16


def unseen_batches(unseen: list[Clips], count: int) -> Iterator[tuple[Frames, NDArray[np.int64]]]:
    """About `count` clips with their labels, always the same ones. An unknown class counts as the first."""
    rng, windows = np.random.default_rng(0), [len(clips.starts(CLIP_FRAMES)) for clips in unseen]
    for clips, own in zip(unseen, windows, strict=True):
        indices = clips.indices(-(-count * own // sum(windows)), CLIP_FRAMES, rng)
        for batch in np.split(indices, range(_BATCH, len(indices), _BATCH)):
            yield clips.frames[batch], clips.labels_at(batch[:, 0]).clip(min=0)


@torch.inference_mode()
def pretext_accuracy(model: GeneratorModel, unseen: list[Clips], count: int) -> float | None:
    device, results = model.compute.device, []
    with torch.random.fork_rng([device] if model.compute.is_cuda else []):
        torch.manual_seed(0)
        for frames, labels in unseen_batches(unseen, count):
            batch = (torch.from_numpy(part).to(device) for part in (frames, labels))
            if (right := model.network.pretext_accuracy(*batch)) is None:
                return None
            results += [right.item()] * len(frames)
    return float(np.mean(results))
