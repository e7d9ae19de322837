"""Footage as a playable model sees it: at the size and the pace that its preset asks for."""

from dataclasses import replace

from mutoscope.errors import require
from mutoscope.playable.caddy.presets import PRESETS
from mutoscope.playable.config import PlayableConfig
from mutoscope.video.clips import Clips, Spot, split
from mutoscope.video.config import Defaults, FootageConfig, Point
from mutoscope.video.finding import StrPath
from mutoscope.video.footage import Footage, load_footage
from mutoscope.video.reading import probe


def load_playable_footage(paths: list[StrPath], config: PlayableConfig, footage: FootageConfig) -> Footage:
    preset = PRESETS[config.preset]
    sized = replace(footage, size=footage.size or preset.size)
    return load_footage(paths, sized, Defaults(frame_step=preset.frame_step))


def split_at_pace(footage: Footage, config: PlayableConfig, clip_length: int) -> tuple[Clips, Clips | None]:
    """Training and validation clips."""
    training, validation = (
        [span for span in paced(footage, clips.spans if clips else [], config) if len(span) >= clip_length]
        for clips in split(footage, clip_length)
    )
    require(training, f"the footage is too short: no video has {clip_length} frames at this preset's pace")
    pointer = config.agent and _spot(footage, config.agent)
    return Clips(footage.frames, training, pointer=pointer), Clips(
        footage.frames, validation
    ) if validation else None


def paced(footage: Footage, spans: list[range], config: PlayableConfig) -> list[range]:
    """Files are thinned by their timestamps as they are read, and folders of pictures here, in every phase.

    Those under val and test are left whole, since CADDY's authors store them thinned.
    """
    if (step := PRESETS[config.preset].frame_step) == 1:
        return spans
    folders = [
        span
        for video, span in footage.videos.items()
        if video.path.is_dir() and video.split in (None, "train")
    ]
    steps = [step if any(span.start in folder for folder in folders) else 1 for span in spans]
    return [span[phase::own] for span, own in zip(spans, steps, strict=True) for phase in range(own)]


def _spot(footage: Footage, point: Point) -> Spot:
    video, span = next(iter(footage.videos.items()))
    crop = footage.view.window(probe(video.path).size)
    x, y = (point.x + 0.5 - crop.x) / crop.width, (point.y + 0.5 - crop.y) / crop.height
    require(
        0 < x < 1 and 0 < y < 1,
        f"--agent {point} is outside what the model sees of {video.path}: "
        f"{crop.width}x{crop.height} pixels from {crop.x},{crop.y}",
    )
    return Spot(span.start, x * footage.view.size.width, y * footage.view.size.height)
