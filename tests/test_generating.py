"""What a trained fast generator draws, from Python and from the command line."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import mutoscope
from mutoscope.cli import main
from tests import shapes


def test_it_draws_the_asked_class_in_every_colour_and_forwards_in_time(generator):
    assert generator.classes == shapes.CLASSES
    slides, swells = (generator.generate(48, label) for label in shapes.CLASSES)
    assert slides.shape == (48, 16, shapes.HEIGHT, shapes.WIDTH, 3) and slides.dtype == np.uint8
    assert set(shapes.colour(slides)) == set(shapes.colour(swells)) == {0, 1, 2}
    x, _ = shapes.disc(slides)
    travelled = x[:, -1] - x[:, 0]
    assert np.median(travelled) == pytest.approx(15, abs=2) and (np.abs(travelled - 15) < 6).mean() > 0.85
    assert travelled.std() > 1.5  # each at its own tempo, though the real ones all have the same
    x, area = shapes.disc(swells)
    assert (np.ptp(x, 1) < 3).mean() > 0.9 and (np.diff(area) > 0).mean() > 0.7


def test_long_clips_neither_freeze_nor_fade(generator):
    _, area = shapes.disc(generator.generate(8, "swell", frames=300)[:, -40:])
    assert (np.ptp(area, 1) > 100).all() and area.max() < 500
    x, area = shapes.disc(generator.generate(8, "slide", frames=300)[:, -100:])
    assert (np.ptp(x, 1) > 25).all() and np.median(area) == pytest.approx(50, abs=15)


@settings(max_examples=10)
@given(
    st.integers(1, 70), st.sampled_from([1, 16, 21]), st.integers(0, 2**40), st.sampled_from([None, "swell"])
)
def test_a_seed_gives_the_same_clips_whatever_the_count(generator, count, frames, seed, label):
    clips = generator.generate(70, label, frames, seed)
    assert np.array_equal(clips[:count], generator.generate(count, label, frames, seed))
    assert not np.array_equal(clips, generator.generate(70, label, frames, seed + 1))


def test_a_longer_clip_begins_like_a_shorter_one(generator):
    short, long = (generator.generate(4, frames=frames).astype(int) for frames in (16, 40))
    assert np.abs(long[:, :16] - short).mean() < 1


def test_content_and_motion_vary_apart(generator):
    first = generator.generate(1, "swell", seed=3)[0]
    motions, contents = (generator.generate(16, "swell", seed=3, vary=part) for part in ("motion", "content"))
    assert np.array_equal(motions[0], first) and np.array_equal(contents[0], first)
    assert len(set(shapes.colour(motions))) == 1 and len(set(shapes.colour(contents))) == 3
    spread_of_motions, spread_of_contents = (
        shapes.disc(clips)[1].std(0).mean() for clips in (motions, contents)
    )
    assert spread_of_motions > 1.5 * spread_of_contents


def test_interpolation_joins_two_seeds_in_small_steps(generator):
    path = generator.generate(12, "slide", seed=1, towards=2).astype(int)
    ends = [generator.generate(1, "slide", seed=seed)[0] for seed in (1, 2)]
    assert np.abs(path[[0, -1]] - ends).mean() < 0.1
    assert np.abs(np.diff(path, axis=0)).mean((1, 2, 3, 4)).max() < np.abs(path[0] - path[-1]).mean() / 2


def test_a_run_needs_neither_its_footage_nor_its_checkpoint(generator, generator_run, tmp_path):
    for name in "run.json", "model.safetensors":
        shutil.copy(generator_run / name, tmp_path)
    assert np.array_equal(mutoscope.load(tmp_path).generate(2), generator.generate(2))


def test_the_example_in_the_docs_runs(labelled, tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "generators.md").read_text("utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.S)
    shutil.copytree(labelled, tmp_path / "people")
    monkeypatch.chdir(tmp_path)
    exec(example.replace("minutes=10", "steps=4"), names := {})
    assert names["clips"].shape == (8, 16, shapes.HEIGHT, shapes.WIDTH, 3)


def test_lossless_frames_are_exact_and_filed_by_class(generator, generator_run, tmp_path):
    assert (
        main(["generate", str(generator_run), "--out", str(tmp_path), "--format", "png", "--count", "6"]) == 0
    )
    folders = sorted(tmp_path.glob("*/*"), key=lambda folder: folder.name)
    assert np.array_equal([mutoscope.read_video(folder) for folder in folders], generator.generate(6))
    labels = generator.labels(mutoscope.SamplingConfig(6))
    assert [folder.parent.name for folder in folders] == [shapes.CLASSES[label] for label in labels]


@pytest.mark.parametrize("kind", ["mp4", "gif"])
def test_videos_hold_the_clips(generator, generator_run, tmp_path, kind):
    command = ["generate", str(generator_run), "--label", "slide", "--count", "4", "--frames", "20", "--out"]
    assert main([*command, str(tmp_path / "each"), "--format", kind]) == 0
    clips = generator.generate(4, "slide", 20).astype(int)
    assert (
        np.abs([mutoscope.read_video(file) for file in sorted(tmp_path.glob("each/slide/*"))] - clips).mean()
        < 3
    )
    assert main([*command, str(tmp_path / f"grid.{kind}")]) == 0
    grid = mutoscope.read_video(tmp_path / f"grid.{kind}")
    zoom = grid.shape[1] // (2 * shapes.HEIGHT)
    assert np.abs(grid[:, ::zoom, ::zoom][:, shapes.HEIGHT :, : shapes.WIDTH] - clips[2]).mean() < 3


def test_a_picture_has_a_row_for_each_clip(generator, generator_run, tmp_path):
    assert (
        main(
            [
                "generate",
                str(generator_run),
                "--out",
                str(tmp_path / "a.PNG"),
                "--label",
                "swell",
                "--count",
                "3",
            ]
        )
        == 0
    )
    rows = [np.hstack(clip) for clip in generator.generate(3, "swell")]
    assert np.array_equal(Image.open(tmp_path / "a.PNG"), np.vstack(rows))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("generate RUN --out new --label hop", "unknown label 'hop'; use slide, swell"),
        ("generate RUN --out new.avi", "use .mp4, .gif, .png or a folder"),
        ("generate RUN --out new.mp4 --format png", "is for a folder"),
        ("generate RUN --out new.png --count 5000", "give a folder"),
        ("generate RUN --out mine.mp4", "already exists"),
        ("generate RUN --out .", "not an empty folder"),
        ("generate GAME --out new", "is a playable model"),
        ("play RUN", "is a generator"),
        ("train playable FOOTAGE --out RUN --resume", "it is a generator run"),
        ("train generator FOOTAGE --out RUN --resume", "--width 0.5, not 1.0"),
    ],
)
def test_mistakes(generator_run, run, labelled, tmp_path, monkeypatch, capsys, command, cause):
    monkeypatch.chdir(tmp_path)
    Path("mine.mp4").write_text("precious")
    places = {"RUN": generator_run, "GAME": run, "FOOTAGE": labelled}
    assert main([str(places.get(word, word)) for word in command.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
