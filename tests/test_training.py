"""The loop: what it leaves behind, and its budget."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import mutoscope
from mutoscope import FootageConfig, MutoscopeError, PlayableConfig, TrainingConfig
from mutoscope.training.run import Run
from mutoscope.video.writing import write_video
from tests import scene


def train(footage, out, times="0-1", **settings):
    """On little footage, since the search for the agent takes most of a short run's time."""
    return mutoscope.train(
        footage, out, None, FootageConfig(times=times), TrainingConfig(device="cpu", **settings)
    )


def test_a_run_has_curves_and_a_preview(run):
    curves = EventAccumulator(str(run / "curves")).Reload()
    assert curves.Scalars("training/loss")[-1].step == 900
    assert curves.Scalars("validation/replay_error")[-1].value < 0.3
    preview = mutoscope.read_video(run / "previews" / "step-0000900.mp4")
    assert len(preview) > 20 and preview.std(0).max() > 50


def test_resume_starts_continues_and_then_rests(footage, tmp_path):
    for budget, expected in [(2, 2), (6, 6), (None, 6), (2, 6)]:
        train(footage / "take 0.mp4", tmp_path / "run", steps=budget, resume=True, times="0-2")
        assert Run(tmp_path / "run").read_checkpoint().step == expected


def test_a_larger_budget_reopens_lessons_that_were_cut_short(footage, tmp_path):
    hasty = train(footage, tmp_path, steps=2).network.tracker.stem.weight
    assert not torch.equal(train(footage, tmp_path, steps=10, resume=True).network.tracker.stem.weight, hasty)


def test_resuming_with_other_settings_or_videos_says_what_differs(footage, run):
    before = (run / "run.json").read_bytes()
    resume = TrainingConfig(resume=True)
    with pytest.raises(MutoscopeError, match="--actions 5, not 7; --size 64x48, not 32x24"):
        mutoscope.train(footage, run, footage=FootageConfig(size=(32, 24)), training=resume)
    with pytest.raises(MutoscopeError, match=r"other videos: take 1.mp4, .* and 2 more \(missing\)"):
        mutoscope.train(footage / "take 0.mp4", run, PlayableConfig(actions=5), training=resume)
    assert (run / "run.json").read_bytes() == before


def test_crop_size_and_rate_carry_over_to_play(footage, tmp_path):
    settings = FootageConfig(size=(21, 18), fps=10, crop=(1, 3, 42, 36))
    model = mutoscope.train(footage, tmp_path, footage=settings, training=TrainingConfig(steps=4))
    session = model.start(scene.draw(11, 13))
    assert session.step(0).shape == (18, 21, 3)
    red = model.start(scene.draw(11, 13)).frame[..., 0] > 200
    assert np.argwhere(red).mean(0).tolist() == [6, 6]
    assert len(model.infer_actions(footage / "take 0.mp4")) == 99


def test_the_shortest_footage_trains_without_validation(tmp_path):
    write_video(tmp_path / "short.mp4", [scene.draw(2 * step, 10) for step in range(9)], scene.FPS)
    model = train(tmp_path / "short.mp4", tmp_path / "run", steps=4)
    assert np.isfinite(model.movements).all() and model.shares.sum() == pytest.approx(1)


def test_training_leaves_the_callers_random_numbers_alone(footage, tmp_path):
    state = torch.get_rng_state()
    train(footage, tmp_path, steps=2)
    assert torch.equal(torch.get_rng_state(), state)


@given(st.floats(0.01, 1000))
def test_the_budget_runs_out_just_before_the_minutes_do(minutes):
    config = TrainingConfig(minutes=minutes)
    assert config.progress(0, 60 * minutes * 0.89) < 1 < config.progress(0, 60 * minutes)
