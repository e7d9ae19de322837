"""Where the time of a training run goes: python -m benchmarks.training_profile VIDEOS"""

import cProfile
import pstats
import tempfile
from pathlib import Path
from types import FunctionType

import torch
import tyro

import mutoscope
from mutoscope.playable.fast import rollouts
from mutoscope.playable.fast.losses import picture_loss, saturation_loss
from mutoscope.playable.fast.motion import moving_cells
from mutoscope.playable.fast.predictor import Predictor
from mutoscope.playable.fast.tracks import Tracks
from mutoscope.playable.fast.windows import Windows
from mutoscope.training import optimizer
from mutoscope.training.loop import Trainer
from mutoscope.training.run import Run

# Functions that do not call one another.
PARTS = {
    "Backward passes": [torch.autograd.grad],
    "Forward passes of the predictor": [Predictor.forward, Predictor.carry, Predictor.cue, Predictor.scene],
    "Muon's orthogonalisation": [optimizer._orthogonalize],
    "The predictor's losses, and wear": [
        picture_loss,
        saturation_loss,
        rollouts._out_of_nowhere,
        rollouts._wear,
    ],
    "Choosing and cutting windows": [moving_cells, Windows.__init__, Windows.cut],
    "Tracking the cast through the footage": [Tracks.poses],
    "Fetching clips": [Trainer._batch],
    "Checkpoints": [Run.write],
}


def main(videos: Path, /, minutes: float = 5) -> None:
    with tempfile.TemporaryDirectory() as folder, cProfile.Profile() as profile:
        mutoscope.train(videos, folder, training=mutoscope.TrainingConfig(minutes=minutes, device="cpu"))
    stats = pstats.Stats(profile).stats

    def seconds(function: FunctionType) -> float:
        code = function.__code__
        return stats[code.co_filename, code.co_firstlineno, code.co_name][3]

    shares = {part: sum(map(seconds, calls)) / seconds(Trainer.train) for part, calls in PARTS.items()}
    print("| Part | Share of the time |\n|---|---|")
    for part, share in (shares | {"The rest": 1 - sum(shares.values())}).items():
        print(f"| {part} | {share:.0%} |")


if __name__ == "__main__":
    tyro.cli(main)
