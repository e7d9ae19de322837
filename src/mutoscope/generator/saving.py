"""Writing generated clips: one grid, or a folder with a file or a folder of pictures for each."""

from pathlib import Path
from typing import Literal

import numpy as np

from mutoscope.console import with_progress
from mutoscope.errors import require
from mutoscope.files import replacing, require_new_file, require_vacant
from mutoscope.generator.config import SamplingConfig
from mutoscope.generator.model import GeneratorModel
from mutoscope.video.finding import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from mutoscope.video.framing import tile
from mutoscope.video.writing import viewing_zoom, write_animation, write_picture

Format = Literal["mp4", "gif", "png"]

_LONGEST_GRID_SIDE = 8192  # pixels; players and encoders refuse more


def save_clips(
    model: GeneratorModel, sampling: SamplingConfig, out: Path, format: Format | None = None
) -> None:
    suffix = out.suffix.lower()
    if suffix not in VIDEO_SUFFIXES | PICTURE_SUFFIXES:
        _save_each(model, sampling, out, format or "mp4")
        return
    require(suffix in (".mp4", ".gif", ".png"), f"cannot write {suffix}; use .mp4, .gif, .png or a folder")
    require(format in (None, suffix[1:]), f"--format {format} is for a folder, but --out is a {suffix} file")
    require_new_file(out, suffix)
    _save_grid(model, sampling, out)


def _save_grid(model: GeneratorModel, sampling: SamplingConfig, out: Path) -> None:
    """A video with a cell for each clip, or a picture with a row for each."""
    is_picture = out.suffix.lower() == ".png"
    side = int(np.ceil(np.sqrt(sampling.count)))
    rows, columns = (sampling.count, sampling.frames) if is_picture else (side, side)
    require(
        max(rows * model.size.height, columns * model.size.width) <= _LONGEST_GRID_SIDE,
        f"a grid of these clips would be over {_LONGEST_GRID_SIDE} pixels across; give a folder as --out",
    )
    clips = np.stack(list(model.stream(sampling)))[model.labels(sampling).argsort(kind="stable")]
    with replacing(out) as partial:
        if is_picture:
            write_picture(partial, tile(clips.reshape(-1, 1, *clips.shape[2:]), columns)[0])
        else:
            grid = tile(clips, columns)
            write_animation(partial, grid, model.fps, viewing_zoom(*grid.shape[1:3]))


def _save_each(model: GeneratorModel, sampling: SamplingConfig, out: Path, format: Format) -> None:
    """At the model's own size, in a folder for each class, as training and outside scorers read them."""
    require_vacant(out)
    labels, digits = model.labels(sampling), max(4, len(str(max(sampling.count, sampling.frames))))
    for number, clip in zip(
        with_progress(range(sampling.count), "Drawing"), model.stream(sampling), strict=True
    ):
        folder = out / model.classes[labels[number]] if model.classes else out
        require(folder.resolve().is_relative_to(out.resolve()), f"the class {folder} cannot name a folder")
        if format == "png":
            (folder := folder / f"{number:0{digits}}").mkdir(parents=True)
            for time, frame in enumerate(clip):
                write_picture(folder / f"{time:0{digits}}.png", frame)
        else:
            with replacing(folder / f"{number:0{digits}}.{format}") as partial:
                write_animation(partial, clip, model.fps)
