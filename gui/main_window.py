"""Puts the views together."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QSplitter, QStackedWidget, QWidget

from contactscope.gui.commands.additions import Additions
from contactscope.gui.commands.comparisons import Comparisons
from contactscope.gui.commands.documents import Documents
from contactscope.gui.commands.edits import Edits, Item
from contactscope.gui.commands.exports import Exports
from contactscope.gui.commands.runs import Runs
from contactscope.gui.commands.sources import Sources
from contactscope.gui.commands.structures import Structures
from contactscope.gui.menus import Commands, Menus, Views
from contactscope.gui.panel.project_panel import ProjectPanel
from contactscope.gui.panel.project_tree import ProjectTree
from contactscope.gui.panel.run_panel import RunPanel
from contactscope.gui.state import preferences
from contactscope.gui.state.background import Background
from contactscope.gui.state.runner import Runner
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.views.alignment.view import AlignmentView
from contactscope.gui.views.base import View
from contactscope.gui.views.comparison.view import ComparisonView
from contactscope.gui.views.figures.chords import ChordView
from contactscope.gui.views.figures.figure import Figure
from contactscope.gui.views.log_panel import LogPanel
from contactscope.gui.views.map.contact_map import ContactMapView
from contactscope.gui.views.mutations.view import MutationsView
from contactscope.gui.views.search import ResidueSearch
from contactscope.gui.views.sequence import SequenceStrip
from contactscope.gui.views.structure.view import StructureView
from contactscope.gui.views.tables.contacts import ContactTable
from contactscope.gui.views.tables.evaluation import EvaluationView
from contactscope.gui.views.tables.proteins import ProteinsView
from contactscope.gui.views.tables.restraints import RestraintsView
from contactscope.gui.views.tables.structures import StructureList
from contactscope.gui.views.tracks import track_key
from contactscope.gui.views.welcome import Welcome
from contactscope.gui.widgets import Tabs, column, splitter
from contactscope.model.fingerprint import ALIGNMENT, FOLDING
from contactscope.reports.analysis import key_of
from contactscope.tasks.parts import Sort


class MainWindow(QMainWindow):
    """One project's window."""

    def __init__(self) -> None:
        super().__init__(acceptDrops=True)
        workspace = self.workspace = Workspace(preferences.remembered_settings())
        self.runner = Runner(workspace)
        self.additions = Additions(self, workspace)
        self.structures = Structures(self, workspace, self.additions)
        self.sources = Sources(self, workspace)
        self.exports = Exports(self, workspace)
        self.documents = Documents(self, workspace, self.runner, self.additions, self.sources)
        self.runs = Runs(self, workspace, self.runner)
        self.comparisons = Comparisons(self, workspace)
        self.edits = Edits(self, workspace, self.runner, self.additions, self.structures)

        self.welcome = Welcome(self.documents, self.comparisons)
        self.panel = RunPanel(workspace, self.runner, self.sources, self.additions, self.runs)
        self.map = ContactMapView(workspace, self.additions)
        self.evaluation = EvaluationView(workspace)
        self.alignment = AlignmentView(workspace, self.sources)
        self.chords = ChordView(workspace)
        self.structure = StructureView(workspace, self.structures)
        self.table = ContactTable(workspace)
        self.proteins = ProteinsView(workspace, self.runner, self.runs.predict, self.additions)
        self.structure_list = StructureList(workspace, self.structures)
        self.comparison = ComparisonView(workspace, self.comparisons)
        self.restraints = RestraintsView(workspace, self.documents.restraints)
        self.mutations = MutationsView(workspace, self.additions, self.runs.score_mutations)
        self.search = ResidueSearch(workspace)
        self.sequence = SequenceStrip(workspace)
        self.tree = ProjectTree(workspace, self.runner)
        self.project_panel = ProjectPanel(self.tree)
        pairs = QWidget()
        pairs.setLayout(column(self.search, self.table))
        tabs = {"Contact map": self.map, "Evaluation": self.evaluation, "Alignment": self.alignment}
        tabs |= {"Chords": self.chords, "Proteins": self.proteins, "Structures": self.structure_list}
        tabs |= {"Compare": self.comparison, "Mutations": self.mutations, "Restraints": self.restraints}
        self.tabs = Tabs(tabs)
        down, across = Qt.Orientation.Vertical, Qt.Orientation.Horizontal
        left = splitter(down, {self.project_panel: 190, self.panel: 510})
        side = splitter(down, {self.structure: 430, pairs: 240})
        views_beside = splitter(across, {self.tabs: 650, side: 400})
        work = splitter(down, {views_beside: 660, self.sequence: self.sequence.usual_height})
        work.setContentsMargins(0, 6, 6, 0)
        main = splitter(across, {left: 280, work: 1060})
        for divider, stretches in ((main, (0, 1)), (work, (1, 0)), (views_beside, (3, 2))):
            for place, stretch in enumerate(stretches):
                divider.setStretchFactor(place, stretch)
        self._splitters = {"left": left, "right": side, "views": views_beside, "work": work, "columns": main}
        self._usual_sizes: dict[QSplitter, QByteArray] = {}
        self._filling: QWidget | None = None
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(main)
        self.setCentralWidget(self._pages)

        self.log = LogPanel()
        self.log_dock = QDockWidget("Log", objectName="log")
        self.log_dock.setWidget(self.log)
        self.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, self.log_dock)
        self.log_dock.hide()
        self.log.logged.connect(self._show_status)
        self.statusBar()

        commands = Commands(
            self.documents,
            self.sources,
            self.additions,
            self.structures,
            self.runs,
            self.exports,
            self.comparisons,
            self.edits,
        )
        views = Views(
            self.panel,
            self.tabs,
            self.map,
            self.proteins,
            self.structure_list,
            self.search,
            self.log_dock,
            self.tree,
            self.structure,
            self.table.table,
            self.visible_figures,
        )
        self.menus = Menus(self, workspace, self.runner, commands, views)
        self.project_panel.offer(self.menus.actions)
        self.tree.chosen.connect(self._show_item)
        self.tabs.currentChanged.connect(lambda tab: workspace.look_at(tab=tab))
        workspace.replaced.connect(lambda: self.tabs.setCurrentIndex(workspace.viewpoint.tab))
        workspace.compared.connect(lambda: self.tabs.setCurrentWidget(self.comparison))
        workspace.loaded.connect(lambda part: self._show_item(Item(workspace.index, part)))
        self.comparison.entered.connect(lambda: self.tabs.setCurrentWidget(self.map))
        changes = (
            workspace.replaced,
            workspace.edited,
            workspace.saved,
            workspace.record_changed,
            workspace.settings_changed,
            workspace.display_changed,
            self.runner.changed,
            self.tabs.currentChanged,
            self.structure.maximised,
            self.structure.drawn,
            self.tree.itemSelectionChanged,
        )
        workspace.history.indexChanged.connect(self._refresh)
        for signal in changes:
            signal.connect(self._refresh)
        self._restore_layout()
        self._refresh()

    def _show_status(self, text: str) -> None:
        self.statusBar().showMessage(text, 8000)

    def visible_figures(self) -> dict[str, Figure]:
        """Returns the figures that are on screen, by title."""
        current = self.tabs.currentWidget()
        if current is self.comparison:
            views: list[View] = [self.comparison]
        else:
            views = [view for view in (current, self.structure) if isinstance(view, View) and view.isVisible()]
        return {name: figure for view in views if not view.missing() for name, figure in view.figures.items()}

    def _show_item(self, item: Item) -> None:
        """Shows a protein, and brings the chosen part of it into view."""
        workspace = self.workspace
        if item.protein != workspace.index:
            self.additions.show_protein(item.protein)
        if item.part is None:
            return
        sort, name = item.part
        if sort == Sort.STRUCTURE:
            structures = workspace.records[item.protein].structures
            self.additions.show_in_3d(next(key_of(structure) for structure in structures if structure.name == name))
        elif sort == Sort.RESTRAINTS:
            self.restraints.show_list(name)
            self.tabs.setCurrentWidget(self.restraints)
        elif sort == Sort.SCAN:
            self.mutations.show_scan(name)
            self.tabs.setCurrentWidget(self.mutations)
        elif sort == Sort.TRACK:
            workspace.show(colouring=track_key(name))
        elif name == ALIGNMENT:
            self.tabs.setCurrentWidget(self.alignment)
        elif name == FOLDING:
            workspace.show(model=0)
        else:
            workspace.show(upper=name)
            if self.tabs.currentWidget() is self.alignment:
                self.tabs.setCurrentWidget(self.map)

    def _fill_window_with(self, part: QWidget | None) -> None:
        """Hides all else; or with None, brings everything back as large as it was."""
        if part is self._filling:
            return
        if self._filling is None:
            self._usual_sizes = {divider: divider.saveState() for divider in self._splitters.values()}
        self._filling = part
        for divider, sizes in self._usual_sizes.items():
            for child in map(divider.widget, range(divider.count())):
                assert child is not None
                child.setHidden(part is not None and not child.isAncestorOf(part))
            if part is None:
                divider.restoreState(sizes)
        if part is self.structure:
            self.structure.molecule.setFocus()

    def _arrange(self) -> None:
        """The Compare tab has the whole window, and is the only one while there is no protein."""
        workspace = self.workspace
        if workspace.comparison and not workspace.record:
            self.tabs.setCurrentWidget(self.comparison)
        for tab in set(range(self.tabs.count())) - {self.tabs.indexOf(self.comparison)}:
            self.tabs.setTabEnabled(tab, bool(workspace.record) or not workspace.comparison)
        is_wanted = self.tabs.currentWidget() is self.restraints or bool(
            workspace.record and workspace.record.restraints
        )
        self.tabs.setTabVisible(self.tabs.indexOf(self.restraints), is_wanted)
        is_comparing = self.tabs.currentWidget() is self.comparison
        if is_comparing or not workspace.structure:
            self.structure.maximise.setChecked(False)
        self._fill_window_with(
            self.tabs if is_comparing else self.structure if self.structure.maximise.isChecked() else None
        )
        self._pages.setCurrentIndex(int(workspace.is_open))

    def _refresh(self) -> None:
        workspace = self.workspace
        self._arrange()
        name = (
            workspace.path.stem.replace("[*]", "")
            if workspace.path
            else workspace.record and workspace.record.target.id
        )
        self.setWindowTitle(f"{name}[*] – ContactScope" if name else "ContactScope[*]")
        self.setWindowModified(workspace.unsaved)
        self.menus.refresh()

    def _restore_layout(self) -> None:
        store = preferences.store()
        self.resize(self.screen().availableSize().boundedTo(QSize(1360, 820)))
        restorers = {"geometry": self.restoreGeometry, "docks": self.restoreState}
        for key, restore in (
            restorers | {name: divider.restoreState for name, divider in self._splitters.items()}
        ).items():
            if isinstance(state := store.value(key), QByteArray):
                restore(state)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.workspace.recheck()  # the user may be back from editing an alignment
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.documents.release():
            event.ignore()
            return
        store = preferences.store()
        store.setValue("geometry", self.saveGeometry())
        store.setValue("docks", self.saveState())
        if self.panel.isVisible():
            for name, divider in self._splitters.items():
                store.setValue(name, divider.saveState())
        preferences.remember_settings(self.workspace.own_settings)
        self.log.detach()
        self.workspace.history.indexChanged.disconnect(
            self._refresh
        )  # it is emitted once more as the stack is destroyed
        for work in self.findChildren(Background):
            work.stop()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        QTimer.singleShot(0, self, lambda: self.documents.open_all(paths))  # lets the file manager go first
