"""The domains that were found, and the residues that the map, the measures and Fold are focused on."""

import numpy as np
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from contactscope.gui.commands.additions import Additions
from contactscope.gui.dialogs import prompts
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.views.chains import CHAIN_COLOURS
from contactscope.gui.widgets import column, row, swatch
from contactscope.model.residue_search import describe_residues, find_residues
from contactscope.model.target import format_residues

_MOST_ROWS = 6


class DomainControls(QWidget):
    """A click on a domain focuses on it. Any other residues can be typed."""

    def __init__(self, workspace: Workspace, additions: Additions) -> None:
        super().__init__()
        self._workspace = workspace
        self._additions = additions
        self.list = QListWidget(
            toolTip="Each with the share of its best contacts that should be right. Click one to focus on it"
        )
        self.list.itemClicked.connect(self._choose_listed)
        self.list.itemActivated.connect(self._choose_listed)
        self.field = QLineEdit(placeholderText="All, or such as 21-44,172-216")
        self.field.setToolTip("The residues to show, score and fold")
        self.field.editingFinished.connect(self._choose_typed)
        self.setLayout(column(self.list, row("Domain", self.field)))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._shown: object = None
        workspace.record_changed.connect(self._refresh)
        workspace.display_changed.connect(self._refresh)

    def _choose(self, residues: np.ndarray) -> None:
        self._additions.choose_domain("" if residues.all() else format_residues(residues))

    def _choose_listed(self) -> None:
        masks = [domain.residues for domain in self._workspace.domains]
        self._choose([np.ones_like(masks[0]), *masks][self.list.currentRow()])
        self._shown = None
        self._refresh()

    def _choose_typed(self) -> None:
        if self.field.isModified() and self._workspace.record:
            self.field.setModified(False)
            with prompts.reporting(self):
                self._choose(find_residues(self.field.text(), self._workspace.record.target))
            self._shown = None
            self._refresh()

    def _refresh(self) -> None:
        analysis = self._workspace.analysis
        domains = self._workspace.domains
        if analysis is None or self._shown == (analysis, id(domains)):
            return
        self._shown = (analysis, id(domains))
        target = analysis.record.target
        self.list.clear()
        self.list.addItem("All residues")
        self.list.setCurrentRow(0 if analysis.domain.all() else -1)
        for index, domain in enumerate(domains):
            expected = f", {domain.expected_precision['L']:.0f}% expected" if domain.expected_precision else ""
            icon = swatch(CHAIN_COLOURS[index % len(CHAIN_COLOURS)])
            item = QListWidgetItem(icon, describe_residues(domain.residues, target) + expected, self.list)
            if np.array_equal(domain.residues, analysis.domain):
                self.list.setCurrentItem(item)
        self.list.setFixedHeight(min(self.list.count(), _MOST_ROWS) * self.list.sizeHintForRow(len(domains)) + 6)
        self.list.setVisible(any(not domain.residues.all() for domain in domains))
        if not self.field.isModified():
            self.field.setText("" if analysis.domain.all() else describe_residues(analysis.domain, target))
