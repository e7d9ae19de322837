"""The formulas, against closed forms, SciPy and brute force."""

import numpy as np
import pytest
import scipy.linalg
import scipy.stats
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import polynomial_kernel

from mutoscope.metrics.distributions import (
    frechet_distance,
    inception_score,
    kernel_distance,
    precision_and_recall,
)
from mutoscope.metrics.nearest import nearest_clips, thumbnails
from mutoscope.video.clips import Clips

seeds = st.integers(0, 9999).map(np.random.default_rng)


def cloud(rng, count, size=6):
    return rng.normal(size=(count, size)) @ rng.normal(size=(size, size)) + rng.normal(size=size)


@given(seeds)
def test_frechet_distance_agrees_with_scipys_matrix_root(rng):
    first, second = cloud(rng, 40), cloud(rng, 70)
    one, two = np.cov(first.T), np.cov(second.T)
    expected = np.square(first.mean(0) - second.mean(0)).sum() + np.trace(
        one + two - 2 * scipy.linalg.sqrtm(one @ two).real
    )
    assert frechet_distance(first, second) == pytest.approx(expected, rel=1e-6)


@given(seeds, st.sampled_from([4, 50]), st.floats(0, 3), st.floats(-2, 2))
def test_frechet_distance_of_a_scaled_and_shifted_copy_even_with_few_samples(rng, count, scale, shift):
    sample = cloud(rng, count, 12)
    copy = sample.mean(0) + scale * (sample - sample.mean(0)) + shift
    expected = 12 * shift**2 + (1 - scale) ** 2 * sample.var(0, ddof=1).sum()
    assert frechet_distance(sample, copy) == pytest.approx(expected, abs=1e-8)


@given(seeds)
def test_kernel_distance_agrees_with_scikit_learns_kernel(rng):
    first, second = cloud(rng, 9), cloud(rng, 14)
    within = sum(polynomial_kernel(x)[~np.eye(len(x), dtype=bool)].mean() for x in (first, second))
    assert kernel_distance(first, second) == pytest.approx(
        within - 2 * polynomial_kernel(first, second).mean()
    )


def test_kernel_distance_has_no_bias_at_small_counts():
    rng = np.random.default_rng(0)
    distances = [kernel_distance(*rng.normal(size=(2, 8, 4))) for _ in range(2000)]
    assert abs(np.mean(distances)) < 3 * scipy.stats.sem(distances)


@given(seeds)
def test_inception_score(rng):
    assert inception_score(np.tile(np.eye(5), (3, 1))) == pytest.approx(5)
    assert inception_score(np.tile(rng.dirichlet(np.ones(5)), (9, 1))) == pytest.approx(1)
    rows = rng.dirichlet(np.ones(5), 20)
    assert inception_score(rows) == pytest.approx(
        np.exp(scipy.stats.entropy(rows, rows.mean(0), axis=1).mean())
    )


def test_a_lost_mode_costs_recall_and_an_invented_one_costs_precision():
    rng = np.random.default_rng(0)
    one, both = rng.normal(size=(400, 2)), rng.normal(size=(400, 2)) + 50 * (np.arange(400) % 2)[:, None]
    assert precision_and_recall(both, one) == pytest.approx((1, 0.5), abs=0.05)
    assert precision_and_recall(one, both) == pytest.approx((0.5, 1), abs=0.05)


def test_near_copies_among_real_points_do_not_shrink_their_reach():
    rng = np.random.default_rng(0)
    real, fake, origin = rng.normal(size=(50, 2)).repeat(4, 0), rng.normal(size=(200, 2)), np.arange(200) // 4
    assert precision_and_recall(real, fake)[0] == 0
    assert precision_and_recall(real, fake, origin[:, None] == origin)[0] > 0.6


@given(seeds, st.booleans())
def test_the_nearest_clip_is_the_one_that_brute_force_finds(rng, own):
    footage = Clips(rng.integers(256, size=(40, 4, 4, 3), dtype=np.uint8), [range(22, 40), range(17)])
    starts = rng.choice(footage.starts(5), 3) if own else None
    queries = (
        footage.frames[starts[:, None] + np.arange(5)]
        if own
        else rng.integers(256, size=(3, 5, 4, 4, 3), dtype=np.uint8)
    )
    found = nearest_clips(torch.stack([thumbnails(clip) for clip in queries]), footage, starts)
    for number, clip in enumerate(queries.astype(float)):
        candidates = [start for start in footage.starts(5) if not own or abs(start - starts[number]) >= 5]
        distance, start = min(
            (np.sqrt(np.square(footage.frames[s : s + 5] - clip).mean()), s) for s in candidates
        )
        assert (found.distances[number], found.starts[number]) == (pytest.approx(distance, rel=1e-4), start)
