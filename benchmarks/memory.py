"""Peak memory of training, as the footage grows: python -m benchmarks.memory VIDEOS"""

import os
import tempfile
from itertools import cycle, islice
from pathlib import Path

import tyro

import mutoscope
from benchmarks.commands import train
from mutoscope.video.selection import find_videos
from mutoscope.video.writing import write_video


def main(
    videos: Path, /, minutes: float = 0.75, families: tuple[str, ...] = ("playable", "generator")
) -> None:
    """VIDEOS are recorded games. They are repeated to each length, and the first is also enlarged to 4K."""
    paths = [video.path for video in find_videos([videos])]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["MUTOSCOPE_CACHE"] = str(folder / "cache")
        for length in 10, 100:
            (folder / f"{length} minutes").mkdir()
            for number, path in enumerate(islice(cycle(paths), 2 * length)):
                (folder / f"{length} minutes" / f"{number}.mp4").write_bytes(path.read_bytes())
        write_video(
            folder / "4K.mp4", mutoscope.read_video(paths[0], size=(480, 270), times="0-10"), 20, zoom=8
        )
        for footage in "10 minutes", "100 minutes", "4K.mp4":
            for family in families:
                print(f"{family}, {footage}:", flush=True)
                train(family, folder / footage, folder / "runs" / family / footage, minutes=minutes)


if __name__ == "__main__":
    tyro.cli(main)
