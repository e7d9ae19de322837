"""What `run.json` holds, and how two runs' settings differ."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mutoscope.errors import MutoscopeError
from mutoscope.video.config import View
from mutoscope.video.footage import Entry

FORMAT = 1


@dataclass(frozen=True)
class Settings:
    family: str
    model: dict[str, Any]  # the family's configuration
    footage: View
    training: dict[str, Any]  # budget and seed
    videos: list[Entry]
    classes: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # where the footage was, from the run folder
    times: str | None = None
    val: str | None = None  # a path like those of `sources`, or "none"

    @classmethod
    def read(cls, file: Path) -> "Settings":
        try:
            fields = json.loads(file.read_bytes())
            if fields.pop("format") <= FORMAT:
                fields["footage"] = View.from_json(fields["footage"])
                fields["videos"] = [Entry(*video) for video in fields["videos"]]
                fields["training"] = {name: fields["training"][name] for name in ("minutes", "steps", "seed")}
                return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise MutoscopeError(f"{file} is damaged: {error}") from error
        raise MutoscopeError(f"{file.parent} was saved by a newer Mutoscope; upgrade to open it")

    def as_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self), "footage": self.footage._asdict()}, indent=1)

    def difference(self, now: "Settings") -> str | None:
        """Why a run with these settings cannot be continued with those of `now`."""
        if self.family != now.family:
            return f"it is a {self.family} run, not a {now.family} run"
        before, after = self._flags(), now._flags()
        if changed := [name for name in after if after[name] != before.get(name)]:
            flags = (f"--{name.replace('_', '-')} {before.get(name)}, not {after[name]}" for name in changed)
            return f"it was trained with {'; '.join(flags)}"
        if self.videos != now.videos:
            return f"it had other videos: {_compare(self.videos, now.videos)}"
        if self.classes != now.classes:
            return f"it had the classes {_few(self.classes) or 'none'}, not {_few(now.classes) or 'none'}"
        return None

    def _flags(self) -> dict[str, Any]:
        size, fps, crop, _ = self.footage
        footage = {"size": size, "fps": fps, "crop": crop, "times": self.times}
        footage["val"] = self.val and Path(self.val).name
        # JSON turns a point into a list, so both are spelled as on the command line.
        points = {name: value for name, value in self.model.items() if isinstance(value, list | tuple)}
        spelled = {name: ",".join(map(str, value)) for name, value in points.items()}
        return self.model | spelled | footage | {"seed": self.training["seed"]}


def _compare(before: list[Entry], now: list[Entry]) -> str:
    gone, new = (
        {entry.name for entry in Counter(these) - Counter(those)}
        for these, those in ((before, now), (now, before))
    )
    kinds = {"changed": gone & new, "missing": gone - new, "new": new - gone}
    return "; ".join(f"{_few(sorted(own))} ({kind})" for kind, own in kinds.items() if own) or "another order"


def _few(names: list[str]) -> str:
    return ", ".join(names[:5]) + f" and {len(names) - 5:,} more" * (len(names) > 5)
