"""Each run's figures, measured once and kept beside it."""

import hashlib
import json
from contextlib import suppress
from typing import Any

import numpy as np

from mutoscope.api import load_generator
from mutoscope.files import replacing
from mutoscope.generator.config import CLIP_FRAMES, SamplingConfig
from mutoscope.metrics.direction import DirectionJudge
from mutoscope.metrics.extractors import I3D, load_extractor
from mutoscope.report.config import ScoringConfig
from mutoscope.report.footage import gather
from mutoscope.report.generator import Figures, Yardstick
from mutoscope.report.unseen import unseen_batches
from mutoscope.training.devices import choose_compute
from mutoscope.training.run import Run

_JUDGED_CLIPS = 512


class Scorer:
    def __init__(self, scoring: ScoringConfig) -> None:
        """It loads the networks at once, so that a mistake shows before training."""
        self._scoring, self._judged = scoring, min(scoring.count or _JUDGED_CLIPS, _JUDGED_CLIPS)
        device = choose_compute(scoring.device).device
        self._extractor = load_extractor(scoring.extractor, device)
        self._method = [scoring.count, scoring.extractor, scoring.i3d and I3D(scoring.i3d, device).name]
        self._real_sides: dict[object, tuple[Yardstick, DirectionJudge, Figures]] = {}

    def scores_of(self, run: Run) -> dict[str, Any]:
        """The figures of `generated`, of `real` clips that are framed alike, and of `unseen` ones."""
        file = run.folder / "scores.json"
        stamp = [hashlib.sha256(run.model_file.read_bytes()).hexdigest(), *self._method]
        with suppress(OSError, ValueError, KeyError):
            if (kept := json.loads(file.read_bytes()))["stamp"] == stamp:
                return kept["scores"]
        scores = self._measure(run)
        with replacing(file) as partial:
            partial.write_text(json.dumps({"stamp": stamp, "scores": scores}, indent=1), "utf-8")
        return scores

    def _measure(self, run: Run) -> dict[str, Any]:
        model = load_generator(run.folder, self._scoring.device)
        key = run.read_settings().footage, model.size, tuple(model.classes)
        if key not in self._real_sides:
            self._real_sides[key] = self._real_side(run)
        yardstick, judge, of_unseen = self._real_sides[key]
        scores = yardstick.measure(model)
        generated = {name: figure["mean"] for name, figure in scores["generated"].items()}
        generated["forward"] = judge.share_forward(model.stream(SamplingConfig(self._judged)))
        if "pretext_accuracy" in scores["unseen"]:
            generated["pretext_accuracy"] = scores["unseen"]["pretext_accuracy"]
        framing = f"{model.size}, {model.fps:.4g} fps"
        return {"generated": generated, "real": scores["real"] | of_unseen, "framing": framing}

    def _real_side(self, run: Run) -> tuple[Yardstick, DirectionJudge, Figures]:
        real = gather(run, [])
        windows = real.reference.indices(self._judged, CLIP_FRAMES, np.random.default_rng(0))
        judge = DirectionJudge(self._extractor, (real.reference.frames[window] for window in windows))
        unseen = (clip for batch, _ in unseen_batches(real.unseen, self._judged) for clip in batch)
        of_unseen = {"forward": judge.share_forward(unseen)} if real.unseen else {}
        return Yardstick(real, self._scoring, self._extractor), judge, of_unseen
