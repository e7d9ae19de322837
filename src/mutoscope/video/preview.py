"""Showing what a model would see of the footage, before any time is spent on training."""

from pathlib import Path

import numpy as np

from mutoscope.console import counted
from mutoscope.files import replacing
from mutoscope.video.footage import Footage
from mutoscope.video.framing import tile
from mutoscope.video.writing import viewing_zoom, write_animation, write_picture

_CLIPS, _SECONDS, _GRID_PIXELS = 12, 5, 2_000_000


def write_preview(footage: Footage, out: Path) -> str:
    """A grid of clips from all over the footage. Returns the footage's description."""
    (width, height), fps, *_ = footage.view
    shots = [shot for own in footage.shots.values() for shot in own] or list(footage.videos.values())
    length = 1 if out.suffix.lower() == ".png" else min(round(_SECONDS * fps) + 1, max(map(len, shots)))
    pieces = [shot[start : start + length] for shot in shots for start in range(0, len(shot), length)]
    count = min(_CLIPS, len(pieces), max(1, _GRID_PIXELS // (width * height)))
    chosen = [pieces[number] for number in np.linspace(0, len(pieces) - 1, count).round().astype(int)]
    grid = tile(
        footage.frames[np.array([np.pad(piece, (0, length - len(piece)), "edge") for piece in chosen])]
    )
    zoom = max(2, viewing_zoom(*grid.shape[1:3])) if width * height < 200**2 else 1
    with replacing(out) as partial:
        if out.suffix.lower() == ".png":
            write_picture(partial, grid[0].repeat(zoom, 0).repeat(zoom, 1))
        else:
            write_animation(partial, grid, fps, zoom)
    frames = sum(map(len, shots))
    minutes, seconds = divmod(round(frames / fps), 60)
    return (
        f"{counted(len(footage.videos), 'video')} in {counted(len(shots), 'shot')}: "
        f"{counted(frames, 'frame')} ({minutes}:{seconds:02}) at {width}x{height} and {fps:.4g} fps."
    )
