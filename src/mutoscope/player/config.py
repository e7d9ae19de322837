"""Settings of the player."""

from dataclasses import dataclass

from mutoscope.errors import require


@dataclass(frozen=True)
class PlayerConfig:
    """Where the page is served. Only this computer can reach it."""

    port: int = 0
    """The port to listen on. 0 takes any free one."""
    no_browser: bool = False
    """Print the address without opening it."""

    def __post_init__(self) -> None:
        require(0 <= self.port < 2**16, f"--port must be from 0 to {2**16 - 1}")
