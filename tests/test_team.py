"""Two processes under torchrun train one model."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file

import mutoscope
from mutoscope.metrics.actions import delta_mse
from tests import scene, shapes
from tests.team_member import JOBS

# What a process works out for its own clips, or plays for itself.
OWN = ("tracks.known_", "practice.rehearsal.")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    scene.write_footage(folder / "scene", videos=4)
    shapes.write_footage(folder / "shapes")
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        "2",
        "--local-addr",
        "127.0.0.1",
    ]
    result = subprocess.run(
        [*torchrun, "--standalone", "-m", "tests.team_member", folder],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("in each of 2 processes") == len(JOBS) + 1
    return folder


@pytest.mark.parametrize("name", JOBS)
def test_the_replicas_see_other_clips_and_stay_equal(folder, name):
    files = [folder / f"{name}-{rank}.safetensors" for rank in (0, 1)]
    first, second = (
        {key: value for key, value in load_file(file).items() if not key.startswith(OWN)} for file in files
    )
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert len({safe_open(file, "pt").metadata()["clips"] for file in files}) == 2
    assert mutoscope.load(folder / name).fps


def test_the_model_learns(folder):
    model, (frames, corners) = mutoscope.load(folder / "fast"), scene.film(200, 99)
    assert delta_mse(np.diff(corners, axis=0), model.infer_actions(frames)) < 0.1
    session = model.start(scene.draw(10, 20))
    last = [session.step(model.steering["right"]) for _ in range(5)][-1]
    np.testing.assert_allclose(scene.find_square(last), (20, 20), atol=2)


def test_a_signal_or_a_mistake_reaches_all_and_only_the_leader_writes(folder):
    for rank in 0, 1:
        assert (folder / f"stopped-{rank}").exists()
        assert "already holds a run" in (folder / f"refused-{rank}").read_text()
    assert not (folder / "elsewhere").exists()
