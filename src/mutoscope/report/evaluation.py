"""`evaluate`: a run's figures, and its report."""

from pathlib import Path
from typing import Any

from mutoscope.api import Videos, as_paths, load
from mutoscope.console import console
from mutoscope.errors import require
from mutoscope.playable.model import PlayableModel
from mutoscope.report import exhibits, plots
from mutoscope.report.config import ScoringConfig
from mutoscope.report.footage import gather
from mutoscope.report.generator import Yardstick
from mutoscope.report.page import write_report
from mutoscope.report.playable import Contestant, PlayYardstick
from mutoscope.report.summary import summarise
from mutoscope.training.memory import reusing_memory
from mutoscope.training.run import Run
from mutoscope.video.finding import StrPath


@reusing_memory()
def evaluate(run: StrPath, videos: Videos = (), scoring: ScoringConfig | None = None) -> dict[str, Any]:
    """Score a model on `videos`, or else on the footage that the run knows, and write its report."""
    scoring, folder, paths = scoring or ScoringConfig(), Run.at(run), as_paths(videos)
    model = load(run, scoring.device)
    if isinstance(model, PlayableModel):
        yardstick = PlayYardstick(run, paths, scoring)
        contestant = Contestant(model, yardstick.truth, yardstick.device)
        scores = {"model": folder.read_settings().model["model"], "size": str(model.size)}
        scores |= yardstick.measure(contestant.game)
        shown = exhibits.of_play(contestant, yardstick)
    else:
        require(not (scoring.positions or scoring.lpips), "--positions and --lpips are for playable models")
        real = gather(folder, paths)
        scores, shown = Yardstick(real, scoring).measure(model), exhibits.of_generator(model, real.training)

    report = Path(scoring.report or folder.report_file)
    try:
        write_report(report, folder.title, summarise(scores), [*shown, *plots.curves(folder.curves)])
    except OSError as error:  # a run that is read-only still has figures
        console.print(f"Could not write {report}: {error.strerror}. Choose another place with --report.")
        return scores | {"report": None}
    return scores | {"report": str(report)}
