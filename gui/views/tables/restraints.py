"""The Restraints tab."""

import numpy as np
from PySide6.QtWidgets import QCheckBox, QComboBox, QHeaderView

from contactscope.gui.commands.restraints import Restraints
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.views.base import View
from contactscope.gui.views.restraint_marks import COLOURS
from contactscope.gui.views.tables.array_table import Column, decimals
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import button, choice, column, fill, label, row
from contactscope.reports.restraints import RestraintCheck


def _columns(check: RestraintCheck) -> list[Column]:
    table = check.table()
    ends = np.array([check.site_names(index) for index in range(len(check.pairs))], object)
    columns = [
        Column("#", np.arange(1, len(ends) + 1), heading="Restraint"),
        Column("From", ends[:, 0], heading="First residue and atom"),
        Column("To", ends[:, 1], heading="Second residue and atom"),
        Column("Limit", table["upper"], decimals(1), heading="Upper limit, Å"),
    ]
    if (table["assignments"] > 1).any():
        columns.insert(3, Column("Of", table["assignments"], heading="Assignments, of which the nearest is shown"))
    if check.structure:
        columns += [
            Column("Å", table["distance"], decimals(1), heading=f"Distance in {check.structure.structure.name}, Å"),
            Column("Off by", table["violation"], decimals(1), heading="Outside the limits by, Å"),
            Column("Verdict", table["verdict"], colour=COLOURS.__getitem__),
        ]
    if len(check.excesses) > 1:
        columns.append(Column("Models", table["frequency"], decimals(2), heading="Share of the models that meet it"))
    if check.prediction:
        columns.append(Column("Predicted", table["predicted"], heading=f"According to {check.prediction.method}"))
    return columns


class RestraintsView(View):
    """One list of restraints, judged against the structure in 3D and the predicted distances."""

    def __init__(self, workspace: Workspace, commands: Restraints) -> None:
        super().__init__(workspace, workspace.display_changed)
        self._name = ""
        self._check: RestraintCheck | None = None
        self.lists = choice({}, self.show_list, "The list to show")
        self.lists.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.lists.setMinimumContentsLength(14)
        self.is_drawn = QCheckBox("Draw them", toolTip="As crosses on the contact map, and as rods in 3D")
        self.is_drawn.clicked.connect(lambda is_on: workspace.show(shows_restraints=is_on))
        self.guides = QCheckBox("Fold with them", toolTip="They act beside the prediction when you click Fold")
        self.guides.clicked.connect(lambda is_on: self._check and commands.fold_with(self._check.restraints, is_on))
        self.summary = label()
        self.table = Table("Restraints", sortable=True)
        self.table.horizontalHeader().setResizeContentsPrecision(30)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.selectionModel().selectionChanged.connect(self._select)
        controls = row(self.lists, button("Add…", commands.add), None, self.is_drawn, self.guides)
        self.set_content(column(controls, self.summary, self.table, margin=6))

    def missing(self) -> str:
        return "" if self.workspace.restraint_checks else "Choose File → Add cross-links or NMR restraints."

    def show_list(self, name: str) -> None:
        """Shows the list of this name."""
        self._name = name
        self.invalidate()

    def _select(self) -> None:
        if self._check and len(self.table.selected):
            self.workspace.select_pairs(self._check.pairs[self.table.selected])

    def redraw(self) -> None:
        checks = {check.restraints.name: check for check in self.workspace.restraint_checks}
        fill(self.lists, {name: name for name in checks}, self._name)
        check = checks[self.lists.currentData()]
        self.is_drawn.setChecked(self.workspace.display.shows_restraints)
        self.guides.setChecked(check.restraints.guides_folding)
        sentences = check.summary() + ([] if check.structure else ["Fold, or add a structure, to see which are met."])
        self.summary.setText(" ".join(sentences))
        if check is not self._check:
            self._check = check
            self.table.rows.show(_columns(check))
