"""Progress, cancellation and the time limit, in the one object that every stage receives."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from engine.runtime.errors import Cancelled


@dataclass(frozen=True)
class Job:
    on_progress: Callable[[str, float], None] = lambda stage, fraction: None
    on_note: Callable[[str], None] = lambda text: None
    stop: threading.Event = field(default_factory=threading.Event)
    name: str = ""
    deadline: float = math.inf
    span: tuple[float, float] = (0.0, 1.0)

    def stage(self, name: str, time_limit: float | None = None) -> "Job":
        """Start a named stage. Its time limit, in seconds, counts from now."""
        deadline = math.inf if time_limit is None else time.monotonic() + time_limit
        stage = replace(self, name=name, deadline=deadline, span=(0.0, 1.0))
        stage.progress(0)
        return stage

    def part(self, start: float, end: float) -> "Job":
        """A step whose progress fills this share of the stage's."""
        low, high = self.span
        return replace(self, span=(low + start * (high - low), low + end * (high - low)))

    def progress(self, fraction: float) -> None:
        """Report progress; raises `Cancelled` once the user has cancelled."""
        self.check()
        low, high = self.span
        self.on_progress(self.name, low + min(fraction, 1.0) * (high - low))

    def check(self) -> None:
        if self.stop.is_set():
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        self.stop.wait(seconds)
        self.check()

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline
