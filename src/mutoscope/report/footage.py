"""The real clips that a generator is compared with: which it was trained on, and which it never saw."""

import os
from dataclasses import dataclass

from mutoscope.errors import require
from mutoscope.generator.config import CLIP_FRAMES, GeneratorConfig
from mutoscope.generator.footage import as_clips, split_by_class
from mutoscope.training.run import Run
from mutoscope.video.cache import Footage, open_videos
from mutoscope.video.clips import Clips
from mutoscope.video.finding import StrPath, Video, find_videos


@dataclass(frozen=True)
class RealClips:
    reference: Clips  # what distances are measured to
    training: Clips | None  # None if the training footage is nowhere to be found
    unseen: list[Clips]


def gather(run: Run, paths: list[StrPath]) -> RealClips:
    """Without `paths`, the reference is the clips that the run was trained on."""
    settings = run.read_settings()
    config = GeneratorConfig(**settings.model)
    sources: list[StrPath] = [(run.folder.resolve() / source).resolve() for source in settings.sources]

    def whole(footage: Footage, videos: list[Video]) -> Clips:
        spans = [span for video in videos if len(span := footage.videos.get(video, range(0))) >= CLIP_FRAMES]
        return as_clips(footage, spans, config, settings.classes)

    trained, others = None, []
    for candidate in filter(None, [sources if all(map(os.path.exists, sources)) else [], paths]):
        found = find_videos(candidate)
        videos = [video for video in found if video.split != "test"]
        if videos and (footage := open_videos(videos, settings.footage)).listing() == settings.videos:
            trained, others = footage, [video for video in found if video.split == "test"]
            break
    require(
        trained or paths,
        f"the footage that {run.folder} was trained on has moved or changed; name the videos to compare with",
    )
    training, held_out = split_by_class(trained, config, settings.classes) if trained else (None, None)
    unseen = [held_out] if held_out else []

    given = (
        open_videos(others := find_videos(paths) if paths else others, settings.footage)
        if paths or others
        else None
    )
    if given:
        new = [
            video
            for video, entry in zip(given.videos, given.listing(), strict=True)
            if entry not in settings.videos
        ]
        unseen.append(whole(given, new))
    reference = whole(given, list(given.videos)) if given and paths else training
    assert reference is not None
    require(reference.spans, f"no video has {CLIP_FRAMES} frames or more at {settings.footage.fps:.4g} fps")
    return RealClips(reference, training, [clips for clips in unseen if clips.spans])
