"""The time that a budget counts."""

import threading
from time import monotonic
from typing import Self

_BEAT_SECONDS, _ASLEEP_SECONDS = 0.1, 2.0


class Stopwatch:
    """It stands still while the machine sleeps or the process is stopped, which its heartbeat shows."""

    def __init__(self, seconds: float = 0) -> None:
        self._seconds, self._read = seconds, monotonic()
        self._lock, self._stopped = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()

    def seconds(self) -> float:
        with self._lock:
            before, self._read = self._read, monotonic()
            self._seconds += self._read - before if self._read - before < _ASLEEP_SECONDS else 0
            return self._seconds

    def _beat(self) -> None:
        while not self._stopped.wait(_BEAT_SECONDS):
            self.seconds()
