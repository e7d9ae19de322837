"""The real trainer learns the synthetic scene. A colour detector, not the model, judges the pictures."""

import numpy as np
import pytest
import torch

import mutoscope
from mutoscope.metrics.actions import delta_mse
from mutoscope.playable.fast.survey import centre_on_agent
from mutoscope.playable.findings import describe
from mutoscope.video.clips import Clips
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
    model.network.predictor.steering.weight.zero_()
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
    assert 0.2 < np.mean([scene.shows_drop(frame) for frame in frames[500:]]) < 1


def test_findings_tell_the_truth_about_control(model, deaf_model):
    assert describe(model).endswith("The picture responds to the arrow keys.")
    assert "left, 2.0 px a frame" in describe(model)
    assert "hardly responds" in describe(deaf_model)


def test_a_position_at_the_agents_edge_is_moved_to_its_middle(run):
    network, (frames, corners) = mutoscope.load(run).network, scene.film(200, seed=7)
    network.tracker.shift(torch.tensor([0.0, -3.0]))
    centre_on_agent(network, Clips(frames, [range(200)]))
    errors = network.locate(torch.from_numpy(frames)).numpy() - (corners + scene.SIDE / 2)
    assert np.abs(errors.mean(0)).max() < 1.5 * network.cell


def test_a_larger_brighter_thing_that_moves_by_itself_is_not_the_agent(tmp_path):
    for seed in range(6):
        write_video(tmp_path / f"{seed}.mp4", scene.with_ball(scene.film(200, seed)[0], seed), scene.FPS)
    model = mutoscope.train(tmp_path, tmp_path / "run", training=mutoscope.TrainingConfig(steps=400))
    frames, corners = scene.film(300, seed=99)
    assert delta_mse(np.diff(corners, axis=0), model.infer_actions(scene.with_ball(frames, 99))) < 0.2
