"""What the fast model takes from the footage by counting, not by gradient descent."""

from collections.abc import Callable
from itertools import cycle

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mutoscope.errors import require
from mutoscope.nn.cells import to_cells
from mutoscope.playable.directions import cluster_steps, straighten
from mutoscope.playable.fast.entrances import find_entrances, usual_wait
from mutoscope.playable.fast.motion import LONGEST_STEP, NOISE_LEVELS, distances, moving_cells, typical_extent
from mutoscope.playable.fast.network import FastNetwork
from mutoscope.playable.fast.predictor import CONTEXT
from mutoscope.playable.network import centrality
from mutoscope.video.clips import Clips

# How much footage each survey looks at, so that it takes a moment at any picture size.
_SCENE_PIXELS, _PLAY_PIXELS = 4_000_000, 100_000_000
_CLIP_FRAMES = 48


def survey_scene(network: FastNetwork, clips: Clips) -> int:
    """Set the background and the contrast. Returns how many cells long moving things are."""
    before, after = _sample_pairs(network, clips)
    change = (after.maximum(before) - after.minimum(before)).amax(-1)
    moved = change[change > NOISE_LEVELS].float()
    require(len(moved) >= 8, "the footage has no motion to learn from")
    network.contrast.copy_(moved.square().mean().sqrt())
    network.background.copy_(to_cells(before[:128].median(0).values, network.cell))
    extent = typical_extent(moving_cells(before, after, network.cell))
    network.agent_radius.fill_(extent / 2 + 0.5)
    return extent


def centre_on_agent(network: FastNetwork, clips: Clips) -> None:
    """Move the position to the agent's middle. From a person's head, the predictor cannot reach the feet."""
    before, after = _sample_pairs(network, clips)
    positions = network.locate(after.to(network.centres.device)).cpu()
    reach = distances(positions, positions, network.rows, network.columns, network.cell)
    own = moving_cells(before, after, network.cell) & (reach <= 2 * network.agent_radius.item())
    frames, rows, columns = own.nonzero().unbind(1)
    offsets = torch.stack([columns, rows], 1) + 0.5 - positions[frames] / network.cell
    if len(offsets):
        network.tracker.shift(offsets.median(0).values.trunc())


def survey_play(network: FastNetwork, clips: Clips, track: Callable[[NDArray[np.int64]], Tensor]) -> None:
    """Set what follows from the agent's positions: actions, bounds, start moments and entrances."""
    length = min(_CLIP_FRAMES, int(np.quantile([len(span) for span in clips.spans], 0.25)))
    budget = max(1000, _PLAY_PIXELS // (network.size.width * network.size.height))
    indices = clips.indices(min(budget, 3 * len(clips), 12_000) // length, length, np.random.default_rng(0))
    tracks = track(indices)  # (clips, time, xy)
    smooth = _set_actions(network, tracks)

    def frames(numbers: NDArray[np.int64]) -> Tensor:
        return torch.from_numpy(clips.frames[numbers])

    moving = torch.stack([moving_cells(clip[:-1], clip[1:], network.cell) for clip in map(frames, indices)])
    gaps = distances(tracks[:, :-1], tracks[:, 1:], network.rows, network.columns, network.cell)
    gaps -= network.agent_radius.item()
    others = moving & (gaps > 0)

    # The best starts show the agent moving, with room on all sides, and have much going on for long.
    central = centrality(tracks[:, CONTEXT - 1], network.bounds.cpu(), network.cell)
    lively = others.flatten(2).any(2).cumprod(1).sum(1) / length
    shown = (moving & ~others)[:, : CONTEXT - 1].flatten(1).any(1) & smooth[:, :CONTEXT].all(1)
    best = (3 * shown + 2 * central + lively).argsort(descending=True, stable=True).numpy()
    network.starts.copy_(frames(np.resize(indices[best, :CONTEXT], network.starts.shape[:2])))

    entrances = network.entrances
    entrances.changes.zero_()
    entrances.patience.fill_(usual_wait(others))
    found = find_entrances(others, gaps > 2, smooth)
    for slot, (clip, step, cells) in zip(entrances.changes[1:], cycle(found)):
        foreground = network.foreground(frames(indices[clip, step : step + CONTEXT + 1]).to(slot.device))
        slot.copy_((foreground[1:] - foreground[0]) * cells[..., None].to(slot.device))


def _sample_pairs(network: FastNetwork, clips: Clips) -> tuple[Tensor, ...]:
    count = min(1024, max(64, _SCENE_PIXELS // (network.size.width * network.size.height)))
    return torch.from_numpy(clips.sample(count, 2, np.random.default_rng(0))).unbind(1)


def _set_actions(network: FastNetwork, tracks: Tensor) -> Tensor:
    """Cluster the agent's steps. Returns which of them (clips, steps) are real."""
    steps = tracks.diff(dim=1)
    speeds = steps.norm(dim=-1)
    # Cuts, and frames in which the tracker loses the agent, are far faster than any real step.
    limit = (2.5 * speeds.quantile(0.95)).clamp(network.cell, LONGEST_STEP * network.cell)
    smooth = speeds <= limit.maximum(speeds.min())
    centres = cluster_steps(steps[smooth].numpy(), len(network.centres))
    network.centres.copy_(torch.from_numpy(centres))
    actions = network.classify(steps[smooth].to(network.centres.device))
    network.shares.copy_(actions.bincount(minlength=len(centres)) / len(actions))
    network.movements.copy_(torch.from_numpy(straighten(centres, network.shares.cpu().numpy())))
    network.bounds.copy_(tracks[:, 1:][smooth].quantile(torch.tensor([0.005, 0.995]), dim=0))
    return smooth
