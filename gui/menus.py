"""The menu bar. Each action carries the reason why it may be unavailable."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from engine.pipeline.export import EXPORTS
from gui.dialogs import prompts
from gui.dialogs.information import show_about
from gui.dialogs.settings import edit_settings
from gui.state import preferences
from gui.state.workspace import NO_PAIRS
from gui.theme import theme
from gui.widgets import allow

if TYPE_CHECKING:
    from gui.main_window import MainWindow

Need = Callable[[], str]
"""Says what is lacking, or nothing."""


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window, self._needs = window, dict[QAction, Need]()
        self.actions: dict[str, QAction] = {}
        self._protein = self._need(lambda: window.workspace.record, "Open a sequence first.")
        self._file_menu()
        self._export_menu()
        self._run_menu()
        self._view_menu()
        self._add(
            self._menu("&Help"),
            "About ContactScope",
            lambda: show_about(window, window.workspace.settings.search.hhblits),
        )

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
        for action, need in self._needs.items():
            allow(action, need())

    def _file_menu(self) -> None:
        window, documents, menu = self._window, self._window.documents, self._menu("&File")
        self._add(menu, "Open…", documents.open, "Ctrl+O")
        self.recent = menu.addMenu("Open recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self._add(menu, "Paste a sequence…", documents.paste, "Ctrl+N")
        self._add(menu, "Open example", documents.open_example)
        menu.addSeparator()
        self._add(menu, "Load a native structure…", window.additions.native, "Ctrl+L", self._protein)
        self._add(menu, "Import contacts…", window.additions.contacts, "Ctrl+I", self._protein)
        menu.addSeparator()
        self._add(menu, "Save", documents.save, "Ctrl+S", self._protein)
        self._add(menu, "Save as…", partial(documents.save, choose=True), "Ctrl+Shift+S", self._protein)
        menu.addSeparator()
        self._add(menu, "Quit", window.close, "Ctrl+Q")

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in preferences.recent_files():
            self.recent.addAction(str(path).replace("&", "&&"), partial(self._window.documents.open, path))
        if self.recent.isEmpty():
            self.recent.addAction("No files yet").setEnabled(False)

    def _export_menu(self) -> None:
        window = self._window
        workspace = self._window.workspace
        exports = self._window.exports
        menu = self._menu("&Export")
        shown = self._need(window.visible_figures, "Open a tab that shows a figure.")
        self._add(menu, "Figure…", lambda: exports.figure(window.visible_figures()), "Ctrl+Shift+E", shown)
        menu.addSeparator()
        predicted = self._need(lambda: workspace.prediction, "Predict contacts first.")
        distances = self._need(
            lambda: workspace.prediction and workspace.prediction.distogram,
            "Only the fusion methods predict distances.",
        )
        for form, export in EXPORTS.items():
            self._add(
                menu,
                f"{export.title}…",
                partial(exports.contacts, form),
                "Ctrl+E" * (form == "rr"),
                distances if form == "rmode2" else predicted,
            )
        menu.addSeparator()
        self._add(
            menu,
            "Alignment…",
            exports.alignment,
            need=self._need(lambda: workspace.record and workspace.record.homologs, "Predict first."),
        )
        folded = self._need(lambda: workspace.record and workspace.record.folding, "Fold first.")
        self._add(menu, "Model as PDB…", lambda: exports.model(window.structure.rank, ".pdb"), need=folded)
        self._add(menu, "Model as mmCIF…", lambda: exports.model(window.structure.rank, ".cif"), need=folded)
        self._add(
            menu, "Summary of all proteins…", lambda: exports.summary(window.proteins.columns()), need=self._protein
        )

    def _run_menu(self) -> None:
        window, workspace, menu = self._window, self._window.workspace, self._menu("&Run")
        ready = self._need(
            lambda: workspace.record and window.panel.predict.isEnabled(),
            "Needs a sequence, a method and no run in progress.",
        )
        foldable = self._need(
            lambda: workspace.record and window.panel.fold.isEnabled(), "Needs a finished prediction."
        )
        self._add(menu, "Predict", window.runs.predict, "Ctrl+R", ready)
        self._add(menu, "Fold", window.runs.fold, "Ctrl+F", foldable)
        self._add(menu, "Fold with options…", window.runs.fold_with_options, "Ctrl+Shift+F", foldable)
        several = self._need(
            lambda: workspace.record and len(workspace.record.contacts) > 1, "Needs two results or more."
        )
        self._add(menu, "Consensus…", window.additions.consensus, need=several)
        self._add(
            menu,
            "Cancel",
            window.runner.cancel,
            "Ctrl+.",
            self._need(lambda: window.runner.busy, "Nothing is running."),
        )
        menu.addSeparator()
        self._add(menu, "Databases…", window.panel.source.manage_databases)
        self._add(menu, "Settings…", lambda: edit_settings(window, workspace), "Ctrl+,")

    def _view_menu(self) -> None:
        window, menu = self._window, self._menu("&View")
        for index in range(window.tabs.count()):
            self._add(
                menu,
                window.tabs.tabText(index) + " tab",
                partial(window.tabs.setCurrentIndex, index),
                f"Ctrl+{index + 1}",
                self._protein,
            )
        menu.addSeparator()
        self._add(menu, "Whole map", window.map.show_all, "Ctrl+0", self._protein)
        self._add(menu, "Select nothing", lambda: window.workspace.select_pairs(NO_PAIRS), "Esc", self._protein)
        menu.addAction(window.log_dock.toggleViewAction())
        menu.addSeparator()
        themes = QActionGroup(window)
        for name in ("system", "light", "dark"):
            action = themes.addAction(self._add(menu, f"{name.title()} theme", partial(self._choose_theme, name)))
            action.setCheckable(True)
            action.setChecked(preferences.store().value("theme", "system") == name)

    @staticmethod
    def _choose_theme(name: str) -> None:
        preferences.store().setValue("theme", name)
        theme.apply(name)
