"""How well inferred actions account for true movement."""

import numpy as np
from numpy.typing import NDArray


def delta_mse(displacements: NDArray[np.floating], actions: NDArray[np.integer]) -> float:
    """The variance of `displacements` (steps, axes) within actions, weighted by frequency, over its total.

    0 means that the action tells the displacement exactly, and 1 that it tells nothing.
    """

    def scatter(points: NDArray[np.floating]) -> float:
        return float(np.square(points - points.mean(0)).sum())

    total = scatter(displacements)
    within = sum(scatter(displacements[actions == action]) for action in np.unique(actions))
    return within / total if total else 1.0
