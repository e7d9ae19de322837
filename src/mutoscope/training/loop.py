"""The training loop. It owns time, data, logs and checkpoints, and knows no model by name."""

import math
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.tensorboard import SummaryWriter

from mutoscope.console import console, progress_bar
from mutoscope.errors import require
from mutoscope.files import replacing
from mutoscope.training.config import TrainingConfig
from mutoscope.training.devices import Compute
from mutoscope.training.learner import Batch, Learner
from mutoscope.training.run import Checkpoint, Run
from mutoscope.video.clips import Clips
from mutoscope.video.writing import viewing_zoom, write_video

_LOG_SECONDS = 0.5
_SAVE_SECONDS = 60.0
_REVIEW_FRAMES = 36
_REVIEW_BYTES = 400_000  # of one frame from each clip: 16 clips at the default size


class Trainer:
    def __init__(
        self,
        learner: Learner,
        training: Clips,
        validation: Clips | None,
        run: Run,
        config: TrainingConfig,
        compute: Compute,
        fps: float,
    ) -> None:
        self._learner, self._training, self._validation = learner, training, validation
        self._run, self._config, self._compute, self._fps = run, config, compute, fps
        self._frames = _resident_frames(training, compute)
        self._step, self._earlier_seconds, self._started = 0, 0.0, time.monotonic()
        if checkpoint := run.read_checkpoint():
            learner.load_state_dict(checkpoint.tensors)
            self._step, self._earlier_seconds = checkpoint.step, checkpoint.seconds

    def train(self, started: float) -> None:
        """Spend what is left of the budget, which counts from the `time.monotonic()` reading `started`.

        Ctrl-C and SIGTERM save the run, then raise `KeyboardInterrupt`.
        """
        if self._config.progress(self._step, self._earlier_seconds) >= 1:
            console.print("This run has spent its budget. Raise --minutes or --steps to train it further.")
            return
        self._started = started
        with (
            SummaryWriter(str(self._run.curves), purge_step=self._step + 1) as curves,
            progress_bar("Training") as bar,
            _deferred_interrupts() as interrupted,
        ):
            task = bar.add_task("", total=1)
            first_progress, logged, saved = self._progress(), -math.inf, time.monotonic()
            while True:
                logs = self._take_step()
                progress, now = self._progress(), time.monotonic()
                last = progress >= 1 or interrupted.is_set()
                due = last or now - saved > _SAVE_SECONDS
                if due or now - logged > _LOG_SECONDS:
                    logged = now
                    status = self._log(logs, curves, (progress - first_progress) / (now - started))
                    bar.update(task, completed=progress, description=status, refresh=True)
                if due:
                    saved = now
                    self._save(curves)
                    if not console.is_terminal:
                        console.print(f"Training {min(progress, 1):4.0%}  {status}")
                if last:
                    break
        if progress < 1:
            raise KeyboardInterrupt(f"Stopped at {progress:.0%} and saved. Add --resume to continue.")

    def _seconds(self) -> float:
        return self._earlier_seconds + time.monotonic() - self._started

    def _progress(self) -> float:
        return self._config.progress(self._step, self._seconds())

    def _take_step(self) -> dict[str, torch.Tensor]:
        # Chance depends on the seed and the step alone, so a resumed run draws what it would have drawn.
        rng = np.random.default_rng([self._config.seed, self._step])
        torch.manual_seed(rng.integers(2**63))
        progress = min(self._progress(), 1.0)
        indices = self._learner.choose(self._training, progress, rng)
        logs = self._learner.train_step(self._batch(indices), progress)
        self._step += 1
        return logs

    def _batch(self, indices: NDArray[np.int64]) -> Batch:
        frames = self._frames.index_select(0, torch.from_numpy(indices.ravel()).to(self._frames.device))
        return Batch(frames.unflatten(0, indices.shape).to(self._compute.device), indices)

    def _log(self, logs: dict[str, torch.Tensor], curves: SummaryWriter, progress_a_second: float) -> str:
        figures = {name: value.item() for name, value in logs.items()}
        require(
            math.isfinite(figures["loss"]),
            f"the loss stopped being finite at step {self._step}; the run keeps its last checkpoint",
        )
        for name, value in figures.items():
            curves.add_scalar(f"training/{name}", value, self._step)
        left = round(max(1 - self._progress(), 0) / max(progress_a_second, 1e-9))
        return f"{left // 60}:{left % 60:02} left  step {self._step:,}  loss {figures['loss']:.3f}"

    def _save(self, curves: SummaryWriter) -> None:
        model = self._learner.publish()
        self._run.write(model, Checkpoint(self._learner.state_dict(), self._step, self._seconds()))
        clips = self._validation or self._training
        count = min(16, max(1, _REVIEW_BYTES // clips.frames[0].nbytes))
        indices = clips.indices(count, min(_REVIEW_FRAMES, clips.longest), np.random.default_rng(0))
        figures, preview = self._learner.review(self._batch(indices))
        for name, value in figures.items():
            curves.add_scalar(f"{'validation' if self._validation else 'training'}/{name}", value, self._step)
        with replacing(self._run.previews / f"step-{self._step:07}.mp4") as partial:
            write_video(partial, preview, self._fps, viewing_zoom(*preview.shape[1:3]))


def _resident_frames(clips: Clips, compute: Compute) -> torch.Tensor:
    """All frames as one tensor: on the card if they fit easily, and otherwise still mapped from disk."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the map is read-only
        frames = torch.from_numpy(clips.frames)
    fits = compute.is_cuda and frames.nbytes < torch.cuda.mem_get_info(compute.device)[0] / 2
    return frames.to(compute.device) if fits else frames


@contextmanager
def _deferred_interrupts() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that they never cut a step or a save in half."""
    interrupted = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM] if threading.current_thread() is threading.main_thread() else []
    previous = {number: signal.signal(number, lambda *_: interrupted.set()) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
