"""All of a protein's structures, ranked by their support, and what the prediction says of the one in 3D."""

import numpy as np
from PySide6.QtWidgets import QComboBox, QHeaderView, QSizePolicy, QWidget

from contactscope.gui.commands.structures import Structures
from contactscope.gui.state.background import Background
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.views.base import View
from contactscope.gui.views.names import structure_titles, titles_by_key
from contactscope.gui.views.tables.array_table import Column, decimals
from contactscope.gui.views.tables.own_contacts import OwnContactsView
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import Tabs, allow, button, choice, column, fill, label, row
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.numbering import numbered_like
from contactscope.reports.analysis import Analysis
from contactscope.reports.conformations import are_among, likely_pairs, unique_contacts
from contactscope.reports.findings import Finding, describe_validation, findings
from contactscope.reports.measures import SUSPECT
from contactscope.reports.validation import Validation, are_partial, ranks_of

_MOST_FINDINGS = 300


def _share_or_doubt(percent: float) -> str:
    return "cannot tell" if np.isnan(percent) else f"{percent:.0f}"


class StructureList(View):
    """The Structures tab."""

    def __init__(self, workspace: Workspace, commands: Structures) -> None:
        super().__init__(workspace, workspace.display_changed)
        self._commands = commands
        self._findings = list[Finding]()
        self._rows: list[list[str]] | None = None
        self.table = Table("Structures")
        self.findings = Table("Findings")
        self._checked = Background[bool](self)
        self._checked.finished.connect(self.invalidate)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.setToolTip(
            "Ranked by how well the prediction bears them out. Partial ones come later, and ours last."
        )
        self.table.selectionModel().selectionChanged.connect(self._choose_structure)
        self.findings.selectionModel().selectionChanged.connect(self._choose_findings)
        self.findings.clicked.connect(self._choose_findings)
        self.add = button("Add…", commands.add, "A PDB or mmCIF file")
        self.edit = button("Edit…", commands.edit, "Its name, its chain, and whether it is predicted")
        self.remove = button("Delete", commands.remove)
        self.split = button("Split", commands.split, "List the ensemble's models one by one, so that each is judged")
        self.other = choice({}, commands.compare, "Puts both on the map and in 3D, and lists where they differ")
        self.other.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.other.setMinimumContentsLength(14)
        self.differences = label()
        self.heading = label(bold=True)
        self.verdict = label()
        for widget in (self.differences, self.heading):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        controls = row(self.add, self.edit, self.remove, self.split, None, "Compare with", self.other)
        check = QWidget()
        check.setLayout(column(self.heading, self.verdict, self.findings, margin=4))
        self.contacts = OwnContactsView(workspace)
        self.pages = Tabs({"Check against the prediction": check, "Its own contacts": self.contacts})
        layout = column(controls, self.table, self.differences, self.pages, margin=6)
        layout.setStretchFactor(self.pages, 1)
        self.set_content(layout)

    def _choose_structure(self) -> None:
        if len(self.table.selected) == 1 and self.table.selected[0] != self.workspace.display.model:
            self.workspace.show(model=int(self.table.selected[0]))

    def _choose_findings(self) -> None:
        """Selects the chosen stretches or pairs in every view, and colours the structure by its support."""
        chosen = [self._findings[index] for index in self.findings.selected]
        if not chosen:
            return
        if self.workspace.display.colouring != "support":
            self.workspace.show(colouring="support")
        if all(each.is_pair for each in chosen):
            self.workspace.select_pairs(np.stack([each.positions for each in chosen]))
        else:
            self.workspace.select_residues(np.concatenate([each.positions for each in chosen]), with_contacts=False)

    def _list_structures(self, analysis: Analysis) -> None:
        record = analysis.record
        structures = list(analysis.structures.values())
        titles = structure_titles(analysis)
        checks = list(
            filter(None, (analysis.validation(structure, self.workspace.display.upper) for structure in structures))
        )
        sizes = np.array([mapped.resolved.sum() for mapped in structures], int)
        kinds = [
            ("folded here" if mapped.structure.is_folded_here else mapped.structure.role.value)
            + (f", {count:,} models" if (count := mapped.structure.model_count) > 1 else "")
            + (", native" if mapped.structure is record.native else "")
            + (", partial" if is_partial else "")
            for mapped, is_partial in zip(structures, are_partial(checks) or [False] * len(structures), strict=True)
        ]
        names = [mapped.structure.name for mapped in structures]
        short_names = [titles[mapped.structure] for mapped in structures]
        columns = [
            Column(
                "Structure",
                np.arange(len(names)),
                short_names.__getitem__,
                names.__getitem__,
                exported=names.__getitem__,
                is_centred=False,
            ),
            Column("Kind", np.array(kinds, object), is_centred=True),
            Column("Residues", sizes, heading="Residues in the structure"),
        ]
        if checks:
            can_tell = [check.can_tell for check in checks]
            means = np.array([check.support.mean for check in checks])
            suspect = np.where(can_tell, [check.support.share(SUSPECT) for check in checks], np.nan)
            columns += [
                Column("Support", means, decimals(1), heading="Mean support by the prediction, 0 to 100"),
                Column("Suspect, %", suspect, _share_or_doubt, heading="Suspect residues, %"),
                Column("Rank", np.where(can_tell, ranks_of(checks), np.nan), decimals(0), heading="Rank by support"),
            ]
        self.table.rows.show(columns)
        self.table.selectRow(self.workspace.display.model)
        self.table.fit_height(8)

    def _describe_differences(self, analysis: Analysis, first: MappedChain, second: MappedChain) -> str:
        titles = structure_titles(analysis)
        sentences = []
        prediction = self.workspace.prediction
        if scores := analysis.compared(first, second):
            sentences.append(f"TM-score {scores.tm_score:.2f}, RMSD {scores.rmsd:.1f} Å.")
        for one, other in ((first, second), (second, first)):
            pairs = unique_contacts(one, other, analysis.record.target.chain_starts)
            pairs = pairs[analysis.domain[pairs].all(1)]
            predicted = f", of which {are_among(pairs, likely_pairs(prediction)).sum()} predicted" if prediction else ""
            sentences.append(f"Contacts only in {titles[one.structure]}: {len(pairs)}{predicted}.")
        return " ".join(sentences)

    def _show_comparison(self, analysis: Analysis) -> None:
        workspace = self.workspace
        both = self.workspace.conformations
        first = both[0] if both else workspace.structure
        shown = {key for key, structure in analysis.structures.items() if structure is first}
        others = {key: title for key, title in titles_by_key(analysis).items() if key not in shown}
        second = next(
            (
                key
                for key, structure in analysis.structures.items()
                if both and structure.structure is both[1].structure
            ),
            "",
        )
        fill(self.other, {"": "nothing"} | others, second)
        allow(self.other, "" if others else "Fold, or add another structure.")
        self.differences.setText(self._describe_differences(analysis, *both) if both else "")
        self.differences.setVisible(bool(both))

    def _list_findings(self, validation: Validation | None) -> None:
        found = findings(validation)[:_MOST_FINDINGS] if validation else []
        header = ["Finding", "Residues", "Detail"]
        rows = []
        if validation:
            target = validation.target
            in_file = numbered_like(validation.target, validation.structure)
            is_loaded = bool(self._commands.loaded)
            numberings = [target, *([in_file] if is_loaded and in_file.numbering != target.numbering else [])]
            header[2:2] = ["In its file"] * (len(numberings) - 1)
            rows = [[finding.kind, *map(finding.where, numberings), finding.detail] for finding in found]
        if rows != self._rows:
            self._findings = found
            self._rows = rows
            self.findings.show_rows(header, rows, left_aligned=True)

    def redraw(self) -> None:
        analysis = self.workspace.analysis
        shown = self.workspace.structure
        validation = self.workspace.validation
        assert analysis is not None
        self._list_structures(analysis)
        self._show_comparison(analysis)
        is_checked = not validation or self._checked.result(validation, lambda _: validation.prepared() is not None)
        self._list_findings(validation if is_checked else None)
        for control in (self.edit, self.remove):
            allow(control, "" if self._commands.loaded else "Choose a structure that you added.")
        self.split.setVisible(bool(shown and shown.structure.model_count > 1))
        self.heading.setText(
            f"{shown.structure.name}, against {self.workspace.title_of(validation.prediction.method)}"
            if shown and validation
            else ""
        )
        if not is_checked:
            self.verdict.setText("Checking this structure…")
        elif validation:
            self.verdict.setText(" ".join(describe_validation(validation)))
        elif shown:
            self.verdict.setText("To check these structures, click Predict with fusion or fusion-offline.")
        else:
            self.verdict.setText("Add a structure to check it against the prediction, or two to compare them.")

    def missing(self) -> str:
        return "" if self.workspace.record else "Open a protein."
