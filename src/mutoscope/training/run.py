"""The run folder: settings as JSON and tensors as safetensors, so that loading one runs no code."""

import json
import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from mutoscope.errors import MutoscopeError, require
from mutoscope.files import replacing, require_vacant
from mutoscope.training.config import TrainingConfig
from mutoscope.video.config import View
from mutoscope.video.finding import RUN_MARKER, StrPath

FORMAT = 1


@dataclass(frozen=True)
class Settings:
    """What `run.json` holds."""

    family: str
    model: dict[str, Any]  # the family's configuration
    footage: View
    training: dict[str, Any]  # budget and seed
    videos: list[tuple[str, int]]  # name and length, to recognise the footage on resuming
    classes: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # where the footage was, from the run folder

    def flags(self) -> dict[str, Any]:
        # JSON turns a point into a list, so both are spelled as on the command line.
        points = {name: value for name, value in self.model.items() if isinstance(value, list | tuple)}
        spelled = {name: ",".join(map(str, value)) for name, value in points.items()}
        return self.model | spelled | self.footage._asdict() | {"seed": self.training["seed"]}


@dataclass(frozen=True)
class Checkpoint:
    tensors: dict[str, Tensor]
    step: int
    seconds: float


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings_file = folder / RUN_MARKER
        self.model_file = folder / "model.safetensors"
        self.checkpoint_file = folder / "checkpoint.safetensors"
        self.curves = folder / "curves"
        self.previews = folder / "previews"
        self.report_file = folder / "report.html"

    def exists(self) -> bool:
        return self.settings_file.is_file()

    def claim(self, training: TrainingConfig) -> TrainingConfig:
        """Refuse a folder that is taken. Returns `training`, with a resumed run's budget if it has none."""
        if not self.exists():
            require_vacant(self.folder)
            return training
        require(training.resume, f"{self.folder} already holds a run; add --resume, or choose another --out")
        if training.minutes or training.steps:
            return training
        earlier = self.read_settings().training
        return replace(training, minutes=earlier["minutes"], steps=earlier["steps"])

    def require_resumable(self, settings: Settings) -> None:
        """Refuse to continue a run with other flags or videos than it began with."""
        if not self.exists():
            return
        earlier = self.read_settings()
        require(
            earlier.family == settings.family,
            f"cannot resume {self.folder}: it is a {earlier.family} run, not a {settings.family} run",
        )
        before, now = earlier.flags(), settings.flags()
        changed = [name for name in now if now[name] != before[name]]
        changes = [f"--{name.replace('_', '-')} {before[name]}, not {now[name]}" for name in changed]
        require(not changes, f"cannot resume {self.folder}: it was trained with {'; '.join(changes)}")
        require(earlier.videos == settings.videos, f"cannot resume {self.folder}: it had other videos")
        require(earlier.classes == settings.classes, f"cannot resume {self.folder}: it had other classes")

    def way_to(self, source: StrPath) -> str:
        """Relative where it can be, so that it outlasts a move of both, and names few folders."""
        given, here = Path(source).absolute(), self.folder.resolve()
        target = given.parent.resolve() / given.name  # a link keeps the name that the video is known by
        return Path(os.path.relpath(target, here) if target.drive == here.drive else target).as_posix()

    def write_settings(self, settings: Settings) -> None:
        fields = {"format": FORMAT, **asdict(settings), "footage": settings.footage._asdict()}
        with replacing(self.settings_file) as partial:
            partial.write_text(json.dumps(fields, indent=1), "utf-8")

    def read_settings(self) -> Settings:
        require(self.folder.exists(), f"there is no run at {self.folder}")
        require(self.exists(), f"{self.folder} is not a run: it has no {RUN_MARKER}")
        try:
            fields = json.loads(self.settings_file.read_bytes())
            if fields.pop("format") <= FORMAT:
                fields["footage"] = View.from_json(fields["footage"])
                fields["videos"] = [tuple(video) for video in fields["videos"]]
                return Settings(**fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise MutoscopeError(f"{self.settings_file} is damaged: {error}") from error
        raise MutoscopeError(f"{self.folder} was saved by a newer Mutoscope; upgrade to open it")

    def write(self, model: dict[str, Tensor], checkpoint: Checkpoint) -> None:
        # The model goes first, so that a finished checkpoint never stands beside an older model.
        _write_tensors(self.model_file, model, {})
        clock = {"step": str(checkpoint.step), "seconds": str(checkpoint.seconds)}
        _write_tensors(self.checkpoint_file, checkpoint.tensors, clock)

    def read_model(self) -> dict[str, Tensor]:
        require(self.model_file.exists(), f"{self.folder} has no model yet; train it further with --resume")
        return _read_tensors(self.model_file)[0]

    def read_checkpoint(self) -> Checkpoint | None:
        if not self.checkpoint_file.exists():
            return None
        tensors, clock = _read_tensors(self.checkpoint_file)
        return Checkpoint(tensors, int(clock["step"]), float(clock["seconds"]))


def _write_tensors(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None:
    on_host = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as partial:
        partial.write_bytes(safetensors.torch.save(on_host, metadata or None))


def _read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            # Cloned, because Windows cannot replace a file that is still mapped.
            return {name: file.get_tensor(name).clone() for name in file.offset_keys()}, file.metadata()
    except safetensors.SafetensorError as error:
        raise MutoscopeError(f"{path} is damaged: {error}") from error
