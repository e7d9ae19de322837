"""A generator's scores as plain text."""

from typing import Any

_ROWS = {
    "frechet_distance": ("Fréchet distance", "{:.1f}"),
    "kernel_distance": ("Kernel distance", "{:.4f}"),
    "fvd": ("FVD", "{:.1f}"),
    "precision": ("Precision", "{:.3f}"),
    "recall": ("Recall", "{:.3f}"),
    "inception_score": ("Inception score", "{:.2f}"),
    "class_accuracy": ("Class accuracy", "{:.3f}"),
    "movement": ("Movement", "{:.2f}"),
    "nearest_distance": ("Nearest training clip", "{:.2f}"),
    "videos_shown": ("Videos shown, least class", "{:.1f}"),
    "pretext_accuracy": ("Pretext accuracy", "{:.3f}"),
}


def describe(scores: dict[str, Any]) -> str:
    seeds = f"{scores['seeds']} seed{'s' * (scores['seeds'] > 1)}"
    lines = [
        f"{scores['model']} with the pretext {scores['pretext']}, against the {scores['reference']}: "
        f"{scores['count']:,} clips a side, {seeds}.",
        f"Features are from {scores['extractor']}."
        + (f" FVD is from {scores['i3d']}." if scores["i3d"] else ""),
        "",
        f"{'':<26}{'generated':>20}{'real':>10}{'unseen':>10}",
    ]
    for name, (title, form) in _ROWS.items():
        spread = [
            form.format(value) for value in scores["generated"].get(name, {}).values() if value is not None
        ]
        others = [
            form.format(scores[column][name]) if name in scores[column] else ""
            for column in ("real", "unseen")
        ]
        if spread or any(others):
            lines.append(f"{title:<26}{' ± '.join(spread):>20}{others[0]:>10}{others[1]:>10}".rstrip())
    controls = (f"{figures['frechet_distance']:.1f} {name}" for name, figures in scores["controls"].items())
    lines += ["", f"The Fréchet distance of real clips is {' and '.join(controls)}."]
    if "nearest_distance" not in scores["generated"]:
        lines.append("The training footage has moved or changed, so no clip could be looked up in it.")
    if "videos" not in scores["unseen"]:
        lines.append("No video is unseen. Name some that were not trained on, to test the pretext head.")
    return "\n".join(lines)
