"""Where progress and notices go. Markup is off, so that users' file names print as they are."""

from rich.console import Console

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
