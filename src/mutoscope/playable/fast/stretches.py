"""Unbroken pieces of the footage, laid end to end. `joined` says which moments lead on to the next."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mutoscope.video.clips import Clips


def tiles(clips: Clips, length: int, frames: int) -> NDArray[np.int64]:
    """Clips that do not overlap, in a random order, with at most about `frames` in all."""
    whole = [
        span[start:][:length] for span in clips.spans for start in range(0, len(span) - length + 1, length)
    ]
    return np.random.default_rng(0).permutation(np.array(whole))[: -(-frames // length)]


def stretches(usable: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The clip and step of `count` `usable` steps, repeated if need be, and which lead on to the next."""
    clip, step = (usable | ~usable.any()).nonzero().unbind(1)
    clip, step = (part[torch.arange(count) % len(part)] for part in (clip, step))
    joined = (clip.roll(-1) == clip) & (step.roll(-1) == step + 1)
    joined[-1] = False
    return clip, step, joined


def stretch_numbers(joined: Tensor) -> Tensor:
    return (~joined).cumsum(0) - (~joined).long()


def nearest(looks: Tensor, moments: Tensor) -> Tensor:
    """The moment that is most like each of `looks`. ONNX has no `cdist`."""
    return (moments.square().sum(1) - 2 * looks @ moments.T).argmin(1)
