"""The real clips that a model is compared with: which it was trained on, and which it never saw."""

from dataclasses import dataclass, replace

import numpy as np

from mutoscope.api import MODELS
from mutoscope.errors import MutoscopeError, require
from mutoscope.generator.config import CLIP_FRAMES, GeneratorConfig
from mutoscope.generator.footage import as_clips, split_by_class
from mutoscope.playable.config import PlayableConfig
from mutoscope.playable.footage import paced, split_at_pace
from mutoscope.training.run import Run
from mutoscope.training.settings import Settings
from mutoscope.video.clips import Clips
from mutoscope.video.config import NO_VALIDATION, FootageConfig
from mutoscope.video.finding import StrPath, Video
from mutoscope.video.footage import Footage, open_videos
from mutoscope.video.selection import find_videos, select_videos


@dataclass(frozen=True)
class RealClips:
    """For a generator."""

    reference: Clips  # what distances are measured to
    training: Clips | None  # None if the training footage is nowhere to be found
    unseen: list[Clips]
    source: str  # of the reference


@dataclass(frozen=True)
class RealPlay:
    """For a playable model."""

    footage: Footage
    spans: list[range]
    source: str
    trained_share: float  # of the frames in `spans`
    by_pictures: bool  # whether that is known from the pictures, or only from names and lengths


def gather(run: Run, paths: list[StrPath]) -> RealClips:
    """Without `paths`, the reference is the clips that the run was trained on."""
    settings = run.read_settings()
    config = GeneratorConfig(**settings.model)
    trained, given, tests = _find(run, settings, paths)
    require(trained or given, _moved(run))
    training, held_out = split_by_class(trained, config, settings.classes) if trained else (None, None)
    reference = _labelled(trained, training.spans, config, settings.classes) if trained and training else None
    unseen = [held_out]
    if others := given or tests:
        footage = open_videos(others, settings.footage)
        usable = [shot for own in footage.shots.values() for shot in own if len(shot) >= CLIP_FRAMES]
        known = _originals(footage, trained, settings)
        seen = {
            shot for video, span in footage.videos.items() if span in known for shot in footage.shots[video]
        }
        new = [shot for shot in usable if shot not in seen]
        unseen.append(as_clips(footage, new, config, settings.classes))
        reference = _labelled(footage, usable, config, settings.classes) if given else reference
    assert reference is not None
    require(reference.spans, _too_short(CLIP_FRAMES, settings))
    source = "given videos" if given else "training clips"
    return RealClips(reference, training, [clips for clips in unseen if clips], source)


def gather_play(run: Run, paths: list[StrPath], shortest: int) -> RealPlay:
    """The first that there is of: a test folder, the given videos, held-out clips, training clips."""
    settings = run.read_settings()
    config = PlayableConfig(**settings.model)
    trained, given, tests = _find(run, settings, paths)
    require(trained or given or tests, _moved(run))
    clip_length = MODELS[f"playable {config.model}"].clip_length
    training, held_out = split_at_pace(trained, config, clip_length) if trained else (None, None)
    if given:
        tests = [video for video in given if video.split == "test"]
    if tests or given:
        footage, source = (
            open_videos(tests or given, settings.footage),
            "test folder" if tests else "given videos",
        )
        spans = paced(footage, list(footage.videos.values()), config)
    else:
        assert trained and training
        spare = held_out if held_out and held_out.longest >= shortest else None
        footage, spans, source = (
            trained,
            (spare or training).spans,
            "held-out clips" if spare else "training clips",
        )
    spans = [span for span in spans if len(span) >= shortest]
    require(spans, _too_short(shortest, settings))

    learned, seen = np.zeros(len(trained.frames) if trained else 0, bool), np.zeros(len(footage.frames), bool)
    for span in training.spans if training else ():
        learned[span] = True
    for span, original in _originals(footage, trained, settings).items():
        seen[span] = learned[original] if trained else True
    share = sum(seen[span].sum() for span in spans) / sum(map(len, spans))
    return RealPlay(footage, spans, source, float(share), trained is not None)


def _labelled(footage: Footage, spans: list[range], config: GeneratorConfig, classes: list[str]) -> Clips:
    """A model without classes still gets an Inception score, from the footage's own."""
    own = sorted({video.label for video in footage.videos if video.label})
    return as_clips(footage, spans, config, classes or own)


def _find(
    run: Run, settings: Settings, paths: list[StrPath]
) -> tuple[Footage | None, list[Video], list[Video]]:
    """The footage that the run was trained on, the videos under `paths`, and the run's own test videos."""
    given = find_videos(paths) if paths else []
    try:
        val = settings.val if settings.val in (None, NO_VALIDATION) else run.follow(settings.val or "")
        at_source = select_videos(
            map(run.follow, settings.sources), FootageConfig(times=settings.times, val=val)
        )
    except MutoscopeError:
        at_source = []
    trained = _recognised(at_source, settings) or _recognised(given, settings)
    return trained, given, [video for video in at_source if video.split == "test"]


def _moved(run: Run) -> str:
    return (
        f"the footage that {run.folder} was trained on has moved or changed; name the videos to compare with"
    )


def _too_short(frames: int, settings: Settings) -> str:
    return f"no video has {frames} frames or more at {settings.footage.fps:.4g} fps"


def _recognised(videos: list[Video], settings: Settings) -> Footage | None:
    """The footage of these videos, if it is what the run was trained on."""
    videos = [video for video in videos if video.split != "test"]
    if not {entry.name for entry in settings.videos} <= {video.name for video in videos}:
        return None
    footage = replace(open_videos(videos, settings.footage), holds_out=settings.val != NO_VALIDATION)
    return footage if footage.listing() == settings.videos else None


def _originals(footage: Footage, trained: Footage | None, settings: Settings) -> dict[range, range]:
    """For each video that training had too, its span in `trained`.

    Pictures tell best: numbered clips share names and lengths.
    """
    if trained is None:
        entries, known = zip(footage.videos.values(), footage.listing(), strict=True), set(settings.videos)
        return {span: range(0) for span, entry in entries if entry in known}
    if trained is footage:
        return {span: span for span in footage.videos.values()}

    def mark(source: Footage, span: range) -> tuple[int, int]:
        return len(span), hash(source.frames[span.start : span.stop : 1 + len(span) // 4].tobytes())

    seen = {mark(trained, span): span for span in trained.videos.values()}
    return {span: seen[own] for span in footage.videos.values() if (own := mark(footage, span)) in seen}
