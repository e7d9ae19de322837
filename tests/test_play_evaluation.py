"""`evaluate` on a playable model, and its measures on games whose faults are known."""

import json
import shutil

import numpy as np
import pytest

import mutoscope
from mutoscope import MutoscopeError, ScoringConfig, TrainingConfig
from mutoscope.cli import main
from mutoscope.report.control import Game
from mutoscope.report.footage import gather_play
from mutoscope.report.playable import PlayYardstick
from mutoscope.report.summary import describe
from mutoscope.training.run import Run
from mutoscope.video.writing import write_video
from tests import scene

STEPS = np.array(list(scene.STEPS.values()))
KEYS = {"left": 1, "right": 2, "up": 3, "down": 4}


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    """At twice the model's size, with true positions beside it."""
    folder, rows = tmp_path_factory.mktemp("unseen"), ["video,frame,x,y"]
    for seed in 70, 71:
        frames, corners = scene.film(250, seed)
        write_video(folder / f"{seed}.mp4", frames, scene.FPS, zoom=2)
        rows += [f"{seed}.mp4,{time},{x},{y}" for time, (x, y) in enumerate(2 * corners + scene.SIDE)]
    (folder / "positions.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def scores(run, unseen, tmp_path_factory):
    return mutoscope.evaluate(
        run, unseen, ScoringConfig(24, report=tmp_path_factory.mktemp("out") / "r.html")
    )


@pytest.fixture(scope="module")
def yardstick(run, unseen):
    return PlayYardstick(run, [unseen], ScoringConfig(8))


def scripted(yardstick, speed=1, fault=lambda frame, time: frame):
    """The real scene's rules, at some speed, with a fault in its pictures."""

    def play(starts, actions, kept):
        corners, frames = np.round(yardstick.truth.positions[starts] - scene.SIDE / 2).astype(int), []
        for time, keys in enumerate(actions.T):
            corners = (corners + speed * STEPS[keys]).clip(2, (32, scene.HEIGHT - scene.SIDE - 2))
            if time >= actions.shape[1] - kept:
                frames.append([fault(scene.draw(*corner), time) for corner in corners])
        return np.stack(frames, 1)

    return Game(play, len(STEPS), KEYS, np.zeros(500, int))


def test_a_trained_model_beats_a_frozen_picture(scores):
    drawn, frozen = scores["drawn"], scores["frozen"]
    assert drawn["psnr"] > frozen["psnr"] + 3 and drawn["ssim"] > frozen["ssim"]
    for name in "perceptual_distance", "video_frechet_distance", "add":
        assert drawn[name] < frozen[name] / 2
    assert drawn["delta_psnr"] > 3 and frozen["delta_psnr"] == 0 and drawn["mdr"] < 0.05
    assert drawn["obeys"] > 0.95 and drawn["alive_at_600"] > 0.9
    assert frozen["obeys"] == 1 / 5 and frozen["alive_at_600"] == 0


def test_actions_are_scored_against_the_table(scores):
    actions, agent = scores["actions"], scores["agent"]
    assert max(actions["delta_mse"], actions["delta_mse_unweighted"]) < 0.05
    assert actions["delta_accuracy"] > 0.97 and actions["majority_share"] == pytest.approx(
        max(actions["usage"])
    )
    assert agent["positions"] == ["positions.csv"]
    assert agent["finder"]["found_share"] > 0.97 and agent["finder"]["median_error"] < 0.5
    text = describe(scores)
    assert "was not trained on them" in text and "from positions.csv" in text
    assert "LPIPS" not in text and "FVD" not in text


def test_the_real_rules_pass_and_each_fault_is_caught(yardstick):
    def doubled(frame, time):
        return np.maximum(frame, np.roll(frame, 16, 0))

    def dies_late(frame, time):
        return frame if time < 100 else scene.draw(99, 99)

    real = yardstick.control(scripted(yardstick))
    assert real["obeys"] > 0.98 and real["alive_at_600"] == pytest.approx(1, abs=0.03)
    assert yardstick.control(scripted(yardstick, speed=-1))["obeys"] == pytest.approx(1 / 5, abs=0.02)
    assert yardstick.control(scripted(yardstick, speed=2))["obeys"] < 0.5
    assert yardstick.control(scripted(yardstick, fault=doubled))["obeys"] < 0.1
    assert yardstick.control(scripted(yardstick, fault=dies_late))["alive_at_600"] == 0
    assert yardstick.control(scripted(yardstick)._replace(keys={"left": 1}))["obeys_by_key"]["right"] == 0


def test_without_a_table_the_finder_learns_from_motion(run, tmp_path, capsys):
    assert main(["evaluate", str(run), "--json", "--count", "8", "--report", str(tmp_path / "r.html")]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["footage"]["source"], scores["footage"]["trained_share"]) == ("held-out clips", 0)
    assert scores["actions"]["delta_mse"] < 0.1 and scores["drawn"]["obeys"] > 0.9
    assert "no true positions" in describe(scores)


def test_training_footage_is_known_under_any_name(run, footage, tmp_path):
    shutil.copy(footage / "take 0.mp4", tmp_path / "renamed.mp4")
    write_video(tmp_path / "take 1.mp4", scene.film(200, 77)[0], scene.FPS)  # a namesake of the same length
    shares = [gather_play(Run(run), [path], 8).trained_share for path in (tmp_path, footage)]
    assert shares == [1 / 2, 7 / 8]


def test_scarce_footage_without_an_agent_is_scored_as_far_as_it_can_be(tmp_path):
    write_video(tmp_path / "one.mp4", scene.film(11, 1)[0], scene.FPS)
    mutoscope.train(tmp_path / "one.mp4", tmp_path / "run", training=TrainingConfig(steps=2))
    scores = mutoscope.evaluate(tmp_path / "run")
    assert describe(scores).startswith("The model was trained on this footage, so these figures flatter it.")
    assert "psnr" in scores["drawn"] and "No agent could be found" in describe(scores)
    assert "trained on this footage" in (tmp_path / "run" / "report.html").read_text("utf-8")


def test_a_table_about_other_videos_is_refused(run, unseen):
    with pytest.raises(MutoscopeError, match="has no position in the held-out clips"):
        mutoscope.evaluate(run, scoring=ScoringConfig(positions=unseen / "positions.csv"))


def test_the_report_shows_play(scores, open_report):
    page = open_report(scores["report"])
    titles = page.get_by_role("heading", level=2).all_inner_texts()
    assert titles == [
        *("Each action, held", "Control", "Actions", "Reconstruction", "Real beside reconstructed"),
        *("Actions in between", "The direction space", "Displacement by action", "What the finder follows"),
        "Training curves",
    ]
    assert (
        f"{scores['drawn']['psnr']:.2f}" in page.get_by_role("row").filter(has_text="decibels").inner_text()
    )
    picture = page.get_by_alt_text("Each action, held")
    assert any(picture.screenshot() != picture.screenshot() for _ in range(20))
