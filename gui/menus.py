"""The menu bar. Each action carries the reason why it may be unavailable."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QTabWidget, QWidget

from contactscope.gui.commands.additions import Additions
from contactscope.gui.commands.comparisons import Comparisons
from contactscope.gui.commands.documents import Documents
from contactscope.gui.commands.edits import Edits
from contactscope.gui.commands.exports import RR_FORMS, Exports
from contactscope.gui.commands.runs import Runs
from contactscope.gui.commands.sources import Sources
from contactscope.gui.commands.structures import Structures
from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.information import show_about
from contactscope.gui.dialogs.manual import Manual
from contactscope.gui.dialogs.settings import edit_settings
from contactscope.gui.panel.project_tree import ProjectTree
from contactscope.gui.panel.run_panel import RunPanel
from contactscope.gui.state import preferences
from contactscope.gui.state.runner import Runner
from contactscope.gui.state.workspace import NO_RESIDUES, Workspace
from contactscope.gui.theme import theme
from contactscope.gui.views.figures.figure import Figure
from contactscope.gui.views.map.contact_map import ContactMapView
from contactscope.gui.views.search import ResidueSearch
from contactscope.gui.views.sequence import SequenceStrip
from contactscope.gui.views.structure.view import StructureView
from contactscope.gui.views.tables.proteins import ProteinsView
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import allow, as_title
from contactscope.reports.forms import CONTACT_FORMS, MODEL_FORMS

Need = Callable[[], str]
"""Says what is lacking, or nothing."""


class Commands(NamedTuple):
    """What the menus call."""

    documents: Documents
    sources: Sources
    additions: Additions
    structures: Structures
    runs: Runs
    exports: Exports
    comparisons: Comparisons
    edits: Edits


class Views(NamedTuple):
    """The parts of the window that the menus act on."""

    panel: RunPanel
    tabs: QTabWidget
    map: ContactMapView
    proteins: ProteinsView
    structures: QWidget
    search: ResidueSearch
    log: QDockWidget
    tree: ProjectTree
    structure: StructureView
    pairs: Table
    visible_figures: Callable[[], dict[str, Figure]]


class Menus:
    """Fills a window's menu bar. `actions` holds every action by its title."""

    def __init__(
        self, window: QMainWindow, workspace: Workspace, runner: Runner, commands: Commands, views: Views
    ) -> None:
        self._window = window
        self._workspace = workspace
        self._runner = runner
        self._commands = commands
        self._views = views
        self._needs: dict[QAction, Need] = {}
        self.actions: dict[str, QAction] = {}
        self._protein = self._need(lambda: workspace.record, "Open a protein first.")
        self._file_menu()
        self._edit_menu()
        self._export_menu()
        self._run_menu()
        self._view_menu()
        help_menu = self._menu("&Help")
        self._add(help_menu, "Manual", self._show_manual, "F1")
        self._add(help_menu, "About ContactScope", lambda: show_about(window, workspace.settings.source.hhblits))

    @cached_property
    def manual(self) -> Manual:
        """Made when first asked for."""
        return Manual(self._window)

    def _show_manual(self) -> None:
        self.manual.show()
        self.manual.raise_()

    @staticmethod
    def _need(met: Callable[[], object], otherwise: str) -> Need:
        return lambda: "" if met() else otherwise

    def _menu(self, title: str) -> QMenu:
        menu = QMenu(title, self._window, toolTipsVisible=True)
        self._window.menuBar().addMenu(menu)
        return menu

    def _add(
        self, menu: QMenu, title: str, do: Callable[[], object], keys: str = "", need: Need | None = None
    ) -> QAction:
        def run() -> None:
            with prompts.reporting(self._window):
                do()

        action = self.actions[title] = QAction(title, self._window, shortcut=QKeySequence(keys))
        action.triggered.connect(run)
        menu.addAction(action)
        if need:
            self._needs[action] = need
        return action

    def refresh(self) -> None:
        """Enables each action that can be used now."""
        for action, need in self._needs.items():
            allow(action, need())
        history = self._workspace.history
        for title, text in (("Undo", history.undoText()), ("Redo", history.redoText())):
            self.actions[title].setText(as_title(f"{title} {text[:1].lower()}{text[1:60]}".strip()))

    def _file_menu(self) -> None:
        documents = self._commands.documents
        additions = self._commands.additions
        menu = self._menu("&File")
        self._add(menu, "Open…", documents.open, "Ctrl+O")
        self._add(menu, "Open a folder…", documents.open_folder, "Ctrl+Shift+O")
        self._add(menu, "Open a folder of models as an ensemble…", documents.open_ensemble)
        self.recent = menu.addMenu("Open recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self._add(menu, "Paste a sequence or an id…", documents.paste, "Ctrl+N")
        self._add(menu, "Open example", documents.open_example)
        menu.addSeparator()
        self._add(menu, "Load a native structure…", additions.native, "Ctrl+L", self._protein)
        self._add(menu, "Add a structure…", self._add_structure, "Ctrl+Shift+L", self._protein)
        self._add(menu, "Import contacts…", additions.contacts, "Ctrl+I", self._protein)
        self._add(menu, "Add cross-links or NMR restraints…", documents.restraints.add, need=self._protein)
        self._add(menu, "Add a scan of mutations…", additions.scan, need=self._protein)
        self._add(menu, "Add tracks from a CSV file…", additions.tracks, need=self._protein)
        menu.addSeparator()
        anything = self._need(lambda: self._workspace.is_open, "Open a protein first.")
        self._add(menu, "Save", documents.save, "Ctrl+S", anything)
        self._add(menu, "Save as…", partial(documents.save, choose=True), "Ctrl+Shift+S", anything)
        self._add(menu, "Close the project", documents.close, "Ctrl+W", anything)
        menu.addSeparator()
        self._add(menu, "Quit", self._window.close, "Ctrl+Q")

    def _edit_menu(self) -> None:
        workspace = self._workspace
        edits = self._commands.edits
        tree = self._views.tree
        menu = self._menu("&Edit")
        self._add(menu, "Undo", partial(edits.undo, -1), "Ctrl+Z", partial(edits.why_not_undone, -1))
        redo = self._add(menu, "Redo", partial(edits.undo, 0), need=partial(edits.why_not_undone, 0))
        redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        menu.addSeparator()
        self._add(menu, "Copy", self._copy, "Ctrl+C", self._need(lambda: workspace.is_open, "Open a protein first."))
        menu.addSeparator()

        def selection() -> str:
            return edits.why_locked(tree.selected)

        self._add(menu, "Rename…", lambda: edits.ask_to_rename(tree.selected[0]), "F2", selection)
        self._add(menu, "Duplicate the protein", edits.duplicate, "Ctrl+D", self._protein)
        delete = self._add(menu, "Delete", lambda: edits.delete(tree.selected), need=selection)
        delete.setShortcuts([QKeySequence("Del"), QKeySequence("Ctrl+Backspace")])
        delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)  # elsewhere it would seem to mean a table's rows
        menu.addSeparator()
        idle = self._need(
            lambda: workspace.record and not self._runner.is_queued(workspace.index),
            "Needs a protein that is not running.",
        )
        self._add(menu, "Numbering…", self._commands.structures.renumber, need=idle)

    def _copy(self) -> None:
        """Copies from the table or the sequence that the user is in; or else the selected pairs."""
        focus = self._window.focusWidget()
        if isinstance(focus, Table | SequenceStrip):
            focus.copy()
        elif self._views.pairs.isVisible():
            self._views.pairs.copy()

    def _list_tables(self) -> None:
        self.tables.clear()
        for table in self._window.findChildren(Table):
            if table.isVisible():
                self.tables.addAction(f"{table.title}…", table.export)
        if self.tables.isEmpty():
            self.tables.addAction("No table is on view").setEnabled(False)

    def _add_structure(self) -> None:
        self._views.tabs.setCurrentWidget(self._views.structures)
        self._commands.structures.add()

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in preferences.recent_files():
            self.recent.addAction(as_title(str(path)), partial(self._commands.documents.open, path))
        if self.recent.isEmpty():
            self.recent.addAction("No files yet").setEnabled(False)

    def _export_menu(self) -> None:
        views = self._views
        workspace = self._workspace
        exports = self._commands.exports
        menu = self._menu("&Export")
        shown = self._need(views.visible_figures, "Open a tab that shows a figure.")
        self._add(menu, "Figure…", lambda: exports.figure(views.visible_figures()), "Ctrl+Shift+E", shown)
        self.tables = menu.addMenu("A table on view, as CSV")
        self.tables.aboutToShow.connect(self._list_tables)
        menu.addSeparator()
        predicted = self._need(lambda: workspace.prediction, "Predict contacts first.")
        self._add(menu, "CASP RR…", exports.rr, "Ctrl+E", predicted)
        for form, export in CONTACT_FORMS.items():
            if form not in RR_FORMS:
                self._add(menu, f"{export.title}…", partial(exports.contacts, form), need=predicted)
        menu.addSeparator()
        scored = self._need(lambda: workspace.effects, "Predict with fusion first.")
        self._add(menu, "Mutations as a table…", exports.mutations, need=scored)
        self._add(
            menu,
            "Alignment…",
            exports.alignment,
            need=self._need(lambda: workspace.record and workspace.record.homologs, "Predict first."),
        )
        folded = self._need(
            lambda: workspace.record and workspace.display.model < len(workspace.record.models),
            "Fold first, and show one of those models.",
        )
        for form, model_export in MODEL_FORMS.items():
            self._add(menu, f"{model_export.title}…", partial(exports.model, form), need=folded)
        superposed = self._need(
            lambda: not folded() and not views.structure.is_drawing and workspace.superposed,
            "Show a model that was folded here, with another structure superposed on it.",
        )
        self._add(
            menu, "Model as superposed…", lambda: exports.model("pdb", workspace.superposed[0][1]), need=superposed
        )
        menu.addSeparator()
        checked = self._need(lambda: workspace.validation, "Needs a structure, and a fusion prediction.")
        self._add(menu, "Support as B-factors…", lambda: exports.support(".pdb"), need=checked)
        self._add(menu, "Support as a table…", lambda: exports.support(".csv"), need=checked)
        self._add(
            menu,
            "Summary of all proteins…",
            lambda: exports.summary(views.proteins.whole_columns()),
            need=self._protein,
        )
        menu.addSeparator()
        compared = self._need(lambda: workspace.comparison, "Compare methods first.")
        self._add(menu, "Comparison as a table…", partial(exports.comparison, "targets.csv"), need=compared)
        self._add(menu, "Comparison as a report…", partial(exports.comparison, "report.html"), need=compared)

    def _run_menu(self) -> None:
        commands = self._commands
        panel = self._views.panel
        workspace = self._workspace
        menu = self._menu("&Run")
        ready = self._need(
            lambda: workspace.record and panel.predict.isEnabled(),
            "Needs a method, and a protein that is not running.",
        )
        foldable = self._need(lambda: workspace.record and panel.fold.isEnabled(), "Needs a finished prediction.")
        self._add(menu, "Predict", commands.runs.predict, "Ctrl+R", ready)
        self._add(
            menu,
            "Predict all",
            commands.runs.predict_all,
            need=self._need(
                lambda: workspace.record and panel.predict_all.isEnabled(),
                "Needs a sequence, a method and no run in progress.",
            ),
        )
        self._add(menu, "Find related sequences only", commands.runs.align, need=ready)
        self._add(menu, "Fold", commands.runs.fold, "Ctrl+Shift+R", foldable)
        self._add(menu, "Fold with options…", commands.runs.fold_with_options, "Ctrl+Shift+F", foldable)
        self._add(menu, "Change the sequence…", commands.runs.change_sequence, need=ready)
        joinable = self._need(lambda: len(workspace.records) > 1, "Needs two proteins or more in the project.")
        self._add(menu, "Join proteins…", commands.additions.join, need=joinable)
        several = self._need(
            lambda: workspace.record and len(workspace.record.predictions) > 1, "Needs two results or more."
        )
        self._add(menu, "Consensus…", commands.additions.consensus, need=several)
        self._add(menu, "Compare methods…", commands.comparisons.compare, "Ctrl+Shift+C")
        self._add(
            menu,
            "Cancel",
            self._runner.cancel,
            "Ctrl+.",
            self._need(lambda: self._runner.busy, "Nothing is running."),
        )
        menu.addSeparator()
        self._add(menu, "Databases…", panel.source.manage_databases)
        self._add(menu, "Settings…", lambda: edit_settings(self._window, workspace, commands.sources), "Ctrl+,")

    def _view_menu(self) -> None:
        views = self._views
        menu = self._menu("&View")
        for index in range(views.tabs.count()):
            self._add(
                menu,
                views.tabs.tabText(index) + " tab",
                partial(views.tabs.setCurrentIndex, index),
                f"Ctrl+{index + 1}",
                self._protein,
            )
        menu.addSeparator()
        self._add(menu, "Find residues", views.search.begin, "Ctrl+F", self._protein)
        self._add(menu, "Whole map", views.map.show_all, "Ctrl+0", self._protein)
        self._add(menu, "Select nothing", lambda: self._workspace.find(NO_RESIDUES), "Esc", self._protein)
        shown_in_3d = self._need(lambda: self._workspace.structure, "Fold, or add a structure.")
        self._add(menu, "Maximise the 3D view", views.structure.maximise.toggle, "F11", shown_in_3d)
        menu.addAction(views.log.toggleViewAction())
        menu.addSeparator()
        themes = QActionGroup(self._window)
        for name in ("system", "light", "dark"):
            action = themes.addAction(self._add(menu, f"{name.title()} theme", partial(self._choose_theme, name)))
            action.setCheckable(True)
            action.setChecked(preferences.store().value("theme", "system") == name)

    @staticmethod
    def _choose_theme(name: str) -> None:
        preferences.store().setValue("theme", name)
        theme.apply(name)
