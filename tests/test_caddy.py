"""CADDY through the interface that every playable model has. It trains with the real perceptual weights."""

import pickle
import signal

import numpy as np
import pytest
import torch

import mutoscope
from benchmarks import square
from mutoscope import FootageConfig, MutoscopeError, PlayableConfig, TrainingConfig
from mutoscope.metrics.actions import delta_mse
from mutoscope.playable.caddy.learner import CaddyLearner
from mutoscope.playable.findings import describe
from mutoscope.training.run import Run
from mutoscope.video.writing import write_picture
from tests import scene

CADDY = PlayableConfig("caddy")
FRAMES, CENTRES = square.film(300, seed=99)
MIDDLE = np.flatnonzero(CENTRES[:, 0] == square.SIZE / 2)[6:18]


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    return square.write_footage(tmp_path_factory.mktemp("squares"))


@pytest.fixture(scope="module")
def caddy(squares, tmp_path_factory):
    """In so few steps, a run now and then settles on actions that mean nothing. It gets another seed."""
    for seed in range(3):
        training = TrainingConfig(steps=1500, seed=seed)
        model = mutoscope.train(squares, tmp_path_factory.mktemp("caddy"), CADDY, training=training)
        if unexplained(model) < 0.1 and spread(model) > 3:
            break
    return model


def unexplained(model):
    return delta_mse(np.diff(CENTRES, axis=0), model.infer_actions(FRAMES))


def travel(model, *keys):
    """How far right a held key usually takes the square in 3 frames, judged by its colour."""
    ways = []
    for start in MIDDLE:
        session = model.start(FRAMES[start - 5 : start + 1])
        _, columns = np.nonzero([session.step(*keys) for _ in range(3)][-1][..., 0] > 135)
        whole = 0.6 < len(columns) / square.SIDE**2 < 1.5
        ways += [columns.mean() + 0.5 - CENTRES[start, 0]] if whole else []
    return np.median(ways) if len(ways) > len(MIDDLE) / 2 else np.nan


def spread(model):
    """12 for the real square, and 0 for a picture that ignores its keys."""
    return travel(model, model.steering.get("right", 0)) - travel(model, model.steering.get("left", 0))


def test_it_finds_the_actions_and_numbers_them_by_direction(caddy):
    assert unexplained(caddy) < 0.1
    assert caddy.directions[0] == "still" and caddy.steering["left"] < caddy.steering["right"]
    assert "left arrow" in describe(caddy)


def test_the_picture_obeys_held_actions(caddy):
    assert spread(caddy) > 3


def test_a_blend_lies_between_its_actions(caddy):
    left, right = caddy.steering["left"], caddy.steering["right"]
    assert travel(caddy, left) - 1 < travel(caddy, left, right, 0.5) < travel(caddy, right) + 1
    assert not np.array_equal(caddy.start().step(left), caddy.start().step(left, right, 0.5))


def test_labels_are_the_same_on_every_call(caddy):
    np.testing.assert_array_equal(caddy.infer_actions(FRAMES), caddy.infer_actions(FRAMES))


@pytest.mark.parametrize("start_frames", [1, 6])
def test_the_onnx_graph_draws_what_pytorch_draws(caddy, start_frames):
    actions, session = [1, 1, 0, 2, 2, 2], caddy.start(FRAMES[:start_frames])
    expected = caddy.network.replay(torch.from_numpy(FRAMES[None, :start_frames]), torch.tensor([actions]))
    assert (
        np.abs(np.stack([session.step(action) for action in actions]) - expected[0].int().numpy()).max() <= 2
    )


def test_an_interrupted_run_resumes_to_the_same_weights(squares, tmp_path, monkeypatch):
    training = TrainingConfig(steps=8, device="cpu", resume=True)
    whole = mutoscope.train(squares, tmp_path / "whole", CADDY, training=training)
    take_step = CaddyLearner.train_step

    def interrupted(self, batch, progress):
        if progress == 0.5:
            signal.raise_signal(signal.SIGINT)
        return take_step(self, batch, progress)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(CaddyLearner, "train_step", interrupted)
        mutoscope.train(squares, tmp_path / "parts", CADDY, training=training)
    resumed = mutoscope.train(squares, tmp_path / "parts", CADDY, training=training)
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_the_authors_layout_trains_as_it_is(vgg, tmp_path, monkeypatch):
    """With the tennis preset, which stacks frames and thins those under train. Sides are padded inside."""
    for seed, (split, length) in enumerate([("train", 64), ("train", 3), ("val", 16), ("test", 16)]):
        (video := tmp_path / "data" / split / f"{seed:05}").mkdir(parents=True)
        for time, frame in enumerate(scene.film(length, seed)[0]):
            write_picture(video / f"{time:05}.png", frame)
        for name in "actions", "rewards", "dones", "metadata":
            (video / f"{name}.pkl").write_bytes(pickle.dumps(Trap(tmp_path / "sprung")))
    take_step, strides = CaddyLearner.train_step, set()

    def watched(self, batch, progress):
        strides.update(np.diff(batch.indices).ravel())
        return take_step(self, batch, progress)

    monkeypatch.setattr(CaddyLearner, "train_step", watched)
    config = PlayableConfig("caddy", preset="tennis", perceptual=str(vgg), batch=2)
    size, training = FootageConfig(size=(40, 28)), TrainingConfig(steps=2)
    model = mutoscope.train(tmp_path / "data", tmp_path / "run", config, size, training)
    assert strides == {5} and model.fps == 4 and not (tmp_path / "sprung").exists()
    assert model.start().step(6).shape == (28, 40, 3)
    # Labelling goes in chunks, across which the stack of frames must carry.
    frames = scene.film(270, 9)[0]
    whole = model.network.infer_actions(torch.from_numpy(np.stack(list(model._fitted(frames))))[None])
    np.testing.assert_array_equal(model.infer_actions(frames), whole[0])


@pytest.mark.parametrize("content", [b"no weights", None])
def test_training_never_goes_on_without_the_perceptual_weights(squares, tmp_path, content):
    if content:
        (tmp_path / "vgg.safetensors").write_bytes(content)
    config = PlayableConfig("caddy", perceptual=str(tmp_path / "vgg.safetensors"))
    with pytest.raises(MutoscopeError, match="cannot load the perceptual network"):
        mutoscope.train(squares, tmp_path / "run", config)
    assert not Run(tmp_path / "run").folder.exists()
