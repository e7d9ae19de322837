"""From the search's matches to frames that the tracker can learn from."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from mutoscope.nn.cells import from_planes, to_cells, to_planes
from mutoscope.playable.fast.camera import shifted
from mutoscope.playable.fast.motion import LONGEST_STEP, box, moving_cells
from mutoscope.playable.fast.network import FastNetwork
from mutoscope.playable.fast.scenes import median_behind
from mutoscope.playable.fast.search import choose_cast
from mutoscope.playable.fast.stage import Member, Stage, looks_around
from mutoscope.playable.fast.stances import weigh
from mutoscope.playable.fast.tracker import CAST, Label
from mutoscope.video.clips import Clips

_CLIPS, _CLIP_FRAMES = 96, 20
_SURE, _LIKELY = 0.85, 0.68  # likenesses
_BACKGROUND_FRAMES = 128
_LONGEST_GAP = 8  # frames


class Lessons(NamedTuple):
    indices: NDArray[np.int64]  # (frames,), in the footage
    positions: Tensor  # (frames, members, xy)
    labels: Tensor  # (frames, members)


def find_cast(network: FastNetwork, clips: Clips) -> Lessons:
    """Find the cast, and set their sizes in `network`."""
    scrolling = network.needs.scrolling
    # In a scrolling world, things come in through the doorways, where the director has no say.
    lessons = _search(network, clips, 1 if scrolling else CAST)
    if not (scrolling or network.needs.scenes) and _clear_background(network, clips, lessons):
        lessons = _search(network, clips, CAST)
    members = lessons.labels.shape[1]
    # A portrait must show the agent alone, and a small agent has no limbs to speak of.
    stances = members == 1 and not scrolling and bool(network.reaches.max() >= 2 * network.cell)
    network.needs = network.needs._replace(members=members, stances=stances)
    for _ in range(3 * stances):
        _balance(network, clips, lessons)
    return lessons


def _balance(network: FastNetwork, clips: Clips, lessons: Lessons) -> None:
    """Move the agent's positions to its centre of mass. Where a template fits best depends on its stance."""
    seen = (lessons.labels[:, 0] >= Label.ROUGH).nonzero()[:, 0]
    if not len(seen):
        return
    portraits = [
        network.portraits(
            network.foreground(torch.from_numpy(clips.frames[lessons.indices[own.numpy()]])),
            lessons.positions[own],
        )
        for own in seen.split(64)
    ]
    centres, spreads = weigh(torch.cat(portraits), network.reaches[0])
    lessons.positions[seen, 0] += centres
    # A template may have fitted a part alone, such as a dark coat.
    network.reaches[0, 1] = network.reaches[0, 1].maximum(2 * spreads[:, 1].quantile(0.75))


