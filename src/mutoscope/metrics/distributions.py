"""How alike two samples of features (count, size) are. All arithmetic is in float64."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

Features = NDArray[np.floating]

_NEIGHBOURS = 3
_ROWS = 1024  # of a table of pairs, at a time


def frechet_distance(first: Features, second: Features) -> float:
    """‖μ₁ − μ₂‖² + tr(Σ₁ + Σ₂ − 2 (Σ₁Σ₂)^½), exact even with fewer samples than features.

    With Σ = RᵀR, the last trace is the sum of the singular values of R₁R₂ᵀ: no root of a matrix is taken.
    """
    means = [sample.mean(0, np.float64) for sample in (first, second)]
    roots = [
        np.asarray(np.linalg.qr((sample - mean) / np.sqrt(len(sample) - 1), "r"))
        for sample, mean in zip((first, second), means, strict=True)
    ]
    shared = np.linalg.svdvals(roots[0] @ roots[1].T).sum()
    spread = sum(np.square(root).sum() for root in roots) - 2 * shared
    return max(float(np.square(means[0] - means[1]).sum() + spread), 0.0)


def kernel_distance(first: Features, second: Features) -> float:
    """The unbiased squared MMD with the kernel (x·y / size + 1)³, as in Bińkowski et al. (2018)."""

    def kernel(products: Features) -> Features:
        return (products / first.shape[1] + 1) ** 3

    def summed(x: Features, y: Features) -> float:
        return sum(float(kernel(x[start : start + _ROWS] @ y.T).sum()) for start in range(0, len(x), _ROWS))

    def within(x: Features) -> float:
        return (summed(x, x) - float(kernel(np.square(x).sum(1)).sum())) / (len(x) * (len(x) - 1))

    first, second = first.astype(np.float64), second.astype(np.float64)
    return within(first) + within(second) - 2 * summed(first, second) / (len(first) * len(second))


def inception_score(probabilities: Features) -> float:
    """exp(mean KL(p(y|x) ‖ p(y))), from 1 to the number of classes."""
    return float(np.exp(rel_entr(probabilities, probabilities.mean(0)).sum(1).mean()))


def precision_and_recall(
    real: Features, fake: Features, kin: NDArray[np.bool_] | None = None
) -> tuple[float, float]:
    """The share of each sample that lies among the other's points, as in Kynkäänniemi et al. (2019).

    A point reaches as far as its third neighbour. `kin` (real, real) marks pairs that are no neighbours,
    such as overlapping clips, which would shrink every reach to nothing.
    """

    def reaches(points: Features, related: NDArray[np.bool_] | None) -> Features:
        apart = squared_distances(points, points)
        np.fill_diagonal(apart, np.inf)
        # Where the footage is too short to offer unrelated neighbours, related ones must do.
        if related is not None and (~related).sum(1).min() >= _NEIGHBOURS:
            apart[related] = np.inf
        return np.partition(apart, _NEIGHBOURS - 1)[:, _NEIGHBOURS - 1]

    between = squared_distances(real, fake)
    precision = (between <= reaches(real, kin)[:, None]).any(0).mean()
    return float(precision), float((between <= reaches(fake, None)).any(1).mean())


def squared_distances(first: Features, second: Features) -> Features:
    first, second = first.astype(np.float64), second.astype(np.float64)
    return np.square(first).sum(1)[:, None] + np.square(second).sum(1) - 2 * first @ second.T
