"""`export`: a run as one file, whose name says which kind."""

from pathlib import Path

from mutoscope.api import load
from mutoscope.errors import require
from mutoscope.exporting.graphs import generator_graph, step_graph
from mutoscope.exporting.html import game_page
from mutoscope.files import replacing, require_new_file
from mutoscope.generator.config import CLIP_FRAMES
from mutoscope.generator.model import GeneratorModel
from mutoscope.training.run import Run
from mutoscope.video.finding import StrPath

_MOST_FRAMES = 128  # a graph unrolls its clip's steps


def export(run: StrPath, out: StrPath, frames: int | None = None) -> None:
    """Write a game as a new .html file, or any model as a new .onnx file. `frames` is a clip's length."""
    require_new_file(out := Path(out), ".html", ".onnx")
    require(frames is None or 1 <= frames <= _MOST_FRAMES, f"--frames must be from 1 to {_MOST_FRAMES}")
    model, page = load(run, "cpu"), out.suffix.lower() == ".html"
    if isinstance(model, GeneratorModel):
        require(not page, f"{run} is a generator, which cannot be played; export it as .onnx")
        content = generator_graph(model, frames or CLIP_FRAMES)
    else:
        require(frames is None, "--frames is for generators")
        content = game_page(model, Run.at(run).title) if page else step_graph(model)
    with replacing(out) as partial:
        partial.write_bytes(content)
