"""Figures that cross the picture are drawn at its centre, and then moved: one drawing serves every place."""

import numpy as np
import scipy
import torch
from numpy.typing import NDArray
from torch import Tensor

from mutoscope.video.framing import Frames

_NOISE_LEVEL = 24  # of 255
_SMOOTHING_FRAMES = 15  # about a stride, so that swinging limbs do not shake the path
_LEAST_PRESENCE = 0.6  # share of the frames in which the figure must show
_LEAST_RANGE, _LEAST_RANGE_IN_SPREADS = 0.2, 4  # of the picture, and of the figure's own spread


def find_path(frames: Frames, backdrop: Frames) -> NDArray[np.float64] | None:
    """The moving figure's offset from the centre, (time, xy) in pixels, or None unless one travels."""
    step = max(1, min(backdrop.shape[:2]) // 32)
    change = np.abs(frames[:, ::step, ::step].astype(np.int16) - backdrop[::step, ::step])
    moving = np.maximum(np.maximum(change[..., 0], change[..., 1]), change[..., 2]) > _NOISE_LEVEL
    mass = moving.sum((1, 2))
    shows = mass > max(0.25 * np.quantile(mass, 0.75), 1)
    if shows.mean() < _LEAST_PRESENCE:
        return None
    path, travels = [], False
    for profile, side in (moving.sum(1), backdrop.shape[1]), (moving.sum(2), backdrop.shape[0]):
        weights, places = profile[shows] / mass[shows, None], np.arange(0, side, step) - (side - 1) / 2
        centres = weights @ places
        spread = np.median(np.sqrt((weights * (places - centres[:, None]) ** 2).sum(1)))
        centres = np.interp(np.arange(len(frames)), np.flatnonzero(shows), centres)
        path.append(scipy.signal.savgol_filter(centres, _SMOOTHING_FRAMES, 1))
        travels |= np.ptp(path[-1]) > max(_LEAST_RANGE * side, _LEAST_RANGE_IN_SPREADS * spread)
    return np.stack(path, 1) if travels else None


def shift(planes: Tensor, offsets: Tensor) -> Tensor:
    """Move (..., channels, height, width) by (..., xy) pixels, bilinearly. Zeros come in at the edges."""

    def weights(side: int, offset: Tensor) -> Tensor:
        places = torch.arange(side, device=planes.device)
        distances = places[:, None] - places - offset[..., None, None]
        return (1 - distances.abs()).clamp(min=0).to(planes.dtype)

    channels, height, width = planes.shape[-3:]
    across = planes.flatten(-3, -2) @ weights(width, offsets[..., 0]).mT
    return weights(height, offsets[..., 1]).unsqueeze(-3) @ across.unflatten(-2, (channels, height))
