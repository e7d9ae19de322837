"""How well inferred actions account for true movement, and how well a drawn agent follows a real one."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

Vectors = NDArray[np.floating]  # (steps, axes)
Actions = NDArray[np.integer]


def delta_mse(displacements: Vectors, actions: Actions, weighted: bool = True) -> float:
    """The variance of `displacements` within actions, over its total: 0 if the action tells them exactly.

    Weighted by the actions' frequency, it is 1 when they tell nothing. The plain mean over actions, which
    CADDY's authors take, can exceed 1.
    """
    used, counts = np.unique(actions, return_counts=True)
    within = [displacements[actions == action].var(0).sum() for action in used]
    total = displacements.var(0).sum()
    return float(np.average(within, weights=counts if weighted else None) / total) if total else 1.0


def delta_accuracy(displacements: Vectors, actions: Actions) -> float:
    """How often a linear classifier tells the action from the displacement, on the steps it was fitted to."""
    if len(np.unique(actions)) == 1:
        return 1.0
    inputs = scale(displacements)
    return float(LogisticRegression(C=100, max_iter=1000).fit(inputs, actions).score(inputs, actions))


def detection_errors(real: Vectors, drawn: Vectors) -> tuple[float | None, float | None]:
    """ADD and MDR, from positions (..., xy) that are NaN where no agent was found.

    ADD is the mean distance where both have one, and MDR the share of real agents that the drawing lacks.
    """
    gaps = np.linalg.norm(drawn - real, axis=-1)[np.isfinite(real[..., 0])]
    missing = np.isnan(gaps)
    return None if missing.all() else float(gaps[~missing].mean()), float(missing.mean()) if len(
        gaps
    ) else None
