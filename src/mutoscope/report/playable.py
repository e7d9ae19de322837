"""Scoring a playable model on real footage, beside a frozen picture."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import entropy

from mutoscope.console import with_progress
from mutoscope.metrics.actions import delta_accuracy, delta_mse, detection_errors
from mutoscope.metrics.distributions import frechet_distance
from mutoscope.metrics.extractors import I3D, load_extractor
from mutoscope.metrics.pictures import PerceptualDistance, psnr, ssim
from mutoscope.playable.model import PlayableModel
from mutoscope.report import control
from mutoscope.report.config import ScoringConfig
from mutoscope.report.control import START_FRAMES, Game, Numbers
from mutoscope.report.footage import gather_play
from mutoscope.report.truth import Truth, establish, evenly
from mutoscope.training.devices import choose_compute
from mutoscope.training.run import Run
from mutoscope.video.finding import StrPath
from mutoscope.video.framing import Frames

LONG_GAME = 600
_COUNT, _FEWEST_FOR_FRECHET = 128, 8
_MOST_DRAWN = 16  # frames in a reconstruction
_GENIE_STEPS = 4  # ΔPSNR is taken this far ahead, as in Bruce et al. (2024)
_STILLS = 4  # of each clip, for the frames' Fréchet distance
_PLAYED_PIXELS = 150_000  # at a time on a CPU, which its cache holds

Figures = dict[str, Any]


class Contestant:
    """A model that labels and plays the sampled footage, many games at a time."""

    def __init__(
        self, model: PlayableModel, truth: Truth, device: torch.device, start_frames: int = START_FRAMES
    ) -> None:
        self.model, self._frames, self._device = model, truth.clips.frames, device
        self._lead_in = np.arange(1 - start_frames, 1)
        self._network = deepcopy(model.network).to(device)
        clips = (self._on_device(self._frames[span][None]) for span in truth.clips.spans)
        directions = torch.cat([_padded(self._network.infer_directions(clip)[0]) for clip in clips])
        self.directions: NDArray[np.float32] = directions.cpu().numpy()
        labels = self._network.classify(directions).cpu().numpy()
        self.game = Game(self.play, model.num_actions, model.steering, labels)

    @torch.inference_mode()
    def play(self, starts: Numbers, actions: NDArray[Any], kept: int) -> Frames:
        """`actions` may be blends, too."""
        at_once = max(
            1, _PLAYED_PIXELS * (1 if self._device.type == "cpu" else 64) // self._frames[0, ..., 0].size
        )
        frames = np.empty((len(starts), kept, *self._frames.shape[1:]), np.uint8)
        with torch.random.fork_rng([self._device] if self._device.type == "cuda" else []):
            torch.manual_seed(0)
            for part in (slice(first, first + at_once) for first in range(0, len(starts), at_once)):
                context = self._on_device(self._frames[starts[part, None] + self._lead_in])
                drawn = self._network.unroll(context, self._on_device(actions[part]))
                for time, frame in enumerate(drawn, kept - actions.shape[1]):
                    if time >= 0:
                        frames[part, time] = frame.cpu().numpy()
        return frames

    def _on_device(self, array: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)


class PlayYardstick:
    """The real side of an evaluation, which models trained on the same footage can share."""

    def __init__(self, run: StrPath, videos: list[StrPath], scoring: ScoringConfig) -> None:
        self.device = device = choose_compute(scoring.device).device
        self._real = gather_play(Run.at(run), videos, START_FRAMES + _GENIE_STEPS)
        self.truth = truth = establish(self._real, scoring.positions)
        self._perceptual = PerceptualDistance(scoring.lpips and Path(scoring.lpips), device)
        self._i3d = I3D(Path(scoring.i3d), device) if scoring.i3d else None
        self._extractor = load_extractor(scoring.extractor, device)
        drawn = min(_MOST_DRAWN, int(np.median([len(span) for span in truth.clips.spans])) - START_FRAMES)
        starts = evenly(control.starts_of(truth, drawn), scoring.count or _COUNT)
        self.windows = starts[:, None] + np.arange(1, drawn + 1)
        """The real frames that are reconstructed, (clips, time)."""

    def measure(self, game: Game) -> Figures:
        real, footage = self._real, self._real.footage
        owners = np.searchsorted(
            [span.stop for span in footage.videos.values()], [s.start for s in real.spans], "right"
        )
        return {
            "family": "playable",
            "footage": {
                "source": real.source,
                "videos": len(set(owners)),
                "frames": len(self.truth.clips),
                "trained_share": real.trained_share,
                "recognised_by": "pictures" if real.by_pictures else "names",
            },
            "extractor": self._extractor.name,
            "perceptual_network": self._perceptual.network,
            "i3d": self._i3d and self._i3d.name,
            "count": len(self.windows),
            "drawn_frames": self.windows.shape[1],
            "agent": self.truth.notes,
            "actions": self.actions(game),
            "drawn": self._reconstruction(game) | self.control(game),
            "frozen": self._frozen_figures,
        }

    @cached_property
    def frozen(self) -> Game:
        """It copies the last real frame, whatever is pressed."""

        def play(starts: Numbers, actions: Numbers, kept: int) -> Frames:
            return self.truth.clips.frames[starts[:, None].repeat(kept, 1)]

        return Game(play, 1, {}, np.zeros(len(self.truth.clips), np.int64))

    def actions(self, game: Game) -> Figures:
        labels = game.labels[self.truth.clips.starts(2)]
        usage = np.bincount(labels, minlength=game.num_actions) / len(labels)
        figures: Figures = {"usage": usage.tolist(), "actions_in_use": float(np.exp(entropy(usage)))}
        if (known := np.isfinite(self.truth.steps[:, 0])).any():
            steps, labels = self.truth.steps[known], game.labels[known]
            figures |= {
                "delta_mse": delta_mse(steps, labels),
                "delta_mse_unweighted": delta_mse(steps, labels, weighted=False),
                "delta_accuracy": delta_accuracy(steps, labels),
                "majority_share": float(np.bincount(labels).max() / len(labels)),
            }
        return figures

    def control(self, game: Game, late: Frames | None = None) -> Figures:
        """`late` are the ends of long games, where the caller has them already."""
        truth, steps = self.truth, control.real_steps(self.truth)
        if not truth.finder or not steps:
            return {}
        shares = control.obeys(game, truth, truth.finder, steps)
        late = control.late_frames(game, truth, LONG_GAME) if late is None else late
        return {
            "obeys": float(np.mean(list(shares.values()))),
            "obeys_by_key": shares,
            "alive_at_600": control.alive(late, truth, truth.finder, steps),
        }

    def distance_from_real(self, games: Frames) -> float:
        """The Fréchet distance from single frames of `games` (games, time, ...) to real ones."""
        frames = games.reshape(-1, *games.shape[2:])
        return frechet_distance(self._real_stills, self._stills(frames))

    @cached_property
    def _real_stills(self) -> NDArray[np.float32]:
        return self._stills(self.truth.clips.frames)

    def _stills(self, frames: Frames) -> NDArray[np.float32]:
        return self._extractor.stills(frames[evenly(np.arange(len(frames)), _COUNT * 2)])

    def reconstruct(self, game: Game, windows: Numbers) -> Frames:
        return game.play(windows[:, 0] - 1, game.labels[windows - 1], windows.shape[1])

    @cached_property
    def _frozen_figures(self) -> Figures:
        return self._reconstruction(self.frozen) | self.control(self.frozen)

    def _reconstruction(self, game: Game) -> Figures:
        real, drawn = self.truth.clips.frames[self.windows], self.reconstruct(game, self.windows)
        pairs = zip(with_progress(list(real), "Comparing"), drawn, strict=True)
        scores = [(psnr(*pair).mean(), ssim(*pair).mean(), self._perceptual(*pair)) for pair in pairs]
        figures = dict(zip(("psnr", "ssim", self._perceptual.name), np.mean(scores, 0).tolist(), strict=True))

        by_chance = np.random.default_rng(0).integers(game.num_actions, size=(len(real), _GENIE_STEPS))
        guessed, then = game.play(self.windows[:, 0] - 1, by_chance, 1)[:, 0], np.s_[:, _GENIE_STEPS - 1]
        figures["delta_psnr"] = float((psnr(real[then], drawn[then]) - psnr(real[then], guessed)).mean())
        if len(real) >= _FEWEST_FOR_FRECHET:
            for name, features in self._features(drawn):
                figures[name] = frechet_distance(self._real_features[name], features)
        if finder := self.truth.finder:
            figures["add"], figures["mdr"] = detection_errors(
                self.truth.found[self.windows], finder.locate(drawn)
            )
        return figures

    @cached_property
    def _real_features(self) -> dict[str, NDArray[np.float32]]:
        return dict(self._features(self.truth.clips.frames[self.windows]))

    def _features(self, clips: Frames) -> Iterator[tuple[str, NDArray[np.float32]]]:
        times = evenly(np.arange(clips.shape[1]), _STILLS)
        yield (
            "frame_frechet_distance",
            self._extractor.stills(frame for clip in clips for frame in clip[times]),
        )
        yield "video_frechet_distance", self._extractor(with_progress(list(clips), "Describing"))
        if self._i3d:
            yield "fvd", self._i3d(clips)


def _padded(directions: torch.Tensor) -> torch.Tensor:
    """One for each frame. The last frame's leads nowhere, and is never read."""
    return torch.cat([directions, directions[-1:]])
