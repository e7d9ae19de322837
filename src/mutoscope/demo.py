"""The demonstration: Breakout, recorded and learned once, and kept in the cache."""

import shutil
from pathlib import Path

from mutoscope.api import train
from mutoscope.files import cache_folder
from mutoscope.playable.config import PlayableConfig
from mutoscope.playable.findings import describe
from mutoscope.training.config import TrainingConfig
from mutoscope.training.run import Run
from mutoscope.video.atari import record
from mutoscope.video.config import RecordConfig
from mutoscope.video.positions import POSITIONS_FILE

RECORDING = RecordConfig()


def prepare_demo(minutes: float | None) -> tuple[Path, str | None]:
    """Do whatever is not yet done. Returns the run folder, and its findings if there was training to do."""
    training = TrainingConfig(minutes=minutes, resume=True)
    footage, run = cache_folder() / "demo" / "footage", Run(cache_folder() / "demo" / "breakout")
    saved = run.read_checkpoint()
    if saved and run.budget(training).progress(saved.step, saved.seconds) >= 1:
        return run.folder, None
    if not (footage / POSITIONS_FILE).exists():  # it is written last
        shutil.rmtree(footage, ignore_errors=True)
        record("breakout", footage, RECORDING)
    return run.folder, describe(train(footage, run.folder, PlayableConfig(actions=3), training=training))
