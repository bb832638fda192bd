"""Asks what to compare."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QListWidget, QListWidgetItem, QWidget

from contactscope.gui.dialogs import prompts
from contactscope.gui.widgets import as_tip, button, column, label, row
from contactscope.model.record import Record
from contactscope.tasks.contenders import Given
from contactscope.tasks.study import Study, natives_within

_PATH = Qt.ItemDataRole.UserRole


class _PathField(QLineEdit):
    """A path that can be typed, or picked with its button."""

    def __init__(self, path: Path | None, hint: str, title: str, choose: Callable[[QWidget, str], Path | None]) -> None:
        super().__init__(str(path or ""), placeholderText=hint, clearButtonEnabled=True)
        self.button = button("Choose…", lambda: self.setText(str(choose(self, title) or self.text())))

    @property
    def path(self) -> Path | None:
        """None if the field is empty."""
        text = self.text().strip()
        return Path(text).expanduser() if text else None


class StudyChoices(QWidget):
    """`study` is what the user has chosen. Folders can be dropped on it."""

    def __init__(self, last: Study, proteins: Sequence[Record]) -> None:
        """It begins as the `last` study was. `proteins` are the open project's that have results."""
        super().__init__(acceptDrops=True, minimumWidth=560)
        self._proteins = list(proteins)
        self.folders = QListWidget(toolTip="Double-click a name to change it", maximumHeight=130)
        self.add = button("Add a folder…", self._choose_folder)
        remove = button("Remove", lambda: self.folders.takeItem(self.folders.currentRow()))
        self.own = QCheckBox("Add this project's own results")
        was_ticked = any(isinstance(given.results, list) for given in last.given)
        self.own.setChecked(was_ticked if last.given else len(proteins) > 1)
        self.natives = _PathField(
            last.natives, "A folder of PDB or mmCIF files", "Native structures", prompts.choose_folder
        )
        self.domains = _PathField(last.domains, "Optional: a CSV of ranges and groups", "Domains", prompts.choose_file)
        self.sequence = _PathField(
            last.sequence, "Optional: for files that name none", "Sequences", prompts.choose_file
        )
        self.alignment = _PathField(
            last.alignment, "Optional: for the figures against depth", "Alignments", prompts.choose_folder
        )
        for given in last.given:
            if isinstance(given.results, Path):
                self._add(given.results, given.name)
        form = QFormLayout()
        fields = {"Natives": self.natives, "Domains": self.domains, "Sequences": self.sequence}
        for title, field in (fields | {"Alignments": self.alignment}).items():
            form.addRow(title, row(field, field.button))
        intro = label(
            "Add a folder for each method, or one that holds them all. A folder has a batch's results, or contact "
            "files or models that are named after their targets, as the native structures are."
        )
        self.setLayout(column(intro, row(self.folders, column(self.add, remove, None)), self.own, form))
        if not proteins:
            self.own.hide()

    def _add(self, path: Path, name: str = "") -> None:
        item = QListWidgetItem(name or path.name, self.folders)
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setData(_PATH, str(path))
        item.setToolTip(as_tip(str(path)))
        if not self.natives.path:
            self.natives.setText(str(natives_within(path) or ""))

    def _choose_folder(self) -> None:
        if path := prompts.choose_folder(self, "A method's folder, or the folder that holds several"):
            self._add(path)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self._add(Path(url.toLocalFile()))

    @property
    def study(self) -> Study:
        """A folder's name counts as the user's own only if they have changed it."""
        given = [Given(self._proteins)] if self._proteins and self.own.isChecked() else []
        for item in map(self.folders.item, range(self.folders.count())):
            path = Path(item.data(_PATH))
            given.append(Given(path, "" if item.text() == path.name else item.text().strip()))
        return Study(given, self.natives.path, self.domains.path, self.sequence.path, self.alignment.path)
