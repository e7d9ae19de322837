"""Where progress and notices go. Markup is off, so that users' file names print as they are."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

T = TypeVar("T")

_MOST_LINES = 30

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def announce(title: str, lines: Sequence[str]) -> None:
    """Say nothing if there are no `lines`, and only the first of very many."""
    if lines:
        more = [f"and {len(lines) - _MOST_LINES:,} more"] * (len(lines) > _MOST_LINES)
        console.print("\n  ".join([f"{title}:", *lines[:_MOST_LINES], *more]))


def progress_bar(title: str) -> Progress:
    """A bar that shows only in a terminal, and costs nothing between updates."""
    columns = TextColumn(title), BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}")
    hidden = not console.is_terminal
    return Progress(*columns, console=console, auto_refresh=False, transient=True, disable=hidden)


def with_progress(items: Sequence[T], title: str) -> Iterator[T]:
    with progress_bar(title) as bar:
        task = bar.add_task("", total=len(items))
        for done, item in enumerate(items):
            bar.update(task, completed=done, description=f"{done} of {len(items)}", refresh=True)
            yield item


@contextmanager
def counter(title: str, expected: float, thing: str) -> Iterator[Callable[[], None]]:
    """A bar for many quick things, of which about `expected` will come, or 0 if nobody knows."""
    with progress_bar(title) as bar:
        task, numbers = bar.add_task("", total=expected or None), count()

        def tick() -> None:
            if (done := next(numbers)) % 200 == 0:
                bar.update(task, completed=done, description=counted(done, thing), refresh=True)

        yield tick
