"""Decoding a folder once, and what may go wrong on the way."""

import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from mutoscope import FootageConfig, MutoscopeError, read_video
from mutoscope.files import cache_folder
from mutoscope.video import cache
from mutoscope.video.clips import split
from mutoscope.video.config import Size
from mutoscope.video.footage import load_footage
from mutoscope.video.writing import write_video
from tests import scene
from tests.media import encode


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


def test_mixed_sizes_take_the_commonest_and_keep_their_shape(tmp_path):
    folder = scene.write_footage(tmp_path, videos=2, length=12)
    write_video(folder / "large.mp4", [scene.draw(10, 20)] * 12, scene.FPS, zoom=2)
    write_video(folder / "narrow.mp4", [scene.draw(10, 20)[:, :32]] * 12, scene.FPS)
    footage = load_footage([folder], FootageConfig())
    assert footage.frames.shape == (48, scene.HEIGHT, scene.WIDTH, 3)
    np.testing.assert_allclose(
        [scene.find_square(footage.frames[n]) for n in (0, 12)], [(10, 20), (26, 20)], atol=1
    )
    assert footage.view.window(Size(32, 48)) == (-16, 0, 64, 48)


def test_bad_files_among_good_ones_are_named_and_counted(tmp_path, capsys):
    folder = scene.write_footage(tmp_path, videos=1, length=30)
    write_video(folder / "brief.mp4", scene.film(5, 0)[0], scene.FPS)
    (folder / "empty.mp4").touch()
    (folder / "half.mp4").write_bytes((folder / "take 0.mp4").read_bytes()[:1000])
    torn = encode(folder / "torn.mkv", scene.film(200, 0)[0], scene.FPS)
    torn.write_bytes(torn.read_bytes()[: torn.stat().st_size * 3 // 4])
    for _ in "decoded", "cached":
        training, _ = split(load_footage([folder], FootageConfig(val="none")), 9)
        said = capsys.readouterr().err
        assert len(training.spans) == 2 and all(name in said for name in ("brief", "empty", "half", "torn"))
        assert all(count in said for count in ("2 unreadable videos", "1 damaged video", "1 video without 9"))


def test_a_cache_larger_than_the_disk_is_refused_before_decoding(tmp_path, monkeypatch):
    folder = scene.write_footage(tmp_path, videos=2, length=200)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    monkeypatch.delattr(cache, "stream_video")
    with pytest.raises(MutoscopeError, match=r"needs about 1.3 GB, .* has 1.0 GB free.*MUTOSCOPE_CACHE"):
        load_footage([folder], FootageConfig(size=(1024, 1024)))


def test_the_cache_goes_where_it_is_told_and_forgets_what_is_long_unused(tmp_path, monkeypatch):
    folder = scene.write_footage(tmp_path / "videos", videos=1, length=12)
    monkeypatch.setenv("MUTOSCOPE_CACHE", str(tmp_path / "scratch"))
    load_footage([folder], FootageConfig(fps=5))
    (old,) = (tmp_path / "scratch").rglob("*.rgb")
    load_footage([folder], FootageConfig(fps=10))
    assert old.exists()
    for path in *old.parent.iterdir(), old.parent:
        os.utime(path, (0, 0))
    load_footage([folder], FootageConfig(fps=20))
    assert not old.exists() and len(list(cache_folder().rglob("*.rgb"))) == 2


def test_a_large_map_reads_the_same_while_its_pages_are_handed_back(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_RESIDENT_BYTES", 0)
    folder = scene.write_footage(tmp_path, videos=1, length=50)
    np.testing.assert_array_equal(
        load_footage([folder], FootageConfig()).frames, read_video(folder / "take 0.mp4")
    )
