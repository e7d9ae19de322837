"""Every step lasts as long, and none is a repeat or a cut."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutoscope import FootageConfig, read_video
from mutoscope.video import footage as footage_module
from mutoscope.video.changes import cuts, marking_cuts, rhythms
from mutoscope.video.clips import split
from mutoscope.video.config import WHOLE
from mutoscope.video.decoding import Moment
from mutoscope.video.footage import load_footage
from mutoscope.video.reading import count_frames
from mutoscope.video.resampling import resample
from mutoscope.video.writing import write_picture, write_video
from tests import scene
from tests.media import LOSSLESS, encode, greys, shades

SHUTTLE = [2 * abs(time % 40 - 20) for time in range(240)]  # it never rests


def shuttle(path, fps, recorded_fps=None, phase=0, seconds=4):
    """A square that goes 2 pixels at each of `fps` steps a second."""
    ticks = np.arange(seconds * (recorded_fps := recorded_fps or fps)) + phase
    write_video(path, [scene.draw(SHUTTLE[tick * fps // recorded_fps], 20) for tick in ticks], recorded_fps)


def steps(frames):
    places = [2 * round(scene.find_square(frame)[0] / 2) for frame in frames]
    return np.abs(np.diff(places)).tolist()


@pytest.mark.parametrize(
    ("fps", "expected"),
    [(None, range(12)), (30, range(12)), (10, range(0, 12, 3)), (60, np.arange(24) // 2)],
)
def test_frames_are_dropped_or_repeated_to_the_asked_rate(tmp_path, fps, expected):
    write_video(tmp_path / "count.mp4", greys(12), 30)
    assert shades(read_video(tmp_path / "count.mp4", fps)) == list(expected)


@given(st.sampled_from([12, 23.976, 25, 29.97, 60, 120]), st.integers(1, 500))
def test_rounded_timestamps_lose_no_frame_at_the_videos_own_rate(fps, count):
    moments = [Moment(None, number, round(number / fps, 3)) for number in range(count)]
    assert list(resample(moments, fps, fps, WHOLE)) == moments


def test_a_variable_rate_is_resampled_by_timestamp(tmp_path):
    path = encode(tmp_path / "vfr.mp4", greys(6), times=[0, 0.1, 0.4, 0.45, 0.5, 0.6], options=LOSSLESS)
    assert shades(read_video(path, 10)) == [0, 1, 1, 1, 2, 4, 5]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_time_ranges_give_the_same_frames_and_numbers_as_the_whole(tmp_path, name):
    path = encode(tmp_path / name, scene.film(100, 0)[0], options={"g": "12"})
    wanted = [*range(15, 30), *range(72, 100)]
    footage = load_footage([path], FootageConfig(times="1.5-0:03,7.2-"))
    assert footage.numbers.tolist() == wanted and len(footage.videos) == 2 and count_frames(path) == 100
    np.testing.assert_array_equal(footage.frames, read_video(path)[wanted])


@pytest.mark.parametrize(("fps", "recorded"), [(30, 60), (20, 60), (24, 30), (24, 60), (25, 30), (25, 60)])
@pytest.mark.parametrize("phase", [0, 1, 3])
def test_periodic_repeats_are_no_steps(tmp_path, fps, recorded, phase):
    shuttle(tmp_path / "capture.mp4", fps, recorded, phase)
    footage = load_footage([tmp_path], FootageConfig())
    assert footage.view.fps == pytest.approx(fps) and set(steps(footage.frames[5:-1])) == {2}


@pytest.mark.parametrize("long", [False, True])
def test_real_stillness_is_kept_among_repeats(tmp_path, monkeypatch, long):
    monkeypatch.setattr(footage_module, "_TRIAL_PIECES", 1 if long else 8)
    monkeypatch.setattr(footage_module, "_TRIAL_SECONDS", 2)
    corners = scene.film(360, 0)[1]
    write_video(tmp_path / "capture.mp4", [scene.draw(*corner) for corner in corners.repeat(2, 0)], 60)
    footage = load_footage([tmp_path], FootageConfig())
    np.testing.assert_allclose([scene.find_square(frame) for frame in footage.frames], corners, atol=1)


def test_pictures_lose_their_periodic_repeats(tmp_path):
    for number in range(80):
        write_picture(tmp_path / f"{number}.png", scene.draw(SHUTTLE[number // 2], 20))
    footage = load_footage([tmp_path], FootageConfig())
    assert steps(footage.frames) == [2] * 39 and footage.numbers.tolist() == [*range(0, 80, 2)]


@given(st.integers(0, 10**6), st.integers(1, 5), st.floats(0.1, 0.8))
def test_chance_stillness_is_neither_a_rhythm_nor_a_cut(seed, hold, still):
    changes = (np.random.default_rng(seed).random(200) > still).repeat(hold)[:, None] * np.float32([1, 0.1])
    assert all(rhythm.new_share == 1 for rhythm in rhythms(changes)) and not len(cuts(changes))


def test_mixed_rates_meet_at_the_slower(tmp_path):
    shuttle(tmp_path / "slow.mp4", 15)
    for name in "ab":
        shuttle(tmp_path / f"{name}.mp4", 30)
    footage = load_footage([tmp_path], FootageConfig())
    assert [set(steps(footage.frames[span])) for span in footage.videos.values()] == [{4}, {4}, {2}]


def test_the_slow_half_of_a_variable_rate_sets_the_pace(tmp_path):
    ticks = [*range(100), *range(100, 200, 2)]
    frames, times = [scene.draw(SHUTTLE[tick], 20) for tick in ticks], [tick / 30 for tick in ticks]
    footage = load_footage([encode(tmp_path / "dusk.mp4", frames, 30, times=times)], FootageConfig())
    assert set(steps(footage.frames)) == {4}


@pytest.mark.parametrize("fps", [10, 13, 23])
def test_one_slow_video_among_many_is_left_out_and_named(tmp_path, capsys, fps):
    shuttle(tmp_path / "slow.mp4", fps, seconds=2)
    for name in "abc":
        shuttle(tmp_path / f"{name}.mp4", 30)
    footage = load_footage([tmp_path], FootageConfig())
    assert [len(shots) for shots in footage.shots.values()] == [1, 1, 1, 0]
    assert footage.view.fps == 30 and "slow.mp4" in capsys.readouterr().err


def test_no_clip_spans_a_cut(tmp_path):
    shots = [scene.film(40, 0)[0], scene.scrolling(30, 0), 255 - scene.film(50, 1)[0]]
    write_video(tmp_path / "edit.mp4", np.concatenate(shots), scene.FPS)
    training, _ = split(load_footage([tmp_path], FootageConfig(val="none")), 9)
    assert training.spans == [range(40), range(40, 70), range(70, 120)]


@given(st.integers(0, 10**6), st.integers(0, 400))
def test_a_stream_has_the_same_cuts_as_the_whole(seed, length):
    changes = np.exp(2 * np.random.default_rng(seed).standard_normal((length, 2), np.float32))
    marked = list(marking_cuts(enumerate(changes)))
    assert marked == [(step, step in cuts(changes)) for step in range(length)]
