"""What lies behind the agent: in all the footage, or where videos show different scenes, in each of them.

Backgrounds are cells (..., rows, columns, channels) of grey levels.
"""

import torch
from torch import Tensor

from mutoscope.playable.fast.motion import NOISE_LEVELS

_UNLIKE = 0.05  # of a picture


def median_behind(cells: Tensor, covered: Tensor) -> Tensor:
    """The median of frames, without the pixels (frames, rows, columns, cell × cell) that are `covered`."""
    behind = cells.float().masked_fill(covered.repeat(1, 1, 1, 3) > 0, torch.nan).nanmedian(0).values
    return behind.where(~behind.isnan(), cells.median(0).values)


def scenes_differ(medians: Tensor, background: Tensor) -> bool:
    return bool(((medians - background).abs() > NOISE_LEVELS).float().mean() > _UNLIKE)


def scene_of(cells: Tensor, agent: Tensor, known: Tensor) -> Tensor:
    """The background of single frames: a `known` one, or else the frame with the `agent` painted out."""
    unlike = ((cells[:, None] - known).abs() > 2 * NOISE_LEVELS).float().mean((2, 3, 4)).min(1)
    familiar = (unlike.values < 2 * _UNLIKE + agent.mean((1, 2, 3)) / 2).view(-1, 1, 1, 1)
    return cells.lerp(known[unlike.indices], agent.repeat(1, 1, 1, 3).maximum(familiar)).round()
