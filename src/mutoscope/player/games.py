"""The games that open pages are playing."""

import io
import secrets
import threading
from collections import OrderedDict
from itertools import chain

from mutoscope.playable.model import PlayableModel
from mutoscope.video.framing import Frames
from mutoscope.video.writing import viewing_zoom, write_video

MAX_GAMES = 32
MAX_VIDEO_STEPS = 108_000  # an hour at 30 frames a second


class Game:
    """A session and its keys. Its video is made by playing them again, so a long game takes no memory."""

    def __init__(self, model: PlayableModel, seed: int) -> None:
        self.name = secrets.token_hex(8)
        self.session = model.start(seed=seed)
        self._model, self._seed = model, seed
        self._actions = bytearray()
        self._lock = threading.Lock()

    def step(self, action: int) -> Frames:
        with self._lock:
            frame = self.session.step(action)
            if len(self._actions) < MAX_VIDEO_STEPS:
                self._actions.append(action)
        return frame

    def video(self) -> bytes:
        again = self._model.start(seed=self._seed)
        frames = chain([again.frame], map(again.step, bytes(self._actions)))
        file = io.BytesIO()
        write_video(file, frames, self._model.fps, viewing_zoom(*self._model.size))
        return file.getvalue()


class Games:
    """Pages close without notice, so the game left alone the longest makes room for a new one."""

    def __init__(self, model: PlayableModel) -> None:
        self._model = model
        self._games: OrderedDict[str, Game] = OrderedDict()
        self._lock = threading.Lock()

    def start(self, seed: int) -> Game:
        game = Game(self._model, seed)
        with self._lock:
            self._games[game.name] = game
            if len(self._games) > MAX_GAMES:
                self._games.popitem(last=False)
        return game

    def find(self, name: str) -> Game | None:
        with self._lock:
            if name in self._games:
                self._games.move_to_end(name)
            return self._games.get(name)
