"""Finding a small picture in many frames, by weighted normalised cross-correlation.

Frames are foregrounds as planes (frames, RGB, height, width), and templates are (count, RGB, SIDE, SIDE).
"""

from functools import cache
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

RADIUS = 5
SIDE = 2 * RADIUS + 1

_FAINT = 0.01  # the variance below which a patch is mostly noise
_PEAKS = 24  # in a frame
_ALIKE = 0.85
_BLOCK = 4  # pixels: a rival match lies at least this far from the best
_MATCHED_VALUES = 1_000_000  # at a time, which the processor's cache holds

_BELL = torch.exp(-0.5 * (torch.arange(-RADIUS, RADIUS + 1) / 3) ** 2)
_BELL /= _BELL.sum()
_VIGNETTE = _BELL[:, None] * _BELL


class Matches(NamedTuple):
    positions: Tensor  # (..., xy), in pixels
    scores: Tensor  # up to 1
    margins: Tensor  # over the best match elsewhere
    contrasts: Tensor  # of what was matched


def common_looks(planes: Tensor, count: int) -> Tensor:
    """Up to `count` different templates, of the things that stand out most often."""
    variance = _variance(_padded(planes))
    peaks = variance * (variance == F.max_pool2d(variance, 5, 1, 2))
    strengths, places = peaks.flatten(1).topk(min(_PEAKS, peaks[0].numel()))
    frames, ranks = (strengths > _FAINT).nonzero().unbind(1)
    places, width = places[frames, ranks], planes.shape[-1]
    patches = cut(planes, frames, torch.stack([places % width, places // width], 1) + 0.5)
    vectors = (_standardised(patches) * _VIGNETTE.sqrt()).flatten(1)
    alike = (vectors @ vectors.T > _ALIKE).float()
    unclaimed, looks = torch.ones(len(patches)), [patches[:0]]
    while len(looks) <= count and unclaimed.any():
        members = alike[(alike @ unclaimed * unclaimed).argmax()] * unclaimed
        looks.append(patches[members > 0].mean(0, keepdim=True))
        unclaimed -= members
    return torch.cat(looks)


def cut(planes: Tensor, frames: Tensor, positions: Tensor, radius: int = RADIUS) -> Tensor:
    """The patch around each of `positions` (count, xy) in the frames numbered `frames`."""
    span = torch.arange(-radius, radius + 1.0)
    points = positions[:, None, None] + torch.stack(torch.meshgrid(span, span, indexing="xy"), -1)
    grids = 2 * points / torch.tensor(planes.shape[:1:-1]) - 1
    parts = zip(frames.split(64), grids.split(64), strict=True)
    return torch.cat(
        [F.grid_sample(planes[own].float(), grid, "bilinear", "border", False) for own, grid in parts]
    )


def match(planes: Tensor, templates: Tensor, priors: Tensor) -> Matches:
    """Each template's best match in each frame, (frames, templates, ...).

    `priors` (frames, 1, height, width) weigh the places against each other, but are not part of the score.
    """
    kernels = _standardised(templates) * _VIGNETTE
    at_once = max(1, _MATCHED_VALUES // (max(len(templates), 15) * planes[0, 0].numel()))
    found = [
        _match(*parts, kernels) for parts in zip(planes.split(at_once), priors.split(at_once), strict=True)
    ]
    return Matches(*map(torch.cat, zip(*found, strict=True)))


def _match(planes: Tensor, priors: Tensor, kernels: Tensor) -> Matches:
    planes = _padded(planes)
    maps = _correlate(planes, kernels)
    contrasts = (_variance(planes) + _FAINT).sqrt()
    maps *= priors / contrasts
    height, width = maps.shape[2:]
    blocks, places = F.max_pool2d(maps, _BLOCK, ceil_mode=True, return_indices=True)
    scores, block = blocks.flatten(2).max(2)
    place = places.flatten(2).gather(2, block[..., None])[..., 0]
    x, y = place % width, place // width
    nearby = ((places % width - x[..., None, None]).abs() <= _BLOCK) & (
        (places // width - y[..., None, None]).abs() <= _BLOCK
    )
    rivals = blocks.masked_fill(nearby, 0).amax((2, 3))

    frames, looks = torch.arange(len(maps))[:, None], torch.arange(len(kernels))

    def vertex(dx: int, dy: int) -> Tensor:
        """Of the parabola through the best score and its two neighbours."""
        before, after = (
            maps[frames, looks, (y + side * dy).clamp(0, height - 1), (x + side * dx).clamp(0, width - 1)]
            for side in (-1, 1)
        )
        return 0.5 * (after - before) / (2 * scores - before - after + 1e-6)

    positions = torch.stack([x + vertex(1, 0), y + vertex(0, 1)], -1) + 0.5
    return Matches(positions, scores / priors[frames, 0, y, x], scores - rivals, contrasts[frames, 0, y, x])


def _correlate(planes: Tensor, kernels: Tensor) -> Tensor:
    if len(kernels) > 1:
        return F.conv2d(planes.contiguous(memory_format=torch.channels_last), kernels)
    # Processors work on many channels at once, so for one kernel, the frames stand in for them.
    channels = planes.flatten(0, 1)[None].contiguous(memory_format=torch.channels_last)
    maps = F.conv2d(channels, kernels.transpose(0, 1).repeat(len(planes), 1, 1, 1), groups=channels.shape[1])
    return maps[0].contiguous().unflatten(0, (-1, 3)).sum(1, keepdim=True)


def _standardised(patches: Tensor) -> Tensor:
    centred = patches - (patches * _VIGNETTE).sum((2, 3), keepdim=True)
    return centred / ((centred.square() * _VIGNETTE).sum((1, 2, 3), keepdim=True) + 1e-9).sqrt()


def _padded(planes: Tensor) -> Tensor:
    return F.pad(planes.float(), (RADIUS,) * 4, "replicate")


def _variance(padded: Tensor) -> Tensor:
    """Under the vignette around each pixel, summed over the colours."""
    moments = torch.cat([padded, padded.square().sum(1, keepdim=True)], 1)
    moments = _smoother(padded.shape[2]).T @ moments @ _smoother(padded.shape[3])
    return (moments[:, 3:] - moments[:, :3].square().sum(1, keepdim=True)).clamp(min=0)


@cache
def _smoother(length: int) -> Tensor:
    return F.conv1d(torch.eye(length)[:, None], _BELL[None, None])[:, 0]
