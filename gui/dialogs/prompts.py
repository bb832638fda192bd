"""Messages, questions and file choices."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLayout, QMessageBox, QWidget

from contactscope.gui.state.preferences import store
from contactscope.gui.state.wording import in_window_words
from contactscope.gui.widgets import column
from contactscope.runtime.errors import UserFacingError

_MOST_NOTES = 5


def ask(
    parent: QWidget | None, text: str, answers: Sequence[str], icon: QMessageBox.Icon = QMessageBox.Icon.Question
) -> str:
    """Returns the answer that the user picks. The first is the default, and closing the box means the last."""
    box = QMessageBox(icon, "ContactScope", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.ActionRole) for answer in answers]
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(buttons[-1])
    box.exec()
    for answer, answer_button in zip(answers, buttons, strict=True):
        if answer_button is box.clickedButton():
            return answer
    return answers[-1]


def tell(parent: QWidget | None, text: str) -> None:
    """Shows a warning, and waits for OK."""
    ask(parent, text, ["OK"], QMessageBox.Icon.Warning)


def tell_all(parent: QWidget, notes: Sequence[str]) -> None:
    """Shows the first few notes in one warning, if there are any."""
    if notes:
        more = [f"There are {len(notes) - _MOST_NOTES:,} more such notes."] if len(notes) > _MOST_NOTES else []
        tell(parent, "\n\n".join([*notes[:_MOST_NOTES], *more]))


@contextmanager
def reporting(parent: QWidget) -> Iterator[None]:
    """Catches a failure in the block that the user can mend, and shows it in a message box."""
    try:
        yield
    except (UserFacingError, OSError) as error:
        tell(parent, in_window_words(error))


@contextmanager
def form(parent: QWidget, title: str, content: QLayout | QWidget, accept: str = "OK") -> Iterator[bool]:
    """Shows the content in a dialog, and yields whether the user accepted. Its widgets live until the block ends.

    Ctrl+Enter accepts too, since Enter starts a new line in a box of text.
    """
    dialog = QDialog(parent, windowTitle=title)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    accept_button = buttons.addButton(accept, QDialogButtonBox.ButtonRole.AcceptRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(content, buttons, margin=12))
    dialog.setMinimumWidth(440)
    accept_button.setDefault(True)  # counts only once the button is in the dialog
    for keys in ("Ctrl+Return", "Ctrl+Enter"):
        QShortcut(QKeySequence(keys), dialog).activated.connect(accept_button.click)
    yield bool(dialog.exec())


def _chosen_path(dialog: QFileDialog) -> Path | None:
    """Runs a file dialog from the folder last used. Returns the path chosen, or None."""
    dialog.setDirectory(str(store().value("folder", str(Path.home()))))
    if not dialog.exec():
        return None
    store().setValue("folder", dialog.directory().absolutePath())
    return Path(dialog.selectedFiles()[0])


def choose_file(parent: QWidget, title: str) -> Path | None:
    """Returns the existing file that the user picks, or None on Cancel."""
    return _chosen_path(QFileDialog(parent, title, fileMode=QFileDialog.FileMode.ExistingFile))


def choose_folder(parent: QWidget, title: str) -> Path | None:
    """Returns the folder that the user picks, or None on Cancel."""
    return _chosen_path(QFileDialog(parent, title, fileMode=QFileDialog.FileMode.Directory))


def choose_destination(parent: QWidget, title: str, name: str) -> Path | None:
    """Returns the path that the user picks to save to, or None on Cancel. `name` is the suggested file name.

    The dialog adds the suffix itself, so that its question about overwriting is about the right file.
    """
    suffix = Path(name).suffix
    dialog = QFileDialog(
        parent, title, filter=f"*{suffix}", acceptMode=QFileDialog.AcceptMode.AcceptSave, defaultSuffix=suffix
    )
    dialog.selectFile(name)
    return _chosen_path(dialog)
