"""`compare`: the whole grid at a tiny scale, resuming, and the verdicts."""

import json
from dataclasses import replace

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import mutoscope
from mutoscope import ComparisonConfig, MutoscopeError
from mutoscope.cli import main
from mutoscope.comparison import results, scoring
from mutoscope.comparison.tables import MODELS, TABLES
from mutoscope.training.loop import Trainer


@pytest.fixture
def pair(tiny_extractor):
    return ComparisonConfig(("4",), ("tgan-none", "tgan-arrow"), 2, (0, 1), 0.05, 2, None, 8, tiny_extractor)


def test_every_model_of_every_table_is_trained_and_scored(labelled, tiny_extractor, tmp_path, capsys):
    flags = f"--tables {' '.join(TABLES)} --steps 1 --seeds 0 --width 0.05 --batch 2 --count 8".split()
    assert (
        main(["compare", str(labelled), "--out", str(tmp_path), *flags, "--extractor", tiny_extractor]) == 0
    )
    found = json.loads((tmp_path / "results.json").read_text())
    assert set(found["models"]) == set(MODELS) and len(set(MODELS.values())) == len(MODELS)
    assert [len(table["claims"]) for table in found["tables"]] == [3, 1, 5, 3, 2]
    for name, figures in found["models"].items():
        assert np.isfinite([figures["inception_score"], figures["frechet_distance"]]).all()
        assert mutoscope.load(tmp_path / name / "seed-0").network.config == replace(
            MODELS[name], width=0.05, batch=2
        )
    printed = capsys.readouterr().out
    assert (tmp_path / "results.md").read_text("utf-8") in printed
    assert "cannot tell" in printed and "held" not in printed and "failed" not in printed  # from one seed


def test_an_interrupted_comparison_ends_as_a_whole_one_does(labelled, pair, tmp_path, monkeypatch):
    whole = mutoscope.compare(labelled, tmp_path / "whole", pair)
    steps, take_step = [], Trainer._take_step

    def counted(self, progress):
        steps.append(progress)
        if len(steps) == 4:  # in the middle of the second run
            raise KeyboardInterrupt
        return take_step(self, progress)

    monkeypatch.setattr(Trainer, "_take_step", counted)
    with pytest.raises(KeyboardInterrupt, match="same command"):
        mutoscope.compare(labelled, tmp_path / "parts", pair)
    assert mutoscope.compare(labelled, tmp_path / "parts", pair) == whole and len(steps) == 9

    # Nothing is trained or scored again, unless the count or the weights differ.
    scored, measure = [], scoring.Scorer._measure
    monkeypatch.setattr(scoring.Scorer, "_measure", lambda *call: scored.append(call) or measure(*call))
    for changes, counts in ({}, (9, 0)), ({"count": 9}, (9, 2)), ({"count": 9, "steps": 3}, (11, 4)):
        mutoscope.compare(labelled, tmp_path / "parts", replace(pair, seeds=(0,), **changes))
        assert (len(steps), len(scored)) == counts
    for other, cause in (pair, "--steps 3"), (replace(pair, steps=3, width=0.1), "--width 0.05"):
        with pytest.raises(MutoscopeError, match=cause):
            mutoscope.compare(labelled, tmp_path / "parts", other)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("{videos} --out {new} --only fast-arrow", "these tables have vgan-none"),
        ("{videos} --out {new} --seeds 1 1", "all differ"),
        ("{videos} --out {new} --tables 7", "7"),
        ("{videos} --out {new} --extractor {videos}", "cannot load the extractor"),
        ("{videos}/slide --out {new}", "folder of its class"),
        ("{videos} --out {videos}", "not an empty folder"),
    ],
)
def test_a_mistake_shows_before_any_training(labelled, tmp_path, capsys, words, cause):
    assert (
        main(["compare", *(word.format(videos=labelled, new=tmp_path / "x") for word in words.split())]) == 1
    )
    assert cause in capsys.readouterr().err and not any(tmp_path.iterdir())


@given(st.integers(2, 6), st.integers(2, 6), st.integers(0, 999))
def test_margins_are_scipys(first_count, second_count, seed):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(0, 1, first_count).tolist(), rng.normal(1, 3, second_count).tolist()
    tests = scipy.stats.ttest_ind(first, second, equal_var=False), scipy.stats.ttest_1samp(first, 0)
    for other, test in zip((second, 0.0), tests, strict=True):
        mean, margin = results.difference(first, other)
        assert (mean - margin, mean + margin) == pytest.approx(test.confidence_interval(0.95))


def test_a_claim_holds_or_fails_only_beyond_its_margin():
    def runs(inception, frechet, forward):
        figures = {"inception_score": inception, "frechet_distance": frechet, "forward": forward}
        generated = [{name: value + shift for name, value in figures.items()} for shift in (-0.1, 0, 0.1)]
        return [{"generated": own, "real": {}, "framing": "48x32"} for own in generated]

    scores = {"fast-none": runs(2, 50, 0.5), "fast-arrow": runs(3, 60, 0.6)}
    (table,) = results.summarise(scores, ComparisonConfig(("fast",)))["tables"]
    (claim,) = table["claims"]
    assert [figure["verdict"] for figure in claim["figures"].values()] == ["held", "failed", "cannot tell"]
