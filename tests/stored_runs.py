"""Make the tiny runs that every later version must open: python -m tests.stored_runs

Run it once for each new format, and never for one that is released.
"""

import shutil
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image

import mutoscope
from mutoscope import GeneratorConfig, PlayableConfig, TrainingConfig
from mutoscope.training.settings import FORMAT
from mutoscope.training.tensors import read_tensors, write_tensors
from tests import scene

FOLDER = Path(__file__).parent / "runs"
MODELS = {
    "playable": PlayableConfig(actions=3),
    "caddy": PlayableConfig("caddy", batch=2),
    "generator": GeneratorConfig(pretext="arrow", width=0.25),
    "arrowgan": GeneratorConfig("arrowgan", width=0.05),
}
_PERIOD = 61


def behaviour(run):
    """A few frames that depend on the meaning of all the weights."""
    model = mutoscope.load(run, "cpu")
    if isinstance(model, mutoscope.GeneratorModel):
        return model.generate(1, seed=0)[0, ::5]
    start = model.network.starts[:1]
    return model.network.replay(start, torch.tensor([[1, 2, 0]]))[0].numpy()


def main():
    FOLDER.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as name,
        tarfile.open(FOLDER / f"format-{FORMAT}.tar.xz", "w:xz") as tar,
    ):
        folder = Path(name)
        (folder / "footage").mkdir()
        for number, frame in enumerate(scene.film(32, 0)[0]):
            Image.fromarray(frame[::2, :48:2]).save(folder / "footage" / f"{number}.png")
        for title, model in MODELS.items():
            mutoscope.train(folder / "footage", folder / title, model, training=TrainingConfig(steps=12))
            shutil.rmtree(folder / title / "previews")  # they are large, and nothing reads them
            for file in (folder / title).rglob("*.safetensors"):
                tensors, notes = read_tensors(file)
                write_tensors(file, {key: _compressible(value) for key, value in tensors.items()}, **notes)
            np.save(folder / f"{title}.npy", behaviour(folder / title))
        tar.add(folder, ".", filter=lambda entry: entry.replace(uid=0, gid=0, uname="", gname="", deep=False))


def _compressible(tensor):
    """Large tensors repeat their first values, which keeps the archive small."""
    if tensor.numel() < 4 * _PERIOD or not tensor.is_floating_point():
        return tensor
    return tensor.flatten()[torch.arange(tensor.numel()) % _PERIOD].view(tensor.shape)


if __name__ == "__main__":
    main()
