"""The open project, what of it is shown, and the one selection that all views share."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.evaluation.contacts import Judge
from engine.model.contact_map import ContactMap
from engine.model.project import Project, Record, Settings
from gui.state.study import Study

NATIVE = "native structure"
NO_PAIRS = np.zeros((0, 2), int)
_MOST_SHOWN = 15_000


@dataclass(frozen=True)
class Display:
    upper: str = ""
    """The prediction above the map's diagonal, which the other views follow."""
    lower: str = ""
    """A prediction, or `NATIVE`."""
    style: str = "dots"
    range: str = "all"
    by_probability: bool = False
    top: float = 1.5
    """Times L."""
    threshold: float = 0.5


class Workspace(QObject):
    replaced = Signal()
    """Another project is open."""
    edited = Signal()
    saved = Signal()
    record_changed = Signal()
    """The current record is another one, or has changed."""
    display_changed = Signal()
    selection_changed = Signal()
    settings_changed = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings, self.display = settings, Display()
        self.records: list[Record] = []
        self.index, self.unsaved = 0, False
        self.path: Path | None = None
        self.study: Study | None = None
        self.selected_pairs, self.selected_residues = NO_PAIRS, np.zeros(0, int)
        self._ranks: dict[tuple[str, str], np.ndarray] = {}

    @property
    def record(self) -> Record | None:
        return self.study.record if self.study else None

    @property
    def judge(self) -> Judge | None:
        return self.study.judge if self.study else None

    @property
    def prediction(self) -> ContactMap | None:
        return self.record.contacts.get(self.display.upper) if self.record else None

    @property
    def project(self) -> Project:
        return Project(tuple(self.records), self.settings)

    def open(self, project: Project, path: Path | None = None, unsaved: bool = False) -> None:
        self.records, self.settings, self.path, self.unsaved = list(project.records), project.settings, path, unsaved
        self.display = replace(self.display, upper="", lower="")
        self.show_record(0)
        self.replaced.emit()
        self.settings_changed.emit()

    def show_record(self, index: int) -> None:
        self.index, self.selected_pairs, self.selected_residues = index, NO_PAIRS, np.zeros(0, int)
        self._refresh()
        self.selection_changed.emit()

    def _refresh(self, study: Study | None = None) -> None:
        had_native = bool(self.record and self.record.structure)
        self.study = study or (Study(self.records[self.index], self.settings.rounding) if self.records else None)
        self._ranks.clear()
        names = list(self.record.contacts) if self.record else []
        has_native = bool(self.record and self.record.structure)
        upper, lower = self.display.upper, self.display.lower
        upper = upper if upper in names else next(iter(names), "")
        if has_native and not (had_native and lower in names):
            lower = NATIVE
        elif lower not in names:
            lower = upper
        self.display = replace(self.display, upper=upper, lower=lower)
        self.record_changed.emit()

    def update(self, index: int, **changes: Any) -> None:
        self.update_many({index: changes})

    def update_many(self, changes: dict[int, dict[str, Any]]) -> None:
        for index, fields in changes.items():
            self.records[index], self.unsaved = replace(self.records[index], **fields), True
        if self.index in changes:
            self._refresh()
        self.edited.emit()

    def mark_saved(self, project: Project, path: Path) -> None:
        """A result may have arrived while the file was being written."""
        self.path, self.unsaved = path, list(project.records) != self.records
        self.saved.emit()

    def put(self, index: int, study: Study) -> None:
        self.records[index], self.unsaved = study.record, True
        if index == self.index:
            self._refresh(study)
        self.edited.emit()

    def configure(self, **changes: Any) -> None:
        before, self.settings = self.settings, replace(self.settings, **changes)
        if self.settings.rounding != before.rounding:
            self._refresh()
        self.settings_changed.emit()

    def show(self, **changes: Any) -> None:
        if "upper" in changes and self.display.lower == self.display.upper:
            changes.setdefault("lower", changes["upper"])
        self.display = replace(self.display, **changes)
        self.display_changed.emit()

    def shown_ranks(self, contacts: ContactMap) -> np.ndarray:
        """The ranks of a prediction's pairs that pass the display's range and cut-off."""
        key = contacts.method, self.display.range
        if key not in self._ranks:
            self._ranks[key] = contacts.ranks(self.display.range)[:_MOST_SHOWN]
        ranks = self._ranks[key]
        if self.display.by_probability:
            return ranks[contacts.confidence[ranks] >= self.display.threshold]
        return ranks[: round(self.display.top * contacts.length)]

    def shown_pairs(self) -> np.ndarray:
        return self.prediction.pairs[self.shown_ranks(self.prediction)] if self.prediction else NO_PAIRS

    def select_pairs(self, pairs: np.ndarray) -> None:
        self.selected_pairs, self.selected_residues = np.unique(np.sort(pairs, 1), axis=0), np.unique(pairs)
        self.selection_changed.emit()

    def select_residues(self, residues: np.ndarray) -> None:
        """With the shown contacts that they take part in."""
        pairs = self.shown_pairs()
        self.selected_pairs = np.unique(pairs[np.isin(pairs, residues).any(1)], axis=0)
        self.selected_residues = np.union1d(self.selected_pairs, residues)
        self.selection_changed.emit()

    def residue_name(self, position: int) -> str:
        """Such as "W121 (A:141)"."""
        assert self.record is not None
        name = f"{self.record.target.sequence[position]}{position + 1}"
        return f"{name} ({self.judge.native.label(position)})" if self.judge else name
