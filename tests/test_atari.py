"""The recorder, and the benchmark's measures checked against it."""

import csv

import numpy as np
import pytest

from benchmarks import ball
from mutoscope import FootageConfig, RecordConfig, read_video, record
from mutoscope.report.control import Game
from mutoscope.report.footage import RealPlay
from mutoscope.report.truth import establish
from mutoscope.video.atari import AGENTS
from mutoscope.video.footage import load_footage
from mutoscope.video.reading import probe


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("breakout")
    record("Breakout", folder, RecordConfig(episodes=2, frames=200))
    return folder


@pytest.fixture(scope="module")
def truth(folder):
    footage = load_footage([folder], FootageConfig(size=ball.SIZE))
    return establish(RealPlay(footage, list(footage.videos.values()), "given videos", 0, True), None)


def test_episodes_are_whole_screens_with_a_position_for_each_frame(folder, truth):
    assert probe(folder / "episode-001.mp4")[:2] == ((160, 210), 20)
    assert truth.clips.spans == [range(200), range(200, 400)] and np.isfinite(truth.positions).all()


def test_a_seed_records_the_same_play(folder, tmp_path):
    for seed in (0, 1):
        record("breakout", tmp_path / str(seed), RecordConfig(episodes=2, frames=200, seed=seed))
    first, same, other = (
        (path / "positions.csv").read_text() for path in (folder, tmp_path / "0", tmp_path / "1")
    )
    assert first == same != other


def test_a_game_without_a_fire_button_is_recorded(tmp_path):
    (path,) = record("skiing", tmp_path, RecordConfig(episodes=1, frames=10))
    assert len(read_video(path)) == 10


@pytest.mark.parametrize("game", AGENTS)
def test_true_positions_lie_on_the_agent(game, tmp_path):
    (path,) = record(game, tmp_path, RecordConfig(episodes=1, frames=300))
    frames = read_video(path).astype(int)
    foreground = np.abs(frames - np.median(frames, 0)).max(-1) > 40
    with (tmp_path / "positions.csv").open() as file:
        points = [(int(row["x"]), int(row["y"])) for row in csv.DictReader(file)]
    hits = [mask[y - 3 : y + 4, x - 3 : x + 4].any() for mask, (x, y) in zip(foreground, points, strict=True)]
    assert np.mean(hits) > 0.6  # an agent can blink, or rest where it becomes background


def test_the_detectors_agree_with_the_consoles_memory(folder, truth):
    assert (np.linalg.norm(truth.found - truth.positions, axis=1) < 1.5).mean() > 0.95
    for picture, (x, y) in zip(truth.clips.frames[:200], ball.read_balls(folder, truth)[:200], strict=True):
        if 98 <= y <= 184 and 9 < x < 151:
            assert ball.find_ball(picture) == pytest.approx((x, y), abs=2.5)


def test_a_doubled_or_faded_paddle_is_not_whole(truth):
    left, right = truth.clips.frames[truth.positions[:, 0].argsort()[[80, -80]]]
    faded = (0.3 * left + 0.7 * np.minimum(left, right)).astype(np.uint8)
    assert np.isnan(truth.finder.locate(np.stack([np.maximum(left, right), faded]))).all()


def test_real_play_passes_the_balls_measures_and_a_frozen_picture_fails(folder, truth):
    frames, balls = truth.clips.frames, ball.read_balls(folder, truth)
    real = Game(lambda starts, *_: frames[starts[:, None] + 16], 1, {}, np.zeros(400, int))
    frozen = real._replace(play=lambda starts, *_: frames[starts[:, None]])
    assert ball.ball_at_16(real, truth, balls) > 0.95 and ball.ball_at_16(frozen, truth, balls) < 0.1
    assert ball.ball_flying([frames[:200], frames[200:]]) > 0.7
    assert ball.ball_flying([frames[[50] * 100]]) == 0
