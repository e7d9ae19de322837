"""The real trainer learns the synthetic scene. A colour detector, not the model, judges the pictures."""

import numpy as np
import pytest

import mutoscope
from mutoscope import FootageConfig, MutoscopeError, PlayableConfig, TrainingConfig
from mutoscope.metrics.actions import delta_mse
from mutoscope.playable.findings import describe
from mutoscope.video.writing import write_video
from tests import scene

CORNERS = [(14, 14), (16, 26), (20, 20)]


def obeys(model, start_frames=4):
    outcomes = []
    for corner in CORNERS:
        for action, step in enumerate(scene.STEPS.values()):
            session = model.start(np.stack([scene.draw(*corner)] * start_frames))
            found = scene.find_square([session.step(action) for _ in range(5)][-1])
            outcomes.append(found is not None and np.abs(found - corner - 5 * np.array(step)).max() <= 2)
    return np.mean(outcomes)


@pytest.fixture
def deaf_model(run):
    model = mutoscope.load(run)
    model.network.bounds[1].zero_()
    model.network.bounds[0].fill_(99)  # no room to move
    return model


def test_actions_are_found_and_numbered_by_direction(model):
    assert model.directions == list(scene.STEPS)
    assert model.steering == {"left": 1, "right": 2, "up": 3, "down": 4}
    np.testing.assert_allclose(model.movements, list(scene.STEPS.values()), atol=0.25)


def test_inferred_actions_explain_unseen_movement(model):
    frames, corners = scene.film(300, seed=99)
    assert delta_mse(np.diff(corners, axis=0), model.infer_actions(frames)) < 0.05


@pytest.mark.parametrize("start_frames", [1, 6])
def test_the_picture_obeys_held_actions(model, start_frames):
    assert obeys(model, start_frames) == 1


def test_a_model_that_ignores_the_action_fails_that_test(deaf_model):
    assert obeys(deaf_model) <= 1 / len(scene.STEPS)


def test_long_play_keeps_the_square_and_brings_the_drop_back(model):
    session = model.start(seed=0)
    frames = [session.step(action) for action in np.random.default_rng(0).integers(5, size=150).repeat(4)]
    assert np.mean([scene.find_square(frame) is not None for frame in frames[500:]]) > 0.95
    assert 0.1 < np.mean([scene.shows_drop(frame) for frame in frames[300:]]) < 1


def test_findings_tell_the_truth_about_control(model, deaf_model):
    assert describe(model).endswith("The picture responds to the arrow keys.")
    assert "left, 2.0 px a frame" in describe(model)
    assert "hardly responds" in describe(deaf_model)


def test_the_seed_decides_when_the_drop_comes_back(model):
    def drops(seed):
        session = model.start(scene.draw(20, 20), seed)
        return [scene.shows_drop(session.step(0)) for _ in range(100)]

    assert drops(0) == drops(0) != drops(1)


def train(folder, videos, steps, footage=None, **model):
    for number, frames in enumerate(videos):
        write_video(folder / f"{number}.mp4", frames, scene.FPS)
    return mutoscope.train(
        folder, folder / "run", PlayableConfig(**model), footage, TrainingConfig(steps=steps)
    )


def test_a_larger_brighter_thing_that_moves_by_itself_is_not_the_agent(tmp_path):
    model = train(tmp_path, [scene.with_ball(scene.film(200, seed)[0], seed) for seed in range(6)], 300)
    frames, corners = scene.film(300, seed=99)
    assert delta_mse(np.diff(corners, axis=0), model.infer_actions(scene.with_ball(frames, 99))) < 0.2


@pytest.mark.parametrize("side", [0, 1])
def test_of_two_agents_the_one_that_is_pointed_at_is_steered(tmp_path, side):
    def duel(seed):
        (red, first), (blue, second) = scene.film(150, seed), scene.film(150, seed + 50)
        return np.concatenate([red[:, :, :48], blue[:, :, :48, ::-1]], 2), (first, np.add(second, (48, 0)))[
            side
        ]

    # In the video's own pixels, whatever the model's crop.
    videos, point = [duel(seed)[0] for seed in range(4)], tuple((duel(0)[1][0] + scene.SIDE // 2).tolist())
    model = train(tmp_path, videos, 200, FootageConfig(crop=(2, 0, 88, 48)), agent=point, actions=5)
    frames, corners = duel(9)
    assert delta_mse(np.diff(corners, axis=0), model.infer_actions(frames)) < 0.5  # the other gives 1


@pytest.mark.parametrize(
    ("point", "cause"), [((64, 5), "outside what the model sees"), ((47, 44), "nothing moves")]
)
def test_pointing_at_nothing_is_refused(footage, tmp_path, point, cause):
    with pytest.raises(MutoscopeError, match=cause):
        mutoscope.train(footage, tmp_path / "run", PlayableConfig(agent=point))
    assert not (tmp_path / "run").exists()


def test_an_agent_that_mostly_rests_in_one_place_is_not_taken_for_background(tmp_path):
    videos = [np.stack([*[scene.draw(20, 20)] * 120, *scene.film(80, seed)[0]]) for seed in range(4)]
    model = train(tmp_path, videos, 200)
    assert model.network.background.max() < 100


def test_a_scrolling_world_keeps_coming(tmp_path):
    model = train(tmp_path, [scene.scrolling(150, seed) for seed in range(6)], 500, actions=5)
    assert model.directions == list(scene.STEPS)
    session = model.start()
    *_, before, after = (session.step(0).astype(int) for _ in range(200))
    assert after[..., 2].std(0).mean() > 15 and scene.find_square(after) is not None
    assert np.abs(after[1:] - before[:-1])[..., 2].mean() < 0.75 * np.abs(after - before)[..., 2].mean()


def test_a_walker_keeps_its_scene_and_swings_its_legs_only_while_it_walks(tmp_path):
    model = train(tmp_path, [scene.walker(200, seed) for seed in range(8)], 500, actions=3)
    session = model.start(scene.walker(1, seed=3))
    frames = np.stack([session.step(action) for action in np.repeat([1, 2, 1, 2, 1, 2, 0], 20)])
    widths = [np.ptp((frame[30, :, 0] > 100).nonzero()) for frame in frames]
    assert np.ptp(widths[100:120]) >= 6 and np.ptp(widths[-8:]) <= 2
    assert np.abs(frames[-1, :8].astype(int) - (0, 0, 150)).max() < 16
