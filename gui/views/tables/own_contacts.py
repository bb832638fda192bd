"""The contacts of the structure in 3D, by any atoms and cut-off."""

import numpy as np
from PySide6.QtWidgets import QDoubleSpinBox, QHeaderView, QSpinBox

from contactscope.gui.state.background import Background
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.views.base import View
from contactscope.gui.views.tables.array_table import Column, decimals
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import button, choice, column, label, row
from contactscope.model.contact_atoms import CONTACT_ATOMS, ContactRule
from contactscope.model.contact_map import MIN_SEPARATION
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.reports.structure_contacts import StructureContacts

_LARGEST_CUTOFF = 30  # ångströms


def _columns(found: StructureContacts) -> list[Column]:
    table = found.table()
    structure = found.structure.structure
    columns = []
    for end, positions in zip("ij", found.own.pairs.T, strict=True):
        columns += [
            Column(end, positions, found.structure.label, heading=f"Chain and number {end}, as in the file"),
            Column("", table[f"residue_{end}"], heading=f"Amino acid {end}", is_centred=True),
        ]
    mean = ", mean of its models" if structure.model_count > 1 else ""
    columns.append(Column("Å", table["distance"], decimals(1), heading=f"Distance in {structure.name}{mean}, Å"))
    if structure.model_count > 1:
        columns.append(Column("Frequency", table["frequency"], decimals(2), heading="Share of the models in contact"))
    if found.other:
        columns += [
            Column("Å, other", table["other_distance"], decimals(1), heading="Distance in the other structure, Å"),
            Column("Difference", table["difference"], decimals(1), heading="This distance minus the other, Å"),
        ]
    states = np.char.add(np.char.add(table["secondary_i"], " "), table["secondary_j"])
    return [
        *columns,
        Column("Secondary", states, heading="Secondary structure: helix H, strand E or coil C", is_centred=True),
    ]


class OwnContactsView(View):
    """While two structures are compared, it lists the contacts of either."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.display_changed)
        self.atoms = choice({name: f"By {own.title}" for name, own in CONTACT_ATOMS.items()}, self._choose_atoms)
        self.cutoff = QDoubleSpinBox(
            minimum=2, maximum=_LARGEST_CUTOFF, value=CONTACT_DISTANCE, decimals=1, singleStep=0.5
        )
        self.separation = QSpinBox(minimum=1, maximum=999, value=MIN_SEPARATION, toolTip="In the sequence")
        self.cutoff.setSuffix(" Å")
        for box in (self.cutoff, self.separation):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self.invalidate)
        self.summary = label(muted=True)
        self.table = Table("Contacts of the structure", sortable=True)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.selectionModel().selectionChanged.connect(self._select)
        self._shown: StructureContacts | None = None
        self._found = Background[StructureContacts](self)
        self._found.finished.connect(self.invalidate)
        controls = row(
            self.atoms,
            "within",
            self.cutoff,
            "apart by at least",
            self.separation,
            None,
            button("Export…", self.table.export),
        )
        self.set_content(column(controls, self.summary, self.table, margin=4))

    def missing(self) -> str:
        return "" if self.workspace.structure else "Add a structure, and its contacts will be listed here."

    def _choose_atoms(self, name: str) -> None:
        self.cutoff.setValue(CONTACT_ATOMS[name].cutoff)
        self.invalidate()

    def _select(self) -> None:
        if self._shown and len(self.table.selected):
            self.workspace.select_pairs(self._shown.own.pairs[self.table.selected])

    def redraw(self) -> None:
        structure, other = self.workspace.conformations or (self.workspace.structure, None)
        assert structure is not None
        rule = ContactRule(self.atoms.currentData(), self.cutoff.value(), self.separation.value())
        found = self._found.result(
            (structure, other, rule), lambda job: StructureContacts.of(structure, rule, job, other)
        )
        self.summary.setText(repr(found) if found else "Measuring…")
        if found is not self._shown:
            self._shown = found
            self.table.rows.show(_columns(found) if found else [])
