"""Time a playable run's HTML file, environments and labels: python -m benchmarks.elsewhere RUN VIDEOS"""

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import tyro
from playwright.sync_api import sync_playwright

import mutoscope
from benchmarks.speed import median_seconds
from mutoscope.environment import PlayableEnv, PlayableVectorEnv
from mutoscope.playable.labels import write_labels

GAMES = 64
_STEP_MILLISECONDS = """async () => {
    const game = await (await import("engine.js")).startGame(0), started = performance.now();
    for (let step = 0; step < 500; step++) await game.step(step % 2);
    return (performance.now() - started) / 500;
}"""


def main(run: Path, videos: Path, /) -> None:
    model = mutoscope.load(run)
    print("| What | Result |\n|---|---|")
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        for file in Path(name, "game.onnx"), Path(name, "game.html"):
            seconds = median_seconds(lambda file=file: mutoscope.export(run, file), 1)
            print(f"| Exporting `{file.name}` | {seconds:.1f} s, {file.stat().st_size / 1e6:.1f} MB |")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(file.as_uri())
        page.get_by_text("Press an arrow").wait_for()
        print(f"| The file in Chromium, until it plays | {time.perf_counter() - started:.1f} s |")
        print(f"| A step there | {page.evaluate(_STEP_MILLISECONDS):.1f} ms |")
        page.close()
        started = time.perf_counter()
        steps = write_labels(model, [videos], Path(name, "labels.csv"))
        print(f"| `label` | {steps / (time.perf_counter() - started):,.0f} steps a second |")

    vector, single, actions = (
        PlayableVectorEnv(model, GAMES, device="cpu"),
        PlayableEnv(model),
        np.ones(GAMES, int),
    )
    vector.reset(seed=0)
    single.reset(seed=0)
    alone = [
        model.network.unroll(model.network.starts[:1], torch.ones(1, 99, dtype=torch.long)) for _ in actions
    ]
    rounds: dict[str, Callable[[], object]] = {
        f"{GAMES} PyTorch sessions, one by one": lambda: list(map(next, alone)),
        "`PlayableEnv`, on one thread": lambda: list(map(single.step, actions)),
        f"`PlayableVectorEnv` of {GAMES}": lambda: vector.step(actions),
    }
    for title, call in rounds.items():
        print(f"| {title} | {GAMES / median_seconds(call, 15):,.0f} frames a second |")


if __name__ == "__main__":
    tyro.cli(main)
