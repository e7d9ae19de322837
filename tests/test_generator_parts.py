"""The fast generator's parts that need no training."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mutoscope.generator.fast.critic import glances
from mutoscope.generator.fast.grain import measure_grain
from mutoscope.generator.fast.pictures import as_frames, as_picture, picture_error
from mutoscope.generator.fast.scenes import Scenes
from mutoscope.generator.fast.travel import find_path, shift
from mutoscope.video.clips import Clips
from mutoscope.video.config import Size
from tests import shapes


@given(st.integers(1, 13), st.integers(1, 13))
def test_frames_survive_the_way_through_cells(width, height):
    frames = torch.randint(256, (2, 3, height, width, 3), dtype=torch.uint8, generator=torch.manual_seed(0))
    assert torch.equal(as_frames(as_picture(frames), Size(width, height)), frames)


@given(st.floats(-3, 3), st.floats(-3, 3))
def test_a_shift_moves_the_centre_of_mass_exactly(x, y):
    planes = torch.zeros(2, 9, 11)
    planes[:, 4, 5] = 1
    moved = shift(planes, torch.tensor([x, y]))[1]
    centre = moved.sum(0) @ torch.arange(11.0), moved.sum(1) @ torch.arange(9.0)
    assert centre == pytest.approx((5 + x, 4 + y), abs=1e-4)


def test_a_pixel_beyond_black_is_left_alone_if_it_should_be_black_and_pulled_back_if_not():
    real, drawn = -torch.ones(1, 1, 48), torch.full((1, 1, 48), -5.0, requires_grad=True)
    real[..., 5] = 1
    (gradient,) = torch.autograd.grad(picture_error(drawn, real), drawn)
    assert gradient[..., 5] < 0 and gradient.count_nonzero() == 1


def test_only_a_figure_that_crosses_the_picture_travels():
    slide, swell = (shapes.film(name, shapes.COLOURS[0]) for name in shapes.CLASSES)
    path = find_path(slide, np.median(slide, 0).astype(np.uint8))
    np.testing.assert_allclose(path, np.stack([np.arange(32) + 6 - 23.5, np.full(32, 0.5)], 1), atol=0.6)
    assert find_path(swell, np.median(swell, 0).astype(np.uint8)) is None
    assert find_path(swell[[0] * 16], swell[0]) is None


@pytest.mark.parametrize("deviation", [0, 1.5, 3])
def test_grain_is_measured_past_what_moves(deviation):
    frames = shapes.film("slide", (200, 90, 90))
    noisy = (
        (frames + np.random.default_rng(0).normal(0, deviation, (*frames.shape[:3], 1)))
        .round()
        .astype(np.uint8)
    )
    assert measure_grain(noisy[:-1], noisy[1:]) == pytest.approx(deviation, abs=0.2)


@given(st.lists(st.integers(16, 400), min_size=1, max_size=3))
def test_every_window_lies_in_one_scene(lengths):
    ends = np.cumsum(lengths)
    clips = Clips(
        np.zeros((ends[-1], 4, 4, 3), np.uint8),
        [range(end - n, end) for end, n in zip(ends, lengths, strict=True)],
    )
    starts = clips.starts(16)
    looks, paths, _ = Scenes(clips).around(starts[:, None] + np.arange(16))
    assert looks.shape == (len(starts), 2, 4, 4, 3) and paths.shape == (len(starts), 16, 2)


def test_glances_reach_every_frame_at_the_stride_that_they_tell():
    torch.manual_seed(0)
    times, strides = glances(500, torch.device("cpu"))
    assert set(times.flatten().tolist()) == set(range(16))
    assert (times.diff() == 2 ** strides[:, None]).all()
