"""The player's page as one file, with the model and its runtime inside."""

import base64
import gzip
import html
import json

import numpy as np

from mutoscope.exporting.graphs import start_graph, step_graph
from mutoscope.exporting.runtime import PACKAGE, licence_notices, load_runtime
from mutoscope.playable.model import PlayableModel
from mutoscope.playable.session import chance
from mutoscope.player.page import KINDS, description, page_file

_SHARED_CHANCE = 2048  # frames from each start, in which a game goes as it does in Python
_POLICY = "default-src data: blob: 'unsafe-inline' 'wasm-unsafe-eval'"  # so it cannot reach a network


def game_page(model: PlayableModel, title: str) -> bytes:
    runtime, (licence, notices) = load_runtime(), licence_notices()
    noise = [chance(seed).random(_SHARED_CHANCE, np.float32) for seed in range(model.num_starts)]
    parts = {
        "description": json.dumps(description(model, title)).encode(),
        "runtime": runtime.script,
        "runtime-binary": runtime.binary,
        "step": step_graph(model),
        "start": start_graph(model),
        "starts": model.network.starts.numpy().tobytes(),
        "noise": np.array(noise, "<f4").tobytes(),
    }
    # A script that is given as data has no folder, so the import map finds its neighbours by name.
    scripts = {
        name: page_file(name).replace(b'from "./', b'from "') for name in KINDS if name.endswith(".js")
    }
    scripts["engine.js"] = scripts.pop("embedded.js")
    urls = {name: _url(name, scripts.get(name) or page_file(name)) for name in KINDS}
    imports = json.dumps({"imports": {name: urls[name] for name in scripts}})

    page = page_file("index.html").decode()
    for name, url in urls.items():
        page = page.replace(f'"{name}"', f'"{url}"')
    head = f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}" />\n'
    head += f'<script type="importmap">{imports}</script>\n'
    tail = "".join(
        f'<script type="application/gzip" id="part-{name}">{_zipped(part)}</script>\n'
        for name, part in parts.items()
    )
    credit = f"This file contains {PACKAGE}.\n\n{licence}\n{notices}"
    tail += f'<pre id="licences" hidden>{html.escape(credit, quote=False)}</pre>\n'
    return page.replace("<title>", head + "<title>").replace("</body>", tail + "</body>").encode()


def _url(name: str, content: bytes) -> str:
    return f"data:{KINDS[name]};base64,{_base64(content)}"


def _zipped(content: bytes) -> str:
    return _base64(gzip.compress(content, 6, mtime=0))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
