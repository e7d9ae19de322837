"""Time a trained run through each interface: python -m benchmarks.speed RUN VIDEO"""

import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import torch
import tyro
from playwright.sync_api import sync_playwright

import mutoscope
from mutoscope.player.server import PlayerServer

# The authors' CADDY, at 80×112 on one thread, takes this many of the yardstick convolutions for a frame.
CADDY_IN_YARDSTICKS = 11.1


def main(run: Path, video: Path, /) -> None:
    torch.set_num_threads(1)
    model = mutoscope.load(run)
    frames = mutoscope.read_video(video, model.fps)
    session = model.start(frames[:6])
    convolution, feature_map = torch.nn.Conv2d(64, 64, 3, padding=1), torch.randn(1, 64, 64, 64)
    with torch.no_grad():
        caddy = CADDY_IN_YARDSTICKS * median_seconds(lambda: convolution(feature_map), 500)
    step = median_seconds(lambda: session.step(1), 3000)

    print("| What | Time |\n|---|---|")
    print(f"| `session.step` at {model.size} | {1e3 * step:.2f} ms |")
    print(f"| CADDY's step, by the yardstick | {1e3 * caddy:.1f} ms, {caddy / step:.1f} times as long |")
    print(f"| `model.start` | {1e3 * median_seconds(lambda: model.start(frames[:6]), 50):.1f} ms |")
    for name, call in (("read_video", mutoscope.read_video), ("infer_actions", model.infer_actions)):
        rate = len(frames) / median_seconds(lambda call=call: call(video), 3)
        print(f"| `{name}` of a file | {rate:,.0f} frames a second |")
    command = [sys.executable, "-m", "mutoscope"]
    seconds = median_seconds(
        lambda: subprocess.run([*command, "--help"], capture_output=True, check=True), 10
    )
    print(f"| `mutoscope --help` | {seconds:.2f} s |")
    seconds = median_seconds(lambda: open_player(command, run), 3)
    print(f"| `mutoscope play`, until it listens | {seconds:.1f} s |")
    for fps in (model.fps, 60, 240):
        model.fps = fps
        print(f"| The page in Chromium, asked for {fps:g} fps | {page_rate(model):.1f} fps |")


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def open_player(command: list[str], run: Path) -> None:
    with subprocess.Popen([*command, "play", str(run), "--no-browser"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()


def page_rate(model: mutoscope.PlayableModel) -> float:
    """Frames a second that reach the canvas, over 10 seconds with a key held."""
    count_frames = """() => new Promise((resolve) => {
        const context = CanvasRenderingContext2D.prototype, draw = context.putImageData;
        let frames = 0;
        context.putImageData = function (...rest) { frames += 1; draw.apply(this, rest); };
        setTimeout(() => resolve(frames / 10), 10_000);
    })"""
    with PlayerServer(model, "speed") as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(server.url)
        page.get_by_text("Press an arrow").wait_for()
        page.keyboard.down("ArrowLeft")
        rate = page.evaluate(count_frames)
        server.shutdown()
    return rate


if __name__ == "__main__":
    tyro.cli(main)
