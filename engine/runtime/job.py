"""Progress, cancellation and the time limit, in the one object that every stage receives."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from contactscope.runtime.errors import Cancelled


@dataclass(frozen=True)
class Job:
    """A computation's link to whoever started it. The default reports to nobody and has no time limit."""

    on_progress: Callable[[str, float], None] = lambda stage, fraction: None
    """Receives the stage's name, and the share of it that is done."""
    on_note: Callable[[str], None] = lambda text: None
    """Receives remarks for the user."""
    on_estimate: Callable[[], None] = lambda: None
    """Is called when a step that has no result of its own settles for an estimate, because time has run out."""
    stop: threading.Event = field(default_factory=threading.Event)
    """Set it to cancel."""
    name: str = ""
    """The stage's."""
    deadline: float = math.inf
    """On the clock of `time.monotonic`."""
    span: tuple[float, float] = (0.0, 1.0)
    """The part of the stage's progress that this job's 0 to 1 stands for."""

    def stage(self, name: str, time_limit: float | None = None) -> "Job":
        """Starts a named stage, and returns its job. Its time limit, in seconds, counts from now."""
        deadline = math.inf if time_limit is None else time.monotonic() + time_limit
        stage = replace(self, name=name, deadline=deadline, span=(0.0, 1.0))
        stage.progress(0)
        return stage

    def part(self, start: float, end: float) -> "Job":
        """Returns the job of a step that takes this job's progress from `start` to `end`, both from 0 to 1."""
        low, high = self.span
        return replace(self, span=(low + start * (high - low), low + end * (high - low)))

    def watched(self) -> tuple["Job", threading.Event]:
        """Returns the job, and an event that is set in place of each call of its `on_estimate`."""
        estimated = threading.Event()
        return replace(self, on_estimate=estimated.set), estimated

    def progress(self, fraction: float) -> None:
        """Reports the share of the job that is done. Raises `Cancelled` if the user has cancelled."""
        self.check()
        low, high = self.span
        self.on_progress(self.name, low + min(fraction, 1.0) * (high - low))

    def check(self) -> None:
        """Raises `Cancelled` if the user has cancelled."""
        if self.stop.is_set():
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        """Waits, but raises `Cancelled` as soon as the user cancels."""
        self.stop.wait(seconds)
        self.check()

    @property
    def out_of_time(self) -> bool:
        """Returns whether the time limit has passed. Nothing is raised: the stage decides how to finish."""
        return time.monotonic() >= self.deadline
