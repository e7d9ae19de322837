"""What each process of `test_team` runs, under torchrun: python -m tests.team_member FOLDER"""

import os
import signal
import sys
from pathlib import Path

from safetensors.torch import save_file

import mutoscope
from mutoscope import FootageConfig, GeneratorConfig, MutoscopeError, PlayableConfig, TrainingConfig
from mutoscope.training.loop import Trainer

RANK = int(os.environ.get("RANK", 0))
JOBS = {
    "fast": ("scene", PlayableConfig(actions=5), TrainingConfig(steps=200)),
    "judged": ("scene", PlayableConfig(discriminator="arrow"), TrainingConfig(steps=6)),
    "caddy": ("scene", PlayableConfig("caddy", batch=2), TrainingConfig(steps=8)),
    "generator": ("shapes", GeneratorConfig(width=0.25), TrainingConfig(steps=12)),
    "arrowgan": ("shapes", GeneratorConfig("arrowgan", width=0.05), TrainingConfig(minutes=0.01)),
    **{
        name: ("shapes", GeneratorConfig(name, width=0.05), TrainingConfig(steps=5))
        for name in ("mocogan", "tgan", "vgan")
    },
}


def main(folder):
    take_step, save, clips = Trainer._take_step, Trainer._save, []

    def watched(self, progress):
        if name == "generator" and RANK == 1 and self._step == 4:
            signal.raise_signal(signal.SIGTERM)
        return take_step(self, progress)

    def saved(self, progress):
        save(self, progress)
        state = {key: value.clone().contiguous() for key, value in self._learner.state_dict().items()}
        save_file(state, folder / f"{name}-{RANK}.safetensors", {"clips": str(clips[-2:])})

    batch = Trainer._batch
    Trainer._batch = lambda self, indices: clips.append(indices[:, 0].tolist()) or batch(self, indices)
    Trainer._take_step, Trainer._save = watched, saved
    for name, (videos, model, training) in JOBS.items():
        # As on a machine that does not see the leader's disk.
        out = folder / ("elsewhere" if RANK else name)
        footage = FootageConfig(times=None if name == "fast" else "0-1")
        try:
            mutoscope.train(folder / videos, out, model, footage, training)
        except KeyboardInterrupt:
            (folder / f"stopped-{RANK}").touch()
            mutoscope.train(folder / videos, out, model, footage, TrainingConfig(resume=True))
    try:
        mutoscope.train(folder / videos, out, model, footage, training)
    except MutoscopeError as error:
        (folder / f"refused-{RANK}").write_text(str(error))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
