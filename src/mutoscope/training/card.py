"""The model card: the README.md that the Hugging Face Hub shows for a run."""

import json

from mutoscope.console import counted
from mutoscope.training.settings import Settings

_CARD = """\
---
library_name: mutoscope
tags:
- video-generation
- {family}
---

# {title}

{purpose}
It is Mutoscope's `{model}` model, at {size} pixels and {fps:.4g} frames a second.
Its footage had {frames:,} frames, in {videos}.

## Use

`RUN` is this folder, or `hf://owner/name` once it is on the Hub.

```sh
{command}
```

## Settings

```json
{settings}
```

## Limits

It knows only what its footage shows, and may draw that footage closely.{holds}
`run.json` names the videos. Share it only if you may share them.

## Licence and footage

Not stated yet.
"""
_FAMILIES = {
    "playable": {
        "title": "A playable video model",
        "purpose": "It draws the next frame for an action, and found its actions without labels.",
        "command": "mutoscope play RUN",
        "holds": " The weights hold some real frames.",
    },
    "generator": {
        "title": "A video generator",
        "purpose": "It draws new clips from noise.",
        "command": "mutoscope generate RUN --out clips.mp4",
        "holds": "",
    },
}


def model_card(settings: Settings) -> str:
    chosen = {
        name: value for name, value in settings.model.items() if value is not None and name != "perceptual"
    }
    return _CARD.format(
        family=settings.family,
        model=settings.model["model"],
        size=settings.footage.size,
        fps=settings.footage.fps,
        frames=sum(video.frames for video in settings.videos),
        videos=counted(len(settings.videos), "video"),
        # As JSON in a code block, a class's name stays text.
        settings=json.dumps(chosen | {"classes": settings.classes} if settings.classes else chosen, indent=1),
        **_FAMILIES[settings.family],
    )
