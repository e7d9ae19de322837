"""The command line: flags in, one library call, text out.

Each command imports what it needs when it runs, so that `--help` is instant.
"""

import json as json_format
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from mutoscope.comparison.config import ComparisonConfig
from mutoscope.errors import MutoscopeError, require
from mutoscope.flags import parse
from mutoscope.generator.config import GeneratorConfig, SamplingConfig
from mutoscope.playable.config import PlayableConfig
from mutoscope.player.config import PlayerConfig
from mutoscope.report.config import ScoringConfig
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
    from mutoscope.video.positions import POSITIONS_FILE

    videos = atari.record(game, out, recording)
    positions = "with" if (out / POSITIONS_FILE).exists() else "but this game has no"
    print(f"Recorded {len(videos)} video{'s' * (len(videos) > 1)} in {out}, {positions} true positions.")
    _suggest("train", "playable", out, "--out", Path("runs", game))


def preview(videos: list[Path], /, out: Path, footage: FootageConfig) -> None:
    """Show what a model would see of the videos, without training.

    Args:
        videos: Video files, folders of them, folders of numbered pictures, or list files.
        out: A new .mp4, .gif or .png file.
    """
    require(videos, "name at least one video or folder")
    from mutoscope.files import require_new_file
    from mutoscope.video.footage import load_footage
    from mutoscope.video.preview import write_preview

    require_new_file(out, ".mp4", ".gif", ".png")
    print(write_preview(load_footage(videos, footage), out), f"Wrote {out}.", sep="\n")


def train_playable(
    videos: list[Path], /, out: Path, model: PlayableConfig, footage: FootageConfig, training: TrainingConfig
) -> None:
    """Find the actions in videos, and learn to draw the next frame for each.

    Args:
        videos: Video files, folders of them, folders of numbered pictures, or list files.
        out: The run folder to create.
    """
    require(videos, "name at least one video or folder to train on")
    from mutoscope.api import train
    from mutoscope.playable.findings import describe
    from mutoscope.training import team

    trained = train(videos, out, model, footage, training)
    if team.leads():
        print(describe(trained))
        trained.start()  # builds the graph now, so that play opens at once
        _suggest("play", out)


def train_generator(
    videos: list[Path], /, out: Path, model: GeneratorConfig, footage: FootageConfig, training: TrainingConfig
) -> None:
    """Learn to draw new clips like those in the videos.

    Args:
        videos: Video files, folders of them, folders of numbered pictures, or list files.
            Sub-folders are classes.
        out: The run folder to create.
    """
    require(videos, "name at least one video or folder to train on")
    from mutoscope.api import train
    from mutoscope.training import team

    classes = train(videos, out, model, footage, training).classes
    if team.leads():
        print(f"Classes: {', '.join(classes) or 'none'}.")
        _suggest("generate", out, "--out", out / "grid.mp4")


def play(run: Path, /, player: PlayerConfig) -> None:
    """Play a trained model in the browser.

    Args:
        run: The folder that training made, one of its snapshots, or hf://owner/name.
    """
    from mutoscope.api import load_playable
    from mutoscope.player.server import serve
    from mutoscope.training.run import Run

    serve(load_playable(run), Run.at(run).title, player)


def generate(
    run: Path,
    /,
    out: Path,
    sampling: SamplingConfig,
    format: Literal["mp4", "gif", "png"] | None = None,
    device: str = "auto",
    script: str | None = None,
    start: Path | None = None,
) -> None:
    """Draw new clips with a generator, or a scripted game with a playable model.

    Args:
        run: The folder that training made, one of its snapshots, or hf://owner/name.
        out: A new .mp4, .gif or .png file for one grid, or a new folder for separate clips.
        format: Of the clips in a folder: mp4 by default, gif, or png for lossless frames.
        device: auto, cpu, cuda, cuda:N or mps.
        script: A playable model's actions, by number or direction, such as 0,0,2 or left*10,still.
        start: With --script, a picture or a video to go on from. By default, --seed picks a real moment.
    """
    from mutoscope.api import load_generator, load_playable
    from mutoscope.console import counted
    from mutoscope.generator.saving import save_clips
    from mutoscope.playable.scripts import save_play

    if script is None:
        require(start is None, "--start is for a playable model, with --script")
        save_clips(load_generator(run, device), sampling, out, format)
        print(f"Wrote {counted(sampling.count, 'clip')} to {out}.")
    else:
        plain = sampling == SamplingConfig(seed=sampling.seed) and format is None
        require(plain, "--script takes --seed and --start; the other flags are for generators")
        frames = save_play(load_playable(run), script, out, start, sampling.seed)
        print(f"Wrote {counted(frames, 'frame')} to {out}.")


