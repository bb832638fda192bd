"""The choice of where the homologs come from."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox

from engine.runtime.errors import InputError
from engine.search.databases import databases
from gui.commands.additions import Additions
from gui.dialogs import prompts
from gui.dialogs.databases import DatabaseManager
from gui.dialogs.settings import server_address
from gui.state.workspace import Workspace
from gui.widgets import fill
from resources import EXAMPLE_DATABASE

_ACTIONS = {
    "alignment": "Alignment file…",
    "database": "FASTA database…",
    "server": "ColabFold's server (online)",
    "manage": "Manage databases…",
}


class SourceChoice(QComboBox):
    def __init__(self, workspace: Workspace, additions: Additions) -> None:
        super().__init__(toolTip="Where the homologs come from")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._workspace, self._additions = workspace, additions
        self.activated.connect(lambda: self._choose_source(self.currentData()))
        workspace.settings_changed.connect(self._show_settings)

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

    def _show_settings(self) -> None:
        search = self._workspace.settings.search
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
        options = {"none": "None: the sequence alone"} | listed
        current = kind if kind in ("none", "server") else f"{kind}:{path}"
        if current not in options | _ACTIONS:
            name = "the example's database" if path == str(EXAMPLE_DATABASE) else Path(path).name
            options["current"], current = name if kind == "alignment" else f"Search {name}", "current"
        fill(self, options | _ACTIONS, current)
