"""The protein, the methods and the buttons that start a run."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QScrollArea, QSizePolicy, QWidget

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
from contactscope.gui.widgets import Part, TickMenu, allow, as_tip, as_title, button, choice, column, fill, label, row
from contactscope.model.methods import BY_PAPER, METHODS, NETWORKS
from contactscope.model.target import Target
from contactscope.tasks.copies import copy_count, possible_counts

_PRIMARY = f"QPushButton:enabled {{ background: {LIGHT.blue}; color: white; border-radius: 4px; font-weight: bold }}"
_COPIES_TIP = "How many copies of each chain to predict and fold together: 2 for a homodimer"
_OLIGOMERS = ("monomer", "dimer", "trimer", "tetramer", "pentamer", "hexamer")


def _heading(text: str) -> QWidget:
    heading = label(text, bold=True, muted=True, scale=0.9)
    heading.setContentsMargins(0, 4, 0, 0)
    return heading


class RunPanel(QScrollArea):
    """The steps of a job, from top to bottom."""

    def __init__(
        self, workspace: Workspace, runner: Runner, sources: Sources, additions: Additions, runs: Runs
    ) -> None:
        super().__init__(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        self._workspace = workspace
        self._runner = runner
        self.details = label(muted=True)
        self.source, self.outcome = SourceChoice(workspace, sources), Outcome(workspace, runner)
        self.native, self.domains = NativeControls(workspace, additions), DomainControls(workspace, additions)
        self.methods = QPushButton(toolTip="Tick any number of methods")
        self.method_actions = dict[str, QAction]()
        self.methods.setMenu(self._method_menu())
        self.predict = button("Predict", runs.predict, "Finds related sequences, and then predicts contacts")
        self.predict_all = button("Predict all", runs.predict_all, "Every protein of the project, one after another")
        self.fold = button("Fold", runs.fold, "Folds the prediction that is above the map's diagonal")
        self.copies = choice({}, lambda count: additions.choose_copies(int(count)), _COPIES_TIP)
        self.predict.setStyleSheet(_PRIMARY)
        for wide in (self.details, self.methods, self.fold):
            wide.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        for main in (self.predict, self.predict_all, self.fold):
            main.setMinimumHeight(30)

        content = QWidget()
        parts: list[Part] = [self.details, _heading("1  ALIGNMENT"), self.source]
        parts += [
            _heading("2  CONTACTS AND MODEL"),
            self.methods,
            row("Copies", self.copies, None),
            row(self.predict, self.predict_all),
            self.fold,
            self.domains,
            self.outcome,
        ]
        content.setLayout(column(*parts, _heading("3  NATIVE STRUCTURE"), self.native, None, margin=6))
        self.setWidget(content)
        self.setMinimumWidth(250)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        workspace.settings_changed.connect(self._show_methods)
        for signal in (workspace.record_changed, workspace.settings_changed, workspace.display_changed, runner.changed):
            signal.connect(self._refresh)

    def _method_menu(self) -> QMenu:
        """Returns the two networks, with the papers' methods under More."""
        menu = TickMenu(self)
        more = TickMenu("More", self)

        def add(name: str, parent: TickMenu) -> None:
            title = f"{name}\t{METHODS[name].summary}"
            self.method_actions[name] = parent.add_tick(title, False, lambda _: self._choose_methods())

        for method in METHODS.values():
            if method.group == NETWORKS:
                add(method.name, menu)
        for paper, names in BY_PAPER.items():
            more.addSection(paper)
            for name in names:
                add(name, more)
        menu.addMenu(more)
        return menu

    def _choose_methods(self) -> None:
        self._workspace.configure(methods=tuple(name for name in METHODS if self.method_actions[name].isChecked()))

    def _show_methods(self) -> None:
        methods = self._workspace.settings.methods
        self.methods.setText(f"{len(methods)} methods" if len(methods) > 2 else ", ".join(methods) or "Choose methods")
        for name, action in self.method_actions.items():
            action.setChecked(name in methods)

    def _show_copies(self, target: Target) -> None:
        count = copy_count(target)
        is_one_protein = count == len(target.chains)
        counts = {
            str(number): f"{number}, a {_OLIGOMERS[number - 1]}" if is_one_protein else f"{number} of each chain"
            for number in possible_counts(target)
        }
        fill(self.copies, counts if count else {"": "as in the file"}, str(count))
        allow(self.copies, "" if count and len(counts) > 1 else "No other number of copies is possible here.")

    def _refresh(self) -> None:
        workspace = self._workspace
        record = self._workspace.record
        if record is None:
            return
        target = record.target
        found = record.homologs
        self.details.setToolTip(as_tip(target.header))
        depth = f", {found.alignment.rows:,} sequences aligned" if found and found.alignment.rows > 1 else ""
        sizes = f"{len(target):,} residues{depth}"
        if target.is_complex:
            lengths = ", ".join(f"{chain.name} {len(chain.sequence):,}" for chain in target.chains)
            sizes = f"Chains: {lengths} residues"
            if found and depth:
                paired = f"Paired rows: {len(found.alignment.paired_rows):,}"
                sizes += "\n" + (depth.removeprefix(", ") if copy_count(target) == len(target.chains) else paired)
        kept = [found.filter_summary] if found and found.filter_summary else []
        self.details.setText("\n".join([*target.header[:160].split(None, 1)[1:], sizes, *kept]))
        self._show_copies(target)
        queued = "This protein is in the queue." if self._runner.is_queued(workspace.index) else ""
        unchosen = "" if workspace.settings.methods else "Choose a method first."
        allow(self.predict, queued or unchosen)
        allow(self.predict_all, "A run is in progress." if self._runner.busy else unchosen)
        self.predict_all.setVisible(len(workspace.records) > 1)
        what = "Fold the domain" if record.domain else "Fold"
        self.fold.setText(
            as_title(f"{what} from {source.title or source.method}") if (source := workspace.prediction) else what
        )
        unpredicted = "" if workspace.prediction else "Predict or import contacts first."
        allow(self.fold, queued or unpredicted)
