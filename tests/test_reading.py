"""Every kind of file gives what a video player shows."""

import socket
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mutoscope import MutoscopeError, read_video
from mutoscope.video import reading
from mutoscope.video.config import Crop, Framing, Size, default_size
from mutoscope.video.writing import write_video
from tests import scene
from tests.media import COLOURS, LOSSLESS, QUARTERS, corners, encode, greys, shades

HALF_CLEAR = np.dstack([QUARTERS, np.array([[255, 0], [128, 255]], np.uint8).repeat(16, 0).repeat(24, 1)])
ON_BLACK = COLOURS * np.array([[1, 0], [0.5, 1]])[..., None]


def test_written_colours_come_back(tmp_path):
    write_video(tmp_path / "é clip.MP4", [QUARTERS] * 3, 20)
    frames = read_video(tmp_path / "é clip.MP4")
    assert frames.shape == (3, 32, 48, 3) and frames.dtype == np.uint8 and frames.flags.writeable
    np.testing.assert_allclose(corners(frames[0]), COLOURS, atol=4)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_display_matrix_is_applied(tmp_path, turns, mirrored):
    path = tmp_path / "phone.mp4"
    encode(path, [QUARTERS], prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored))
    (frame,) = read_video(path)
    expected = np.rot90(QUARTERS, turns)[:, :: -1 if mirrored else 1]
    assert frame.shape == expected.shape
    np.testing.assert_allclose(corners(frame), corners(expected), atol=12)


@given(st.integers(0, 3), st.booleans(), st.tuples(*[st.floats(0, 0.99)] * 4))
def test_a_crop_is_that_part_of_the_whole_picture(tmp_path_factory, turns, mirrored, shares):
    path = encode(
        tmp_path_factory.mktemp("crop") / "phone.mp4",
        [np.random.default_rng(0).integers(256, size=(70, 102, 3), dtype=np.uint8)],
        prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored),
    )
    (whole,) = read_video(path)
    y, x = (int(share * side) for share, side in zip(shares[:2], whole.shape[:2], strict=True))
    height, width = (
        1 + int(share * side) for share, side in zip(shares[2:], whole[y:, x:].shape[:2], strict=True)
    )
    (cut,) = reading.stream_video(path, None, Framing(crop=Crop(x, y, width, height)))
    np.testing.assert_array_equal(cut.pixels, whole[y : y + height, x : x + width])


def test_wide_pixels_are_stretched(tmp_path):
    path = encode(tmp_path / "wide.mp4", [QUARTERS], sample_aspect_ratio=Fraction(2))
    assert read_video(path).shape == (1, 32, 96, 3)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("odd.webm", "libvpx-vp9", "yuv420p"),
        ("deep.mkv", "ffv1", "yuv420p10le"),
        ("deeper.mkv", "ffv1", "yuv444p16le"),
        ("camera.avi", "mjpeg", "yuvj422p"),
        ("raw.avi", "rawvideo", "bgr24"),
    ],
)
def test_odd_sizes_and_depths_keep_their_colours(tmp_path, name, codec, pixels):
    (frame,) = read_video(encode(tmp_path / name, [QUARTERS[1:, 1:]], codec=codec, pix_fmt=pixels))
    assert frame.shape == (31, 47, 3)
    np.testing.assert_allclose(corners(frame), COLOURS, atol=6)


@pytest.mark.parametrize(("matrix", "tag"), [("ITU709", 1), ("ITU601", 6)])
@pytest.mark.parametrize(("levels", "range_tag"), [("MPEG", 1), ("JPEG", 2)])
def test_the_colour_matrix_and_range_are_honoured(tmp_path, matrix, tag, levels, range_tag):
    reformat = {"dst_colorspace": matrix, "dst_color_range": levels}
    path = encode(tmp_path / "a.mp4", [QUARTERS], reformat=reformat, colorspace=tag, color_range=range_tag)
    np.testing.assert_allclose(corners(read_video(path)[0]), COLOURS, atol=6)


def test_a_large_untagged_picture_is_taken_for_bt709(tmp_path):
    large = QUARTERS.repeat(20, 0).repeat(20, 1)
    path = encode(tmp_path / "hd.mp4", [large], reformat={"dst_colorspace": "ITU709"})
    np.testing.assert_allclose(corners(read_video(path)[0]), COLOURS, atol=6)


def test_hdr_is_mapped_to_an_ordinary_screen(tmp_path):
    # In PQ and BT.2020: a moderate red, 1 nit, 20 nits, and the 203 nits of ordinary white.
    signal = np.array([[(125, 90, 80), (38, 38, 38)], [(91, 91, 91), (148, 148, 148)]], np.uint8)
    tags = {"pix_fmt": "yuv420p10le", "color_trc": 16, "color_primaries": 9, "colorspace": 6}
    path = encode(tmp_path / "hdr.mp4", [signal.repeat(16, 0).repeat(24, 1)], options=LOSSLESS, **tags)
    (red, dark), (dim, white) = corners(read_video(path)[0])
    assert red[0] > 2 * red[1] and dark.max() < 30 < dim.min() and white.min() > 150 and np.ptp(white) < 6


def test_grey_is_grey(tmp_path):
    assert shades(read_video(encode(tmp_path / "grey.mkv", greys(30), codec="ffv1", pix_fmt="gray"))) == [
        *range(30)
    ]


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("a.apng", "apng", "rgba"), ("a.mov", "qtrle", "argb"), ("a.webm", "libvpx-vp9", "yuva420p")],
)
def test_transparency_lies_on_black(tmp_path, name, codec, pixels):
    frames = read_video(encode(tmp_path / name, [HALF_CLEAR] * 2, codec=codec, pix_fmt=pixels))
    np.testing.assert_allclose(corners(frames[1]), ON_BLACK, atol=6)


