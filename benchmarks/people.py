"""Train on the Weizmann silhouettes, and play two held-out people: python -m benchmarks.people VIDEOS"""

import shutil
from pathlib import Path

import numpy as np
import tyro

import mutoscope
from benchmarks.commands import trained
from mutoscope.report import control
from mutoscope.report.playable import Contestant, PlayYardstick
from mutoscope.video.framing import Frames

HELD_OUT = ("daria", "ido")
KEYS = ("still", "left", "right")
_LAP, _LAPS = 24, 12  # frames in one direction
_LAG = 4  # frames, about a quarter of a stride


def main(
    videos: Path,
    /,
    minutes: float = 10,
    actions: int = 7,
    discriminators: tuple[str, ...] = (),
    seeds: tuple[int, ...] = (0, 1, 2),
    device: str = "cpu",
    folder: Path = Path("runs/benchmark/people"),
) -> None:
    """Print a table of measures. A video's name begins with its person's, as in daria_walk.mp4."""
    footage = folder / "footage"
    for video in videos.rglob("*.mp4") if not footage.exists() else ():
        split = footage / ("test" if video.name.startswith(HELD_OUT) else "train")
        split.mkdir(parents=True, exist_ok=True)
        shutil.copy(video, split)
    flags = {"minutes": minutes, "actions": actions, "device": device}
    runs = trained(footage, folder, seeds, discriminators, **flags)

    yardstick = PlayYardstick(next(iter(runs.values())), [footage], mutoscope.ScoringConfig(device=device))
    truth = yardstick.truth
    real = [truth.clips.frames[span] for span in truth.clips.spans]
    print(f"| | {' | '.join(KEYS)} | legs | blur | Fréchet |\n|---|---|---|---|---|---|---|")
    for title, run in runs.items():
        game = Contestant(mutoscope.load(run), truth, yardstick.device).game
        obeyed = control.obeys(game, truth, truth.finder, control.real_steps(truth))
        starts = control.mid_field(truth, 16)
        laps = np.resize([game.keys.get("left", 0), game.keys.get("right", 0)], _LAPS).repeat(_LAP)
        late = game.play(starts, np.tile(laps[_LAP // 2 :], (len(starts), 1)), 4 * _LAP)
        shares = [
            *(obeyed[key] for key in KEYS),
            legs(list(late)) / legs(real),
            blur(list(late)) / blur(real),
        ]
        cells = [*(f"{share:.0%}" for share in shares), f"{yardstick.distance_from_real(late):.1f}"]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def legs(clips: list[Frames]) -> float:
    """How much the width across the feet changes in `_LAG` frames, while the figure travels."""
    changes = []
    for clip in clips:
        middles, widths = np.array([_stance(frame[..., 0] > 128) for frame in clip]).T
        travelling = np.abs(middles[_LAG:] - middles[:-_LAG]) > _LAG / 2
        changes += np.abs(widths[_LAG:] - widths[:-_LAG])[travelling].tolist()
    return float(np.mean(changes or 0))


def blur(clips: list[Frames]) -> float:
    """The share of the figure that is grey."""
    levels = np.concatenate(clips)[..., 0]
    return float((levels[levels > 40] < 215).mean())


def _stance(figure: np.ndarray) -> tuple[float, float]:
    rows, columns = figure.nonzero()
    if not len(rows):
        return np.nan, np.nan
    return columns.mean(), np.ptp(columns[rows >= rows.max() - np.ptp(rows) / 4])


if __name__ == "__main__":
    tyro.cli(main)
