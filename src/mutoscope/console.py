"""Where progress and notices go. Markup is off, so that users' file names print as they are."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def with_progress(items: Sequence[T], description: str) -> Iterable[T]:
    return track(items, description, console=console, transient=True) if console.is_terminal else items
