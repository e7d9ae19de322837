"""`generate --script`: a game that is played from a written list of actions."""

import re
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from mutoscope.errors import require
from mutoscope.files import replacing, require_new_file
from mutoscope.playable.model import PlayableModel
from mutoscope.video.writing import viewing_zoom, write_gif, write_video

_MOST_STEPS = {".mp4": 1_000_000, ".gif": 3_000}  # a GIF is made in memory
_ITEM = re.compile(r"([a-z-]+|\d{1,9})(?:\*(\d{1,9}))?")


def parse_script(script: str, model: PlayableModel) -> list[tuple[int, int]]:
    """Actions with their counts, from text such as "0,0,2" or "left*10,still"."""
    names = {name: action for action, name in reversed(list(enumerate(model.directions)))} | model.steering
    names |= {"still": 0} | {str(action): action for action in range(model.num_actions)}
    words = ", ".join(name for name in names if not name.isdecimal())
    held = []
    for item in re.sub(r"\s*\*\s*", "*", script.lower()).replace(",", " ").split():
        match = _ITEM.fullmatch(item)
        known = match and match[1] in names
        require(
            known,
            f"--script: {item} is no action; use 0 to {model.num_actions - 1}, {words}, or such as 1*10",
        )
        assert match
        held.append((names[match[1]], int(match[2] or 1)))
    require(sum(count for _, count in held), "--script has no actions")
    return held


def save_play(model: PlayableModel, script: str, out: Path, start: Path | None, seed: int) -> int:
    """Write a frame for each action of the script. Returns their number."""
    require_new_file(out, *_MOST_STEPS)
    held, suffix = parse_script(script, model), out.suffix.lower()
    steps = sum(count for _, count in held)
    require(
        steps <= _MOST_STEPS[suffix], f"--script: a {suffix} file takes at most {_MOST_STEPS[suffix]:,} steps"
    )
    frames = map(model.start(start, seed).step, chain.from_iterable(repeat(*pair) for pair in held))
    with replacing(out) as partial:
        if suffix == ".gif":
            write_gif(partial, np.stack(list(frames)), model.fps, viewing_zoom(*model.size))
        else:
            write_video(partial, frames, model.fps, viewing_zoom(*model.size))
    return steps
