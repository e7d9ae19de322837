"""The run folder. It changes one whole file at a time, so that it loads whenever training is cut off."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from mutoscope.errors import MutoscopeError, require
from mutoscope.files import PARTIAL, replacing, require_vacant
from mutoscope.training.card import model_card
from mutoscope.training.config import TrainingConfig
from mutoscope.training.hub import download, hub_name
from mutoscope.training.settings import Settings
from mutoscope.training.tensors import Tensors, read_tensors, write_tensors
from mutoscope.video.finding import RUN_MARKER, StrPath

_MODEL = "model.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    tensors: Tensors
    step: int
    seconds: float


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings_file = folder / RUN_MARKER
        self.model_file = folder / _MODEL
        self.checkpoint_file = folder / "checkpoint.safetensors"
        self.curves = folder / "curves"
        self.previews = folder / "previews"
        self.snapshots = folder / "snapshots"
        self.card_file = folder / "README.md"
        self.report_file = folder / "report.html"
        self.title = folder.resolve().name
        self._early_settings_file = folder / f".{RUN_MARKER}"  # until there is a model to go with them

    @classmethod
    def at(cls, path: StrPath) -> "Run":
        """To read a run: its folder, its name on the Hub, or a snapshot, which stands in for its model."""
        if name := hub_name(path):
            run = cls(download(name, [RUN_MARKER, _MODEL]))
            run.title = name.partition("@")[0].split("/")[1]
            run.report_file = Path(f"{run.title}-report.html")  # not into the Hub's cache
            return run
        path = Path(path)
        if path.suffix != ".safetensors" or path.is_dir():
            return cls(path)
        require(path.exists(), f"there is no snapshot {path}")
        folder = Path(os.path.normpath(path.absolute())).parent
        if folder.name != "snapshots":
            return cls(folder)
        run = cls(folder.parent)
        run.model_file, run.report_file = path, run.folder / f"report-{path.stem}.html"
        return run

    def exists(self) -> bool:
        return self.settings_file.is_file()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other trainers out. The system lifts the lock when its process ends, in whatever way."""
        if not self.exists() and not self._early_settings_file.exists():
            require_vacant(self.folder)
        created = [folder for folder in (self.folder, *self.folder.parents) if not folder.exists()]
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise MutoscopeError(f"{self.folder} is being trained by another process") from None
        try:
            with lock:
                for leftover in self.folder.rglob(f"{PARTIAL}*"):
                    leftover.unlink()
                yield
        finally:
            with suppress(OSError):  # a mistake leaves nothing behind
                if not self.exists():
                    (self.folder / ".lock").unlink(missing_ok=True)
                    for folder in created:
                        folder.rmdir()

    def budget(self, training: TrainingConfig) -> TrainingConfig:
        """`training`, with a resumed run's budget if it has none. Without `resume`, a run is refused."""
        if not self.exists():
            return training
        require(training.resume, f"{self.folder} already holds a run; add --resume, or choose another --out")
        if training.minutes or training.steps:
            return training
        earlier = self.read_settings().training
        return replace(training, minutes=earlier["minutes"], steps=earlier["steps"])

    def resume(self, settings: Settings) -> Checkpoint | None:
        """Where to go on from. Other flags or videos than the run began with are refused."""
        difference = self.exists() and self.read_settings().difference(settings)
        require(not difference, f"cannot resume {self.folder}: {difference}")
        return self.read_checkpoint()

    def way_to(self, source: StrPath) -> str:
        """Relative where it can be, so that it outlasts a move of both, and names few folders."""
        given, here = Path(source).absolute(), self.folder.resolve()
        target = given.parent.resolve() / given.name  # a link keeps the name that the video is known by
        return Path(os.path.relpath(target, here) if target.drive == here.drive else target).as_posix()

    def follow(self, way: str) -> str:
        return os.path.normpath(self.folder.resolve() / way)

    def write_settings(self, settings: Settings) -> None:
        with replacing(self.settings_file if self.exists() else self._early_settings_file) as partial:
            partial.write_text(settings.as_json(), "utf-8")
        if not (self.exists() and self.card_file.exists()):  # its owner may have added to it
            with replacing(self.card_file) as partial:
                partial.write_text(model_card(settings), "utf-8")

    def read_settings(self) -> Settings:
        require(self.folder.exists(), f"there is no run at {self.folder}")
        begun = self._early_settings_file.exists()
        require(
            not begun, f"{self.folder} has no model yet; its training is starting, or must be started again"
        )
        require(self.exists(), f"{self.folder} is not a run: it has no {RUN_MARKER}")
        return Settings.read(self.settings_file)

    def write(self, model: Tensors, checkpoint: Checkpoint, keep: bool) -> None:
        """With `keep`, the model also stays as a snapshot."""
        # The checkpoint goes last, so that a finished one never stands beside an older model.
        for file in [self.snapshots / f"{_name(checkpoint.step)}.safetensors"] * keep + [self.model_file]:
            write_tensors(file, model, step=checkpoint.step)
        write_tensors(
            self.checkpoint_file, checkpoint.tensors, step=checkpoint.step, seconds=checkpoint.seconds
        )
        if not self.exists():
            self._early_settings_file.replace(self.settings_file)

    @contextmanager
    def new_preview(self, step: int) -> Iterator[Path]:
        """Of the earlier ones, only those of snapshots stay."""
        with replacing(self.previews / f"{_name(step)}.mp4") as partial:
            yield partial
        for preview in self.previews.glob("step-*.mp4"):
            if preview.stem != _name(step) and not (self.snapshots / f"{preview.stem}.safetensors").exists():
                preview.unlink()

    def read_model(self) -> Tensors:
        require(self.model_file.exists(), f"{self.model_file} is missing")
        return read_tensors(self.model_file)[0]

    def read_checkpoint(self) -> Checkpoint | None:
        if not self.exists():
            return None
        # Starting afresh would overwrite the model.
        require(
            self.checkpoint_file.exists(), f"cannot resume {self.folder}: {self.checkpoint_file} is missing"
        )
        tensors, clock = read_tensors(self.checkpoint_file)
        require({"step", "seconds"} <= clock.keys(), f"{self.checkpoint_file} is not a checkpoint")
        return Checkpoint(tensors, int(clock["step"]), float(clock["seconds"]))


def _name(step: int) -> str:
    return f"step-{step:07}"
