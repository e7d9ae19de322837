"""The geometry and counting that the fast model stands on."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from mutoscope.nn.cells import to_cells, to_planes
from mutoscope.playable.directions import cluster_steps, direction_names, steering, straighten
from mutoscope.playable.fast.entrances import find_entrances
from mutoscope.playable.fast.windows import Windows

SEEDS = st.integers(0, 1000)


@given(st.integers(1, 30), st.integers(1, 30), st.sampled_from([4, 6]))
def test_cells_keep_every_pixel(height, width, cell):
    pictures = torch.arange(2 * height * width * 3).view(2, height, width, 3)
    planes = to_planes(to_cells(pictures, cell), cell)
    assert torch.equal(planes[..., :height, :width].permute(0, 2, 3, 1), pictures)


@given(st.integers(16, 50), st.integers(16, 50), SEEDS)
def test_a_position_stays_on_its_pixel_in_a_window(height, width, seed):
    torch.manual_seed(seed)
    x, y = torch.randint(width, (8,)), torch.randint(height, (8,))
    clips = torch.zeros(8, 1, height, width, 3)
    clips[range(8), 0, y, x] = 1
    windows = Windows(to_cells(clips[:, 0], 4).any(-1), side=6, cell=4)
    cut = to_planes(windows.cut(clips)[0], 4)[:, 0]
    relative = windows.relative(torch.stack([x, y], -1)[:, None] + 0.5)[0]
    for picture, position in zip(cut, relative, strict=True):
        within = (position > 0).all() and position[0] < picture.shape[1] and position[1] < picture.shape[0]
        assert (picture.nonzero().flip(1) + 0.5).tolist() == ([position.tolist()] if within else [])


@given(SEEDS)
def test_actions_come_in_a_fixed_order(seed):
    rng = np.random.default_rng(seed)
    truth = np.array([(0, 0), (-2, 0), (-5, 0), (3, 0), (0, -3), (0, 3), (3, 3)])
    steps = truth[rng.integers(len(truth), size=700)] + rng.normal(0, 0.1, (700, 2))
    np.testing.assert_allclose(cluster_steps(steps, len(truth)), truth, atol=0.1)


@given(SEEDS, st.integers(3, 10))
def test_spare_actions_do_no_harm(seed, actions):
    rng = np.random.default_rng(seed)
    steps = rng.choice([0, 0, -4, 4], (600, 1)) * [1, 0] + rng.normal(0, 0.08, (600, 2))
    centres = cluster_steps(steps, actions)
    shares = np.bincount(np.linalg.norm(steps[:, None] - centres, axis=2).argmin(1), minlength=actions) / 600
    movements = straighten(centres, shares)
    keys = steering(movements, shares)
    assert keys.keys() == {"left", "right"} and direction_names(movements)[0] == "still"
    np.testing.assert_allclose(movements[[keys["left"], keys["right"]]], [(-4, 0), (4, 0)], atol=0.3)


def test_a_bob_is_straightened_and_a_diagonal_is_not():
    centres = np.array([(0.1, 0), (-2, 0.8), (2, -0.8), (2, 2)])
    assert straighten(centres, np.full(4, 0.25)).tolist() == [[0, 0], [-2, 0], [2, 0], [2, 2]]


def test_an_entrance_must_come_from_nowhere_and_keep_moving():
    others = torch.zeros(5, 12, 8, 8, dtype=torch.bool)
    for step in range(5, 12):
        others[:3, step, step // 2, 2] = True  # a thing that appears and travels
    others[:4, 5, 7, 7] = True  # a blink, with it and alone
    others[4, :, 3, 3] = True  # a thing that was always there
    clear, tracked = torch.ones_like(others), torch.ones(5, 12, dtype=torch.bool)
    found = find_entrances(others, clear, tracked)
    assert [(clip, step) for clip, step, _ in found] == [(0, 5), (1, 5), (2, 5)]
    assert found[0][2].nonzero().tolist() == [[2, 2], [3, 2], [4, 2]]
    assert not find_entrances(others, ~clear, tracked) and not find_entrances(others, clear, ~tracked)
