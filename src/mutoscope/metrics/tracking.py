"""Following the agent by its motion alone, with no model and no labels.

Things are patches that differ from the background. The agent is the kind of thing, by colour and shape, that
most often changes its course, since it is steered from outside. This needs a camera that stands still.
"""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from mutoscope.video.framing import Frames

Positions = NDArray[np.float64]  # (..., xy) in pixels from the top left corner; NaN where there is none

_FAINTEST = 28  # grey levels
_MOST_THINGS = 48  # in a frame, the largest
_COLOUR_UNIT, _SHAPE_UNIT = 50, 0.5  # differences that make another kind: in grey levels, and in log length
_KIN = 1.5  # things whose looks differ by less are of one kind
_MOST_EXAMPLES = 1500


class _Things(NamedTuple):
    centres: Positions
    looks: NDArray[np.float64]  # (things, 5): colour and shape, in the units above
    masses: NDArray[np.float64]


def follow_agent(clips: Frames) -> Positions:
    """The agent in each of (clips, time) frames, where exactly one thing looks like it."""
    frames = clips.reshape(-1, *clips.shape[2:])
    background = _background(frames[:: 1 + len(frames) // 64])
    things = [[_things(frame, background) for frame in clip] for clip in clips]
    positions = np.full((*clips.shape[:2], 2), np.nan)
    swerves = [_swerves(*clip[time : time + 3]) for clip in things for time in range(len(clip) - 2)]
    examples = np.concatenate([np.zeros((0, 6)), *swerves])
    if not len(examples):
        return positions
    looks, weights = np.hsplit(examples[:: 1 + len(examples) // _MOST_EXAMPLES], [5])
    kinship = np.exp(-scipy.spatial.distance.cdist(looks, looks, "sqeuclidean")) * weights.T
    kinds = kinship @ looks / kinship.sum(1, keepdims=True)
    seen = [own for clip in things for own in clip]
    # There is one agent, and it is nearly always there.
    alone = np.mean(
        [
            (scipy.spatial.distance.cdist(kinds, own.looks) < _KIN).sum(1) == 1
            for own in seen[:: 1 + len(seen) // 256]
        ],
        0,
    )
    agent = kinds[(kinship.sum(1) * alone**2).argmax()]
    for position, own in zip(positions.reshape(-1, 2), seen, strict=True):
        if len(alike := own.centres[np.linalg.norm(own.looks - agent, axis=1) < _KIN]) == 1:
            position[:] = alike[0]
    return positions


def _contrast(first: Frames, second: Frames) -> Frames:
    red, green, blue = np.moveaxis(np.maximum(first, second) - np.minimum(first, second), -1, 0)
    return np.maximum(np.maximum(red, green), blue)


def _background(frames: Frames) -> Frames:
    """The median. Where things linger, the colour seen there that is most like the steady surroundings."""
    median = np.median(frames, axis=0).astype(np.uint8)
    unsteady = (_contrast(frames, median) > _FAINTEST).mean(0) > 0.15
    nearest_steady = scipy.ndimage.distance_transform_edt(
        unsteady, return_distances=False, return_indices=True
    )
    likeness = _contrast(frames, median[tuple(nearest_steady)]).argsort(0)
    alike = np.take_along_axis(frames, likeness[None, len(frames) // 16, ..., None], 0)[0]
    return np.where(unsteady[..., None], alike, median)


def _things(frame: Frames, background: Frames) -> _Things:
    contrast = _contrast(frame, background)
    labels, _ = scipy.ndimage.label(contrast > _FAINTEST, np.ones((3, 3)))
    rows, columns = np.nonzero(labels)
    owners, weights = labels[rows, columns] - 1, contrast[rows, columns].astype(np.float64)
    masses = np.bincount(owners, weights).astype(np.float64)
    values = [columns + 0.5, rows + 0.5, (columns + 0.5) ** 2, (rows + 0.5) ** 2, *frame[rows, columns].T]
    means = np.stack([np.bincount(owners, weights * value) / masses for value in values], 1)
    largest = np.argsort(-masses, kind="stable")[:_MOST_THINGS]
    centres, squares, colours = np.hsplit(means[largest], [2, 4])
    shapes = np.log(squares - centres**2 + 0.5) / 2
    return _Things(centres, np.hstack([colours / _COLOUR_UNIT, shapes / _SHAPE_UNIT]), masses[largest])


def _swerves(before: _Things, now: _Things, after: _Things) -> NDArray[np.float64]:
    """The looks of the things that change course in the middle frame, and how much each one counts."""
    steps, matched = [], np.ones(len(now.masses), bool)
    for other in before, after:
        if not len(other.masses) or not len(now.masses):
            return np.zeros((0, 6))
        # A thing goes no further than a few times its own length.
        reach = 4 + 8 * np.exp(_SHAPE_UNIT * now.looks[:, 3:].max(1, keepdims=True))
        costs = (
            scipy.spatial.distance.cdist(now.looks, other.looks)
            + scipy.spatial.distance.cdist(now.centres, other.centres) / reach
        )
        steps.append(other.centres[costs.argmin(1)] - now.centres)
        matched &= costs.min(1) < _KIN
    change = np.linalg.norm(steps[0] + steps[1], axis=1)
    speed = np.maximum(*np.linalg.norm(steps, axis=2))
    swerved = matched & (change > np.maximum(0.4 * speed, 0.6))
    # One that starts or stops counts most: a ball swerves too, but never rests.
    halts = np.minimum(*np.linalg.norm(steps, axis=2)) < 0.3 * speed
    return np.column_stack([now.looks, np.sqrt(now.masses) * (1 + 3 * halts)])[swerved]
