"""The Python interface of a trained model."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import mutoscope
from mutoscope import MutoscopeError
from tests import scene

ACTIONS = [0, 1, 1, 2, 3, 3, 4, 2]


@pytest.fixture(scope="module")
def frames():
    return scene.film(300, seed=50)[0]


def play(session, actions=ACTIONS):
    return np.stack([session.step(action) for action in actions])


def test_a_model_knows_its_footage(model):
    assert (model.num_actions, model.fps, model.size) == (5, scene.FPS, (scene.WIDTH, scene.HEIGHT))


def test_actions_do_not_depend_on_the_call_or_on_where_a_clip_is_cut(model, frames):
    actions = model.infer_actions(frames)
    assert actions.shape == (299,) and actions.dtype == np.int64
    np.testing.assert_array_equal(actions, model.infer_actions(frames))
    np.testing.assert_array_equal(actions[250:], model.infer_actions(frames[250:]))
    assert model.infer_actions(frames[:1]).shape == (0,)


def test_frames_of_any_size_are_scaled(model, frames):
    large = frames.repeat(3, 1).repeat(3, 2)
    assert (model.infer_actions(large) == model.infer_actions(frames)).mean() > 0.99
    frame = model.start(large[:6]).step(0)
    assert frame.shape == (scene.HEIGHT, scene.WIDTH, 3) and frame.dtype == np.uint8


def test_a_path_stands_in_for_frames(model, footage):
    path = footage / "take 0.mp4"
    frames = mutoscope.read_video(path, fps=model.fps)
    np.testing.assert_array_equal(model.infer_actions(str(path)), model.infer_actions(frames))
    np.testing.assert_array_equal(play(model.start(path)), play(model.start(frames)))


def test_one_frame_needs_no_time_axis(model, frames):
    np.testing.assert_array_equal(play(model.start(frames[0])), play(model.start(frames[:1])))


def test_sessions_are_independent_and_repeatable(model, frames):
    alone = play(model.start(frames[:6], seed=3), ACTIONS * 10)
    first, second = model.start(frames[:6], seed=3), model.start(frames[:6], seed=3)
    for action, expected in zip(ACTIONS * 10, alone, strict=True):
        second.step(4 - action)
        frame = first.step(action)
        np.testing.assert_array_equal(frame, expected)
        frame[:] = 0  # the caller's copy


def test_the_onnx_graph_draws_what_pytorch_draws(model, frames):
    expected = model.network.replay(torch.from_numpy(frames[None, :4]), torch.tensor([ACTIONS]))[0]
    assert np.abs(play(model.start(frames[:4])).astype(int) - expected.numpy()).mean() < 0.05


def test_a_blend_of_two_actions_goes_between_them(model):
    session = model.start(scene.draw(20, 20))
    frames = [session.step(1, towards=3, blend=0.25) for _ in range(8)]
    np.testing.assert_allclose(scene.find_square(frames[-1]), (20 - 12, 20 - 4), atol=1.5)
    for flags, cause in ({"towards": 5}, "out of range"), ({"towards": 1, "blend": 2}, "from 0 to 1"):
        with pytest.raises(MutoscopeError, match=cause):
            session.step(0, **flags)


@pytest.mark.parametrize("action", [-1, 5, 1.5, "left", None])
def test_an_action_out_of_range_is_refused(model, action):
    with pytest.raises(MutoscopeError, match=r"out of range.*0 to 4"):
        model.start().step(action)


@pytest.mark.parametrize(
    "bad", [np.zeros((2, 8, 8, 3)), np.zeros((2, 3, 8, 8), np.uint8), np.zeros((0, 8, 8, 3), np.uint8)]
)
def test_wrong_arrays_are_refused(model, bad):
    with pytest.raises(MutoscopeError, match="frames must be uint8"):
        model.start(bad)


def test_a_moved_run_needs_only_its_settings_and_weights(run, model, tmp_path):
    for name in ("run.json", "model.safetensors"):
        shutil.copy(run / name, tmp_path)
    np.testing.assert_array_equal(play(mutoscope.load(tmp_path).start()), play(model.start()))


def test_play_needs_neither_pyav_nor_the_emulator(run):
    script = "import sys, mutoscope as m; m.load(sys.argv[1]).start().step(0); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script, run], text=True).split()
    assert "onnxruntime" in imported and not {"av", "ale_py"} & set(imported)


@pytest.mark.parametrize(("page", "result"), [("README.md", "frame"), ("docs/python.md", "frames")])
def test_the_examples_in_the_docs_run(run, footage, tmp_path, monkeypatch, page, result):
    (example,) = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[1] / page).read_text("utf-8"), re.S
    )
    shutil.copytree(run, tmp_path / "runs" / "mine")
    shutil.copytree(footage, tmp_path / "my-videos")
    shutil.copy(footage / "take 0.mp4", tmp_path / "clip.mp4")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example, names)
    assert np.shape(names[result])[-3:] == (scene.HEIGHT, scene.WIDTH, 3)
