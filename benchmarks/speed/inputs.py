"""Footage that nothing was tuned on, and runs that are trained just enough to be timed."""

import shutil
from pathlib import Path

from benchmarks.speed.measuring import MUTOSCOPE, Cost, once

FFMPEG = "ffmpeg", "-nostdin", "-v", "error"

_GAME = "demon_attack"
_CAMERAS = {"1080p": ("1920:1080", 30), "4K": ("3840:2160", 5)}  # the size, and the seconds
# The papers' models are at their own widths. VGG16 stands in for VGG19, which not every mirror has.
MODELS = {
    "playable fast": {},
    "playable caddy": {"preset": "breakout", "perceptual": "timm/vgg16.tv_in1k", "batch": 2},
    "generator fast": {},
    "generator arrowgan": {},
    "generator mocogan": {},
    "generator tgan": {},
    "generator vgan": {},
}


class Inputs:
    def __init__(self, folder: Path, hd: Path | None) -> None:
        self._folder, self._hd, self.cache = folder, hd, folder / "cache"

    def video(self, name: str) -> Path:
        """1 minute, 100 minutes, 1080p or 4K."""
        if name == "1080p" and self._hd:
            return self._hd
        if not (file := self._folder / f"{name}.mp4").exists():
            once(*FFMPEG, *self._recipe(name), partial := self.new("video.mp4"))
            partial.rename(file)
        return file

    def run(self, model: str, size: str | None) -> Path:
        """Without `size`, at the default one."""
        if not (run := self._folder / f"{model} {size or 'default'}").exists():
            steps = 1 if not model.endswith("fast") else 300 if size is None else 100
            self.train(model, "1 minute", size, steps, partial := self._folder / "training")
            partial.rename(run)
        return run

    def train(self, model: str, footage: str, size: str | None, steps: int, out: Path) -> Cost:
        shutil.rmtree(out, ignore_errors=True)
        family, name = model.split()
        flags = MODELS[model] | {"model": name, "steps": steps, "out": out} | ({"size": size} if size else {})
        return once(
            *MUTOSCOPE, "train", family, self.video(footage), *(f"--{k}={v}" for k, v in flags.items())
        )

    def new(self, name: str) -> Path:
        """A path with nothing at it."""
        shutil.rmtree(scratch := self._folder / "scratch", ignore_errors=True)
        scratch.mkdir(parents=True)
        return scratch / name

    def forget_footage(self) -> None:
        shutil.rmtree(self.cache / "footage", ignore_errors=True)

    def _recipe(self, name: str) -> list[object]:
        if name == "100 minutes":
            return ["-stream_loop", 99, "-i", self.video("1 minute"), "-c", "copy"]
        if name in _CAMERAS:  # with grain, which is what makes a camera's video costly to decode
            size, seconds = _CAMERAS[name]
            look = f"scale={size},noise=alls=8:allf=t"
            return ["-i", self.video("1 minute"), "-t", seconds, "-vf", look, "-preset", "veryfast"]
        if not (recorded := self._folder / _GAME).exists():
            once(*MUTOSCOPE, "record", _GAME, "--out", recorded, "--episodes", 1, "--frames", 1200)
        return ["-stream_loop", -1, "-i", next(recorded.glob("*.mp4")), "-t", 60, "-crf", 18]
