"""The page's files, and what it is told of a model, whether it is served or exported."""

from importlib.resources import files
from typing import Any

from mutoscope.playable.model import PlayableModel
from mutoscope.player.games import MAX_MARKS

KINDS = {
    "index.html": "text/html;charset=utf-8",
    "icon.svg": "image/svg+xml",
    "player.css": "text/css",
    **{
        f"{name}.js": "text/javascript"
        for name in ("player", "controls", "keys", "opening", "engine", "embedded")
    },
}


def page_file(name: str) -> bytes:
    return files("mutoscope.player").joinpath("static", name).read_bytes()


def description(model: PlayableModel, title: str) -> dict[str, Any]:
    actions = zip(model.directions, model.movements.tolist(), model.shares.tolist(), strict=True)
    return {
        "title": title,
        **model.size._asdict(),
        "fps": model.fps,
        "crop": model.crop,
        "aspect": model.view.aspect,
        "context": model.network.context,
        "marks": MAX_MARKS,
        "steering": model.steering,
        "actions": [{"direction": name, "movement": step, "share": share} for name, step, share in actions],
    }
