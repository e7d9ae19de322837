"""A run that any release saved opens, draws the same, and trains on."""

import tarfile

import numpy as np
import pytest

import mutoscope
from mutoscope.training.run import Run
from mutoscope.training.settings import FORMAT
from tests.stored_runs import FOLDER, MODELS, behaviour


@pytest.fixture(scope="module", params=range(1, FORMAT + 1))
def stored(request, tmp_path_factory):
    with tarfile.open(FOLDER / f"format-{request.param}.tar.xz") as tar:
        tar.extractall(folder := tmp_path_factory.mktemp("stored"), filter="data")
    return folder


@pytest.mark.parametrize("name", MODELS)
def test_it_opens_whole(stored, name):
    expected = np.load(stored / f"{name}.npy")
    for run in stored / name, max((stored / name / "snapshots").iterdir()):
        assert np.abs(behaviour(run).astype(int) - expected).mean() < 2 < expected.std()
    training = mutoscope.TrainingConfig(steps=13, resume=True)
    mutoscope.train(stored / "footage", stored / name, MODELS[name], training=training)
    assert Run(stored / name).read_checkpoint().step == 13
