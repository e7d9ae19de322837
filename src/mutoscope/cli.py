"""The command line: flags in, one library call, text out.

Each command imports what it needs when it runs, so that `--help` is instant.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from mutoscope.errors import MutoscopeError, require
from mutoscope.flags import parse
from mutoscope.playable.config import PlayableConfig
from mutoscope.player.config import PlayerConfig
from mutoscope.training.config import TrainingConfig
from mutoscope.video.config import FootageConfig, RecordConfig


def demo(player: PlayerConfig, minutes: float | None = None) -> None:
    """Record Breakout, train on it, and open the player. A second call plays at once.

    Args:
        minutes: Time to train for: 5 at first. A larger number later trains the same model further.
    """
    from mutoscope.demo import prepare_demo

    run, findings = prepare_demo(minutes)
    if findings:
        print(findings)
    play(run, player)


def record(game: str, /, out: Path, recording: RecordConfig) -> None:
    """Record an Atari game as MP4 files, with the true positions beside them.

    Args:
        game: Such as breakout, boxing, freeway, pong or seaquest.
        out: A new or empty folder.
    """
    from mutoscope.video import atari

    videos = atari.record(game, out, recording)
    positions = "with" if (out / atari.POSITIONS_FILE).exists() else "but this game has no"
    print(f"Recorded {len(videos)} video{'s' * (len(videos) > 1)} in {out}, {positions} true positions.")
    _suggest("train", "playable", out, "--out", Path("runs", game))


def train_playable(
    videos: list[Path], /, out: Path, model: PlayableConfig, footage: FootageConfig, training: TrainingConfig
) -> None:
    """Find the actions in videos, and learn to draw the next frame for each.

    Args:
        videos: Video files, folders of them, or folders of numbered pictures.
        out: The run folder to create.
    """
    require(videos, "name at least one video or folder to train on")
    from mutoscope.api import train
    from mutoscope.playable.findings import describe

    trained = train(videos, out, model, footage, training)
    print(describe(trained))
    trained.start()  # builds the graph now, so that play opens at once
    _suggest("play", out)


def play(run: Path, /, player: PlayerConfig) -> None:
    """Play a trained model in the browser.

    Args:
        run: The folder that training made.
    """
    from mutoscope.api import load
    from mutoscope.player.server import serve

    serve(load(run), run.resolve().name, player)


COMMANDS: dict[str, Callable[..., None]] = {
    "demo": demo,
    "record": record,
    "train playable": train_playable,
    "play": play,
}


def main(arguments: list[str] | None = None) -> int:
    try:
        _dispatch(sys.argv[1:] if arguments is None else arguments)
    except (MutoscopeError, OSError) as error:
        print("mutoscope:", *str(error).splitlines(), file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print(str(interrupt) or "Stopped.", file=sys.stderr)
        return 130
    return 0


def _dispatch(arguments: list[str]) -> None:
    for name, command in COMMANDS.items():
        words = name.split()
        if arguments[: len(words)] == words:
            parse(command, f"mutoscope {name}", arguments[len(words) :])()
            return
    if arguments == ["--version"]:
        print("mutoscope", version("mutoscope"))
        return
    asks_for_help = not arguments or arguments[-1] in ("-h", "--help")
    require(asks_for_help, f"unknown command {' '.join(arguments[:2])!r}; use {', '.join(COMMANDS)}")
    print("usage: mutoscope COMMAND [--help]\n\nLearn a playable game from unlabelled video.\n\ncommands:")
    for name, command in COMMANDS.items():
        print(f"  {name:<16}{(command.__doc__ or '').splitlines()[0]}")


def _suggest(*words: str | Path) -> None:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    print("Next:", join(["mutoscope", *map(str, words)]))
