import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pytest

import mutoscope.demo
from mutoscope import RecordConfig
from mutoscope.cli import COMMANDS, main
from mutoscope.video.writing import write_video
from tests import scene


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A working folder with one good video, and every kind of bad input."""
    monkeypatch.chdir(tmp_path)
    write_video(Path("good.mp4"), scene.film(40, 0)[0], scene.FPS)
    write_video(Path("short.mp4"), scene.film(5, 0)[0], scene.FPS)
    write_video(Path("still.mp4"), np.stack([scene.draw(8, 8)] * 40), scene.FPS)
    Path("[red]broken.mp4").write_text("not a video")
    for folder, file in [("notes", "todo.txt"), ("taken", "run.json")]:
        Path(folder).mkdir()
        Path(folder, file).write_text("{}")
    Path("taken", ".lock").touch()  # as every run has
    return tmp_path


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train playable nowhere --out new", "nowhere does not exist"),
        ("train playable notes --out new", "no videos"),
        ("train playable --out new", "at least one video"),
        ("train playable [red]broken.mp4 --out new", "cannot read [red]broken.mp4"),
        ("train playable short.mp4 --out new", "too short"),
        ("train playable still.mp4 --out new", "no motion"),
        ("train playable good.mp4 --out taken", "already holds a run"),
        ("train playable good.mp4 --out notes", "not an empty folder"),
        ("train playable good.mp4 --out notes --resume", "not an empty folder"),
        ("train playable good.mp4 --out good.mp4", "not an empty folder"),
        ("train playable good.mp4 --out good.mp4/new", "good.mp4"),
        ("train playable good.mp4", "--out"),
        ("train playable good.mp4 --out new --actions 1", "--actions must be"),
        ("train playable good.mp4 --out new --size 80", "WxH"),
        ("train playable good.mp4 --out new --size 100000x100000", "each side"),
        ("train playable good.mp4 --out new --crop 0,0,500,20", "does not fit"),
        ("train playable good.mp4 --out new --minutes 1 --steps 1", "not both"),
        ("train playable good.mp4 --out new --minutes 0", "above 0"),
        ("train playable good.mp4 --out new --fps 0", "--fps"),
        ("train playable good.mp4 --out new --times 5", "not a time range"),
        ("train playable good.mp4 --out new --times 2-1", "ends before it starts"),
        ("train playable good.mp4 --out new --times 0-2,1-", "overlap"),
        ("train playable good.mp4 --out new --times 1:00-2:00", "no frame in 60-120 s"),
        ("train playable good.mp4 --out new --val nowhere", "nowhere does not exist"),
        ("preview good.mp4 --out good.mp4", "already exists"),
        ("preview good.mp4 --out new", ".gif"),
        ("play taken/snapshots/step-1.safetensors", "no snapshot"),
        ("train playable good.mp4 --out new --device cuda:9", "no such card"),
        ("train playable good.mp4 --out new --colour", "--colour"),
        ("train playable good.mp4 --out new --no-gumbel", "--no-gumbel is for --model caddy"),
        ("train playable good.mp4 --out new --agent 3", "X,Y"),
        ("train playable good.mp4 --out new --model caddy --agent 3,4", "--agent is for --model fast"),
        ("train playable good.mp4 --out new --preset bair", "--preset is for --model caddy"),
        ("train playable short.mp4 --out new --model caddy", "7 frames"),
        ("evaluate taken --positions missing.csv", "no such file"),
        ("evaluate taken --report good.mp4", "must end in .html"),
        ("train generator short.mp4 --out new", "16 frames"),
        ("train generator good.mp4 --out new --model stylegan", "stylegan"),
        ("train generator good.mp4 --out new --model vgan --pretext rotate-both", "frame discriminator"),
        ("train generator good.mp4 --out new --no-projection", "arrowgan"),
        ("train generator good.mp4 --out new --diversity 0.2", "published"),
        ("train generator good.mp4 --out new --width nan", "--width"),
        ("generate nowhere --out new", "no run at nowhere"),
        ("generate nowhere --out new --count 0", "--count"),
        ("evaluate notes", "not a run"),
        ("evaluate taken --i3d missing.pt", "no such file"),
        ("export taken --out new", ".html or .onnx"),
        ("export taken --out new.onnx --frames 0", "--frames"),
        ("label taken --out new.csv", "at least one video"),
        ("generate taken --out new.mp4 --script 0 --count 3", "for generators"),
        ("generate taken --out new.mp4 --start good.mp4", "with --script"),
        ("play hf://nameless", "hf://owner/name"),
        ("play nowhere", "no run at nowhere"),
        ("play notes", "not a run"),
        ("play taken", "damaged"),
        ("record chess2000 --out new", "unknown game"),
        ("record breakout --out notes", "not an empty folder"),
        ("dance", "unknown command"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(desk, capfd, command, cause):
    before = snapshot(desk)
    assert main(command.split()) == 1
    out, err = capfd.readouterr()
    assert not out and len(err.splitlines()) == 1 and cause in err
    assert snapshot(desk) == before and not Path("new").exists()


def test_training_ends_with_findings_and_the_next_command(desk, capsys):
    arguments = ["train", "playable", "good.mp4", "[red]broken.mp4", "--out", "my run", "--minutes", "0.02"]
    assert main([*arguments, "--size", "32x24"]) == 0
    out, err = capsys.readouterr()
    assert "Skipping 1 unreadable video:\n  cannot read [red]broken.mp4" in err
    assert "Found 7 actions" in out and "picture follows" in out
    assert out.splitlines()[-1].replace('"', "'") == "Next: mutoscope play 'my run'"


@pytest.mark.parametrize("name", ["seen.mp4", "seen.gif"])
def test_a_preview_shows_what_the_model_would_see(desk, capsys, name):
    flags = ["--crop", "0,0,32,48", "--size", "16x24", "--fps", "10", "--times", "1-"]
    assert main(["preview", "good.mp4", "--out", name, *flags]) == 0
    assert "1 video in 1 shot: 10 frames (0:01) at 16x24 and 10 fps" in capsys.readouterr().out
    expected = mutoscope.read_video("good.mp4")[20::2, :, :32].reshape(10, 24, 2, 16, 2, 3).mean((2, 4))
    assert np.abs(mutoscope.read_video(name, 10, (16, 24)) - expected).mean() < 4


@pytest.mark.parametrize("words", [[], ["train"], *map(str.split, COMMANDS)])
def test_help_imports_nothing_heavy(words):
    command = [sys.executable, "-X", "importtime", "-m", "mutoscope", *words, "--help"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "usage:" in result.stdout and "tyro" in imported
    assert not imported & {"torch", "numpy", "av"}


def test_opening_a_model_imports_nothing_that_only_training_or_scoring_needs():
    script = "import sys, mutoscope.api; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not set(imported.stdout.split()) & {"av", "scipy.signal", "scipy.stats", "sklearn", "transformers"}


def test_play_serves_the_run_at_the_address_that_it_prints(run):
    command = [sys.executable, "-m", "mutoscope", "play", str(run), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            connection = HTTPConnection(process.stdout.readline().split("/")[2])
            connection.request("GET", "/model")
            assert b'"title": "square"' in connection.getresponse().read()
        finally:
            process.kill()


def test_a_second_demo_goes_straight_to_the_player(monkeypatch, capsys):
    served = []
    monkeypatch.setattr("mutoscope.player.server.serve", lambda model, *_: served.append(model))
    monkeypatch.setattr(mutoscope.demo, "RECORDING", RecordConfig(episodes=2, frames=60))
    assert main(["demo", "--minutes", "0.02"]) == 0
    assert "Found 3 actions" in capsys.readouterr().out

    monkeypatch.delattr(mutoscope.demo, "train")
    monkeypatch.delattr(mutoscope.demo, "record")
    assert main(["demo"]) == 0
    assert [model.size for model in served] == [(80, 104)] * 2
