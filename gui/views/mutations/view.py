"""The heat map of mutations, their table, and a measured scan beside them."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHeaderView, QLineEdit, QSizePolicy, QWidget

from contactscope.gui.commands.additions import Additions
from contactscope.gui.state.background import Background
from contactscope.gui.state.workspace import NO_RESIDUES, Workspace
from contactscope.gui.theme import theme
from contactscope.gui.views.base import View
from contactscope.gui.views.mutations.figure import MutationMap
from contactscope.gui.views.tables.array_table import Column, decimals
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import button, choice, column, fill, label, row, splitter
from contactscope.model.mutants import Change, Mutant, Scan, mutant_name, parse_mutant
from contactscope.reports.mutations import CAVEAT, MutationEffects
from contactscope.runtime.errors import InputError
from contactscope.tasks.mutations import SCORING_METHODS

_INVITATION = "Click a cell to see why. Wheel zooms, drag pans, double-click resets."


def _ranks(values: np.ndarray) -> np.ndarray:
    """Returns the percentage of the finite values that lie below each. Ties share their places."""
    ascending = np.sort(values[np.isfinite(values)])
    places = np.searchsorted(ascending, values) + np.searchsorted(ascending, values, "right")
    return np.where(np.isfinite(values), 50 * places / max(1, len(ascending)), np.nan)


def _columns(effects: MutationEffects, measured: np.ndarray | None) -> list[Column]:
    table = effects.table()
    columns = [
        Column("Mutant", np.arange(len(table["mutant"])), table["mutant"].__getitem__),
        Column("Score", table["score"], decimals(2), heading=f"Score by {effects.method}; higher is better tolerated"),
        Column("Rank, %", table["rank"], decimals(0), heading="Changes in this protein that are less tolerated, %"),
    ]
    return columns if measured is None else [*columns, Column("Measured", measured[*effects.changes.T], decimals(2))]


class MutationsView(View):
    """The Mutations tab."""

    def __init__(self, workspace: Workspace, additions: Additions, score_again: Callable[[], None]) -> None:
        super().__init__(workspace, workspace.display_changed)
        self._scan_name: str | None = None
        """None takes the newest."""
        self._drawn: tuple[object, ...] = ()
        self._effects: MutationEffects | None = None
        self._measured: np.ndarray | None = None
        self._compared = Background[str](self)
        self._compared.finished.connect(self.invalidate)
        self.field = QLineEdit(placeholderText="Score a mutant: D10N, or D10N,K12E", clearButtonEnabled=True)
        self.field.returnPressed.connect(self._score_typed)
        self.scans = choice({}, self.show_scan, "The measured scan to show")
        self.scans.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.scans.setMinimumContentsLength(12)
        self.reasons = label()
        self.agreement = label(bold=True)
        self.hover = label(CAVEAT, muted=True, wrap=False)
        self.hover.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.map = MutationMap()
        self.map.hovered.connect(self._hover)
        self.map.clicked.connect(lambda change: self._choose((change,) if change else ()))
        self.table = Table("Mutations", sortable=True)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.selectionModel().selectionChanged.connect(self._choose_rows)
        workspace.selection_changed.connect(lambda: self.map.show_selection(workspace.selected_residues))
        self.figures = {"Mutations": self.map}
        self.add = button(
            "Add a scan…", additions.scan, "Measured values, in a CSV file with the columns mutant and score"
        )
        self.parts = splitter(Qt.Orientation.Vertical, {self.map: 400, self.table: 110})
        layout = column(
            row(self.field, self.scans, self.add), self.reasons, self.agreement, self.parts, self.hover, margin=6
        )
        layout.setStretchFactor(self.parts, 1)
        self.set_content(layout)
        self.again = button("Predict again", score_again)
        self._offer = QWidget()
        why = label(
            "This result has no scores for mutations, since an earlier release made it.", muted=True, wrap=False
        )
        self._offer.setLayout(column(None, row(None, why, None), row(None, self.again, None), None))

    def missing(self) -> str:
        return "" if self.workspace.effects else "Click Predict with fusion, and every substitution will be scored."

    def stand_in(self) -> QWidget | None:
        record = self.workspace.record
        is_old = record and not self.workspace.effects and any(name in record.predictions for name in SCORING_METHODS)
        return self._offer if is_old else None

    def show_scan(self, name: str) -> None:
        """Sets the scan of this name beside the prediction; with an empty name, none."""
        self._scan_name = name
        self.invalidate()

    def _hover(self, change: Change | None) -> None:
        if not (change and self._effects and np.isfinite(score := self._effects.scores[change])):
            self.hover.setText(CAVEAT)
            return
        parts = [change.name(self._effects.target), f"score {score:.2f}", f"rank {self._effects.ranks(score):.0f}%"]
        if self._measured is not None and np.isfinite(self._measured[change]):
            parts.append(f"measured {self._measured[change]:.3g}")
        self.hover.setText("  ·  ".join(parts))

    def _choose(self, mutant: Mutant) -> None:
        """Selects a mutant's residues in every view, and says what is known of it."""
        effects = self._effects
        assert effects is not None
        mutant = tuple(change for change in mutant if np.isfinite(effects.scores[change]))
        self.field.setText(mutant_name(mutant, effects.target))
        self.reasons.setText(effects.describe(mutant) if mutant else _INVITATION)
        positions = np.array([change.position for change in mutant]) if mutant else NO_RESIDUES
        self.workspace.select_residues(positions, with_contacts=False)

    def _score_typed(self) -> None:
        assert self._effects is not None
        try:
            self._choose(parse_mutant(self.field.text(), self._effects.target) if self.field.text().strip() else ())
        except InputError as error:
            self.reasons.setText(str(error))

    def _choose_rows(self) -> None:
        if self._effects and len(changes := self._effects.changes[self.table.selected]) == 1:
            self._choose((Change(*changes[0].tolist()),))
        elif self._effects and len(changes):
            self.workspace.select_residues(np.unique(changes[:, 0]), with_contacts=False)

    def _chosen_scan(self, effects: MutationEffects) -> Scan | None:
        scans = {scan.name: scan for scan in effects.protein.scans}
        name = self._scan_name if self._scan_name in ("", *scans) else next(reversed(scans), "")
        fill(self.scans, {"": "No scan"} | {own: own for own in scans}, name or "")
        self.scans.setVisible(bool(scans))
        return scans.get(name or "")

    def redraw(self) -> None:
        effects = self.workspace.effects
        assert effects is not None
        scan = self._chosen_scan(effects)
        state = effects.target, effects.protein.predictions[effects.method], scan, theme.colours
        if state != self._drawn:
            self._drawn = state
            self._effects = effects
            self._measured = scan.singles(len(effects.target)) if scan else None
            predicted = np.where(np.isnan(effects.scores), np.nan, effects.ranks(effects.scores))
            self.map.show_ranks(effects.target, predicted, None if self._measured is None else _ranks(self._measured))
            self.table.rows.show(_columns(effects, self._measured))
            self.field.clear()
            self.reasons.setText(_INVITATION)
        agreement = scan and self._compared.result(state, lambda _: effects.describe_scan(scan))
        self.agreement.setText(agreement or "")
        self.agreement.setVisible(bool(scan))
        self.map.caption = f"Substitutions in {effects.target.id}, by {effects.method}. {agreement or ''} {CAVEAT}"
        self.map.show_selection(self.workspace.selected_residues)
