"""Footage as a playable model sees it: at the size and the pace that its preset asks for."""

from dataclasses import replace

from mutoscope.errors import require
from mutoscope.playable.caddy.presets import PRESETS
from mutoscope.playable.config import PlayableConfig
from mutoscope.video.cache import Footage, load_footage
from mutoscope.video.clips import Clips, split
from mutoscope.video.config import Defaults, FootageConfig
from mutoscope.video.finding import StrPath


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
    return Clips(footage.frames, training), Clips(footage.frames, validation) if validation else None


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
