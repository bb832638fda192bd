"""Messages, questions and file choices."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLayout, QMessageBox, QWidget

from engine.runtime.errors import UserFacingError, explain
from gui.state.preferences import store
from gui.widgets import column


def ask(
    parent: QWidget | None, text: str, answers: Sequence[str], icon: QMessageBox.Icon = QMessageBox.Icon.Question
) -> str:
    """The first answer is the default, and the last is what closing the box means."""
    box = QMessageBox(icon, "ContactScope", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.ActionRole) for answer in answers]
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(buttons[-1])
    box.exec()
    return next(
        (answer for answer, each in zip(answers, buttons, strict=True) if each is box.clickedButton()), answers[-1]
    )


def tell(parent: QWidget | None, text: str) -> None:
    ask(parent, text, ["OK"], QMessageBox.Icon.Warning)


@contextmanager
def reporting(parent: QWidget) -> Iterator[None]:
    """Shows a failure that the user can mend, and carries on."""
    try:
        yield
    except (UserFacingError, OSError) as error:
        tell(parent, explain(error))


@contextmanager
def form(parent: QWidget, title: str, content: QLayout | QWidget, accept: str = "OK") -> Iterator[bool]:
    """Yields whether the user accepted. The content's widgets live until the block ends."""
    dialog = QDialog(parent, windowTitle=title)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    accepting = buttons.addButton(accept, QDialogButtonBox.ButtonRole.AcceptRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(content, buttons, margin=12))
    dialog.setMinimumWidth(440)
    accepting.setDefault(True)  # counts only once the button is in the dialog
    yield bool(dialog.exec())


def _chosen(dialog: QFileDialog) -> Path | None:
    dialog.setDirectory(str(store().value("folder", str(Path.home()))))
    if not dialog.exec():
        return None
    store().setValue("folder", dialog.directory().absolutePath())
    return Path(dialog.selectedFiles()[0])


def choose_file(parent: QWidget, title: str) -> Path | None:
    return _chosen(QFileDialog(parent, title, fileMode=QFileDialog.FileMode.ExistingFile))


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return _chosen(QFileDialog(parent, title, fileMode=QFileDialog.FileMode.Directory))


def choose_destination(parent: QWidget, title: str, name: str) -> Path | None:
    """The dialog adds the suffix itself, so that its question about overwriting is about the right file."""
    suffix = Path(name).suffix
    dialog = QFileDialog(
        parent, title, filter=f"*{suffix}", acceptMode=QFileDialog.AcceptMode.AcceptSave, defaultSuffix=suffix
    )
    dialog.selectFile(name)
    return _chosen(dialog)
