"""CADDY's losses on pictures and on actions."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mutoscope.nn.perceptual import Trunk
from mutoscope.playable.caddy.actions import Gaussians

_DEEPER_LAYER_WEIGHT = 2  # the first perceptual layer has 1, as in effect in the authors' release
_LEAST_PROBABILITY = 2.2e-16
_KL_VARIANCE_FLOOR = 0.05


def picture_losses(trunk: Trunk, drawn: list[Tensor], real: Tensor) -> tuple[Tensor, Tensor]:
    """Absolute error in pixels and in the trunk's features, each averaged over the scales of `drawn`."""
    pixel, perceptual = [], []
    for pictures in (scale.flatten(0, 1) for scale in drawn):
        target = F.interpolate(real.flatten(0, 1), pictures.shape[-2:], mode="bilinear")
        pixel.append(F.l1_loss(pictures, target))
        pairs = zip(trunk(pictures), trunk(target), strict=True)
        first, *deeper = (_mean_size(ours - theirs) for ours, theirs in pairs)
        perceptual.append(first + _DEEPER_LAYER_WEIGHT * sum(deeper))
    return torch.stack(pixel).mean(), torch.stack(perceptual).mean()


def _mean_size(maps: Tensor) -> Tensor:
    """Channels are summed first, so that the large maps are never copied to float32."""
    return maps.abs().sum(1).mean(dtype=torch.float32) / maps.shape[1]


def joint_distribution(first: Tensor, second: Tensor) -> Tensor:
    """The symmetric joint (K, K) of two estimates (..., K) of the same actions."""
    joint = (first[..., None] * second[..., None, :]).flatten(0, -3).mean(0)
    return (joint + joint.T) / 2


def mutual_information(joint: Tensor) -> Tensor:
    rows, columns = (joint.sum(axis, keepdim=True).clamp(min=_LEAST_PROBABILITY) for axis in (1, 0))
    joint = joint.clamp(min=_LEAST_PROBABILITY)
    return (joint * (joint.log() - rows.log() - columns.log())).sum()


def prior_divergence(directions: Gaussians) -> Tensor:
    """KL(directions ‖ N(0, I))."""
    mean, variance = directions
    return (mean.square() + variance - 1 - variance.log()).sum(-1).mean() / 2


def state_divergence(drawn: Gaussians, real: Gaussians) -> Tensor:
    """KL(drawn ‖ real), which moves only the drawn frames' means."""
    ours, theirs = drawn.variance.detach(), real.variance.detach()
    spread = ours.clamp(min=_KL_VARIANCE_FLOOR) + (drawn.mean - real.mean.detach()).square()
    return (theirs.log() - ours.log() - 1 + spread / theirs.clamp(min=_KL_VARIANCE_FLOOR)).sum(-1).mean() / 2


def entropy(probabilities: Tensor) -> Tensor:
    return torch.special.entr(probabilities).sum(-1).mean()
