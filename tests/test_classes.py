"""How folders become classes."""

import shutil
import unicodedata

import pytest

import mutoscope
from mutoscope import FootageConfig, GeneratorConfig, MutoscopeError, TrainingConfig
from mutoscope.cli import main
from mutoscope.generator.footage import load_training_footage, split_by_class
from mutoscope.video.selection import find_videos
from mutoscope.video.writing import write_video
from tests import shapes


def lay_out(folder, *names, length=32):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_video(folder / name, shapes.film("swell", shapes.COLOURS[0], length=length), shapes.FPS)


def divide(folder, **switches):
    config = GeneratorConfig(**switches)
    footage, classes = load_training_footage([folder], config, FootageConfig())
    return classes, *split_by_class(footage, config, classes)


@pytest.mark.parametrize(
    ("files", "roots", "labels"),
    [
        (["a/1.mp4", "b/ann/1.mp4"], ["."], ["a", "b"]),
        (["train/a/1.mp4", "val/b/1.mp4"], ["."], ["a", "b"]),
        (["train/1.mp4", "val/1.mp4"], ["."], [None, None]),
        (["train/1.mp4", "val/1.mp4"], ["train", "val"], [None, None]),
        (["a/1.mp4", "b/1.mp4"], ["a", "b"], ["a", "b"]),
        (["a/1.mp4", "b/1.mp4"], ["a"], [None]),
        (["a/1.mp4", "b/1.mp4"], ["a/1.mp4", "b/1.mp4"], [None, None]),
        (["take/1.png", "other/1.png"], ["."], [None, None]),
        (["a/take/1.png", "b/take/1.png"], ["."], ["a", "b"]),
    ],
)
def test_labels(tmp_path, files, roots, labels):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [video.label for video in find_videos(tmp_path / root for root in roots)] == labels


def test_a_loose_video_among_classes_is_named(tmp_path):
    lay_out(tmp_path, "a/1.mp4", "loose.mp4")
    with pytest.raises(MutoscopeError, match=r"loose\.mp4 is in no class.*--no-classes"):
        divide(tmp_path)
    assert divide(tmp_path, classes=False)[0] == []


def test_no_class_is_held_out_whole(tmp_path):
    lay_out(tmp_path, *(f"{name}/1.mp4" for name in "abcdefg"))
    _, training, validation = divide(tmp_path)
    assert len(set(training.labels_at(training.starts(16)))) == 7 and validation is None


def test_a_class_with_nothing_to_learn_from_is_named(tmp_path):
    lay_out(tmp_path, "long/1.mp4")
    lay_out(tmp_path, "brief/1.mp4", length=9)
    with pytest.raises(MutoscopeError, match="class brief has no training video"):
        divide(tmp_path)


def test_a_class_saved_by_macos_is_found_as_typed(tmp_path):
    lay_out(tmp_path / "videos", unicodedata.normalize("NFD", "plié à deux/1.mp4"), "b/1.mp4")
    config = GeneratorConfig(width=0.1)
    model = mutoscope.train(
        tmp_path / "videos", tmp_path / "run", config, FootageConfig(size=(33, 19)), TrainingConfig(steps=4)
    )
    assert model.classes == ["b", "plié à deux"]
    assert model.generate(1, "plié à deux").shape == (1, 16, 19, 33, 3)


def test_training_ends_with_the_classes_and_a_command_that_works(labelled, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(labelled, "videos")
    assert main(["train", "generator", "videos", "--out", "run", "--steps", "1", "--no-classes"]) == 0
    classes, suggestion = capsys.readouterr().out.splitlines()
    assert classes == "Classes: none." and main(suggestion.split()[2:]) == 0
    assert main(["generate", "run", "--out", "new", "--label", "slide"]) == 1
    assert "has no classes" in capsys.readouterr().err
