"""The protein, the methods and the buttons that start a run."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QFrame, QMenu, QPushButton, QScrollArea, QSizePolicy, QWidget

from contactscope.gui.commands.additions import Additions
from contactscope.gui.commands.runs import Runs
from contactscope.gui.commands.sources import Sources
from contactscope.gui.panel.domains import DomainControls
from contactscope.gui.panel.native import NativeControls
from contactscope.gui.panel.outcome import Outcome
from contactscope.gui.panel.source import SourceChoice
from contactscope.gui.state.runner import Runner
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import LIGHT
from contactscope.gui.widgets import Part, TickMenu, allow, as_tip, button, choice, column, fill, label
from contactscope.model.methods import METHODS

_PRIMARY = f"QPushButton:enabled {{ background: {LIGHT.blue}; color: white; border-radius: 4px; font-weight: bold }}"


def _heading(text: str) -> QWidget:
    heading = label(text, bold=True, muted=True, scale=0.9)
    heading.setContentsMargins(0, 8, 0, 0)
    return heading


class RunPanel(QScrollArea):
    """The steps of a job, from top to bottom."""

    def __init__(
        self, workspace: Workspace, runner: Runner, sources: Sources, additions: Additions, runs: Runs
    ) -> None:
        super().__init__(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        self._workspace = workspace
        self._runner = runner
        self.protein = choice({}, lambda _: workspace.show_record(self.protein.currentIndex()), "The protein to show")
        self.protein.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.name = label(bold=True, scale=1.2)
        self.details = label(muted=True)
        self.source, self.outcome = SourceChoice(workspace, sources), Outcome(workspace, runner)
        self.native, self.domains = NativeControls(workspace, additions), DomainControls(workspace, additions)
        self.methods = QPushButton(toolTip="Tick any number of methods")
        self.method_actions = dict[str, QAction]()
        self.methods.setMenu(self._method_menu())
        self.predict = button("Predict", runs.predict, "Align, then predict contacts")
        self.fold = button("Fold", runs.fold, "Folds the prediction that is above the map's diagonal")
        self.predict.setStyleSheet(_PRIMARY)
        for wide in (self.name, self.details, self.methods, self.fold):
            wide.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        for main in (self.predict, self.fold):
            main.setMinimumHeight(32)

        content = QWidget()
        parts: list[Part] = [self.protein, self.name, self.details, _heading("1  ALIGNMENT"), self.source]
        parts += [
            _heading("2  CONTACTS AND MODEL"),
            self.methods,
            self.predict,
            self.fold,
            self.domains,
            self.outcome,
        ]
        content.setLayout(column(*parts, _heading("3  NATIVE STRUCTURE"), self.native, None, margin=10))
        self.setWidget(content)
        self.setMinimumWidth(250)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        workspace.replaced.connect(self._list_proteins)
        workspace.settings_changed.connect(self._show_methods)
        for signal in (workspace.record_changed, workspace.settings_changed, workspace.display_changed, runner.changed):
            signal.connect(self._refresh)

    def _method_menu(self) -> QMenu:
        menu = TickMenu(self)
        group = ""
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

    def _list_proteins(self) -> None:
        fill(
            self.protein,
            {str(index): record.target.id for index, record in enumerate(self._workspace.records)},
            str(self._workspace.index),
        )
        self.protein.setVisible(self.protein.count() > 1)

    def _show_methods(self) -> None:
        methods = self._workspace.settings.methods
        self.methods.setText(f"{len(methods)} methods" if len(methods) > 2 else ", ".join(methods) or "Choose methods")
        for name, action in self.method_actions.items():
            action.setChecked(name in methods)

    def _refresh(self) -> None:
        workspace = self._workspace
        record = self._workspace.record
        busy = self._runner.busy
        if record is None:
            return
        target = record.target
        found = record.homologs
        if self.protein.count() != len(workspace.records):
            self._list_proteins()
        self.protein.setCurrentIndex(workspace.index)
        self.protein.setItemText(workspace.index, target.id)
        self.name.setText(target.header.split()[0][:60])
        self.name.setToolTip(as_tip(target.header))
        depth = (
            f", {found.alignment.rows:,} rows, M_eff {found.m_eff:,.0f}" if found and found.alignment.rows > 1 else ""
        )
        sizes = f"{len(target):,} residues{depth}"
        if target.is_complex:
            lengths = ", ".join(f"{chain.name} {len(chain.sequence):,}" for chain in target.chains)
            sizes = f"Chains: {lengths} residues"
            if found and depth:
                sizes += f"\nPaired rows: {len(found.alignment.paired_rows):,}, M_eff {found.m_eff:,.0f}"
        kept = [found.filter_summary] if found and found.filter_summary else []
        self.details.setText("\n".join([*target.header[:160].split(None, 1)[1:], sizes, *kept]))
        self.predict.setText("Predict all" if len(workspace.records) > 1 else "Predict")
        allow(
            self.predict,
            "A run is in progress." if busy else "" if workspace.settings.methods else "Choose a method first.",
        )
        what = "Fold the domain" if record.domain else "Fold"
        self.fold.setText(f"{what} from {workspace.display.upper}" if workspace.prediction else what)
        unpredicted = "" if workspace.prediction else "Predict or import contacts first."
        allow(self.fold, "This protein is in the queue." if self._runner.is_queued(workspace.index) else unpredicted)
