"""Searches for a batch's next proteins on a thread of its own, while the present ones are predicted."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from contactscope.model.homologs import Homologs
from contactscope.runtime.job import Job

_POLL_SECONDS = 0.05

Found = dict[Path, Homologs]
"""By the search's file in the cache."""


class SearchAhead:
    """One search, which begins at once."""

    def __init__(self, files: list[Path], search: Callable[[Job], Found], seconds: float) -> None:
        """`files` are the keys of what it will find, and `seconds` is its time limit."""
        self.files = files
        self._found: Found = {}
        self._share_done = 0.0
        self._job = Job(on_progress=self._note_progress, deadline=time.monotonic() + seconds)
        self._thread = threading.Thread(target=self._run, args=[search], name="search ahead", daemon=True)
        self._thread.start()

    def _note_progress(self, _: str, share: float) -> None:
        self._share_done = share

    def _run(self, search: Callable[[Job], Found]) -> None:
        try:
            self._found = search(self._job)
        except Exception:  # when its turn comes, the protein's own search will meet the same fault, and explain it
            logging.getLogger(__name__).debug("a search ahead ended early", exc_info=True)

    def result(self, job: Job) -> Found:
        """Waits for the search, and returns what it found; nothing if it failed."""
        while self._thread.is_alive():
            job.progress(self._share_done)
            self._thread.join(_POLL_SECONDS)
        return self._found

    def cancel(self) -> None:
        """Stops the search, and waits until it has."""
        self._job.stop.set()
        self._thread.join()
