"""The database manager."""

from PySide6.QtWidgets import QDialog, QWidget

from engine.search import databases
from engine.search.downloads import current_release
from gui.dialogs import prompts
from gui.dialogs.waiting import wait_for
from gui.widgets import TextTable, allow, button, choice, column, label, row

_OFFERED = {"swissprot": "Swiss-Prot (small)", "uniref50": "UniRef50 (large)", "uniref90": "UniRef90 (largest)"}


class DatabaseManager(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle="Databases")
        self.table, self.offered = TextTable(), choice(_OFFERED, lambda _: None)
        self.download = button(
            "Download…", self._download, "Shows the size first. A stopped download goes on where it was."
        )
        self.add = button("Add your own…", self._add, "A FASTA file, or any one file of an HHblits database")
        self.remove = button("Remove", self._remove)
        self.table.itemSelectionChanged.connect(self._enable)
        controls = row(self.offered, self.download, self.add, self.remove, None, button("Close", self.accept))
        intro = label(
            "Databases are searched on this computer. Larger ones give deeper alignments, and take longer.", muted=True
        )
        self.setLayout(column(intro, self.table, controls, margin=12))
        self.resize(700, 320)
        self._list()

    def _enable(self) -> None:
        allow(self.remove, "" if self.table.selectedItems() else "Select a database first.")

    def _list(self) -> None:
        self._entries = list(databases.databases().values())
        self.table.show_rows(
            ["Name", "Kind", "Size", "Path"],
            [[each.name, each.kind, each.size_text, each.path] for each in self._entries],
        )
        self._enable()

    def _download(self) -> None:
        name, folder = self.offered.currentData(), databases.default_folder()
        with prompts.reporting(self):
            release = wait_for(self, "Asking UniProt for the size", lambda _: current_release(name))
            assert release is not None
            answer = prompts.ask(
                self,
                f"{name} is {release.size_text}. Download it to {folder}?",
                ["Download", "Another folder…", "Cancel"],
            )
            chosen = prompts.choose_folder(self, "Folder for the database") if answer == "Another folder…" else folder
            if answer != "Cancel" and chosen:
                wait_for(self, "Downloading", lambda job: databases.install(release, chosen, job), cancellable=True)
        self._list()

    def _add(self) -> None:
        if path := prompts.choose_file(self, "FASTA file or HHblits database"):
            with prompts.reporting(self):
                databases.add(path)
            self._list()

    def _remove(self) -> None:
        entry = self._entries[self.table.currentRow()]
        fate = "The downloaded file will be deleted." if entry.downloaded else "Your files stay where they are."
        if prompts.ask(self, f"Remove {entry.name}? {fate}", ["Remove", "Cancel"]) == "Remove":
            with prompts.reporting(self):
                databases.remove(entry.name)
            self._list()
