"""`compare`: train and score each model with each seed, keeping whatever is already done."""

import json
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from mutoscope.api import Videos, as_paths, train
from mutoscope.comparison.config import ComparisonConfig
from mutoscope.comparison.results import as_markdown, summarise
from mutoscope.comparison.scoring import Scorer
from mutoscope.comparison.tables import MODELS
from mutoscope.console import console
from mutoscope.errors import require
from mutoscope.files import replacing, require_vacant
from mutoscope.generator.config import GeneratorConfig
from mutoscope.training import team
from mutoscope.training.run import Run
from mutoscope.video.config import FootageConfig
from mutoscope.video.finding import StrPath
from mutoscope.video.selection import select_videos


def compare(
    videos: Videos,
    out: StrPath,
    comparison: ComparisonConfig | None = None,
    footage: FootageConfig | None = None,
) -> dict[str, Any]:
    """Rerun ArrowGAN's comparisons on folders of classes. The same call goes on from wherever it stopped."""
    paths, out = as_paths(videos), Path(out)
    comparison, footage = comparison or ComparisonConfig(), footage or FootageConfig()
    labels = {video.label for video in select_videos(paths, footage)}
    require(None not in labels and len(labels) > 1, "compare needs every video in the folder of its class")
    if not any(any(out.glob(f"{name}/seed-*")) for name in MODELS):
        require_vacant(out)
    team.join()
    scorer = Scorer(comparison.scoring)

    # Seed by seed, so that a comparison that is cut short is still a fair one.
    plan = list(product(comparison.seeds, comparison.models.items()))
    runs = [Run(out / name / f"seed-{seed}") for seed, (name, _) in plan]
    for run, (_, (_, model)) in zip(runs, plan, strict=True):
        _require_same_schedule(run, model, comparison.steps)
    scores: dict[str, list[dict[str, Any]]] = {}
    for number, (run, (seed, (name, model))) in enumerate(zip(runs, plan, strict=True), 1):
        console.print(f"\nRun {number} of {len(runs)}: {name}, seed {seed}")
        try:
            train(paths, run.folder, model, footage, comparison.training(seed))
            scores.setdefault(name, []).append(team.from_leader(partial(scorer.scores_of, run)))
        except KeyboardInterrupt:
            raise KeyboardInterrupt("Stopped and saved. The same command continues.") from None
        results = summarise(scores, comparison)
        if team.leads():
            _write(out / "results.json", json.dumps(results, indent=1))
            _write(out / "results.md", as_markdown(results))
    return results


def _require_same_schedule(run: Run, model: GeneratorConfig, steps: int) -> None:
    """A published model has no schedule, so training it further is the same as training it longer."""
    if run.exists():
        earlier = run.read_settings().training["steps"]
        require(
            earlier == steps or (model.model != "fast" and earlier is not None and earlier < steps),
            f"{run.folder} was begun with --steps {earlier}; give the same, or choose another --out",
        )


def _write(file: Path, text: str) -> None:
    with replacing(file) as unfinished:
        unfinished.write_text(text + "\n", "utf-8")
