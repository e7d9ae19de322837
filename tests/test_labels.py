"""`label`, and scripted play."""

import csv
from pathlib import Path

import numpy as np
import pytest

from mutoscope import MutoscopeError, read_video
from mutoscope.cli import main
from mutoscope.playable.labels import write_labels
from mutoscope.playable.scripts import parse_script
from mutoscope.video.writing import write_video
from tests import scene


def labels(model, paths, out, times=None):
    write_labels(model, paths, out, times)
    with out.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_rows_join_to_the_source_by_frame_and_by_time(model, tmp_path):
    frames, corners = scene.film(100, 7)
    write_video(tmp_path / "log.mp4", frames.repeat(3, 0), 3 * scene.FPS)
    rows = labels(model, [tmp_path], tmp_path / "out.csv", "1-")
    assert [(int(row["start_frame"]), int(row["end_frame"])) for row in rows] == [
        (number, number + 3) for number in range(60, 297, 3)
    ]
    times = [[float(row[name]) for name in ("start_time", "end_time")] for row in rows]
    np.testing.assert_allclose(times, np.arange(20, 99)[:, None] / 20 + [0, 0.05], atol=1e-5)
    steps = np.diff(corners, axis=0)[20:]
    assert [list(scene.STEPS[row["action_name"]]) for row in rows] == steps.tolist()
    np.testing.assert_allclose(
        [[float(row[f"direction_{n}"]) for n in (0, 1)] for row in rows], steps, atol=0.7
    )
    assert all(0.5 < float(row["confidence"]) <= 1 for row in rows)


def test_a_step_between_two_actions_is_unsure(model):
    centres = model.network.centroids
    assert (
        model.network.confidence(centres).min() > 0.99 and model.network.confidence(centres[:2].mean(0)) < 0.5
    )


def test_a_cut_is_no_action(model):
    frames = scene.film(50, 3)[0]
    frames[21:] = 255 - frames[21:]
    steps = list(model.read_steps(iter(frames)))
    assert steps[20][:2] == (0, 0) and np.isnan(steps[20].direction).all()
    assert all(step.confidence > 0 for step in steps[:20])


def test_names_stay_text_and_bad_files_are_skipped(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    risky, plain = ["=1+1.mp4", "-a.mp4", "@a.mp4", "00007", "1-2", "TRUE", "1.5"], ['a, "é".mp4', "1.mp4"]
    for name in risky + plain:
        write_video(Path(name), scene.film(2, 0)[0], scene.FPS)
    Path("empty.mp4").touch()
    rows = labels(model, [*risky, "empty.mp4", *plain], tmp_path / "out.csv")
    assert [row["video"] for row in rows] == [f"./{name}" for name in risky] + plain
    assert "empty.mp4" in capsys.readouterr().err
    for out, cause in ("out.csv", "already exists"), ("none.csv", "cannot read empty.mp4"):
        with pytest.raises(MutoscopeError, match=cause):
            write_labels(model, ["empty.mp4"], Path(out))
    assert not Path("none.csv").exists()


def test_a_script_gives_the_sessions_frames(run, model, tmp_path):
    out = tmp_path / "play.mp4"
    assert main(["generate", str(run), "--out", str(out), "--script", "0, Left * 3,4", "--seed", "2"]) == 0
    session = model.start(seed=2)
    expected = [session.step(action) for action in (0, 1, 1, 1, 4)]
    assert np.abs(read_video(out, size=model.size).astype(int) - expected).mean((1, 2, 3)).max() < 3


@pytest.mark.parametrize("script", ["5", "jump", "1*", "-1", "", "1*0"])
def test_a_wrong_script_is_refused(model, script):
    with pytest.raises(MutoscopeError, match="--script"):
        parse_script(script, model)
