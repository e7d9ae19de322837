"""From the agent's track to the fast model's actions."""

import numpy as np
import scipy
import torch
from torch import Tensor

from mutoscope.playable.directions import cluster_steps, straighten
from mutoscope.playable.fast.motion import LONGEST_STEP
from mutoscope.playable.fast.network import FastNetwork
from mutoscope.playable.fast.tracks import Tracks

_SPELL = 16  # steps
_RESTING = 0.5  # of the usual speed
_TRIMMED = 0.2  # of an action's steps at each extreme, which are often a change of look, as in a turn


def set_actions(network: FastNetwork, poses: Tensor, tracks: Tracks) -> None:
    """Cluster the agent's steps in `poses` (clips, time, members, 3)."""
    steps = poses[:, :, 0, :2].diff(dim=1)
    # Cuts, and frames in which the tracker loses the agent, are far faster than any real step.
    tracks.longest_step.fill_(LONGEST_STEP * network.cell)
    if len(speeds := steps[tracks.followed(poses)].norm(dim=-1)):
        tracks.longest_step.clamp_(max=max(network.cell, 2.5 * speeds.quantile(0.95).item()))
    followed = tracks.followed(poses)
    weights = _persistence(steps * followed[..., None])
    steps = steps[followed] if followed.any() else torch.zeros(1, 2)

    points, count = (steps * weights).numpy(), len(network.centres)
    centres = cluster_steps(points, count)
    restless = np.linalg.norm(centres[0]) > _RESTING * np.median(np.linalg.norm(points, axis=1)) + 0.1
    if restless and count > 2:  # players let go of the keys all the same
        centres = np.concatenate([[[0, 0]], cluster_steps(points, count - 1)])
    network.axis_weights.copy_(weights)
    network.centres.copy_(torch.from_numpy(centres) / weights)
    actions = network.classify(steps.to(network.centres.device)).cpu()
    shares = actions.bincount(minlength=len(centres)) / len(actions)
    usual = [
        scipy.stats.trim_mean(steps[actions == action] * weights, _TRIMMED) if shares[action] else centre
        for action, centre in enumerate(centres)
    ]
    usual[0] *= centres[0].any()
    network.shares.copy_(shares)
    network.movements.copy_(torch.from_numpy(straighten(np.array(usual), shares.numpy())) / weights)


def _persistence(steps: Tensor) -> Tensor:
    """How well steps along each axis add up to travel, over the better one. A walker's bob does not."""
    spells = steps.unfold(1, min(_SPELL, steps.shape[1]), 1)
    straightness = spells.sum(-1).abs().sum((0, 1)) / (spells.abs().sum((0, 1, 3)) + 1e-6) + 1e-3
    return (straightness / straightness.max()).clamp(min=0.25)
