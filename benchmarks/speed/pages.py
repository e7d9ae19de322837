"""The player in Chromium: served by `play`, or exported as one file. The browser's memory is not counted."""

import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import mutoscope
from mutoscope.player.server import PlayerServer

_STEP_SECONDS = """async (engine) => {
    const game = await (await import(engine)).startGame(0), started = performance.now();
    let steps = 0;
    while (performance.now() - started < 3000) await game.step(steps++ % 2);
    return (performance.now() - started) / steps / 1000;
}"""


def opening(run: str, kind: str) -> float:
    with _opened(run, kind) as (_, seconds):
        return seconds


def step(run: str, kind: str) -> float:
    with _opened(run, kind) as (page, _):
        return page.evaluate(_STEP_SECONDS, "./engine.js" if kind == "served" else "engine.js")


@contextmanager
def _opened(run: str, kind: str) -> Iterator[tuple[Page, float]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        PlayerServer(mutoscope.load(run), "speed") as server,
        sync_playwright() as playwright,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        file = Path(folder, "page.html")
        if kind == "exported":
            mutoscope.export(run, file)
        else:
            file.write_text("Press an arrow")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(server.url if kind == "served" else file.as_uri())
        page.get_by_text("Press an arrow").wait_for()
        yield page, time.perf_counter() - started
        server.shutdown()
