"""The player's server. It listens on loopback, and answers only its own page."""

import json
import math
import os
import re
import threading
import webbrowser
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple

import numpy as np

from mutoscope.errors import MutoscopeError, require
from mutoscope.playable.model import PlayableModel
from mutoscope.player.config import PlayerConfig
from mutoscope.player.games import Games
from mutoscope.player.page import KINDS, description, page_file

MAX_CONNECTIONS = 64

_HOST = "127.0.0.1"
_POLICY = "default-src 'self'; media-src blob:; frame-ancestors 'none'"


class Reply(NamedTuple):
    body: bytes
    kind: str = "application/octet-stream"
    status: HTTPStatus = HTTPStatus.OK


class PlayerServer(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = MAX_CONNECTIONS
    allow_reuse_address = os.name != "nt"  # on Windows, that would share a port that is in use

    def __init__(self, model: PlayableModel, title: str, port: int = 0) -> None:
        try:
            super().__init__((_HOST, port), _Handler)
        except OSError as error:
            raise MutoscopeError(f"cannot listen on port {port}: {error.strerror}") from error
        self.url = f"http://{_HOST}:{self.server_address[1]}/"
        self._model, self._title, self._games = model, title, Games(model)
        self.clip_shape = model.network.starts.shape[1:]
        self._seats = threading.Semaphore(MAX_CONNECTIONS)
        model.start()  # builds the graph before the first page waits for it

    def verify_request(self, request: object, client_address: object) -> bool:
        return self._seats.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(ConnectionError):  # a closed tab
                super().finish_request(request, client_address)
        finally:
            self._seats.release()

    def answer(self, method: str, path: list[str], body: bytes) -> Reply:
        match method, path:
            case "GET", [name] if (name := name or "index.html") in KINDS:
                return Reply(page_file(name), KINDS[name])
            case "GET", ["model"]:
                return _json(description(self._model, self._title))
            case "POST", ["games", seed] if _is_number(seed):
                clip = np.frombuffer(body, np.uint8).reshape(self.clip_shape) if body else None
                return _json({"name": self._games.start(int(seed), clip).name})
            case _, ["games", name, *rest] if game := self._games.find(name):
                match method, rest:
                    case "GET", ["frame"]:
                        return Reply(game.session.frame.tobytes())
                    case "POST", ["step", action] | ["mark", "step", action] if _is_number(action):
                        return Reply(game.step(int(action), rest[0] == "mark").tobytes())
                    case "POST", ["rewind"]:
                        return Reply(game.rewind().tobytes())
                    case "GET", ["video"]:
                        return Reply(game.video(), "video/mp4")
        return _refusal(HTTPStatus.NOT_FOUND, "there is no such page or game")


def serve(model: PlayableModel, title: str, config: PlayerConfig) -> None:
    """Serve the player until Ctrl-C."""
    with PlayerServer(model, title, config.port) as server, suppress(KeyboardInterrupt):
        print(f"Playing at {server.url} (Ctrl-C stops)", flush=True)
        if not config.no_browser:  # in a thread, because some browsers hold the call until they close
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()


class _Handler(BaseHTTPRequestHandler):
    server: PlayerServer
    protocol_version = "HTTP/1.1"  # one connection for all frames
    disable_nagle_algorithm = True
    timeout = 20  # seconds, after which a silent connection gives up its seat; a page opens another

    def do_GET(self) -> None:
        reply = self._reply()
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.kind)
        self.send_header("Content-Length", str(len(reply.body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        if reply.status != HTTPStatus.OK:  # its body may be unread
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(reply.body)

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, format: str, *args: object) -> None:
        """Say nothing: there is a request for every frame."""

    def _reply(self) -> Reply:
        # Other sites can make a browser send requests here, by address or under a name of their own.
        host = self.headers.get("Host", "")
        own_origin = self.headers.get("Origin") in (None, f"http://{host}")
        if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host) or not own_origin:
            return _refusal(HTTPStatus.FORBIDDEN, "only the player's own page may ask")
        length, clip = self.headers.get("Content-Length", "0"), str(math.prod(self.server.clip_shape))
        if length not in ("0", clip) or "Transfer-Encoding" in self.headers:
            return _refusal(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"a body is a clip of {clip} bytes, or nothing"
            )
        try:
            require(len(body := self.rfile.read(int(length))) == int(length), "the clip is cut short")
            return self.server.answer(self.command, self.path.partition("?")[0].split("/")[1:], body)
        except MutoscopeError as error:
            return _refusal(HTTPStatus.BAD_REQUEST, str(error))


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 16


def _json(value: object) -> Reply:
    return Reply(json.dumps(value).encode(), "application/json")


def _refusal(status: HTTPStatus, reason: str) -> Reply:
    return Reply(reason.encode(), "text/plain; charset=utf-8", status)
