"""Progress and messages, on standard error."""

import sys
import time

from contactscope.runtime.job import Job


class Console:
    """On a terminal, progress rewrites one line; in a log it adds one every ten seconds."""

    def __init__(self, subject: str = "") -> None:
        self._prefix = f"{subject}: " if subject else ""
        self._stage, self._shown_at, self._live = "", 0.0, sys.stderr.isatty()
        self.job = Job(self._progress, self.say)

    def _print(self, text: str, end: str) -> None:
        print(("\r\x1b[K" if self._live else "") + text, end=end, file=sys.stderr, flush=True)

    def say(self, text: str) -> None:
        """Prints a line about the subject."""
        self._print(self._prefix + text, "\n")

    def error(self, text: str) -> None:
        """Prints why something failed."""
        self._print(f"contactscope: {text}", "\n")

    def _progress(self, stage: str, fraction: float) -> None:
        if stage != self._stage:
            self._stage, self._shown_at = stage, time.monotonic()
        elif time.monotonic() - self._shown_at > (0.2 if self._live else 10):
            self._shown_at = time.monotonic()
            self._print(f"{self._prefix}{stage} {fraction:.0%}", "" if self._live else "\n")
