"""CADDY through the interface that every playable model has. It trains with the real perceptual weights."""

import pickle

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


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    return square.write_footage(tmp_path_factory.mktemp("squares"))


@pytest.fixture(scope="module")
def caddy(squares, tmp_path_factory):
    """So few steps do not always tell left from right. benchmarks/square.py measures how well keys work."""
    folder, training = tmp_path_factory.mktemp("caddy"), TrainingConfig(steps=900)
    return mutoscope.train(squares, folder, CADDY, training=training)


def test_its_actions_tell_of_unseen_movement(caddy):
    steps, actions = np.diff(CENTRES, axis=0), caddy.infer_actions(FRAMES)
    assert min(delta_mse(steps, actions), delta_mse(np.abs(steps), actions)) < 0.8
    assert describe(caddy).startswith("Found 7 actions")


def test_the_picture_follows_the_inferred_actions(caddy):
    clips = torch.from_numpy(FRAMES).unflatten(0, (-1, 10))
    actions = caddy.network.infer_actions(clips)[:, 5:]
    inferred, others = (
        (caddy.network.replay(clips[:, :6], keys).float() - clips[:, 6:]).square().mean()
        for keys in (actions, actions.roll(7, 0))
    )
    assert inferred < others


def test_a_blend_runs_from_one_action_to_the_other(caddy):
    first, between, last = (caddy.start().step(0, 1, blend) for blend in (0, 0.5, 1))
    np.testing.assert_array_equal([first, last], [caddy.start().step(0), caddy.start().step(1)])
    assert not np.array_equal(between, first) and not np.array_equal(between, last)


def test_labels_are_the_same_on_every_call(caddy):
    np.testing.assert_array_equal(caddy.infer_actions(FRAMES), caddy.infer_actions(FRAMES))


@pytest.mark.parametrize("start_frames", [1, 6])
def test_the_onnx_graph_draws_what_pytorch_draws(caddy, start_frames):
    actions, session = [1, 1, 0, 2, 2, 2], caddy.start(FRAMES[:start_frames])
    expected = caddy.network.replay(torch.from_numpy(FRAMES[None, :start_frames]), torch.tensor([actions]))
    assert (
        np.abs(np.stack([session.step(action) for action in actions]) - expected[0].int().numpy()).max() <= 2
    )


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
