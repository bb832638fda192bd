"""The left panel: the steps of a job, from top to bottom."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QPalette
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLineEdit,
    QMenu,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from engine.pipeline.methods import METHODS
from engine.runtime.errors import InputError
from engine.search.databases import databases
from gui.commands.additions import Additions
from gui.commands.runs import Runs
from gui.dialogs import prompts
from gui.dialogs.databases import DatabaseManager
from gui.dialogs.information import show_mapping
from gui.dialogs.settings import server_address
from gui.state.runner import Runner
from gui.state.workspace import Workspace
from gui.theme import LIGHT, theme
from gui.widgets import Part, TickMenu, allow, as_tip, button, choice, column, fill, label, row
from resources import EXAMPLE_DATABASE

_ACTIONS = {
    "alignment": "Alignment file…",
    "database": "FASTA database…",
    "server": "ColabFold's server (online)",
    "manage": "Manage databases…",
}
_PRIMARY = f"QPushButton:enabled {{ background: {LIGHT.blue}; color: white; border-radius: 4px; font-weight: bold }}"


def _heading(text: str) -> QWidget:
    heading = label(text, bold=True, muted=True, scale=0.9)
    heading.setContentsMargins(0, 8, 0, 0)
    return heading


class RunPanel(QScrollArea):
    def __init__(self, workspace: Workspace, runner: Runner, additions: Additions, runs: Runs) -> None:
        super().__init__(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        self._workspace, self._runner, self._additions = workspace, runner, additions
        self.protein = choice({}, lambda _: workspace.show_record(self.protein.currentIndex()), "The protein to show")
        self.name, self.details = label(bold=True, scale=1.2), label(muted=True)
        self.source = choice({}, self._choose_source, "Where the homologs come from")
        self.methods, self.method_actions = QPushButton(toolTip="Tick any number of methods"), dict[str, QAction]()
        self.methods.setMenu(self._method_menu())
        self.predict, self.fold = (
            button("Predict", runs.predict, "Align, then predict contacts"),
            button("Fold", runs.fold, "Fold the prediction shown"),
        )
        self.predict.setStyleSheet(_PRIMARY)
        self.cancel, self.bar, self.stage = (
            button("Cancel", runner.cancel),
            QProgressBar(textVisible=False),
            label(muted=True),
        )
        self.outlook, self.notes = label(), label()
        self.native, self.load_native = label(muted=True), button("Load…", additions.native, "A PDB or mmCIF file")
        self.chain = choice({}, self._choose_chain, "The chain to judge by")
        self.mapping = button("Mapping", self._show_mapping, "How the structure's residues lie on the sequence")
        self.domain = QLineEdit(placeholderText="All, or such as 21-44,172-216", toolTip="The residues to score")
        self.domain.editingFinished.connect(self._choose_domain)
        for box in (self.protein, self.source, self.chain):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for wide in (self.name, self.details, self.native, self.notes, self.methods):
            wide.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        for main in (self.predict, self.fold):
            main.setMinimumHeight(32)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

        content = QWidget()
        steps: list[Part] = [
            _heading("1  ALIGNMENT"),
            self.source,
            _heading("2  CONTACTS AND MODEL"),
            self.methods,
            row(self.predict, self.fold),
        ]
        judging: list[Part] = [
            _heading("3  NATIVE STRUCTURE"),
            self.native,
            row(self.load_native, self.mapping),
            row(self.chain),
            row("Domain", self.domain),
        ]
        results: list[Part] = [row(self.bar, self.cancel), self.stage, self.outlook, self.notes]
        content.setLayout(column(self.protein, self.name, self.details, *steps, *results, *judging, None, margin=10))
        self.setWidget(content)
        self.setMinimumWidth(250)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        workspace.replaced.connect(self._list_proteins)
        workspace.settings_changed.connect(self._show_settings)
        for signal in (
            workspace.record_changed,
            workspace.settings_changed,
            runner.changed,
            theme.changed,
            workspace.display_changed,
        ):
            signal.connect(self._refresh)
        runner.progressed.connect(self._progress)

    def _method_menu(self) -> QMenu:
        menu, group = TickMenu(self), ""
        for method in METHODS.values():
            if method.group != group:
                menu.addSection(group := method.group)
            action = self.method_actions[method.name] = menu.addAction(f"{method.name}\t{method.summary}")
            action.setCheckable(True)
            action.triggered.connect(self._choose_methods)
        return menu

    def _choose_methods(self) -> None:
        self._workspace.configure(
            methods=tuple(name for name, action in self.method_actions.items() if action.isChecked())
        )

    def _choose_source(self, key: str) -> None:
        kind, _, path = key.partition(":")
        if key == "alignment":
            self._additions.alignment()
        elif key == "database":
            if file := prompts.choose_file(self, "FASTA database"):
                self._additions.use_source(database=str(file.absolute()))
        elif key == "manage":
            self.manage_databases()
        elif key != "current":
            self._additions.use_source(**{"server": {"server": server_address()}, "none": {}}.get(key, {kind: path}))
        self._show_settings()

    def manage_databases(self) -> None:
        with prompts.reporting(self):
            DatabaseManager(self).exec()
        self._show_settings()

    def _choose_chain(self, chain: str) -> None:
        self._additions.change(chain=chain)
        self._refresh()

    def _choose_domain(self) -> None:
        if self.domain.isModified():
            self.domain.setModified(False)
            self._additions.change(domain=self.domain.text().strip())
            self._refresh()

    def _show_mapping(self) -> None:
        assert self._workspace.judge is not None and self._workspace.record is not None
        show_mapping(self, self._workspace.judge.native, self._workspace.record.target.sequence)

    def _list_proteins(self) -> None:
        fill(self.protein, {record.target.id: record.target.id for record in self._workspace.records}, "")
        self.protein.setVisible(self.protein.count() > 1)

    def _show_settings(self) -> None:
        search, methods = self._workspace.settings.search, self._workspace.settings.methods
        try:
            listed = {
                f"{'database' if each.kind == 'fasta' else 'hhblits_database'}:{each.path}": f"Search {each.name}"
                for each in databases().values()
            }
        except InputError:  # the manager explains
            listed = {}
        kind = next(
            (name for name in ("alignment", "server", "database", "hhblits_database") if getattr(search, name)), "none"
        )
        path = getattr(search, kind, "")
        options, current = (
            {"none": "None: the sequence alone"} | listed,
            kind if kind in ("none", "server") else f"{kind}:{path}",
        )
        if current not in options | _ACTIONS:
            name = "the example's database" if path == str(EXAMPLE_DATABASE) else Path(path).name
            options["current"], current = name if kind == "alignment" else f"Search {name}", "current"
        fill(self.source, options | _ACTIONS, current)
        self.methods.setText(f"{len(methods)} methods" if len(methods) > 2 else ", ".join(methods) or "Choose methods")
        for name, action in self.method_actions.items():
            action.setChecked(name in methods)

    def _progress(self, stage: str, fraction: float) -> None:
        if self._runner.running is not None:
            many = len(self._workspace.records) > 1
            self.stage.setText(
                (f"{self._workspace.records[self._runner.running].target.id}: " if many else "") + f"{stage}…"
            )
            self.bar.setRange(0, 1000 if fraction else 0)
            self.bar.setValue(round(1000 * fraction))

    def _show_outcome(self) -> None:
        workspace, runner, record, contacts = (
            self._workspace,
            self._runner,
            self._workspace.record,
            self._workspace.prediction,
        )
        assert record is not None
        lines = []
        if contacts and contacts.expected_precision:
            lines.append("Expected: {L/5:.0f}% at top L/5, {L:.0f}% at top L".format_map(contacts.expected_precision))
        if contacts and workspace.study and workspace.judge:
            lines.append(
                "Measured: {L/5:.0f}% at top L/5, {L:.0f}% at top L".format_map(
                    workspace.study.precision[contacts.method]
                )
            )
        self.outlook.setText(
            "\n".join([f"Long-range precision of {contacts.method}", *lines]) if contacts and lines else ""
        )
        notes = [runner.problems.get(workspace.index, ""), *record.failures.values()]
        notes += [note for each in (contacts, record.homologs, record.folding) if each for note in each.notes]
        self.notes.setText("\n\n".join(dict.fromkeys(filter(None, notes))))
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.WindowText, QColor(theme.colours.warning))
        self.notes.setPalette(palette)
        if not runner.busy:
            self.stage.setText("Cancelled." if runner.status.get(workspace.index) == "cancelled" else "")
        for each in (self.outlook, self.notes):
            each.setVisible(bool(each.text()))
        self.stage.setVisible(runner.busy or bool(self.stage.text()))

    def _refresh(self) -> None:
        workspace, record, judge, busy = (
            self._workspace,
            self._workspace.record,
            self._workspace.judge,
            self._runner.busy,
        )
        if record is None:
            return
        target, found = record.target, record.homologs
        self.protein.setCurrentIndex(workspace.index)
        self.name.setText(target.header.split()[0][:60])
        self.name.setToolTip(as_tip(target.header))
        depth = (
            f", {found.alignment.rows:,} rows, M_eff {found.m_eff:,.0f}" if found and found.alignment.rows > 1 else ""
        )
        self.details.setText("\n".join([*target.header[:160].split(None, 1)[1:], f"{len(target):,} residues{depth}"]))
        self.predict.setText("Predict all" if len(workspace.records) > 1 else "Predict")
        allow(
            self.predict,
            "A run is in progress." if busy else "" if workspace.settings.methods else "Choose a method first.",
        )
        queued = self._runner.is_queued(workspace.index)
        allow(
            self.fold,
            "This protein is in the queue."
            if queued
            else ""
            if workspace.prediction
            else "Predict or import contacts first.",
        )
        for each in (self.bar, self.cancel):
            each.setVisible(busy)
        self._show_outcome()
        self.native.setText(
            f"{judge.native.structure.name}: {judge.length} residues scored"
            if judge
            else "Optional. Load one to judge the prediction."
        )
        chains = (
            {
                each.id: f"Chain {each.id or '(unnamed)'}, {len(each.sequence)} residues"
                for each in record.structure.chains
            }
            if record.structure
            else {}
        )
        fill(self.chain, chains, judge.native.chain.id if judge else "")
        self.chain.setVisible(len(chains) > 1)
        allow(self.mapping, "" if judge else "Load a native structure first.")
        if not self.domain.isModified():
            self.domain.setText(record.domain)
