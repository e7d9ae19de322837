"""From each run's figures to tables, with a verdict on every claim."""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from mutoscope.comparison.config import ComparisonConfig
from mutoscope.comparison.tables import MODELS, TABLES, Claim
from mutoscope.report.figures import GENERATOR, Figure

Results = dict[str, Any]

_CONFIDENCE = 0.95
_CHANCE = 0.5
_FIGURES = {
    **{name: GENERATOR[name] for name in ("inception_score", "frechet_distance", "fvd")},
    "forward": Figure("Runs forward", ".1%", "Clips that a judge takes to run forward. Chance is 50%."),
    "pretext_accuracy": GENERATOR["pretext_accuracy"]._replace(form=".1%"),
}
_BETTER = {"inception_score": 1, "frechet_distance": -1, "fvd": -1, "forward": 1}  # which way is


class Difference(NamedTuple):
    mean: float
    margin: float | None  # half of the confidence interval; one seed gives none

    def verdict(self, better: int) -> str:
        if self.margin is None or abs(self.mean) <= self.margin:
            return "cannot tell"
        return "held" if self.mean * better > 0 else "failed"


def difference(first: list[float], second: list[float] | float) -> Difference:
    """Of the means, by Welch's t, which lets the spreads differ. `second` may be a known value."""
    samples = [first, second] if isinstance(second, list) else [first]
    mean = float(np.mean(first) - np.mean(second))
    if min(map(len, samples)) < 2:
        return Difference(mean, None)
    errors = np.array([np.var(sample, ddof=1) / len(sample) for sample in samples])
    if not errors.any():
        return Difference(mean, 0.0)
    freedom = errors.sum() ** 2 / (errors**2 / [len(sample) - 1 for sample in samples]).sum()
    return Difference(mean, float(stats.t.ppf((1 + _CONFIDENCE) / 2, freedom) * np.sqrt(errors.sum())))


def summarise(scores: dict[str, list[dict[str, Any]]], comparison: ComparisonConfig) -> Results:
    """`scores` has each model's runs, seed by seed."""
    models = {
        name: {figure: [run["generated"][figure] for run in runs] for figure in runs[0]["generated"]}
        for name, runs in scores.items()
    }
    tables = []
    for table in (TABLES[name] for name in comparison.tables):
        if names := [name for name in table.models if name in models]:
            claims = [_test(claim, models) for claim in table.claims if set(claim) <= set(models)]
            real = {scores[name][0]["framing"]: scores[name][0]["real"] for name in names}
            tables.append({"title": table.title, "models": names, "real": real, "claims": claims})
    heads = {
        name: _judged(difference(own["pretext_accuracy"], _CHANCE), 1)
        for name, own in models.items()
        if MODELS[name].pretext == "arrow" and "pretext_accuracy" in own
    }
    method = {name: getattr(comparison, name) for name in ("steps", "width", "count", "extractor")}
    return method | {"seeds": [*comparison.seeds], "models": models, "tables": tables, "arrow_heads": heads}


def as_markdown(results: Results) -> str:
    models = results["models"]
    figures = {name: known for name, known in _FIGURES.items() if any(name in own for own in models.values())}
    judged = {name: known for name, known in figures.items() if name in _BETTER}
    parts = [
        f"{results['steps']:,} steps at width {results['width']:g}, scored on {results['count']:,} clips by "
        f"{results['extractor']}.\nModels have the mean ± standard deviation over training seeds, and claims "
        f"the difference ± its {_CONFIDENCE:.0%} margin."
    ]
    if heads := results["arrow_heads"]:
        rows = [[name, _claim_cell(head, ".1%")] for name, head in heads.items()]
        parts += ["## The arrow head, on unseen videos", _grid(["Model", "Above chance"], rows)]
    for table in results["tables"]:
        rows = [
            [name, str(len(models[name]["forward"])), *_cells(models[name], figures)]
            for name in table["models"]
        ]
        rows += [
            [f"Real clips, {framing}", "", *_cells(own, figures)] for framing, own in table["real"].items()
        ]
        parts += [f"## {table['title']}", _grid(["Model", "Seeds", *_titles(figures)], rows)]
        rows = [
            [f"{claim['better']} beats {claim['worse']}"]
            + [_claim_cell(claim["figures"][name], known.form) for name, known in judged.items()]
            for claim in table["claims"]
        ]
        parts += [_grid(["Claim", *_titles(judged)], rows)] if rows else []
    return "\n\n".join(parts)


def _test(claim: Claim, models: dict[str, dict[str, list[float]]]) -> Results:
    better, worse = models[claim.better], models[claim.worse]
    figures = {
        name: _judged(difference(better[name], worse[name]), way)
        for name, way in _BETTER.items()
        if name in better
    }
    return claim._asdict() | {"figures": figures}


def _judged(gap: Difference, better: int) -> Results:
    return {"difference": gap.mean, "margin": gap.margin, "verdict": gap.verdict(better)}


def _titles(figures: dict[str, Figure]) -> list[str]:
    return [known.title for known in figures.values()]


def _cells(values: dict[str, Any], figures: dict[str, Figure]) -> list[str]:
    def cell(runs: Any, form: str) -> str:
        spread = f" ± {np.std(runs, ddof=1):{form}}" if np.size(runs) > 1 else ""
        return f"{np.mean(runs):{form}}{spread}"

    return [cell(values[name], known.form) if name in values else "" for name, known in figures.items()]


def _claim_cell(judged: Results, form: str) -> str:
    margin = "" if judged["margin"] is None else f" ± {judged['margin']:{form}}"
    return f"{judged['difference']:+{form}}{margin}: {judged['verdict']}"


def _grid(titles: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]
    lines = [titles, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
