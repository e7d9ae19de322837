"""The report's plots. No name of a user's goes into one: those stay text in the page."""

import io
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mutoscope.report.page import Exhibit, data_uri

_COLOURS = colormaps["tab10"]
_PANELS_ACROSS, _PANEL_INCHES = 4, (2.7, 2.0)
_CSS_DPI = 96
_MOST_POINTS = 2000  # of a curve

Points = NDArray[np.floating]


def curves(folder: Path) -> list[Exhibit]:
    """None for a run that was copied without them."""
    events = EventAccumulator(str(folder), {"scalars": _MOST_POINTS})
    if not folder.is_dir() or not (tags := events.Reload().Tags()["scalars"]):
        return []
    figure, panels = _panels(len(tags))
    for panel, tag in zip(panels, tags, strict=True):
        steps, values = np.array([(event.step, event.value) for event in events.Scalars(tag)]).T
        panel.plot(steps, values, color=_COLOURS(0), alpha=0.25, linewidth=0.8)
        smooth = uniform_filter1d(values, 1 + len(values) // 25)
        panel.plot(steps, smooth, color=_COLOURS(0), marker="o" if len(values) < 20 else "", markersize=3)
        if values.min() > 0 and values.max() > 30 * values.min():
            panel.set_yscale("log")
        panel.set_title(tag.removeprefix("training/").replace("_", " ").replace("/", ": "), fontsize=10)
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    reading = "By step, raw and smoothed. A curve jumps, begins or ends where training enters another phase."
    return [_exhibit("Training curves", reading, figure)]


def direction_space(
    directions: Points, labels: NDArray[np.int64], centroids: Points, names: list[str]
) -> Exhibit:
    reading = (
        "Each dot is the change that the model sees between two real frames, in its action's colour, and "
        "each cross an action's centroid. Clusters that stand apart make actions that are clear."
    )
    if flat := directions.shape[1] == 1:
        heights = np.random.default_rng(0).uniform(-1, 1, len(directions))
        directions, centroids = np.c_[directions, heights], np.c_[centroids, np.zeros(len(centroids))]
        reading += " The space has one dimension: heights only spread the dots."
    elif directions.shape[1] > 2:
        axes = np.linalg.svd(directions - directions.mean(0), full_matrices=False)[2][:2]
        directions, centroids = directions @ axes.T, centroids @ axes.T
        reading += " These are the space's two principal axes."
    figure = Figure((7.5, 4.2), layout="constrained")
    panel = _plain(figure.subplots())
    panel.scatter(directions[:, 0], directions[:, 1], c=_COLOURS(labels), s=9, alpha=0.4, linewidths=0)
    for action, (x, y) in enumerate(centroids):
        panel.scatter(x, y, 130, color=_COLOURS(action), marker="X", edgecolors="black", label=names[action])
    panel.set_aspect("auto" if flat else "equal", "datalim")
    panel.invert_yaxis()
    figure.legend(loc="outside right upper", frameon=False)
    return _exhibit("The direction space", reading, figure)


def displacements(steps: Points, labels: NDArray[np.int64], names: list[str]) -> Exhibit:
    figure, panels = _panels(len(names))
    reach = 1.2 * np.quantile(np.abs(steps), 0.995) + 1
    spread = steps + np.random.default_rng(0).normal(
        0, reach / 60, steps.shape
    )  # equal steps would be one dot
    x, y = spread.T
    for action, panel in enumerate(panels):
        own = labels == action
        panel.scatter(x, y, s=5, color="0.85", linewidths=0)
        panel.scatter(x[own], y[own], s=7, color=_COLOURS(action), alpha=0.5, linewidths=0)
        panel.set(xlim=(-reach, reach), ylim=(reach, -reach))
        panel.set_title(names[action], fontsize=10)
    reading = (
        "The real agent's steps under each inferred action, over all steps in grey, in the model's pixels to "
        "the right and down, slightly jittered. A good action keeps to one small patch of its own."
    )
    return _exhibit("Displacement by action", reading, figure)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    across, down = min(count, _PANELS_ACROSS), -(-count // _PANELS_ACROSS)
    figure = Figure((across * _PANEL_INCHES[0], down * _PANEL_INCHES[1]), layout="constrained")
    return figure, [_plain(figure.add_subplot(down, across, number + 1)) for number in range(count)]


def _plain(panel: Axes) -> Axes:
    panel.spines[["top", "right"]].set_visible(False)
    panel.tick_params(labelsize=8)
    return panel


def _exhibit(title: str, reading: str, figure: Figure) -> Exhibit:
    figure.savefig(file := io.BytesIO(), format="png", dpi=2 * _CSS_DPI)
    return Exhibit(
        title, reading, data_uri("image/png", file.getvalue()), round(figure.get_figwidth() * _CSS_DPI)
    )