def test_interlaced_fields_are_not_left_woven(tmp_path):
    fields = np.zeros((20, 32, 64, 3), np.uint8)
    for time, field in enumerate(fields):
        field[:, 3 * time : 3 * time + 6] = 255
    woven = fields[::2].copy()
    woven[:, 1::2] = fields[1::2, 1::2]
    path = encode(tmp_path / "tv.mp4", woven, options={"x264-params": "tff=1", "crf": "5"})
    frames = read_video(path, 10).astype(int)
    assert len(frames) == 10 and np.abs(np.diff(frames[1:-1, 4:-4], axis=1)).mean() < 3
    assert min(np.abs(frames - fields[first::2])[1:-1].mean() for first in (0, 1)) < 4


def test_a_later_size_is_fitted_into_the_first(tmp_path):
    parts = [QUARTERS, QUARTERS.repeat(2, 0).repeat(2, 1), QUARTERS[:, ::2]]
    joined = (encode(tmp_path / "part.ts", [part] * 5).read_bytes() for part in parts)
    (tmp_path / "joined.ts").write_bytes(b"".join(joined))
    frames = read_video(tmp_path / "joined.ts", 10)
    assert frames.shape == (15, 32, 48, 3) and not frames[12, :, :12].any()
    np.testing.assert_allclose([corners(frames[7]), corners(frames[12, :, 12:36])], [COLOURS] * 2, atol=20)


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_animations_keep_their_uneven_delays(tmp_path, name):
    first, *rest = map(Image.fromarray, greys(4))
    first.save(
        tmp_path / name, save_all=True, append_images=rest, duration=[100, 300, 100, 100], lossless=True
    )
    assert shades(read_video(tmp_path / name)) == [0, 1, 2, 3]
    assert shades(read_video(tmp_path / name, 10))[:6] == [0, 1, 1, 1, 2, 3]


def test_numbered_pictures_are_read_in_natural_order(tmp_path):
    for number, picture in enumerate(greys(12)):
        deep = Image.fromarray(picture[..., 0].astype(np.uint16) * 257)
        kinds = [deep, *(Image.fromarray(picture).convert(mode) for mode in ("L", "RGBA"))]
        kinds[number % 3].save(tmp_path / f"frame{number}.PNG")
    for stray in "cover.png", "poster-1080.jpg", "._frame3.PNG":
        Image.fromarray(QUARTERS).save(tmp_path / stray)
    np.testing.assert_allclose(read_video(tmp_path), greys(12), atol=1)
    assert shades(read_video(tmp_path, 10, times="0.2-0.5")) == [2, 3, 4]


def test_one_damaged_picture_does_not_cost_the_folder(tmp_path, capsys):
    for number, picture in enumerate(greys(4)):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    (tmp_path / "2.png").write_bytes((tmp_path / "2.png").read_bytes()[:45])
    assert shades(read_video(tmp_path)) == [0, 1, 3] and "2.png is damaged" in capsys.readouterr().err


def test_a_transparent_picture_lies_on_black(tmp_path):
    Image.fromarray(HALF_CLEAR).save(tmp_path / "1.png")
    np.testing.assert_allclose(corners(read_video(tmp_path)[0]), ON_BLACK, atol=1)


@pytest.mark.parametrize("name", ["missing.mp4", "empty.mp4", "notes.txt", "pictures", "two series"])
def test_what_cannot_be_read_is_named(tmp_path, name):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("FFmpeg would draw this as a video.\n" * 200)
    for file in (
        "pictures/1.png",
        *(f"two series/{kind}{n}.png" for kind in ("rgb", "depth") for n in range(3)),
    ):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text("not a picture")
    with pytest.raises(MutoscopeError, match=f"cannot read .*{name}"):
        read_video(tmp_path / name)


@pytest.mark.parametrize(("name", "muxing"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", None)])
def test_a_truncated_file_gives_what_is_left_and_says_so(tmp_path, capsys, name, muxing):
    path = encode(tmp_path / name, scene.film(200, 0)[0], muxing=muxing)
    whole = read_video(path)
    assert not capsys.readouterr().err
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    left = read_video(path)
    assert 50 < len(left) < 190 and f"{name} breaks off" in capsys.readouterr().err
    np.testing.assert_array_equal(left[:50], whole[:50])


def test_a_playlist_does_not_reach_the_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        (tmp_path / "a.m3u8").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"
        )
        for path in tmp_path / "a.m3u8", url:
            with pytest.raises(MutoscopeError, match="cannot read"):
                read_video(path)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_more_than_memory_holds_is_refused_before_it_is_read(tmp_path, monkeypatch):
    path = encode(tmp_path / "long.mp4", greys(2), times=[0, 1000])
    monkeypatch.delattr(reading, "stream_video")
    with pytest.raises(MutoscopeError, match="read less"):
        read_video(path, fps=60, size=(1024, 1024))


@given(st.integers(100, 4000), st.floats(0.3, 3))
def test_the_default_size_keeps_the_shape_and_never_enlarges(width, ratio):
    picture = Size(width, round(width / ratio))
    size = default_size(picture)
    assert size.aspect == pytest.approx(picture.aspect, rel=0.07)
    assert size.width * size.height <= min(9000, 1.08 * picture.width * picture.height)
