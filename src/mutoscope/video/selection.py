"""Which videos a user's paths and flags stand for."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

from mutoscope.errors import require
from mutoscope.video.config import NO_VALIDATION, WHOLE, FootageConfig
from mutoscope.video.finding import StrPath, Video, videos_at
from mutoscope.video.lists import LIST_SUFFIX, read_list


def find_videos(paths: Iterable[StrPath], folders: Iterable[Path] = ()) -> list[Video]:
    """Every video at or under `paths`, or in the lists among them, each once.

    A folder in which a list's videos lie is only their place. `folders` are further such places.
    """
    roots = [Path(path) for path in paths]
    for root in roots:
        require(root.exists(), f"{root} does not exist")
    places = [*filter(Path.is_dir, roots), *folders]
    lists = {root: read_list(root, places) for root in roots if root.suffix.lower() == LIST_SUFFIX}
    listed_in = {own.root for own in lists.values() if own}
    videos: dict[object, Video] = {}
    for root in roots:
        listed, whole = lists.get(root), root not in lists and root not in listed_in
        for video in listed.videos if listed else videos_at(root, len(roots) > 1) if whole else []:
            videos.setdefault(_identity(video), video)
    require(videos, f"no videos or numbered pictures in {', '.join(map(str, roots)) or 'an empty list'}")
    return list(videos.values())


def select_videos(paths: Iterable[StrPath], config: FootageConfig) -> list[Video]:
    """The videos of every split, each time range being one, with the validation that `config` asks for."""
    roots = [Path(path) for path in paths]
    videos = [
        video._replace(times=times)
        for video in find_videos(roots)
        for times in (config.ranges if video.times == WHOLE else [video.times])
    ]
    if config.val:
        named = [] if config.val == NO_VALIDATION else find_videos([config.val], filter(Path.is_dir, roots))
        taken = set(map(_identity, named))
        videos = [video for video in videos if video.split != "val" and _identity(video) not in taken]
        videos += [video._replace(split="val") for video in named]
    _require_apart(videos)
    return videos


def _require_apart(videos: list[Video]) -> None:
    by_file = defaultdict(list)
    for video in videos:
        by_file[video.path.resolve()].append(video)
    for first, second in (pair for own in by_file.values() for pair in combinations(own, 2)):
        require(not first.times.overlaps(second.times), f"{first} and {second} overlap; name other times")


def _identity(video: Video) -> object:
    return video.path.resolve(), video.times
