"""Playing and drawing from Python."""

import numpy as np
import torch

import mutoscope
from benchmarks.speed.measuring import median_seconds
from benchmarks.speed.plain import make_plain, plain_code
from mutoscope.environment import PlayableEnv, PlayableVectorEnv
from mutoscope.generator.config import CLIP_FRAMES
from mutoscope.training.memory import reusing_memory

# The authors' CADDY, at 80×112 on one thread, takes this many of the yardstick convolutions for a frame.
_CADDY_IN_YARDSTICKS = 11.1


def step(run: str) -> float:
    session = mutoscope.load(run).start()
    return median_seconds(lambda: session.step(1))


def plain_step(run: str) -> float:
    """On all cores."""
    network = mutoscope.load(run).network
    with plain_code(), torch.no_grad():
        if network.config.model != "fast":
            make_plain(network)
        frames = network.unroll(network.starts[:1], torch.ones(1, 9999, dtype=torch.long))
        return median_seconds(lambda: next(frames))


def authors_step() -> float:
    torch.set_num_threads(1)
    convolution, feature_map = torch.nn.Conv2d(64, 64, 3, padding=1), torch.randn(1, 64, 64, 64)
    with torch.no_grad(), reusing_memory():  # or page faults would double it
        return _CADDY_IN_YARDSTICKS * median_seconds(lambda: convolution(feature_map))


def environment(run: str, games: int) -> float:
    model = mutoscope.load(run)
    many = games > 1
    env = PlayableVectorEnv(model, games, device="cpu") if many else PlayableEnv(model)
    env.reset(seed=0)
    return median_seconds(lambda: env.step(np.ones(games, int) if many else 1)) / games


def clip(run: str, plain: bool) -> float:
    """The baseline is at the best of a few batch sizes."""
    model = mutoscope.load(run, "cpu")
    network, small = model.network, model.size.width <= 64
    if not plain:
        count = (256 if network.config.model == "fast" else 64) // (1 if small else 8)
        return median_seconds(lambda: model.generate(count)) / count
    if network.config.model != "fast":
        make_plain(network)

    @torch.no_grad()
    def draw(count: int) -> None:
        labels = torch.zeros(count, dtype=torch.long)
        network.draw(
            *network.plan(*network.noise(count, CLIP_FRAMES), labels, CLIP_FRAMES), labels, CLIP_FRAMES
        )

    return min(median_seconds(lambda n=count: draw(n)) / count for count in ((2, 16) if small else (2,)))
