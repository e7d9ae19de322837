"""Train on an Atari game and measure the play on unseen episodes: python -m benchmarks.atari GAME"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import tyro
from scipy.cluster.vq import vq

import mutoscope
from benchmarks import ball
from benchmarks.commands import trained
from mutoscope.playable.directions import cluster_steps
from mutoscope.report import control
from mutoscope.report.control import LATE_FRAMES, Game, Numbers
from mutoscope.report.playable import LONG_GAME, Contestant, PlayYardstick
from mutoscope.report.truth import Truth
from mutoscope.video.atari import Emulator, play_episode
from mutoscope.video.config import Framing, Size
from mutoscope.video.framing import Frames, fit

TEST = mutoscope.RecordConfig(episodes=4, seed=2)


def main(
    game: str,
    /,
    minutes: float = 10,
    model: str = "fast",
    actions: int = 7,
    discriminators: tuple[str, ...] = (),
    seeds: tuple[int, ...] = (0, 1, 2),
    long: bool = False,
    device: str = "cpu",
    folder: Path = Path("runs/benchmark"),
) -> None:
    """Print a table of measures. Footage and runs that are already in `folder` are used again.

    Args:
        long: Also play games of 6,000 frames.
    """
    footage = folder / game / "footage"
    for split, config in (("train", mutoscope.RecordConfig()), ("test", TEST)):
        if not (footage / split).exists():
            mutoscope.record(game, footage / split, config)
    flags = {"model": model, "minutes": minutes, "actions": actions}
    runs = trained(footage, folder / game, seeds, discriminators, **flags, device=device)

    yardstick = PlayYardstick(next(iter(runs.values())), [footage], mutoscope.ScoringConfig(device=device))
    truth, steps = yardstick.truth, control.real_steps(yardstick.truth)

    def measure(player: Game, from_one_frame: Game, replayer: Game) -> dict[str, str]:
        late = control.late_frames(player, truth, LONG_GAME)
        figures = yardstick.control(player, late)
        by_key = control.obeys(from_one_frame, truth, truth.finder, steps)
        shares = {
            "obeys": figures["obeys"],
            "from one frame": np.mean(list(by_key.values())),
            "alive at 600": figures["alive_at_600"],
        }
        if long:
            later = control.late_frames(player, truth, 10 * LONG_GAME)
            shares["alive at 6,000"] = control.alive(later, truth, truth.finder, steps)
        if game == "breakout":
            ends = [truth.clips.frames[s[-LATE_FRAMES:]] for s in truth.clips.spans if len(s) >= LONG_GAME]
            shares["ball at 16"] = ball.ball_at_16(replayer, truth, ball.read_balls(footage / "test", truth))
            shares["ball in play"] = ball.ball_flying(list(late)) / ball.ball_flying(ends)
        error = yardstick.actions(player)["delta_mse"]
        cells = {"Δ-MSE": f"{error:.3f}"} | {name: f"{share:.1%}" for name, share in shares.items()}
        return cells | {"Fréchet at 600": f"{yardstick.distance_from_real(late):.1f}"}

    def recorded(starts: Numbers, keys: Numbers, kept: int) -> Frames:
        return truth.clips.frames[starts[:, None] + np.arange(1, keys.shape[1] + 1)[-kept:]]

    def show(name: str, cells: Iterable[str]) -> None:
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    frozen = measure(*[yardstick.frozen] * 3)
    show(game, frozen)
    print("|---" * (1 + len(frozen)) + "|")
    for title, run in runs.items():
        usual, hasty = (
            Contestant(mutoscope.load(run), truth, yardstick.device, frames).game
            for frames in (control.START_FRAMES, 1)
        )
        show(title, measure(usual, hasty, usual).values())
    real = emulator_game(game, truth, actions)
    show("emulator", measure(real, real, real._replace(play=recorded)).values())
    show("frozen picture", frozen.values())


def emulator_game(game: str, truth: Truth, actions: int) -> Game:
    """The real game, from the moments of the test episodes. A game that is over starts again."""
    emulator, rng = Emulator(game), np.random.default_rng(TEST.seed)
    episodes = (play_episode(emulator, TEST.frames, rng) for _ in range(TEST.episodes))
    states = [emulator.ale.cloneState() for episode in episodes for _ in episode]
    names, size = emulator.movement_keys, Size(*truth.clips.frames.shape[2:0:-1])

    def step(action: int) -> Frames:
        if emulator.over:
            emulator.reset()
        return emulator.step(names[action])

    def play(starts: Numbers, keys: Numbers, kept: int) -> Frames:
        games = []
        for start, own in zip(starts, keys, strict=True):
            emulator.ale.restoreState(states[start])
            games.append(list(fit(list(map(step, own))[-kept:], Framing(size))))
        return np.array(games)

    centres = cluster_steps(truth.steps[truth.clips.starts(2)], actions)
    keys = {name.lower(): number for number, name in enumerate(names)}
    return Game(play, len(names), keys, vq(np.nan_to_num(truth.steps), centres)[0])


if __name__ == "__main__":
    tyro.cli(main)
