"""Finding videos, the cache, and clips."""

from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutoscope import FootageConfig, read_video
from mutoscope.video import cache
from mutoscope.video.cache import load_footage
from mutoscope.video.clips import Clips, hold_out, split
from mutoscope.video.finding import find_videos
from mutoscope.video.writing import write_video
from tests import scene

LENGTHS = st.lists(st.integers(9, 3000), min_size=1, max_size=30)


def end_to_end(lengths):
    return [range(*ends) for ends in pairwise(accumulate(lengths, initial=0))]


def test_only_footage_is_found(tmp_path):
    wanted = ["a2.mp4", "a10.MOV", "frames", "train/b.webm"]
    for name in [
        *("a10.MOV", "a2.mp4", "frames/1.png", "frames/2.png", "train/b.webm"),
        *("._a2.mp4", "notes.txt", "thumbnail1.jpg", "run/run.json", "run/previews/step-1.mp4"),
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    videos = find_videos([tmp_path, tmp_path / "a2.mp4"])
    assert [video.path.relative_to(tmp_path).as_posix() for video in videos] == wanted
    assert [video.split for video in videos] == [None, None, None, "train"]


def test_footage_is_decoded_once_until_it_changes(tmp_path, monkeypatch):
    folder = scene.write_footage(tmp_path, videos=2, length=12)
    first = load_footage([folder], FootageConfig())
    np.testing.assert_array_equal(first.frames[12:], read_video(folder / "take 1.mp4"))
    with monkeypatch.context() as patch:
        patch.delattr(cache, "stream_video")
        assert load_footage([folder], FootageConfig()).videos == first.videos

    del first
    write_video(folder / "take 1.mp4", scene.film(20, 5)[0], scene.FPS)
    assert len(load_footage([folder], FootageConfig()).frames) == 32
    assert load_footage([folder], FootageConfig(size=(32, 24), fps=10)).frames.shape == (16, 24, 32, 3)
    assert len(list(folder.iterdir())) == 2


def test_mixed_videos_take_the_commonest_size_and_rate(tmp_path):
    folder = scene.write_footage(tmp_path, videos=2, length=12)
    write_video(folder / "a large one.mp4", scene.film(24, 0)[0], 2 * scene.FPS, zoom=2)
    assert load_footage([folder], FootageConfig()).frames.shape == (36, scene.HEIGHT, scene.WIDTH, 3)


def test_named_splits_are_kept(tmp_path):
    for name, length in [("train", 30), ("val", 20), ("test", 10)]:
        scene.write_footage(tmp_path / name, videos=1, length=length)
    footage = load_footage([tmp_path], FootageConfig())
    assert [len(clips) for clips in split(footage, 9)] == [30, 20]
    assert len(footage.frames) == 50


@given(LENGTHS, st.integers(2, 9))
def test_clips_never_span_two_videos(lengths, length):
    spans = end_to_end(lengths)
    for clip in Clips(None, spans).indices(50, length, np.random.default_rng(0)):
        assert (np.diff(clip) == 1).all()
        assert any(clip[0] in span and clip[-1] in span for span in spans)


@given(LENGTHS)
def test_holding_out_divides_the_frames_and_keeps_most(lengths):
    training, validation = hold_out(end_to_end(lengths), 9)
    assert sorted(frame for span in training + validation for frame in span) == list(range(sum(lengths)))
    assert all(len(span) >= 9 for span in training + validation)
    assert sum(map(len, validation)) <= 0.2 * sum(lengths)


def test_whole_videos_are_held_out_of_many():
    spans = end_to_end([600] * 40)
    assert hold_out(spans, 9)[1] == [spans[10], spans[30]]


def test_blocks_are_spread_through_a_single_video():
    middles = [(block.start + block.stop) / 2 for block in hold_out([range(3000)], 9)[1]]
    assert middles == pytest.approx([500, 1500, 2500])
