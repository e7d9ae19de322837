"""Whatever happens to a training, its run loads and goes on."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import mutoscope
from mutoscope import FootageConfig, GeneratorConfig, MutoscopeError, PlayableConfig, TrainingConfig
from mutoscope.cli import main
from mutoscope.generator.fast.learner import FastGeneratorLearner
from mutoscope.training import clock, loop
from mutoscope.training.run import Run
from tests import scene

posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX's signals and limits")

SMALL = GeneratorConfig(width=0.25)
FLAGS = ["--width", "0.25", "--device", "cpu", "--resume"]
# The command line, but saving at every step, so that a kill is likely to fall into a save.
RESTLESS = """
import sys
from mutoscope import cli
from mutoscope.training import loop
loop._SAVE_SECONDS = 0, 0
sys.exit(cli.main())
"""


def train(videos, out, model=SMALL, times=None, **budget):
    training = TrainingConfig(device="cpu", resume=True, **budget)
    return mutoscope.train(videos, out, model, FootageConfig(times=times), training)


def start(videos, out, steps):
    words = ["train", "generator", videos, "--out", out, "--steps", steps, *FLAGS]
    return subprocess.Popen(
        [sys.executable, "-c", RESTLESS, *map(str, words)], stderr=subprocess.PIPE, text=True
    )


def wait_for_a_save(process, out, after):
    while not (Run(out).exists() and Run(out).read_checkpoint().step > after):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


def assert_same_state(first, second):
    for name in "model.safetensors", "checkpoint.safetensors":
        torch.testing.assert_close(
            load_file(first / name), load_file(second / name), rtol=0, atol=0, equal_nan=True
        )


@pytest.fixture(scope="module")
def finished(labelled, tmp_path_factory):
    train(labelled, folder := tmp_path_factory.mktemp("finished"), steps=24)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


@posix
def test_a_run_outlives_real_kills_and_ends_as_if_untouched(labelled, finished, tmp_path):
    for after, number in [(0, signal.SIGKILL), (8, signal.SIGTERM), (14, signal.SIGKILL)]:
        with start(labelled, tmp_path, 24) as process:
            wait_for_a_save(process, tmp_path, after)
            process.send_signal(signal.SIGSTOP)
            with pytest.raises(MutoscopeError, match="being trained by another process"):
                train(labelled, tmp_path)
            process.send_signal(number)
            process.send_signal(signal.SIGCONT)
            assert ("Add --resume" in process.stderr.read()) == (number == signal.SIGTERM)
        assert mutoscope.load(tmp_path).generate(1).shape == (1, 16, 32, 48, 3)
    assert main(["train", "generator", str(labelled), "--out", str(tmp_path), "--steps", "24", *FLAGS]) == 0
    assert_same_state(tmp_path, finished)
    assert not list(tmp_path.rglob(".partial*"))


@pytest.mark.parametrize("dies_at", range(3))
def test_a_death_during_the_first_save_blocks_nothing(labelled, tmp_path, monkeypatch, dies_at):
    def sync(_):
        if next(writes) == dies_at:
            raise SystemExit

    writes = iter(range(99))
    train(labelled, tmp_path / "fills the cache", steps=1)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(os, "fsync", sync)
        train(labelled, tmp_path / "run", steps=20)
    with pytest.raises(MutoscopeError, match=r"no model yet|no run at"):
        mutoscope.load(tmp_path / "run")
    assert train(labelled, tmp_path / "run", steps=1).classes


@pytest.mark.parametrize(
    ("model", "stops"),
    [
        (PlayableConfig(), [1, 6]),
        (PlayableConfig(agent=tuple((scene.film(200, 0)[1][0] + 3).tolist()), discriminator="arrow"), [7]),
        (PlayableConfig("caddy", batch=2), [4]),
    ],
    ids=["fast", "judged", "caddy"],
)
def test_a_playable_model_resumes_bit_for_bit_after_ctrl_c(footage, tmp_path, monkeypatch, model, stops):
    train(footage, tmp_path / "whole", model, "0-1.5", steps=10)
    take_step = loop.Trainer._take_step

    def interrupted(self, progress):
        if round(10 * progress) in stops:
            signal.raise_signal(signal.SIGINT)
        return take_step(self, progress)

    monkeypatch.setattr(loop.Trainer, "_take_step", interrupted)
    for _ in stops:
        with pytest.raises(KeyboardInterrupt, match="--resume"):
            train(footage, tmp_path / "parts", model, "0-1.5", steps=10)
        assert mutoscope.load(tmp_path / "parts").shares.sum() == pytest.approx(1)
    train(footage, tmp_path / "parts", model, "0-1.5")
    assert_same_state(tmp_path / "parts", tmp_path / "whole")


@posix
@pytest.mark.parametrize("room", [100, 100_000], ids=["for no settings", "for no weights"])
def test_a_disk_that_takes_no_more_gives_one_line_and_spares_the_run(labelled, finished, copy, capsys, room):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(MutoscopeError, match=r"cannot write to .*the run keeps step 24"):
            train(labelled, copy, steps=26)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_same_state(copy, finished)
    train(labelled, copy, steps=26)
    assert Run(copy).read_checkpoint().step == 26


@pytest.mark.parametrize("broken", ["loss", "weights"])
def test_numbers_that_are_not_finite_are_never_saved(labelled, finished, copy, monkeypatch, broken):
    def step(self, *_):
        next(self.network.parameters()).data.fill_(torch.nan)
        return {"loss": torch.tensor(torch.nan if broken == "loss" else 1.0)}

    monkeypatch.setattr(FastGeneratorLearner, "train_step", step)
    with pytest.raises(MutoscopeError, match=f"{broken} stopped being finite.*keeps step 24"):
        train(labelled, copy, steps=26)
    assert (copy / "model.safetensors").read_bytes() == (finished / "model.safetensors").read_bytes()


def test_further_training_keeps_the_earlier_models_to_choose_from(labelled, finished, copy, monkeypatch):
    monkeypatch.setattr(loop, "_SAVE_SECONDS", (0, 0))
    further = train(labelled, copy, steps=30).generate(2)
    kept = [f"step-00000{step}" for step in (24, 27, 30)]
    for folder in "snapshots", "previews":
        assert sorted(path.stem for path in (copy / folder).iterdir())[-3:] == kept
    earlier = mutoscope.load(copy / "snapshots" / f"{kept[0]}.safetensors").generate(2)
    assert np.array_equal(earlier, mutoscope.load(finished).generate(2)) and not np.array_equal(
        earlier, further
    )


def test_sleep_does_not_count(monkeypatch):
    readings = iter([0, 0.5, 1.0, 3601.0, 3601.25])
    monkeypatch.setattr(clock, "monotonic", lambda: next(readings))
    stopwatch = clock.Stopwatch(10)
    assert [stopwatch.seconds() for _ in range(4)] == [10.5, 11, 11, 11.25]


def test_a_long_step_does_count(monkeypatch):
    monkeypatch.setattr(clock, "_ASLEEP_SECONDS", 0.6)
    with clock.Stopwatch() as stopwatch:
        time.sleep(0.7)
        assert stopwatch.seconds() > 0


def test_changed_footage_is_named(labelled, copy, tmp_path):
    videos = shutil.copytree(labelled, tmp_path / "videos")
    shutil.copy(videos / "swell/0-0.mp4", videos / "slide/0-5.mp4")
    shutil.copy(videos / "swell/0-0.mp4", videos / "slide/more.mp4")
    with pytest.raises(MutoscopeError, match=r"0-5.mp4 \(changed\); more.mp4 \(new\)"):
        train(videos, copy, steps=26)


def test_a_run_without_its_checkpoint_is_not_started_over(labelled, copy):
    (copy / "checkpoint.safetensors").unlink()
    with pytest.raises(MutoscopeError, match=r"checkpoint.safetensors is missing"):
        train(labelled, copy, steps=2)
    assert mutoscope.load(copy).classes


def test_a_run_holds_no_pickle_and_no_absolute_path(finished, tmp_path_factory):
    files = [path for path in finished.rglob("[!.]*") if path.is_file() and "tfevents" not in path.name]
    assert {path.suffix for path in files} == {".json", ".md", ".safetensors", ".mp4"}
    assert not any(str(tmp_path_factory.getbasetemp()).encode() in path.read_bytes() for path in files)


def edited(**fields):
    return lambda content: json.dumps(json.loads(content) | fields).encode()


@pytest.mark.parametrize(
    ("name", "harm", "message"),
    [
        ("run.json", lambda content: content[:50], "run.json is damaged"),
        ("run.json", edited(model={"model": "fast", "colour": 1}), "run.json is damaged"),
        ("run.json", edited(format=99, future=1), "newer Mutoscope"),
        ("run.json", edited(classes=["a", "b", "c"]), "does not match"),
        ("model.safetensors", lambda content: content[:-9], "model.safetensors is damaged"),
        ("model.safetensors", lambda content: content[:-9999] + b"\x07" * 9999, "checksum"),
    ],
)
def test_a_damaged_or_newer_run_says_so(copy, name, harm, message):
    (copy / name).write_bytes(harm((copy / name).read_bytes()))
    with pytest.raises(MutoscopeError, match=message):
        mutoscope.load(copy)
