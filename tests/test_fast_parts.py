"""The geometry and counting that the fast model stands on."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from mutoscope.nn.cells import to_cells, to_planes
from mutoscope.playable.directions import cluster_steps, direction_names, steering, straighten
from mutoscope.playable.fast.camera import scrolls_between, shifted, world_moves
from mutoscope.playable.fast.doorways import REEL_FRAMES, Doorways, arrivals
from mutoscope.playable.fast.lessons import label
from mutoscope.playable.fast.scenes import scene_of
from mutoscope.playable.fast.stage import Member
from mutoscope.playable.fast.stances import plan_ways
from mutoscope.playable.fast.templates import cut, match
from mutoscope.playable.fast.tracker import Label, mend
from mutoscope.playable.fast.windows import Windows
from tests import scene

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
    marked = to_cells(clips[:, 0], 4).any(-1)
    windows = Windows(marked, marked, side=6, cell=4)
    cut = to_planes(windows.cut(clips)[0], 4)[:, 0]
    poses = torch.stack([x, y, x], -1)[:, None, None] + 0.5
    relative = windows.relative(poses)[0, :, 0, :2]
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


def blob(x, y):
    rows, columns = torch.meshgrid(torch.arange(30) + 0.5, torch.arange(40) + 0.5, indexing="ij")
    return torch.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 8).expand(1, 3, -1, -1)


@given(st.floats(10, 30), st.floats(10, 20))
def test_a_template_is_found_between_pixels(x, y):
    template = cut(blob(20, 15), torch.tensor([0]), torch.tensor([[20.0, 15]]))
    found = match(blob(x, y), template, torch.ones(1, 1, 30, 40))
    np.testing.assert_allclose(found.positions[0, 0], (x, y), atol=0.1)
    assert found.scores > 0.8 and found.margins > 0.5


@given(st.floats(-0.5, 0.5), st.floats(-0.3, 0.3))
def test_many_small_shifts_add_up_without_much_blur(dx, dy):
    picture = blob(20, 15)
    for _ in range(20):
        picture = shifted(picture, torch.tensor([[dx, dy]]))
    assert (picture - blob(20 + 20 * dx, 15 + 20 * dy)).abs().max() < 0.2


@given(st.integers(-3, 3), st.integers(-2, 2))
def test_the_worlds_shift_is_measured(dx, dy):
    world = torch.from_numpy(scene.landscape(80))
    before, after = (world[None, 8 - y :, 8 - x :][:, :48, :52] for x, y in ((0, 0), (dx, dy)))
    np.testing.assert_allclose(scrolls_between(before, after)[0], (dx, dy), atol=0.3)
    assert world_moves(before, after) == bool(dx or dy)


def test_a_moving_thing_is_not_a_moving_world():
    frames = torch.from_numpy(np.stack([scene.draw(2 * step, 10) for step in range(9)]))
    assert not world_moves(frames[:-1], frames[1:])


def test_a_short_hiding_is_bridged_but_not_a_long_one_or_a_leap():
    poses = torch.ones(3, 12, 1, 3)
    poses[..., 0] = torch.arange(12.0)[:, None]
    poses[2, 6:, :, 0] += 50
    hidden = poses.clone()
    hidden[:, 4:6], hidden[1, 4:10] = 0, 0
    torch.testing.assert_close(mend(hidden, cell=4), torch.cat([poses[:1], hidden[1:]]))


def test_poor_matches_count_as_absence_unless_the_track_goes_on_through_them():
    positions = torch.arange(20.0)[None, :, None].repeat(2, 1, 2)
    likeness = torch.ones(2, 20)
    likeness[0, 5:8], likeness[1, 5:] = 0.3, 0.3
    guesses = positions.where(likeness[..., None] == 1, 77)
    mended, labels = label(Member(guesses, likeness, torch.ones(2, 20), torch.ones(2)))
    assert labels[0].tolist() == [Label.EXACT] * 5 + [Label.ROUGH] * 3 + [Label.EXACT] * 12
    assert labels[1].tolist() == [Label.EXACT] * 5 + [Label.ABSENT] * 15
    torch.testing.assert_close(mended[0], positions[0])


def test_a_doorway_is_at_the_rim_where_things_start_and_keep_moving():
    moving = torch.zeros(4, 12, 16, 16, dtype=torch.bool)
    for step in range(5, 12):
        moving[:, step, 3, (step - 5) // 2] = True  # it comes in from the left
    moving[:, 5, 0, 9] = True  # a score that changes
    moving[:, :, 15, 3] = True  # a thing that was always there
    assert arrivals(moving, torch.ones_like(moving)).nonzero().tolist() == [[3, 0]]
    assert not arrivals(moving, torch.zeros_like(moving)).any()


@given(SEEDS, st.integers(30, 200))
def test_the_reel_never_crosses_a_break_nor_sticks_in_a_short_loop(seed, stretch):
    torch.manual_seed(seed)
    doorways, joined = Doorways(2, 2, 3), (torch.arange(1, REEL_FRAMES + 1) % stretch > 0)
    joined[-1] = False
    doorways.open(torch.eye(2))
    doorways.load(torch.randint(256, (REEL_FRAMES, 2, 2, 3), dtype=torch.uint8), torch.zeros(1, 2), joined)
    assert joined[doorways.successors - 1].all()
    moments = [torch.zeros(1, dtype=torch.long)]
    for _ in range(300):
        moments.append(doorways(moments[-1], torch.rand(1))[0])
    assert len(torch.cat(moments).unique()) > 60


@given(st.integers(0, 119))
def test_a_held_action_leads_into_its_own_stances_and_round_their_cycle(start):
    angles = torch.arange(40) * torch.pi / 6  # three strides and a bit
    stride = torch.stack([angles.cos(), angles.sin()], 1)
    movements = torch.tensor([[0.0, 0], [-1, 0], [1, 0]])
    stances, joined = torch.cat([0 * stride, stride, stride + 1]), torch.arange(1, 121) % 40 > 0
    successors = plan_ways(stances, movements.repeat_interleave(40, 0), joined, movements)
    for action in 1, 2:
        moments = [start]
        for _ in range(60):
            moments.append(int(successors[moments[-1], action]))
        assert {moment // 40 for moment in moments[3:]} == {action}
        assert stances[moments[3:]].diff(dim=0).norm(dim=1).sub(2 * np.sin(np.pi / 12)).abs().max() < 0.01


def test_a_known_scene_is_recognised_and_a_new_one_keeps_its_own_look():
    known, agent = torch.tensor([50.0, 150]).view(2, 1, 1, 1).expand(2, 6, 6, 12), torch.zeros(2, 6, 6, 4)
    agent[:, 2, 2] = 1
    frames = torch.tensor([152.0, 250]).view(2, 1, 1, 1) * (1 - agent.repeat(1, 1, 1, 3))
    familiar, new = scene_of(frames, agent, known)
    assert (familiar == 150).all() and (new[3:] == 250).all() and (new[2, 2] > 0).all()
