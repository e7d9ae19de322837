"""Turning a function's typed parameters into flags, with mistakes reported in one line."""

import io
import re
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial, wraps
from typing import Any

import tyro
from tyro.constructors import ConstructorRegistry, PrimitiveConstructorSpec, PrimitiveTypeInfo

from mutoscope.errors import MutoscopeError
from mutoscope.video.config import Crop, Point, Size

_TUPLES = {
    Size | None: (Size, "WxH", "x"),
    Crop | None: (Crop, "X,Y,W,H", ","),
    Point | None: (Point, "X,Y", ","),
}


def parse(command: Callable[..., None], name: str, arguments: list[str]) -> Callable[[], None]:
    """The call of `command` that `arguments` ask for. `--help` prints and exits."""

    @wraps(command)
    def bind(*args: object, **kwargs: object) -> Callable[[], None]:
        return partial(command, *args, **kwargs)

    registry = ConstructorRegistry()
    registry.primitive_rule(_tuple_rule)
    style = (
        tyro.conf.OmitArgPrefixes,
        tyro.conf.FlagCreatePairsOff,
        tyro.conf.DisallowNone,
        tyro.conf.PositionalMetavarFromFieldName,
    )
    try:
        with redirect_stderr(io.StringIO()) as complaint:
            return tyro.cli(bind, prog=name, args=arguments, config=style, registry=registry)
    except SystemExit as stop:
        if not stop.code:
            raise
        raise MutoscopeError(f"{_unboxed(complaint.getvalue())} (see {name} --help)") from None


def _tuple_rule(info: PrimitiveTypeInfo) -> PrimitiveConstructorSpec[Any] | None:
    if info.type not in _TUPLES:
        return None
    kind, spelling, separator = _TUPLES[info.type]

    def read(words: list[str]) -> object:
        parts = words[0].lower().split(separator)
        if len(parts) != spelling.count(separator) + 1 or not all(part.strip().isdecimal() for part in parts):
            raise ValueError(f"expected whole numbers as {spelling}, not {words[0]}")
        return kind(*map(int, parts))

    return PrimitiveConstructorSpec(
        1, spelling, read, lambda value: isinstance(value, kind | None), lambda value: [str(value)]
    )


def _unboxed(box: str) -> str:
    """The first paragraph of one of tyro's framed messages."""
    lines = re.sub(r"\x1b\[[0-9;]*m", "", box).splitlines()[1:]
    return " ".join("\n".join(lines).replace("│", " ").split("─")[0].replace("╰", "").split())
