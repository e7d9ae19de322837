"""TensorBoard's event files. Its own writer works in a thread, from which a full disk is not reported."""

import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class Curves:
    def __init__(self, folder: Path, first_step: int) -> None:
        """Readers drop what an interrupted run logged from `first_step` on."""
        self._file = folder / f"events.out.tfevents.{time.time_ns()}"
        restart = Event(step=first_step, session_log=SessionLog(status=SessionLog.START))
        self._opening = [Event(file_version="brain.Event:2"), restart]

    def add(self, group: str, figures: dict[str, float], step: int) -> None:
        values = [Summary.Value(tag=f"{group}/{name}", simple_value=value) for name, value in figures.items()]
        self._file.parent.mkdir(exist_ok=True)
        with self._file.open("ab") as file:
            for event in *self._opening, Event(step=step, summary=Summary(value=values)):
                event.wall_time = time.time()
                RecordWriter(file).write(event.SerializeToString())
        self._opening = []
