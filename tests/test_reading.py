"""Files to frames, and back."""

from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mutoscope import MutoscopeError, read_video
from mutoscope.video.config import Size, default_size
from mutoscope.video.reading import resample
from mutoscope.video.writing import write_video

COLOURS = np.array([[(200, 30, 30), (30, 200, 30)], [(30, 30, 200), (230, 230, 230)]], np.uint8)
QUARTERS = COLOURS.repeat(16, 0).repeat(24, 1)


def corners(frame):
    return frame[[4, -5]][:, [4, -5]].astype(int)


def encode(path, prepare, **reformat):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 10, width=48, height=32)
        prepare(stream)
        frame = av.VideoFrame.from_ndarray(QUARTERS, "rgb24").reformat(format="yuv420p", **reformat)
        container.mux(stream.encode(frame) + stream.encode())


def greys(count):
    return [np.full((16, 16, 3), 8 * index, np.uint8) for index in range(count)]


def test_written_colours_come_back(tmp_path):
    write_video(tmp_path / "é clip.MP4", [QUARTERS] * 3, 20)
    frames = read_video(tmp_path / "é clip.MP4")
    assert frames.shape == (3, 32, 48, 3) and frames.dtype == np.uint8
    np.testing.assert_allclose(corners(frames[0]), COLOURS, atol=4)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_is_applied(tmp_path, turns):
    encode(tmp_path / "phone.mp4", lambda stream: stream.set_display_rotation(90 * turns))
    (frame,) = read_video(tmp_path / "phone.mp4")
    assert frame.shape == np.rot90(QUARTERS, turns).shape
    np.testing.assert_allclose(corners(frame), np.rot90(COLOURS, turns), atol=12)


def test_wide_pixels_are_stretched(tmp_path):
    encode(
        tmp_path / "wide.mp4",
        lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(2)),
    )
    assert read_video(tmp_path / "wide.mp4").shape == (1, 32, 96, 3)


def test_the_colour_matrix_and_range_are_honoured(tmp_path):
    def tag(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = 1, 2

    encode(tmp_path / "hd.mp4", tag, dst_colorspace="ITU709", dst_color_range="JPEG")
    np.testing.assert_allclose(corners(read_video(tmp_path / "hd.mp4")[0]), COLOURS, atol=6)


@pytest.mark.parametrize(
    ("fps", "expected"),
    [(None, range(12)), (30, range(12)), (10, range(0, 12, 3)), (60, np.arange(24) // 2)],
)
def test_frames_are_dropped_or_repeated_to_the_asked_rate(tmp_path, fps, expected):
    write_video(tmp_path / "count.mp4", greys(12), 30)
    assert np.round(read_video(tmp_path / "count.mp4", fps).mean((1, 2, 3)) / 8).tolist() == list(expected)


@given(st.sampled_from([12, 23.976, 25, 29.97, 60, 120]), st.integers(1, 500), st.floats(-5, 5))
def test_rounded_timestamps_lose_no_frame_at_the_videos_own_rate(fps, count, start):
    frames = [SimpleNamespace(time=round(start + index / fps, 3)) for index in range(count)]
    assert list(resample(frames, fps, fps)) == frames


def test_a_frame_is_held_through_a_gap():
    frames = [SimpleNamespace(time=time) for time in (0, 0.1, 0.4)]
    assert [frame.time for frame in resample(frames, 10, 10)] == [0, 0.1, 0.1, 0.1, 0.4]


def test_numbered_pictures_are_read_in_natural_order(tmp_path):
    for number, picture in enumerate(greys(12)):
        Image.fromarray(picture).convert("L" if number % 2 else "RGBA").save(tmp_path / f"frame{number}.PNG")
    Image.fromarray(QUARTERS).save(tmp_path / "cover.png")
    np.testing.assert_array_equal(read_video(tmp_path), greys(12))


@pytest.mark.parametrize("name", ["missing.mp4", "empty.mp4", "pictures"])
def test_what_cannot_be_read_is_named(tmp_path, name):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures" / "1.png").write_text("not a picture")
    with pytest.raises(MutoscopeError, match=f"cannot read .*{name}"):
        read_video(tmp_path / name)


@given(st.integers(100, 4000), st.floats(0.3, 3))
def test_the_default_size_keeps_the_shape_and_never_enlarges(width, ratio):
    picture = Size(width, round(width / ratio))
    size = default_size(picture)
    assert size.width / size.height == pytest.approx(picture.width / picture.height, rel=0.07)
    assert size.width * size.height <= min(9000, 1.08 * picture.width * picture.height)