def _clear_background(network: FastNetwork, clips: Clips, lessons: Lessons) -> bool:
    """An agent that mostly stands in one place is part of the median. Take it out, and say if it was."""
    seen = (lessons.labels[:, 0] == Label.EXACT).nonzero()[:, 0]
    if not len(seen := seen[:: 1 + len(seen) // _BACKGROUND_FRAMES]):
        return False
    cells = to_cells(torch.from_numpy(clips.frames[lessons.indices[seen.numpy()]]), network.cell)
    covered = network.covered(F.pad(lessons.positions[seen], (0, 1), value=1))
    # Elsewhere, the median of other frames may differ too, as where a brick is there half of the time.
    change = (median_behind(cells, covered) - network.background) * (covered.amax(0).repeat(1, 1, 3) > 0)
    network.background.add_(change)
    return bool((change.abs() > network.contrast / 2).sum() > network.reaches[0].prod())


def _search(network: FastNetwork, clips: Clips, most: int) -> Lessons:
    length = min(_CLIP_FRAMES, clips.usual_length)
    indices = clips.indices(min(_CLIPS, len(clips) // 4), length, np.random.default_rng(0))
    zoom = network.cell / 4  # the search sees cells of 4 pixels, whatever the picture's size

    def planes(frames: Tensor) -> Tensor:
        whole = to_planes(network.foreground(frames), network.cell)
        resized = (
            F.interpolate(whole, (4 * network.rows, 4 * network.columns), mode="area") if zoom > 1 else whole
        )
        return resized[..., : round(network.size.height / zoom), : round(network.size.width / zoom)]

    def staged(numbers: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
        frames = torch.from_numpy(clips.frames[numbers])
        pictures, moved = planes(frames), moving_cells(frames[:-1], frames[1:], network.cell).float()
        moved = torch.cat([moved[:1], moved, moved[-1:]]).unfold(0, 2, 1).amax(-1)
        moving = F.interpolate(F.max_pool2d(moved[:, None], 3, 1, 1), scale_factor=4)
        return pictures.half(), moving[..., : pictures.shape[2], : pictures.shape[3]].half()

    pictures, moving = map(torch.stack, zip(*map(staged, indices), strict=True))
    stage = Stage(pictures, moving)
    pointed = clips.pointer and looks_around(
        planes(torch.tensor(clips.frames[clips.pointer.frame][None])), torch.tensor(clips.pointer[1:]) / zoom
    )
    cast = choose_cast(stage, most, pointed)
    network.reaches.zero_()[: len(cast)] = torch.stack([member.reach for member in cast]) * zoom
    positions, labels = zip(*map(label, cast), strict=True)
    return Lessons(
        indices.ravel(), torch.stack(positions, 2).flatten(0, 1) * zoom, torch.stack(labels, 2).flatten(0, 1)
    )


def label(member: Member) -> tuple[Tensor, Tensor]:
    """Trust good matches and what carries on from them, and bridge short gaps, as when it passes another."""
    positions, likeness = member.positions.clone(), member.likeness
    speeds = positions.diff(dim=1).norm(dim=-1)
    likely = (likeness >= _LIKELY) & (member.margins > 0.08)
    linked = likely[:, 1:] & likely[:, :-1] & (speeds <= 4 * LONGEST_STEP)
    fastest = speeds[linked].quantile(0.95) if linked.any() else 0
    linked &= speeds <= 1.5 * fastest + 1
    found = likely & (likeness >= _SURE)
    for _ in range(likeness.shape[1]):
        found[:, 1:] |= found[:, :-1] & linked
        found[:, :-1] |= found[:, 1:] & linked

    labels = torch.where(
        found, Label.EXACT, torch.where(likely | (likeness >= _SURE), Label.UNKNOWN, Label.ABSENT)
    )
    for track, own, sightings in zip(positions, labels, found, strict=True):
        times = sightings.nonzero()[:, 0].tolist()
        for first, last in pairwise(times):
            if (
                1 < (steps := last - first) <= _LONGEST_GAP
                and (track[last] - track[first]).norm() <= steps * fastest
            ):
                track[first:last] = track[first].lerp(track[last], torch.arange(steps)[:, None] / steps)
                own[first + 1 : last] = Label.ROUGH
        # A short gap at either end may be one that the clip is too short to bridge.
        for gap in (own[: times[0]], own[times[-1] + 1 :]) if times else ():
            if len(gap) < _LONGEST_GAP:
                gap.fill_(Label.UNKNOWN)
    return positions, labels


def crowd(
    network: FastNetwork, foreground: Tensor, positions: Tensor, labels: Tensor
) -> tuple[Tensor, Tensor]:
    """In half of the frames, move each extra next to something else. Returns the frames and the positions.

    Templates fail in a crowd, which is just where a ball does what matters.
    """
    cell, shape, moved = network.cell, (network.rows, network.columns, network.cell), [positions[:, 0]]
    for member in range(1, labels.shape[1]):
        around = box(positions[:, member], network.reaches[member], *shape)[..., None, :]
        thing = (foreground.unflatten(-1, (3, -1)) * around).flatten(-2)
        rest = foreground - thing
        busy = rest.abs().amax(-1).flatten(1)
        place = (busy.clamp(max=0.5) * torch.rand_like(busy)).argmax(1)
        beside = (torch.stack([place % network.columns, place // network.columns], 1) + 0.5) * cell
        steps = (beside + cell * torch.randn_like(beside) - positions[:, member]).round()
        target = positions[:, member] + steps
        inside = ((target > 1) & (target < network.director.size - 1)).all(1)
        steps *= (inside & (labels[:, member] == Label.EXACT) & (torch.rand_like(busy[:, 0]) < 0.5))[:, None]
        foreground = rest + from_planes(shifted(to_planes(thing, cell), steps), cell)
        moved.append(positions[:, member] + steps)
    return foreground, torch.stack(moved, 1)
