"""From an agent's steps to a few numbered actions, and the names of their directions."""

import warnings

import numpy as np
import scipy
from numpy.typing import NDArray

Vectors = NDArray[np.floating]  # (count, xy), with y pointing down

# The order in which actions are numbered, after the stillest.
DIRECTIONS = {
    "left": (-1, 0),
    "right": (1, 0),
    "up": (0, -1),
    "down": (0, 1),
    "up-left": (-1, -1),
    "up-right": (1, -1),
    "down-left": (-1, 1),
    "down-right": (1, 1),
}
STILL = "still"

_UNITS = np.array([vector / np.hypot(*vector) for vector in np.array(list(DIRECTIONS.values()))])


def cluster_steps(steps: Vectors, actions: int) -> Vectors:
    """The k-means centres of `steps`, in the order of actions."""
    centres = k_means(steps, actions, tries=8)
    return centres[numbering(centres, np.linalg.norm(centres, axis=1))]


def k_means(vectors: Vectors, count: int, tries: int) -> Vectors:
    rng = np.random.default_rng(0)
    # Repeats and jitter give every cluster a point, however little the footage has to offer.
    points = np.resize(vectors, (max(len(vectors), count), 2)).astype(np.float64)
    points += rng.normal(0, 1e-4, points.shape)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of clusters that run empty
        found = [scipy.cluster.vq.kmeans2(points, count, iter=15, minit="++", rng=rng) for _ in range(tries)]
    return min(found, key=lambda own: np.square(points - own[0][own[1]]).sum())[0]


def numbering(movements: Vectors, speeds: NDArray[np.floating]) -> NDArray[np.intp]:
    """The order of actions: the stillest first, then by direction, then by speed."""
    return np.lexsort((speeds, _headings(movements), np.arange(len(speeds)) != speeds.argmin()))


def straighten(centres: Vectors, shares: NDArray[np.floating]) -> Vectors:
    """Drop noise and slight slants, such as a walker's bob, which would add up while a key is held."""
    noise = np.where(np.arange(len(centres)) == 0, 0.4, 0.05) * typical_speed(centres, shares)
    return np.where(np.abs(centres) > noise[:, None], _without_slant(centres), 0)


def typical_speed(movements: Vectors, shares: NDArray[np.floating]) -> float:
    return float(np.sqrt(shares @ np.square(movements).sum(1)))


def direction_names(movements: Vectors) -> list[str]:
    names = list(DIRECTIONS)
    return [
        names[index] if any(m) else STILL for index, m in zip(_headings(movements), movements, strict=True)
    ]


def steering(movements: Vectors, shares: NDArray[np.floating]) -> dict[str, int]:
    """For each direction that the agent can go in, the action that takes it furthest in the footage."""
    speeds = np.linalg.norm(movements, axis=1)
    typical = typical_speed(movements, shares)
    names = direction_names(movements)
    chosen = {}
    for name, unit in zip(DIRECTIONS, _UNITS, strict=True):
        ahead = movements @ unit
        fits = np.array([name == other for other in names]) & (ahead > 0.2 * typical)
        if not fits.any() and "-" not in name:  # with no straight action, a slanting one will do
            fits = ahead > np.maximum(0.6 * speeds, 0.2 * typical)
        if fits.any():
            chosen[name] = int(np.where(fits, ahead * shares, -1).argmax())
    return chosen


def _headings(vectors: Vectors) -> NDArray[np.intp]:
    return (_without_slant(vectors) @ _UNITS.T).argmax(1)


def _without_slant(vectors: Vectors) -> Vectors:
    """Lay vectors within 30 degrees of an axis on it."""
    return np.where(np.abs(vectors) > 0.5 * np.linalg.norm(vectors, axis=1, keepdims=True), vectors, 0)
