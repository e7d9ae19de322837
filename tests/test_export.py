"""Exported files do what the model does, with nothing of Mutoscope's beside them."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from playwright.sync_api import expect

import mutoscope
from mutoscope import GeneratorConfig, MutoscopeError, PlayableConfig, TrainingConfig
from mutoscope.exporting import runtime
from mutoscope.video.writing import write_picture
from tests import scene
from tests.player import Player

ACTIONS = np.random.default_rng(0).integers(5, size=13).repeat(4)[:50].tolist()
PLAY = """async (actions) => {
    const game = await (await import("engine.js")).startGame(1), frames = [];
    for (const action of actions) frames.push([...(await game.step(action))].join(" "));
    return frames.join(" ");
}"""


@pytest.fixture(scope="module")
def game(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    shutil.copytree(run, folder / "<!--<script>")
    mutoscope.export(folder / "<!--<script>", folder / "game.html")
    return folder / "game.html"


@pytest.fixture
def visit(browser):
    """Opens a file with the network blocked. It must ask for nothing, and log no error."""
    with browser.new_context(offline=True, has_touch=True) as context:
        page, troubles = context.new_page(), []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("request", lambda request: request.url.startswith("http") and troubles.append(request.url))

        def opened(path):
            page.goto(path.as_uri())
            expect(page.get_by_role("status")).to_contain_text("to play", timeout=30_000)
            return Player(page)

        yield opened
        assert not troubles


def assert_plays_as_python_does(player, model):
    session = model.start(seed=1)
    expected = np.stack([session.step(action) for action in ACTIONS]).astype(int)
    drawn = np.array(player.page.evaluate(PLAY, ACTIONS).split(), int).reshape(expected.shape)
    assert np.abs(drawn - expected).mean((1, 2, 3)).max() < 0.1


def test_fifty_frames_in_the_browser_match_pythons(game, visit, model):
    assert_plays_as_python_does(visit(game), model)


def test_caddy_plays_in_the_browser_too(footage, visit, tmp_path):
    model = mutoscope.train(
        footage, tmp_path / "run", PlayableConfig("caddy"), training=TrainingConfig(steps=3)
    )
    mutoscope.export(tmp_path / "run", tmp_path / "game.html")
    assert_plays_as_python_does(visit(tmp_path / "game.html"), model)


def test_the_file_is_steered_rewound_and_started_from_a_picture(game, visit, tmp_path):
    player = visit(game)
    expect(player.page.locator("#title")).to_have_text("<!--<script>")
    expect(player.page.get_by_role("button", name="Save video")).to_be_hidden()
    write_picture(tmp_path / "mine.png", scene.draw(30, 6))
    player.open(tmp_path / "mine.png")
    player.wait_for_picture(scene.draw(30, 6))
    player.page.get_by_label("Down").tap()
    player.wait_until(lambda picture: scene.find_square(picture)[1] > 7)
    player.page.keyboard.down("ArrowLeft")
    player.wait_until(lambda picture: scene.find_square(picture)[0] < 20)
    for _ in range(32):
        player.page.keyboard.press("Backspace")
    player.wait_for_picture(scene.draw(30, 6))


def test_the_file_is_small_and_credits_its_runtime(game):
    assert game.stat().st_size < 25e6 and "Copyright (c) Microsoft Corporation" in game.read_text("utf-8")


def test_a_step_graph_plays_from_zeros_and_names_no_folder(run, model, tmp_path):
    mutoscope.export(run, tmp_path / "game.onnx")
    step, session, rng = (
        onnxruntime.InferenceSession(tmp_path / "game.onnx"),
        model.start(),
        np.random.default_rng(0),
    )
    state = np.zeros(step.get_inputs()[2].shape, np.float32)
    for action in ACTIONS:
        keys = np.eye(5, dtype=np.float32)[action]
        frame, state = step.run(None, {"action": keys, "noise": rng.random(1, np.float32), "state": state})
        assert np.abs(frame.astype(int) - session.step(action)).mean() < 0.1
    assert str(Path(mutoscope.__file__).parent).encode() not in (tmp_path / "game.onnx").read_bytes()


@pytest.mark.parametrize("name", ["fast", "arrowgan", "tgan", "vgan"])
def test_a_generators_graph_draws_what_pytorch_draws(labelled, request, tmp_path, name):
    run = request.getfixturevalue("generator_run") if name == "fast" else tmp_path / "run"
    if name != "fast":
        mutoscope.train(labelled, run, GeneratorConfig(name, width=0.05), training=TrainingConfig(steps=1))
    mutoscope.export(run, tmp_path / "clips.onnx", frames=5)
    network = mutoscope.load(run, "cpu").network
    torch.manual_seed(0)
    (content, motion), label = network.noise(1, 5), torch.tensor([len(network.shares) - 1])
    inputs = {"content": content[0].numpy(), "motion": motion[0].numpy(), "label": label.numpy()}
    (clip,) = onnxruntime.InferenceSession(tmp_path / "clips.onnx").run(None, inputs)
    expected = network.draw(*network.plan(content, motion, label, 5), label, 5)[0].numpy()
    assert clip.shape == expected.shape and np.abs(clip.astype(int) - expected).mean() < 1


def test_a_generator_is_no_game(generator_run, tmp_path):
    with pytest.raises(MutoscopeError, match=r"export it as \.onnx"):
        mutoscope.export(generator_run, tmp_path / "game.html")


def test_npm_is_needed_once_only(game, run, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert runtime.load_runtime().binary.startswith(b"\0asm")
    monkeypatch.setenv("MUTOSCOPE_CACHE", str(tmp_path / "empty"))
    with pytest.raises(MutoscopeError, match=r"npm; install Node\.js"):
        mutoscope.export(run, tmp_path / "game.html")
    assert not (tmp_path / "game.html").exists()


@pytest.mark.parametrize(
    ("content", "cause"), [(b"something else", "hash differs"), (None, "npm error offline")]
)
def test_what_npm_gets_wrong_is_not_kept(tmp_path, monkeypatch, content, cause):
    def npm(command, cwd, **_):
        if content:
            Path(cwd, "onnxruntime-web.tgz").write_bytes(content)
        return subprocess.CompletedProcess(command, 0, b"", b"npm error offline\nmore")

    monkeypatch.setenv("MUTOSCOPE_CACHE", str(tmp_path))
    monkeypatch.setattr(subprocess, "run", npm)
    with pytest.raises(MutoscopeError, match=cause):
        runtime.load_runtime()
    assert not list(tmp_path.rglob("*.tgz"))
