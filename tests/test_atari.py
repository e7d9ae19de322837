"""The recorder, and the benchmark's measures checked against it."""

import csv

import numpy as np
import pytest
from benchmarks.detectors import OPEN_FIELD, SIZE, find_ball, find_paddle

from benchmarks import measures
from mutoscope import RecordConfig, read_video, record
from mutoscope.video.atari import AGENTS
from mutoscope.video.framing import fit
from mutoscope.video.reading import probe


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("breakout")
    record("Breakout", folder, RecordConfig(episodes=2, frames=200))
    return folder


@pytest.fixture(scope="module")
def episodes(folder):
    return measures.read_episodes(folder)


@pytest.fixture(scope="module")
def pictures(episodes):
    return [list(fit(episode.frames, SIZE)) for episode in episodes]


def test_episodes_are_whole_screens_with_a_position_for_each_frame(folder, episodes):
    assert probe(folder / "episode-001.mp4") == ((160, 210), 20)
    assert [(len(episode.frames), len(episode.paddle)) for episode in episodes] == [(200, 200)] * 2


def test_a_seed_records_the_same_play(folder, tmp_path):
    for seed in (0, 1):
        record("breakout", tmp_path / str(seed), RecordConfig(episodes=2, frames=200, seed=seed))
    first, same, other = (
        (path / "positions.csv").read_text() for path in (folder, tmp_path / "0", tmp_path / "1")
    )
    assert first == same != other


@pytest.mark.parametrize("game", AGENTS)
def test_true_positions_lie_on_the_agent(game, tmp_path):
    (path,) = record(game, tmp_path, RecordConfig(episodes=1, frames=300))
    frames = read_video(path).astype(int)
    foreground = np.abs(frames - np.median(frames, 0)).max(-1) > 40
    with (tmp_path / "positions.csv").open() as file:
        points = [(int(row["x"]), int(row["y"])) for row in csv.DictReader(file)]
    hits = [mask[y - 3 : y + 4, x - 3 : x + 4].any() for mask, (x, y) in zip(foreground, points, strict=True)]
    assert np.mean(hits) > 0.6  # an agent can blink, or rest where it becomes background


def test_the_detectors_agree_with_the_consoles_memory(episodes, pictures):
    for picture, paddle, ball in zip(pictures[0], episodes[0].paddle, episodes[0].ball, strict=True):
        assert find_paddle(picture) == pytest.approx(paddle, abs=3)
        if ball[1] in OPEN_FIELD and 9 < ball[0] < 151:
            assert find_ball(picture) == pytest.approx(ball, abs=2.5)


def test_a_doubled_or_faded_paddle_is_not_whole(episodes, pictures):
    left, right = pictures[0][episodes[0].paddle.argmin()], pictures[0][episodes[0].paddle.argmax()]
    assert find_paddle(np.maximum(left, right)) is None
    assert find_paddle(left // 2) is None


def test_real_play_passes_the_measures_and_a_frozen_picture_fails(episodes, pictures):
    def real(start, actions):
        return pictures[start.episode][start.frame + 1 :][: len(actions)]

    def frozen(start, actions):
        return [pictures[start.episode][start.frame]] * len(actions)

    actions = [np.zeros(199, int)] * 2
    assert measures.ball_at_16(real, episodes, actions) > 0.95
    assert measures.ball_at_16(frozen, episodes, actions) < 0.1
    assert measures.obeys(frozen, episodes, 0, 1, 2) == pytest.approx(1 / 3, abs=0.02)
    stopped = [[pictures[0][50]] * 100]
    assert measures.paddle_alive(pictures) > 0.98 and measures.paddle_alive(stopped) == 0
    assert measures.ball_flying(pictures) > 0.7 and measures.ball_flying(stopped) == 0
