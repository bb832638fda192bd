"""The database manager."""

from PySide6.QtWidgets import QDialog, QWidget

from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import allow, button, choice, column, label, row
from contactscope.tasks import computer

_OFFERED = {"swissprot": "Swiss-Prot (small)", "uniref50": "UniRef50 (large)", "uniref90": "UniRef90 (largest)"}


class DatabaseManager(QDialog):
    """Lists the user's databases, with buttons to download, add and remove them."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle="Databases")
        self.table = Table("Databases")
        self.offered = choice(_OFFERED, lambda _: None)
        self.download = button(
            "Download…", self._download, "Shows the size first. A stopped download goes on where it was."
        )
        self.add = button("Add your own…", self._add, "A FASTA file, or any one file of an HHblits database")
        self.remove = button("Remove", self._remove)
        self.table.selectionModel().selectionChanged.connect(self._update_remove_button)
        controls = row(self.offered, self.download, self.add, self.remove, None, button("Close", self.accept))
        intro = label(
            "Databases are searched on this computer. Larger ones give deeper alignments, and take longer.", muted=True
        )
        self.setLayout(column(intro, self.table, controls, margin=12))
        self.resize(700, 320)
        self._refresh_table()

    def _update_remove_button(self) -> None:
        allow(self.remove, "" if len(self.table.selected) else "Select a database first.")

    def _refresh_table(self) -> None:
        self._entries = list(computer.databases().values())
        rows = [[entry.name, entry.kind, entry.size_text, entry.path] for entry in self._entries]
        self.table.show_rows(["Name", "Kind", "Size", "Path"], rows)
        self._update_remove_button()

    def _download(self) -> None:
        name = self.offered.currentData()
        folder = computer.database_folder()
        with prompts.reporting(self):
            release = wait_for(self, "Asking UniProt for the size", lambda _: computer.current_release(name))
            assert release is not None
            answer = prompts.ask(
                self,
                f"{name} is {release.size_text}. Download it to {folder}?",
                ["Download", "Another folder…", "Cancel"],
            )
            chosen = prompts.choose_folder(self, "Folder for the database") if answer == "Another folder…" else folder
            if answer != "Cancel" and chosen:
                wait_for(
                    self, "Downloading", lambda job: computer.install_database(release, chosen, job), cancellable=True
                )
        self._refresh_table()

    def _add(self) -> None:
        if path := prompts.choose_file(self, "FASTA file or HHblits database"):
            with prompts.reporting(self):
                computer.add_database(path)
            self._refresh_table()

    def _remove(self) -> None:
        entry = self._entries[self.table.selected[0]]
        consequence = "The downloaded file will be deleted." if entry.downloaded else "Your files stay where they are."
        if prompts.ask(self, f"Remove {entry.name}? {consequence}", ["Remove", "Cancel"]) == "Remove":
            with prompts.reporting(self):
                computer.remove_database(entry.name)
            self._refresh_table()
