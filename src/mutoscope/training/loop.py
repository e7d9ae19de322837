"""The training loop. It owns time, data, logs and checkpoints, and knows no model by name."""

import math
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray

from mutoscope.console import console, progress_bar
from mutoscope.errors import MutoscopeError, require
from mutoscope.training import team
from mutoscope.training.clock import Stopwatch
from mutoscope.training.config import TrainingConfig
from mutoscope.training.curves import Curves
from mutoscope.training.devices import Compute
from mutoscope.training.learner import Batch, Learner
from mutoscope.training.run import Checkpoint, Run
from mutoscope.training.settings import Settings
from mutoscope.training.tensors import Tensors
from mutoscope.video.clips import Clips
from mutoscope.video.writing import viewing_zoom, write_video

_LOG_SECONDS = 0.5
_SAVE_SECONDS = 15.0, 60.0  # between saves: at first, and later
_SAVE_SHARE = 0.05  # of the time, at most
_SNAPSHOTS = 10  # in a budget
_REVIEW_FRAMES = 36
_REVIEW_BYTES = 400_000  # of one frame from each clip: 16 clips at the default size


class Trainer:
    """In a team, the leader alone reads the clock and writes to the run."""

    def __init__(
        self,
        learner: Learner,
        training: Clips,
        validation: Clips | None,
        run: Run,
        settings: Settings,
        config: TrainingConfig,
        compute: Compute,
    ) -> None:
        self._learner, self._training, self._validation = learner, training, validation
        self._run, self._settings, self._config, self._compute = run, settings, config, compute
        self._frames = _resident_frames(training, compute)
        self._bar = progress_bar("Training")
        self._task = self._bar.add_task("", total=1)

    def train(self, checkpoint: Checkpoint | None, clock: Stopwatch) -> None:
        """Spend the rest of the budget. Ctrl-C and SIGTERM save the run, then raise `KeyboardInterrupt`."""
        if checkpoint:
            try:
                self._learner.load_state_dict(checkpoint.tensors)
            except RuntimeError as error:
                raise MutoscopeError(
                    f"{self._run.checkpoint_file} does not fit this model and footage"
                ) from error
        self._step = self._saved_step = checkpoint.step if checkpoint else 0
        self._clock, self._curves = clock, Curves(self._run.curves, self._step + 1)
        progress = team.from_leader(self._begin)
        self._began, self._saved_progress = (clock.seconds(), progress), progress
        # The first save comes at once, so that there is a run to load and to resume.
        self._next_log, self._next_save = -math.inf, clock.seconds() + _SAVE_SECONDS[0] * bool(checkpoint)
        with self._bar, _deferred_interrupts() as interrupted:
            while True:
                logs = self._take_step(min(progress, 1))
                stopping = team.anyone(interrupted.is_set())
                progress, due = team.from_leader(partial(self._look_around, logs, stopping))
                if due:
                    self._save(progress)
                if progress >= 1:
                    return
                if stopping:
                    raise KeyboardInterrupt(f"Stopped at {progress:.0%} and saved. Add --resume to continue.")

    def _begin(self) -> float:
        with self._writing():
            self._run.write_settings(self._settings)
        return self._progress()

    def _progress(self) -> float:
        return self._config.progress(self._step, self._clock.seconds())

    def _take_step(self, progress: float) -> Tensors:
        # Chance depends on the seed, the step and the rank alone, so a resumed run draws what it would have.
        rng = np.random.default_rng([self._config.seed, self._step, team.rank()])
        torch.manual_seed(rng.integers(2**63))
        indices = self._learner.choose(self._training, progress, rng)
        logs = self._learner.train_step(self._batch(indices), progress)
        self._step += 1
        return logs

    def _batch(self, indices: NDArray[np.int64]) -> Batch:
        frames = self._frames.index_select(0, torch.from_numpy(indices.ravel()).to(self._frames.device))
        return Batch(frames.unflatten(0, indices.shape).to(self._compute.device), indices)

    def _look_around(self, logs: Tensors, stopping: bool) -> tuple[float, bool]:
        """Log now and then. Returns the progress, and whether to save."""
        progress, now = self._progress(), self._clock.seconds()
        due = progress >= 1 or stopping or now >= self._next_save
        if due or now >= self._next_log:
            self._next_log = now + _LOG_SECONDS
            figures = {name: value.item() for name, value in logs.items()}
            self._require_finite(math.isfinite(figures["loss"]), "loss")
            with self._writing():
                self._curves.add("training", figures, self._step)
            pace = (progress - self._began[1]) / max(now - self._began[0], 1e-9)
            left = round(max(1 - progress, 0) / max(pace, 1e-9))
            status = f"{left // 60}:{left % 60:02} left  step {self._step:,}  loss {figures['loss']:.3f}"
            self._bar.update(self._task, completed=progress, description=status, refresh=True)
            if due and self._saved_step and not console.is_terminal:
                console.print(f"Training {min(progress, 1):4.0%}  {status}")
        return progress, due

    def _save(self, progress: float) -> None:
        began = self._clock.seconds()
        team.average_statistics(self._learner)
        team.from_leader(partial(self._write, self._learner.publish(), progress))
        now, (soonest, latest) = self._clock.seconds(), _SAVE_SECONDS
        self._next_save = now + min(max(soonest, now - self._began[0], (now - began) / _SAVE_SHARE), latest)
        self._saved_step, self._saved_progress = self._step, progress

    def _write(self, model: Tensors, progress: float) -> None:
        self._require_finite(all(weight.isfinite().all() for weight in self._learner.parameters()), "weights")
        keep = progress >= 1 or int(_SNAPSHOTS * progress) > int(_SNAPSHOTS * self._saved_progress)
        with self._writing():
            self._run.write(
                model, Checkpoint(self._learner.state_dict(), self._step, self._clock.seconds()), keep
            )
            first, self._saved_step = not self._saved_step, self._step
            if keep or not first:
                self._review()

    def _review(self) -> None:
        clips = self._validation or self._training
        count = min(16, max(1, _REVIEW_BYTES // clips.frames[0].nbytes))
        indices = clips.indices(count, min(_REVIEW_FRAMES, clips.longest), np.random.default_rng(0))
        figures, preview = self._learner.review(self._batch(indices))
        self._curves.add("validation" if self._validation else "training", figures, self._step)
        with self._run.new_preview(self._step) as file:
            write_video(file, preview, self._settings.footage.fps, viewing_zoom(*preview.shape[1:3]))

    def _require_finite(self, finite: bool, what: str) -> None:
        require(finite, f"the {what} stopped being finite by step {self._step:,}; {self._what_is_kept()}")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"cannot write to {self._run.folder}: {error.strerror}"
            raise MutoscopeError(f"{cause}; {self._what_is_kept()}") from error

    def _what_is_kept(self) -> str:
        return f"the run keeps step {self._saved_step:,}" if self._saved_step else "nothing was saved"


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
