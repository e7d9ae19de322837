"""The games that open pages are playing."""

import io
import secrets
import threading
from collections import OrderedDict, deque
from copy import copy
from itertools import chain

from mutoscope.errors import require
from mutoscope.playable.model import PlayableModel
from mutoscope.playable.session import Session
from mutoscope.video.framing import Frames
from mutoscope.video.writing import viewing_zoom, write_video

MAX_GAMES = 32
MAX_VIDEO_STEPS = 108_000  # an hour at 30 frames a second
MAX_MARKS = 32


class Game:
    """A session and its keys. Its video is made by playing them again, so a long game takes no memory."""

    def __init__(self, session: Session, fps: float) -> None:
        self.name = secrets.token_hex(8)
        self.session, self._first, self._fps = copy(session), session, fps
        self._actions = bytearray()
        self._marks = deque[tuple[Session, int]](maxlen=MAX_MARKS)
        self._lock = threading.Lock()

    def step(self, action: int, mark: bool) -> Frames:
        """With `mark`, the moment before this step is one to rewind to."""
        with self._lock:
            before = (copy(self.session), len(self._actions)) if mark else None
            frame = self.session.step(action)
            self._marks += [before] if before else []
            if len(self._actions) < MAX_VIDEO_STEPS:
                self._actions.append(action)
        return frame

    def rewind(self) -> Frames:
        with self._lock:
            require(self._marks, "there is no earlier moment")
            self.session, steps = self._marks.pop()
            del self._actions[steps:]
            return self.session.frame

    def video(self) -> bytes:
        again, file = copy(self._first), io.BytesIO()
        frames = chain([again.frame], map(again.step, bytes(self._actions)))
        write_video(file, frames, self._fps, viewing_zoom(*again.frame.shape[:2]))
        return file.getvalue()


class Games:
    """Pages close without notice, so the game left alone the longest makes room for a new one."""

    def __init__(self, model: PlayableModel) -> None:
        self._model = model
        self._games: OrderedDict[str, Game] = OrderedDict()
        self._lock = threading.Lock()

    def start(self, seed: int, clip: Frames | None) -> Game:
        game = Game(
            self._model.start(seed=seed) if clip is None else self._model.start_fitted(clip, seed),
            self._model.fps,
        )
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
