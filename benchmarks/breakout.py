"""Train on Breakout and measure the play on unseen episodes: python -m benchmarks.breakout"""

from pathlib import Path

import numpy as np
import tyro
from scipy.cluster.vq import vq

import mutoscope
from benchmarks import ball
from benchmarks.commands import train
from mutoscope.playable.directions import cluster_steps
from mutoscope.report.control import LATE_FRAMES, Game, Numbers, late_frames
from mutoscope.report.playable import LONG_GAME, Contestant, PlayYardstick
from mutoscope.report.truth import Truth
from mutoscope.video.atari import Emulator, play_episode
from mutoscope.video.framing import Frames, fit

TEST = mutoscope.RecordConfig(episodes=4, seed=2)
KEYS = ("NOOP", "LEFT", "RIGHT")


def main(
    minutes: float = 5,
    model: str = "fast",
    actions: int = 3,
    seeds: tuple[int, ...] = (0, 1, 2),
    device: str = "cpu",
    folder: Path = Path("runs/benchmark"),
) -> None:
    """Print a table of measures. Footage and runs that are already in `folder` are used again."""
    footage = folder / "footage"
    for split, config in (("train", mutoscope.RecordConfig()), ("test", TEST)):
        if not (footage / split).exists():
            mutoscope.record("breakout", footage / split, config)
    runs = {seed: folder / f"{model}-{device}-{minutes:g}min-{actions}actions-seed{seed}" for seed in seeds}
    for seed, run in runs.items():
        if not run.exists():
            train(
                "playable",
                footage,
                run,
                model=model,
                minutes=minutes,
                actions=actions,
                seed=seed,
                device=device,
            )

    yardstick = PlayYardstick(runs[seeds[0]], [footage], mutoscope.ScoringConfig(device=device))
    truth = yardstick.truth
    balls = ball.read_balls(footage / "test", truth)
    whole_games = [span for span in truth.clips.spans if len(span) >= LONG_GAME]
    real_flying = ball.ball_flying([truth.clips.frames[span[-LATE_FRAMES:]] for span in whole_games])

    def report(name: str, game: Game, replayed: Game | None = None) -> None:
        late = late_frames(game, truth, LONG_GAME)
        control, error = yardstick.control(game, late), yardstick.actions(game)["delta_mse"]
        shares = (
            control["obeys"],
            control["alive_at_600"],
            ball.ball_at_16(replayed or game, truth, balls),
            ball.ball_flying(list(late)) / real_flying,
        )
        print(f"| {name} | {error:.3f} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)

    def recorded(starts: Numbers, keys: Numbers, kept: int) -> Frames:
        return truth.clips.frames[starts[:, None] + np.arange(1, keys.shape[1] + 1)[-kept:]]

    print("| | Δ-MSE | obeys | alive at 600 | ball at 16 | ball in play |\n|---|---|---|---|---|---|")
    real = emulator_game(truth, actions)
    report("emulator", real, real._replace(play=recorded))
    report("frozen picture", yardstick.frozen)
    for seed, run in runs.items():
        report(f"seed {seed}", Contestant(mutoscope.load(run), truth, yardstick.device).game)


def emulator_game(truth: Truth, actions: int) -> Game:
    """The real game, from the moments of the test episodes. A game that is over starts again."""
    emulator, rng = Emulator("breakout"), np.random.default_rng(TEST.seed)
    episodes = (play_episode(emulator, TEST.frames, rng) for _ in range(TEST.episodes))
    states = [emulator.ale.cloneState() for episode in episodes for _ in episode]

    def step(action: int) -> Frames:
        if emulator.over:
            emulator.reset()
        return emulator.step(KEYS[action])

    def play(starts: Numbers, keys: Numbers, kept: int) -> Frames:
        games = []
        for start, own in zip(starts, keys, strict=True):
            emulator.ale.restoreState(states[start])
            games.append(list(fit(list(map(step, own))[-kept:], ball.SIZE)))
        return np.array(games)

    centres = cluster_steps(truth.steps[truth.clips.starts(2)], actions)
    return Game(play, len(KEYS), {"left": 1, "right": 2}, vq(np.nan_to_num(truth.steps), centres)[0])


if __name__ == "__main__":
    tyro.cli(main)