def label(run: Path, videos: list[Path], /, out: Path, times: str | None = None) -> None:
    """Write the action at each step of videos as a table.

    Args:
        run: The folder that training made, one of its snapshots, or hf://owner/name.
        videos: Video files, folders of them, folders of numbered pictures, or list files.
        out: A new .csv file.
        times: The parts of each video to label, such as 1:30-4:00,10:00-. By default, all of it.
    """
    require(videos, "name at least one video or folder to label")
    from mutoscope.api import load_playable
    from mutoscope.console import counted
    from mutoscope.playable.labels import write_labels

    print(f"Wrote {counted(write_labels(load_playable(run), [*videos], out, times), 'step')} to {out}.")


def export(run: Path, /, out: Path, frames: int | None = None) -> None:
    """Write a game as one HTML file, or any model as an ONNX graph.

    Args:
        run: The folder that training made, one of its snapshots, or hf://owner/name.
        out: A new .html or .onnx file.
        frames: The length of a generator's clips: 16 by default.
    """
    from mutoscope.exporting import saving

    saving.export(run, out, frames)
    print(f"Wrote {out}, {out.stat().st_size / 1e6:.1f} MB.")
    if out.suffix.lower() == ".html":
        print("It plays with no server. Whoever gets it sees a few real frames of your footage.")


def evaluate(
    run: Path, videos: tuple[Path, ...] = (), /, *, scoring: ScoringConfig, json: bool = False
) -> None:
    """Score a model against real footage, and write a report with moving pictures.

    Args:
        run: The folder that training made, one of its snapshots, or hf://owner/name.
        videos: The real footage. By default, the run's own: for play, its test or held-out part.
        json: Print the figures as JSON.
    """
    from mutoscope.report import evaluation, summary

    scores = evaluation.evaluate(run, videos, scoring)
    print(json_format.dumps(scores, indent=1) if json else summary.describe(scores))
    if scores["report"] and not json:
        print(f"\nThe report, with pictures and how to read each figure: {scores['report']}")


def compare(videos: list[Path], /, out: Path, comparison: ComparisonConfig, footage: FootageConfig) -> None:
    """Rerun ArrowGAN's comparisons on labelled videos. The same command continues it.

    Args:
        videos: Folders or list files of videos. Sub-folders are classes.
        out: The folder for the runs and their results.
    """
    require(videos, "name at least one folder to train on")
    from mutoscope.comparison import results, running
    from mutoscope.training import team

    found = running.compare(videos, out, comparison, footage)
    if team.leads():
        print(results.as_markdown(found), f"These tables are also in {out / 'results.md'}.", sep="\n\n")


COMMANDS: dict[str, Callable[..., None]] = {
    "demo": demo,
    "record": record,
    "preview": preview,
    "train playable": train_playable,
    "train generator": train_generator,
    "play": play,
    "generate": generate,
    "label": label,
    "evaluate": evaluate,
    "compare": compare,
    "export": export,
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
    print(
        "usage: mutoscope COMMAND [--help]\n\nLearn a game or a generator from unlabelled video.\n\ncommands:"
    )
    for name, command in COMMANDS.items():
        print(f"  {name:<17}{(command.__doc__ or '').splitlines()[0]}")
    print("\nDecoded footage is kept in the user's cache folder, or where MUTOSCOPE_CACHE says.")


def _suggest(*words: str | Path) -> None:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    print("Next:", join(["mutoscope", *map(str, words)]))
