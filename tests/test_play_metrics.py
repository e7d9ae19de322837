"""The formulas behind a playable model's figures, and the two ways to find an agent."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from mutoscope import MutoscopeError
from mutoscope.metrics import pictures
from mutoscope.metrics.actions import delta_accuracy, delta_mse, detection_errors
from mutoscope.metrics.finder import Finder
from mutoscope.metrics.pictures import PerceptualDistance, psnr, ssim
from mutoscope.metrics.tracking import follow_agent
from tests import scene

CPU = torch.device("cpu")
FRAMES, CORNERS = scene.film(400, seed=3)
CENTRES = CORNERS + scene.SIDE / 2


def test_delta_mse_matches_its_closed_forms():
    steps = np.array([[-3.0], [-1], [1], [3]])
    assert delta_mse(steps, np.arange(4)) == 0
    assert delta_mse(steps, np.zeros(4, int)) == 1
    assert delta_mse(steps, np.array([0, 0, 1, 1])) == pytest.approx(4 / 20)
    rare = np.array([[0.0]] * 8 + [[-1], [1]]), np.array([0] * 8 + [1, 1])
    assert (delta_mse(*rare), delta_mse(*rare, weighted=False)) == pytest.approx((1, 2.5))


@given(st.integers(0, 1000))
def test_weighted_delta_mse_never_exceeds_one(seed):
    rng = np.random.default_rng(seed)
    assert 0 <= delta_mse(rng.normal(size=(20, 2)), rng.integers(4, size=20)) <= 1 + 1e-9


def test_delta_accuracy_falls_to_the_majority_share_for_actions_that_mean_nothing():
    rng = np.random.default_rng(0)
    steps = rng.integers(-1, 2, (600, 2)).astype(float)
    assert delta_accuracy(steps, steps[:, 0].astype(int)) == 1
    assert delta_accuracy(steps, (rng.random(600) < 0.2).astype(int)) == pytest.approx(0.8, abs=0.04)


def test_add_and_mdr_count_only_frames_with_a_real_agent():
    real = np.array([[0, 0], [0, 0], [np.nan] * 2])
    assert detection_errors(real, np.array([[3, 4], [np.nan] * 2, [9, 9]])) == (5, 0.5)
    assert detection_errors(real, real * np.nan) == (None, 1)


def test_psnr_and_ssim_match_their_definitions():
    first, second = FRAMES[:2], FRAMES[5:7] + 10
    assert psnr(first, first + 10) == pytest.approx(20 * np.log10(25.5))
    assert np.isfinite(psnr(first, first)).all() and ssim(first, first) == pytest.approx(1)

    def mean(values):
        return gaussian_filter(values, 1.5, radius=5, axes=(1, 2))[:, 5:-5, 5:-5]

    x, y = first / 255, second / 255
    light = (2 * mean(x) * mean(y) + 1e-4) / (mean(x) ** 2 + mean(y) ** 2 + 1e-4)
    spread = mean(x * x) - mean(x) ** 2 + mean(y * y) - mean(y) ** 2
    structure = (2 * (mean(x * y) - mean(x) * mean(y)) + 9e-4) / (spread + 9e-4)
    np.testing.assert_allclose(ssim(first, second), (light * structure).mean((1, 2, 3)), atol=1e-4)


def test_the_perceptual_distance_minds_a_missing_agent_more_than_a_tint():
    distance, frame = PerceptualDistance(None, CPU), scene.draw(20, 20)[None]
    assert distance.name == "perceptual_distance" and distance(frame, frame) == 0
    assert distance(frame, scene.draw(99, 99)[None]) > 5 * distance(frame, frame + 12) > 0


def test_it_is_lpips_only_with_lpipss_weights(vgg, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "_LPIPS_TRUNK", str(vgg))
    monkeypatch.setattr(pictures, "_LPIPS_CHANNELS", [4] * 5)
    distances = []
    for gain in 1, 3:
        torch.save(
            {f"lin{n}.model.1.weight": torch.full((1, 4, 1, 1), gain / 2) for n in range(5)}, tmp_path / "w"
        )
        distances.append((lpips := PerceptualDistance(tmp_path / "w", CPU))(FRAMES[:2], FRAMES[9:11]))
    assert lpips.name == "lpips" and distances[1] == pytest.approx(3 * distances[0]) and distances[0] > 0
    (tmp_path / "w").write_text("no weights")
    with pytest.raises(MutoscopeError, match="is not LPIPS's"):
        PerceptualDistance(tmp_path / "w", CPU)


def test_motion_alone_tells_the_agent_from_a_larger_ball():
    errors = np.linalg.norm(
        follow_agent(scene.with_ball(FRAMES, 0).reshape(10, 40, *FRAMES.shape[1:])).reshape(-1, 2) - CENTRES,
        axis=1,
    )
    assert (errors < 1).mean() > 0.7 and (errors > 3).mean() < 0.05
    assert np.isnan(follow_agent(FRAMES[None, [0] * 9])).all()


def test_the_finder_wants_exactly_one_whole_agent():
    finder, empty, agent = Finder(FRAMES[:300], CENTRES[:300]), scene.draw(99, 99), scene.draw(10, 12)
    assert np.abs(finder.locate(FRAMES[300:]) - CENTRES[300:]).max() < 1
    faded, doubled = (0.35 * agent + 0.65 * empty).astype(np.uint8), np.maximum(agent, scene.draw(28, 30))
    assert np.isnan(finder.locate(np.stack([empty, faded, doubled]))).all()
