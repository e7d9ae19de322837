"""Reading and labelling from Python."""

import mutoscope
from benchmarks.speed.measuring import median_seconds


def read(video: str, size: str) -> float:
    shape = tuple(map(int, size.split("x")))
    mutoscope.read_video(video, size=shape, times="0-0.1")  # imports
    return median_seconds(lambda: mutoscope.read_video(video, size=shape), warm_up=False)


def infer(run: str, video: str) -> float:
    model = mutoscope.load(run)
    return median_seconds(lambda: model.infer_actions(video), warm_up=False)
