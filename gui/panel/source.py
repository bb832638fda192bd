"""The choice of where the shown protein's homologs come from."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox

from contactscope.gui.commands.sources import Sources
from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.databases import DatabaseManager
from contactscope.gui.dialogs.settings import server_address
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.widgets import fill
from contactscope.resources import EXAMPLE_DATABASE
from contactscope.runtime.errors import InputError
from contactscope.tasks.computer import databases

_ACTIONS = {
    "alignment": "Alignment file…",
    "folder": "Folder of alignments…",
    "database": "Search a FASTA file…",
    "server": "ColabFold's server (online)",
    "manage": "Manage databases…",
}
_KINDS = ("alignment", "server", "database", "hhblits_database")


def _listed_databases() -> dict[str, str]:
    """Returns the title of each of the user's databases, by a key of the form "kind:path"."""
    try:
        listed = databases().values()
    except InputError:  # the manager explains
        return {}
    kinds = {"fasta": "database", "hhblits": "hhblits_database"}
    return {f"{kinds[database.kind]}:{database.path}": f"Search {database.name}" for database in listed}


class SourceChoice(QComboBox):
    """Lists the sources that can be chosen, and shows the present one."""

    def __init__(self, workspace: Workspace, sources: Sources) -> None:
        super().__init__(
            toolTip="Where to find sequences that are related to this protein. More of them give better contacts"
        )
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._workspace = workspace
        self._sources = sources
        self.activated.connect(lambda: self._choose(self.currentData()))
        for signal in (workspace.settings_changed, workspace.record_changed):
            signal.connect(self._show_source)

    def _choose(self, key: str) -> None:
        kind, _, path = key.partition(":")
        if path:
            self._sources.choose(**{kind: path})
        elif key == "none":
            self._sources.choose()
        elif key == "alignment":
            self._sources.choose_alignment()
        elif key == "chains":
            self._sources.choose_chain_alignments()
        elif key == "folder":
            self._sources.choose_alignment_folder()
        elif key == "database" and (file := prompts.choose_file(self, "FASTA database")):
            self._sources.choose(database=str(file.absolute()))
        elif key == "server":
            self._sources.choose(server=server_address())
        elif key == "manage":
            self.manage_databases()
        elif key == "all":
            self._sources.use_for_all()
        self._show_source()

    def manage_databases(self) -> None:
        """Opens the database manager."""
        with prompts.reporting(self):
            DatabaseManager(self).exec()
        self._show_source()

    def _show_source(self) -> None:
        source = self._sources.current
        kind = next((name for name in _KINDS if getattr(source, name)), "none")
        path = getattr(source, kind, "")
        options = {"none": "None: the sequence alone"} | _listed_databases()
        current = kind if kind in ("none", "server") else f"{kind}:{path}"
        if current not in options | _ACTIONS:
            name = "the example's database" if path == str(EXAMPLE_DATABASE) else Path(path).name
            name = ", ".join(Path(alignment).name for alignment in source.alignments) or name
            options["current"] = name if kind == "alignment" else f"Search {name}"
            current = "current"
        for_all = {"all": "Use this for all proteins"} if len(self._workspace.records) > 1 else {}
        is_complex = self._workspace.record and self._workspace.record.target.is_complex
        for_chains = {"chains": "Alignment for each chain…"} if is_complex else {}
        fill(self, options | for_chains | _ACTIONS | for_all, current)
