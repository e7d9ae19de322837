"""Settings of an evaluation."""

from dataclasses import dataclass
from pathlib import Path

from mutoscope.errors import require


@dataclass(frozen=True)
class ScoringConfig:
    """How a model is scored."""

    count: int | None = None
    """Clips on each side of a comparison: 256 for a generator, 128 for play. Distances depend on it."""
    seeds: int = 3
    """A generator: how many samples to draw. Each figure is their mean, with its standard deviation."""
    extractor: str = "microsoft/resnet-18"
    """For Fréchet distances: a Hugging Face image or video model, by name or as a folder."""
    i3d: Path | None = None
    """StyleGAN-V's i3d_torchscript.pt, to add FVD. TorchScript is code: use a copy you trust."""
    lpips: Path | None = None
    """Play: LPIPS's weights/v0.1/vgg.pth, to make the perceptual distance LPIPS."""
    positions: Path | None = None
    """Play: a CSV with the columns video, frame, x and y. By default, positions.csv beside the videos."""
    report: Path | None = None
    """The HTML file to write. By default, report.html in the run folder."""
    device: str = "auto"
    """auto, cpu, cuda, cuda:N or mps."""

    def __post_init__(self) -> None:
        require(self.count is None or self.count >= 8, "--count must be at least 8")
        require(self.seeds >= 1, "--seeds must be at least 1")
        for flag, file in ("i3d", self.i3d), ("lpips", self.lpips), ("positions", self.positions):
            require(file is None or Path(file).is_file(), f"--{flag} {file}: there is no such file")
        named = self.report is None or Path(self.report).suffix.lower() in (".html", ".htm")
        require(named, f"--report {self.report}: the name must end in .html")
