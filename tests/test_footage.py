"""Splits, and clips."""

from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutoscope import FootageConfig
from mutoscope.video.clips import Clips, hold_out, split
from mutoscope.video.footage import load_footage
from tests import scene

LENGTHS = st.lists(st.integers(9, 3000), min_size=1, max_size=30)


def end_to_end(lengths):
    return [range(*ends) for ends in pairwise(accumulate(lengths, initial=0))]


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
