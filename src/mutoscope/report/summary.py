"""Scores as sentences and tables, which the terminal and the report both show."""

from typing import Any, NamedTuple

from mutoscope.report import figures
from mutoscope.report.figures import Figure

Scores = dict[str, Any]


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[tuple[Figure, list[str]]]


class Summary(NamedTuple):
    warnings: list[str]
    notes: list[str]
    tables: list[Table]


def summarise(scores: Scores) -> Summary:
    return _of_play(scores) if scores["family"] == "playable" else _of_generator(scores)


def describe(scores: Scores) -> str:
    summary = summarise(scores)
    lines = [*summary.warnings, *summary.notes]
    for table in summary.tables:
        rows = [(table.title, table.columns), *((f"  {row.title}", cells) for row, cells in table.rows)]
        lines += [
            "",
            *(f"{title:<28}{''.join(f'{cell:>18}' for cell in cells)}".rstrip() for title, cells in rows),
        ]
    return "\n".join(lines)


def _of_generator(scores: Scores) -> Summary:
    controls = (f"{own['frechet_distance']:.1f} {name}" for name, own in scores["controls"].items())
    notes = [
        f"{scores['model']} with the pretext {scores['pretext']}, against the {scores['reference']}: "
        f"{scores['count']:,} clips a side, {_counted(scores['seeds'], 'seed')}.",
        _networks(scores),
        f"The Fréchet distance of real clips is {' and '.join(controls)}.",
    ]
    if "nearest_distance" not in scores["generated"]:
        notes.append("The training footage has moved or changed, so no clip could be looked up in it.")
    if "videos" not in scores["unseen"]:
        notes.append("No video is unseen. Name some that were not trained on, to test the pretext head.")
    columns = {name: scores[name] for name in ("generated", "real", "unseen")}
    return Summary([], notes, [_table("Clips", figures.GENERATOR, columns)])


def _of_play(scores: Scores) -> Summary:
    footage, drawn, usage = scores["footage"], scores["drawn"], scores["actions"]["usage"]
    notes = [
        f"{scores['model']} at {scores['size']}, on the {footage['source']}: {footage['frames']:,} frames "
        f"of {_counted(footage['videos'], 'video')}."
        + ("" if footage["trained_share"] else " The model was not trained on them."),
        f"{_counted(scores['count'], 'clip')} of {scores['drawn_frames']} frames were redrawn from their "
        "inferred actions alone. The frozen picture copies the last real frame.",
        f"{_networks(scores)} The perceptual network is {scores['perceptual_network']}.",
        *_of_agent(scores["agent"]),
        f"Usage: {', '.join(f'action {number} {share:.0%}' for number, share in enumerate(usage))}.",
    ]
    if by_key := drawn.get("obeys_by_key"):
        notes.append(f"Obeyed: {', '.join(f'{name} {share:.0%}' for name, share in by_key.items())}.")
    beside_frozen = {"model": drawn, "frozen picture": scores["frozen"]}
    tables = [
        _table("Control", figures.CONTROL, beside_frozen),
        _table("Actions", figures.ACTIONS, {"model": scores["actions"]}),
        _table("Reconstruction", figures.RECONSTRUCTION, beside_frozen),
    ]
    return Summary(_warnings_of_play(scores), notes, tables)


def _warnings_of_play(scores: Scores) -> list[str]:
    footage, finder, warnings = scores["footage"], scores["agent"]["finder"], []
    if share := footage["trained_share"]:
        part = "this footage" if share == 1 else f"{min(max(share, 0.01), 0.99):.0%} of this footage"
        doubt = ", going by names and lengths" if footage["recognised_by"] == "names" else ""
        warnings.append(f"The model was trained on {part}{doubt}, so these figures flatter it.")
    if not finder:
        warnings.append("No agent could be found, so figures of its position are left out. Try --positions.")
    elif finder["found_share"] < 0.8:
        warnings.append(
            "The finder often misses the agent in real frames, so figures of its position are weak."
        )
    elif "obeys" not in scores["drawn"]:
        warnings.append("The agent hardly moves in this footage, so there is no direction to obey.")
    return warnings


def _of_agent(agent: Scores) -> list[str]:
    files, finder = ", ".join(agent["positions"]), agent["finder"]
    if not finder:
        return [f"True positions are from {files}."] if files else []
    source = (
        f"True positions are from {files}. In pictures, a finder that learned from them locates the agent."
        if files
        else "There are no true positions. A finder locates the agent throughout. It learned the thing that "
        f"most often changes course, which was seen in {finder['example_share']:.0%} of the frames."
    )
    error = "" if finder["median_error"] is None else f", a median {finder['median_error']:.2f} pixels off"
    return [
        f"{source} It is independent of the model, and finds the agent in {finder['found_share']:.1%} of "
        f"{finder['tested_frames']:,} real frames that it did not learn from{error}."
    ]


def _networks(scores: Scores) -> str:
    return f"Features are from {scores['extractor']}." + (
        f" FVD is from {scores['i3d']}." if scores["i3d"] else ""
    )


def _table(title: str, known: dict[str, Figure], columns: dict[str, Scores]) -> Table:
    def cell(value: Any, form: str) -> str:
        parts = value.values() if isinstance(value, dict) else [value]  # a mean and its deviation
        return " ± ".join(format(part, form) for part in parts if part is not None)

    rows = [(row, [cell(own.get(name), row.form) for own in columns.values()]) for name, row in known.items()]
    return Table(title, list(columns), [(row, cells) for row, cells in rows if any(cells)])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
