"""Train on Breakout and measure the play on unseen episodes: python -m benchmarks.breakout"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import tyro
from scipy.cluster.vq import vq

import mutoscope
from benchmarks import measures
from benchmarks.commands import train
from benchmarks.detectors import SIZE
from benchmarks.measures import LATE, START_FRAMES, Episode, Play, Start
from mutoscope.metrics.actions import delta_mse
from mutoscope.playable.directions import cluster_steps
from mutoscope.video.atari import Emulator, play_episode
from mutoscope.video.framing import Frames, fit

TEST = mutoscope.RecordConfig(episodes=4, seed=2)
KEYS = ("NOOP", "LEFT", "RIGHT")


def main(
    minutes: float = 5,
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
    runs = {seed: folder / f"{device}-{minutes:g}min-{actions}actions-seed{seed}" for seed in seeds}
    for seed, run in runs.items():
        if not run.exists():
            train("playable", footage, run, minutes=minutes, actions=actions, seed=seed, device=device)

    episodes = measures.read_episodes(footage / "test")
    steps = [np.diff(episode.paddle)[:, None] * [1.0, 0.0] for episode in episodes]
    real = [list(fit(episode.frames, SIZE)) for episode in episodes]
    real_games = [frames[LATE] for frames in real if len(frames) >= LATE.stop]
    real_alive, real_flying = measures.paddle_alive(real_games), measures.ball_flying(real_games)

    def report(
        name: str, play: Play, replay: Play, labels: list[np.ndarray], keys: list[int], count: int
    ) -> None:
        games = measures.random_games(play, episodes, count)
        shares = (
            measures.obeys(play, episodes, *keys),
            measures.paddle_alive(games) / real_alive,
            measures.ball_at_16(replay, episodes, labels),
            measures.ball_flying(games) / real_flying,
        )
        error = delta_mse(np.concatenate(steps), np.concatenate(labels))
        print(f"| {name} | {error:.3f} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)

    def recorded(start: Start, pressed: Iterable[int]) -> list[Frames]:
        return real[start.episode][start.frame + 1 :][: len(list(pressed))]

    def frozen(start: Start, pressed: Iterable[int]) -> list[Frames]:
        return [real[start.episode][start.frame] for _ in pressed]

    print("| | Δ-MSE | obeys | alive at 600 | ball at 16 | ball in play |\n|---|---|---|---|---|---|")
    centres = cluster_steps(np.concatenate(steps), actions)
    report(
        "emulator", emulator_play(), recorded, [vq(own, centres)[0] for own in steps], [0, 1, 2], len(KEYS)
    )
    report("frozen picture", frozen, frozen, [np.zeros(len(own), int) for own in steps], [0, 1, 2], len(KEYS))
    for seed, run in runs.items():
        model = mutoscope.load(run)
        play = model_play(model, episodes)
        labels = [model.infer_actions(episode.frames) for episode in episodes]
        keys = [0, model.steering.get("left", 0), model.steering.get("right", 0)]
        report(f"seed {seed}", play, play, labels, keys, model.num_actions)


def model_play(model: mutoscope.PlayableModel, episodes: list[Episode]) -> Play:
    def play(start: Start, actions: Iterable[int]) -> list[Frames]:
        frames = episodes[start.episode].frames[start.frame + 1 - START_FRAMES : start.frame + 1]
        return list(map(model.start(frames, seed=start.frame).step, actions))

    return play


def emulator_play() -> Play:
    """The real game, from the moments of the test episodes. A game that is over starts again."""
    emulator, rng = Emulator("breakout"), np.random.default_rng(TEST.seed)
    states = [
        [emulator.ale.cloneState() for _ in play_episode(emulator, TEST.frames, rng)]
        for _ in range(TEST.episodes)
    ]

    def step(action: int) -> Frames:
        if emulator.over:
            emulator.reset()
        return emulator.step(KEYS[action])

    def play(start: Start, actions: Iterable[int]) -> list[Frames]:
        emulator.ale.restoreState(states[start.episode][start.frame])
        return list(fit(map(step, actions), SIZE))

    return play


if __name__ == "__main__":
    tyro.cli(main)
