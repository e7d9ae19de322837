"""The real clips that a generator is compared with: which it was trained on, and which it never saw."""

import os
from dataclasses import dataclass

from mutoscope.errors import MutoscopeError, require
from mutoscope.generator.config import CLIP_FRAMES, GeneratorConfig
from mutoscope.generator.footage import as_clips, split_by_class
from mutoscope.training.run import Run, Settings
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
    config, given = GeneratorConfig(**settings.model), find_videos(paths) if paths else []
    try:
        at_source = find_videos(os.path.normpath(run.folder.resolve() / way) for way in settings.sources)
    except MutoscopeError:
        at_source = []
    trained = _recognised(at_source, settings) or _recognised(given, settings)
    require(
        trained or given,
        f"the footage that {run.folder} was trained on has moved or changed; name the videos to compare with",
    )
    training, held_out = split_by_class(trained, config, settings.classes) if trained else (None, None)
    reference, unseen = training, [held_out]
    if others := given or [video for video in at_source if video.split == "test"]:
        footage = open_videos(others, settings.footage)
        usable = [span for span in footage.videos.values() if len(span) >= CLIP_FRAMES]
        new = _new_spans(footage, trained, settings)
        unseen.append(as_clips(footage, [span for span in usable if span in new], config, settings.classes))
        reference = as_clips(footage, usable, config, settings.classes) if given else training
    assert reference is not None
    require(reference.spans, f"no video has {CLIP_FRAMES} frames or more at {settings.footage.fps:.4g} fps")
    return RealClips(reference, training, [clips for clips in unseen if clips])


def _recognised(videos: list[Video], settings: Settings) -> Footage | None:
    """The footage of these videos, if it is what the run was trained on."""
    videos = [video for video in videos if video.split != "test"]
    if not {name for name, _ in settings.videos} <= {video.path.absolute().name for video in videos}:
        return None
    footage = open_videos(videos, settings.footage)
    return footage if footage.listing() == settings.videos else None


def _new_spans(footage: Footage, trained: Footage | None, settings: Settings) -> set[range]:
    """Those that training never saw. Pictures tell best: numbered clips share names and lengths."""
    if trained is None:
        entries = zip(footage.videos.values(), footage.listing(), strict=True)
        return {span for span, entry in entries if entry not in settings.videos}

    def mark(source: Footage, span: range) -> int:
        return hash(source.frames[span.start : span.stop : 1 + len(span) // 4].tobytes())

    seen = {mark(trained, span) for span in trained.videos.values()}
    return {span for span in footage.videos.values() if mark(footage, span) not in seen}
