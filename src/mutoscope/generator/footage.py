"""Footage as a generator sees it: labelled by its folders, and framed as the model wants."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mutoscope.errors import require
from mutoscope.generator.config import CLIP_FRAMES, GeneratorConfig
from mutoscope.video.clips import Clips, split
from mutoscope.video.config import Defaults, FootageConfig, Size, View
from mutoscope.video.finding import StrPath, Video
from mutoscope.video.footage import Footage, load_footage
from mutoscope.video.selection import select_videos

_PAPER_WIDE, _PAPER_SQUARE = Size(85, 64), Size(96, 96)  # without classes, and with them
_PAPER_COLUMNS = slice(10, 74)


def load_training_footage(
    paths: list[StrPath], config: GeneratorConfig, footage: FootageConfig
) -> tuple[Footage, list[str]]:
    """The footage, and the names of its classes."""
    videos = [video for video in select_videos(paths, footage) if video.split != "test"]
    labelled = config.classes and config.model != "vgan" and _are_labelled(videos)
    if config.paper_frames:
        footage = replace(footage, size=footage.size or (_PAPER_SQUARE if labelled else _PAPER_WIDE))
    side = None if config.model == "fast" else _PAPER_SQUARE.width if labelled else _PAPER_WIDE.height
    step = 2 if config.paper_frames and config.has_frame_critic else 1  # MoCoGAN takes every second frame
    decoded = load_footage(paths, footage, Defaults(side, step))
    return decoded, sorted({video.label or "" for video in videos}) if labelled else []


def picture_size(config: GeneratorConfig, view: View) -> Size:
    return Size(view.size.height, view.size.height) if _is_trimmed(config, view) else view.size


def as_clips(footage: Footage, spans: list[range], config: GeneratorConfig, classes: list[str]) -> Clips:
    """Frames of videos whose class is not among `classes` get the label −1."""
    labels = np.zeros(len(footage.frames), np.int64)
    for video, span in footage.videos.items() if classes else ():
        labels[span.start : span.stop] = classes.index(video.label) if video.label in classes else -1
    frames = footage.frames[:, :, _PAPER_COLUMNS] if _is_trimmed(config, footage.view) else footage.frames
    return Clips(frames, spans, labels)


def split_by_class(
    footage: Footage, config: GeneratorConfig, classes: list[str]
) -> tuple[Clips, Clips | None]:
    """Training and validation clips, such that no class is held out whole."""
    kept, held = split(footage, CLIP_FRAMES)
    clips = as_clips(footage, [span for span in kept.spans if len(span) >= CLIP_FRAMES], config, classes)
    assert clips.labels is not None
    named = {shot for video, own in footage.shots.items() if video.split == "val" for shot in own}
    trained = {clips.labels[span.start] for span in clips.spans}
    held_spans = held.spans if held else []
    returned = [span for span in held_spans if clips.labels[span.start] not in trained and span not in named]
    trained |= {clips.labels[span.start] for span in returned}
    for label, name in enumerate(classes):
        require(label in trained, f"the class {name} has no training video of {CLIP_FRAMES} frames or more")
    validation = [span for span in held_spans if span not in returned]
    return replace(clips, spans=clips.spans + returned), replace(
        clips, spans=validation
    ) if validation else None


def _are_labelled(videos: Iterable[Video]) -> bool:
    examples = {video.label is not None: video.path for video in videos}
    require(
        len(examples) < 2,
        f"{examples.get(False)} is in no class's folder, though others are; move it, or add --no-classes",
    )
    return True in examples


def _is_trimmed(config: GeneratorConfig, view: View) -> bool:
    return config.paper_frames and view.size == _PAPER_WIDE
