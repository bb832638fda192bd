"""The field in which the user finds residues."""

from contextlib import suppress

import numpy as np
from PySide6.QtWidgets import QLineEdit, QWidget

from contactscope.gui.state.workspace import NO_RESIDUES, Workspace
from contactscope.gui.widgets import column, label
from contactscope.model.mutants import parse_mutant
from contactscope.model.residue_search import find_residues
from contactscope.runtime.errors import InputError


class ResidueSearch(QWidget):
    """Enter finds what is typed, and an empty field shows everything again."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.field = QLineEdit(placeholderText="Find residues: R123, 120-135 or GxSxG", clearButtonEnabled=True)
        self.problem = label(bold=True)
        self.problem.hide()
        self.effect = label()
        self.effect.hide()
        self.setLayout(column(self.field, self.problem, self.effect))
        self.field.returnPressed.connect(self._find)
        self.field.textChanged.connect(self._follow_text)
        workspace.record_changed.connect(self.effect.hide)
        workspace.found_changed.connect(self._follow_found)

    def begin(self) -> None:
        """Puts the cursor in the field."""
        self.field.setFocus()
        self.field.selectAll()

    def _find(self) -> None:
        assert self._workspace.record is not None
        text = self.field.text()
        try:
            self._workspace.find(np.flatnonzero(find_residues(text, self._workspace.record.target, clips=True)))
        except InputError as error:
            self._workspace.find(NO_RESIDUES)  # or the last search's partners would pass for this one's
            self.field.setText(text)
            self.problem.setText(str(error))
            self.problem.show()
        else:
            self._describe_mutant(text)

    def _describe_mutant(self, text: str) -> None:
        with suppress(InputError):  # most searches name no mutant
            if effects := self._workspace.effects:
                self.effect.setText(effects.describe(parse_mutant(text, effects.target)))
                self.effect.show()

    def _follow_text(self, text: str) -> None:
        self.problem.hide()
        self.effect.hide()
        if not text and len(self._workspace.found):
            self._workspace.find(NO_RESIDUES)

    def _follow_found(self) -> None:
        if not len(self._workspace.found):
            self.field.clear()
