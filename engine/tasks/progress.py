"""Progress and notes as text, for a terminal, a log or a notebook."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from contactscope.runtime.job import Job

_LIVE_SECONDS = 0.2
_LOG_SECONDS = 10


class Printer:
    """In a terminal or a notebook, progress rewrites one line. In a log it adds one every ten seconds."""

    def __init__(self, subject: str = "") -> None:
        is_notebook = type(sys.stdout).__module__.startswith("ipykernel")
        self._stream = sys.stdout if is_notebook else sys.stderr  # a notebook paints standard error red
        is_terminal = self._stream is not None and self._stream.isatty()  # a window on Windows has no streams
        self._is_live = is_notebook or is_terminal
        self._shown_at = 0.0
        self._shown_width = 0
        self.job = Job(self._progress, self.say)
        self.set_subject(subject)

    def set_subject(self, subject: str) -> None:
        """Begins each line with this from now on."""
        self._prefix = f"{subject}: " if subject else ""
        self._stage = ""

    def clear(self) -> None:
        """Takes the line of progress away."""
        if self._shown_width:
            print("\r" + " " * self._shown_width, end="\r", file=self._stream, flush=True)
        self._shown_width = 0

    def print(self, line: str) -> None:
        """Prints a line that stays."""
        self.clear()
        print(line, file=self._stream, flush=True)

    def say(self, text: str) -> None:
        """Prints a line about the subject."""
        self.print(self._prefix + text)

    def _progress(self, stage: str, fraction: float) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage = stage
            self._shown_at = now
        if not stage or now - self._shown_at <= (_LIVE_SECONDS if self._is_live else _LOG_SECONDS):
            return
        self._shown_at = now
        line = f"{self._prefix}{stage}, {fraction:.0%} done"
        if self._is_live:
            line = line[-(shutil.get_terminal_size().columns - 1) :]  # a line that wraps cannot be rewritten
            print("\r" + line.ljust(self._shown_width), end="", file=self._stream, flush=True)
            self._shown_width = max(self._shown_width, len(line))
        else:
            self.print(line)


@contextmanager
def shown(job: Job | None, subject: str = "") -> Iterator[Job]:
    """Yields the caller's job; or without one, a job that prints."""
    printer = Printer(subject)
    try:
        yield job or printer.job
    finally:
        printer.clear()
