"""Labelled footage with an arrow of time: a coloured disc slides to the right, or swells and bursts."""

import numpy as np

from mutoscope.video.writing import write_video

WIDTH, HEIGHT, FPS = 48, 32, 25
CLASSES = ["slide", "swell"]
COLOURS = [(240, 50, 50), (50, 240, 50), (70, 70, 250)]


def film(name, colour, phase=0, length=32):
    times = np.arange(length)[:, None, None]
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    x, radius = (6 + phase / 2 + times, 4) if name == "slide" else (24, 3 + (times + phase) % 12 * 0.7)
    cover = (radius + 0.5 - np.hypot(columns - x, rows - 16)).clip(0, 1)[..., None]
    return (30 + cover * (np.array(colour) - 30)).astype(np.uint8)


def write_footage(folder, phases=(0, 5)):
    for name in CLASSES:
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, colour in enumerate(COLOURS):
            for phase in phases:
                write_video(folder / name / f"{number}-{phase}.mp4", film(name, colour, phase), FPS)
    return folder


def disc(clips):
    """The centre's x, and the area, in each frame."""
    cover = clips.max(-1) > 130
    area = cover.sum((-2, -1))
    return cover.sum(-2) @ np.arange(WIDTH) / area.clip(min=1), area


def colour(clips):
    """The number of each clip's colour."""
    return clips.mean((1, 2, 3)).argmax(-1)
