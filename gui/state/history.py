"""Undo and redo. Records never change, so an edit is just the project before it and after it."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtGui import QUndoCommand

from contactscope.model.homologs import AlignmentSource
from contactscope.model.project import View
from contactscope.model.record import Record
from contactscope.reports.comparison import Comparison


class Contents(NamedTuple):
    """All that an edit can change."""

    records: dict[int, Record]
    """In the project's order, by a key that stays with a protein through every edit."""
    comparison: Comparison | None
    source: AlignmentSource
    """That of the proteins which have none of their own."""


class Edit(QUndoCommand):
    """A change that has been made already. Undoing or redoing it also brings back what was on view."""

    def __init__(
        self,
        text: str,
        before: tuple[Contents, View],
        after: Contents,
        exchange: Callable[[Contents, View], View],
        series: object,
    ) -> None:
        """`exchange` puts a state in place, and returns the view that it replaced. Edits of one series merge."""
        super().__init__(text)
        self._before, self._view = before
        self._after = after
        self._exchange = exchange
        self._series = series
        self._is_done = True

    @property
    def changed_keys(self) -> set[int]:
        """Those of the proteins that it adds, removes or changes."""
        return {key for key, _ in self._before.records.items() ^ self._after.records.items()}

    @property
    def next_shown(self) -> Record | None:
        """The protein that will be on view once it is undone; or if it has been, redone."""
        records = list((self._before if self._is_done else self._after).records.values())
        return records[self._view.protein] if records else None

    def id(self) -> int:
        """Returns -1, which Qt never merges, unless it is one of a series."""
        return -1 if self._series is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        """Takes in the next edit, and returns True, if that is of the same series."""
        if not isinstance(other, Edit) or other._series != self._series:
            return False
        self._after = other._after
        return True

    def undo(self) -> None:
        self._is_done = False
        self._view = self._exchange(self._before, self._view)

    def redo(self) -> None:
        if not self._is_done:
            self._is_done = True
            self._view = self._exchange(self._after, self._view)
