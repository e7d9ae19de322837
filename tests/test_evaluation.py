"""`evaluate` on a generator. The default extractor is downloaded; the others are tiny and made here."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers

import mutoscope
from mutoscope import MutoscopeError, ScoringConfig
from mutoscope.cli import main
from mutoscope.metrics.direction import DirectionJudge
from mutoscope.metrics.extractors import I3D, load_extractor
from mutoscope.report import fvd, summary
from tests import shapes
from tests.conftest import TINY

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def scores(generator_run):
    return mutoscope.evaluate(generator_run, scoring=ScoringConfig(count=96, seeds=2))


def test_the_default_extractor_sees_motion(scores):
    assert (scores["extractor"], scores["count"], scores["seeds"]) == ("microsoft/resnet-18", 96, 2)
    assert scores["reference"] == "training clips"
    for control in "frozen", "shuffled":
        assert scores["controls"][control]["frechet_distance"] > 4 * scores["real"]["frechet_distance"]


def test_a_trained_generator_scores_between_the_floor_and_the_controls(scores):
    generated = {name: figure["mean"] for name, figure in scores["generated"].items()}
    frozen = scores["controls"]["frozen"]["frechet_distance"]
    assert scores["real"]["frechet_distance"] < generated["frechet_distance"] < frozen
    assert scores["generated"]["frechet_distance"]["std"] > 0
    assert generated["class_accuracy"] > 0.9 and 1.7 < generated["inception_score"] <= 2
    assert generated["movement"] == pytest.approx(scores["real"]["movement"], rel=0.3)
    assert generated["nearest_distance"] > 0 and generated["videos_shown"] >= 3
    assert scores["unseen"]["pretext_accuracy"] > 0.75 and scores["unseen"]["videos"] == 1


def test_the_direction_judge_tells_forward_from_backward_and_is_even_on_neither():
    clips = [shapes.film(name, shapes.COLOURS[0], phase, 16) for name in shapes.CLASSES for phase in range(8)]
    judge, unseen = DirectionJudge(load_extractor("microsoft/resnet-18", CPU), clips[::2]), clips[1::2]
    assert judge.share_forward(unseen) == 1 and judge.share_forward(clip[::-1] for clip in unseen) == 0
    assert judge.share_forward([*unseen, *(clip[::-1] for clip in unseen)]) == 0.5


def test_nothing_is_called_fvd_without_the_i3d_file(scores):
    assert "fvd" not in json.dumps(scores).lower() + summary.describe(scores).lower()
    assert "±" in summary.describe(scores) and scores["extractor"] in summary.describe(scores)


def test_other_videos_are_the_reference_and_are_unseen(generator_run, tiny_extractor, tmp_path, capsys):
    shapes.write_footage(tmp_path, phases=[3])
    flags = ["--json", "--count", "16", "--seeds", "1", "--extractor", tiny_extractor]
    assert main(["evaluate", str(generator_run), str(tmp_path), *flags]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["reference"], scores["extractor"], scores["unseen"]["videos"]) == (
        "given videos",
        tiny_extractor,
        7,
    )
    assert scores["generated"]["nearest_distance"]["std"] is None


def test_a_test_folder_is_unseen_even_where_its_names_repeat(tiny_extractor, tmp_path):
    shapes.write_footage(tmp_path / "videos" / "train", phases=[0])
    shapes.write_footage(tmp_path / "videos" / "test", phases=[3])
    for file in (tmp_path / "videos" / "test").glob("*/*"):
        file.rename(file.with_name(file.name.replace("-3", "-0")))
    config, training = mutoscope.GeneratorConfig(width=0.1), mutoscope.TrainingConfig(steps=1)
    mutoscope.train(tmp_path / "videos", tmp_path / "run", config, training=training)
    assert (
        mutoscope.evaluate(tmp_path / "run", scoring=ScoringConfig(8, 1, tiny_extractor))["unseen"]["videos"]
        == 1 + 6
    )


def test_footage_that_has_moved_is_asked_for_and_recognised(labelled, tiny_extractor, tmp_path):
    shutil.copytree(labelled, tmp_path / "before")
    config, scoring = (
        mutoscope.GeneratorConfig(pretext="none", width=0.1),
        ScoringConfig(8, 1, tiny_extractor),
    )
    mutoscope.train(tmp_path / "before", tmp_path / "run", config, training=mutoscope.TrainingConfig(steps=1))
    assert str(tmp_path) not in (tmp_path / "run" / "run.json").read_text()
    (tmp_path / "before").rename(tmp_path / "after")
    with pytest.raises(MutoscopeError, match="has moved"):
        mutoscope.evaluate(tmp_path / "run", scoring=scoring)
    scores = mutoscope.evaluate(tmp_path / "run", tmp_path / "after", scoring)
    assert "nearest_distance" in scores["generated"] and "pretext_accuracy" not in scores["unseen"]
    scores = mutoscope.evaluate(tmp_path / "run", tmp_path / "after" / "slide" / "0-0.mp4", scoring)
    assert "no clip could be looked up" in summary.describe(scores)


def test_an_image_transformer_can_be_the_extractor_but_a_language_model_cannot(tmp_path):
    transformers.ViTModel(transformers.ViTConfig(**TINY)).save_pretrained(tmp_path / "vit")
    clip = shapes.film("slide", shapes.COLOURS[0], length=16)
    forwards, backwards = load_extractor(str(tmp_path / "vit"), CPU)([clip, clip[::-1]])
    assert forwards.shape == (32,) and not np.allclose(forwards[16:], backwards[16:])
    transformers.BertModel(transformers.BertConfig(vocab_size=9, **TINY)).save_pretrained(tmp_path / "bert")
    for name, cause in ("bert", "neither pictures nor videos"), (".", "cannot load the extractor"):
        with pytest.raises(MutoscopeError, match=cause):
            load_extractor(str(tmp_path / name), CPU)


class LikeI3D(torch.nn.Module):
    """Holds its caller to the protocol."""

    def forward(
        self, x: torch.Tensor, rescale: bool = True, resize: bool = True, return_features: bool = False
    ):
        assert list(x.shape[1:]) == [3, 16, 224, 224] and x.min() < 0 and x.abs().max() < 1.001
        assert return_features and not rescale and not resize
        return torch.nn.functional.adaptive_avg_pool3d(x.mean(1, keepdim=True), (4, 10, 10)).flatten(1)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_fvd_comes_from_the_users_i3d_file(generator_run, tiny_extractor, tmp_path, monkeypatch):
    monkeypatch.setattr(fvd, "COUNT", 24)
    torch.jit.script(LikeI3D()).save(tmp_path / "i3d.pt")
    scores = mutoscope.evaluate(
        generator_run, scoring=ScoringConfig(8, 1, tiny_extractor, tmp_path / "i3d.pt")
    )
    assert scores["generated"]["fvd"]["mean"] > 0 and scores["real"]["fvd"] > 0
    assert "FVD is from i3d.pt, SHA-256" in summary.describe(scores)
    (tmp_path / "notes.pt").write_text("no weights")
    with pytest.raises(MutoscopeError, match="not a TorchScript file"):
        I3D(tmp_path / "notes.pt", CPU)


def test_the_report_keeps_names_as_text(tiny_extractor, tmp_path, open_report):
    names = ["<img src=x onerror=alert(1)>", "{{ 7 * 7 }} &amp; $x_$"]
    shapes.write_footage(tmp_path / "videos", phases=[0])
    for before, after in zip(shapes.CLASSES, names, strict=True):
        (tmp_path / "videos" / before).rename(tmp_path / "videos" / after)
    run, config = tmp_path / "<b>run", mutoscope.GeneratorConfig(width=0.1)
    mutoscope.train(tmp_path / "videos", run, config, training=mutoscope.TrainingConfig(steps=1))
    page = open_report(mutoscope.evaluate(run, scoring=ScoringConfig(8, 1, tiny_extractor))["report"])
    assert page.get_by_role("heading").all_inner_texts() == [
        *("<b>run", "Clips by class", "Clips", "Beside the nearest training clips", "Training curves")
    ]
    assert page.locator(".rows").first.locator("span").all_inner_texts() == names


def test_figures_outlast_a_report_that_cannot_be_written(generator_run, tiny_extractor, tmp_path, capsys):
    (tmp_path / "file").touch()
    scoring = ScoringConfig(8, 1, tiny_extractor, report=tmp_path / "file" / "report.html")
    scores = mutoscope.evaluate(generator_run, scoring=scoring)
    assert scores["report"] is None and scores["generated"] and "--report" in capsys.readouterr().err
