"""The examples in docs/using.md, the Hub, and notebooks."""

import re
import shlex
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest

import mutoscope
from mutoscope import MutoscopeError
from mutoscope.cli import main
from tests import scene, shapes

COMMIT = "0123456789" * 4


@pytest.fixture
def hub(run, tmp_path, monkeypatch):
    """huggingface_hub's cache, as it is after owner/name was fetched, and no network."""
    repository = tmp_path / "hub" / "models--owner--name"
    shutil.copytree(run, repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


def test_every_example_runs(hub, run, generator_run, footage, tmp_path, monkeypatch):
    shutil.copytree(run, tmp_path / "runs" / "mine")
    shutil.copytree(generator_run, tmp_path / "runs" / "people")
    shutil.copytree(footage, tmp_path / "my-videos")
    shutil.copy(footage / "take 0.mp4", tmp_path / "clip.mp4")
    page, names = (Path(__file__).parents[1] / "docs" / "using.md").read_text("utf-8"), {}
    monkeypatch.chdir(tmp_path)
    for language, example in re.findall(r"```(sh|python)\n(.*?)```", page, re.S):
        if language == "python":
            exec(example, names)
        else:
            assert not any(main(shlex.split(line)[1:]) for line in example.splitlines())
    assert names["frame"].shape == names["frames"].shape[1:] == (scene.HEIGHT, scene.WIDTH, 3)
    assert names["clip"].shape == (16, shapes.HEIGHT, shapes.WIDTH, 3)
    assert len(mutoscope.read_video("play.mp4")) == 3
    assert len(Path("actions.csv").read_text().splitlines()) == 1 + 8 * 199


@pytest.mark.parametrize("name", ["hf://owner/name", Path("hf://owner/name"), f"hf://owner/name@{COMMIT}"])
def test_a_run_loads_from_the_hubs_cache(hub, model, name):
    np.testing.assert_array_equal(mutoscope.load(name).start().step(1), model.start().step(1))


def test_a_run_that_cannot_be_had_is_named(hub):
    with pytest.raises(MutoscopeError, match=r"cannot get run\.json of hf://owner/other"):
        mutoscope.load("hf://owner/other")


def test_each_run_has_a_card_that_the_hub_reads(run, generator_run):
    playable, generator = (
        huggingface_hub.ModelCard.load(folder / "README.md") for folder in (run, generator_run)
    )
    assert (
        playable.data.library_name == "mutoscope" and "64x48" in playable.text and '"swell"' in generator.text
    )


@pytest.mark.parametrize(("shape", "size"), [((), [64, 48]), ((6,), [64, 48]), ((2, 3), [128, 48])])
def test_clips_show_inline(browser, shape, size):
    frames = scene.film(6, 0)[0]
    shown = mutoscope.show(frames.reshape(*shape, *frames.shape[1:]) if shape else frames[0])
    with browser.new_page() as page:
        page.set_content(shown._repr_html_())
        assert page.locator("img").evaluate("(image) => [image.naturalWidth, image.naturalHeight]") == size
