"""The real window, and a user who answers its real dialogs."""

from collections import deque

import pytest
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QMessageBox

from contactscope.gui.commands.edits import Item
from contactscope.gui.dialogs.waiting import _ProgressDialog
from contactscope.gui.main_window import MainWindow
from contactscope.gui.state.background import Background
from contactscope.gui.theme import theme
from contactscope.storage.project_file import read_project
from tests.support.samples import ROOT

SAVED = ROOT / "tests" / "saved" / "project-1.contactscope"


class User:
    """Answers each dialog with the next of `answers`: a button's text, a path, or a function of the dialog."""

    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.answers = deque()
        self.read = []
        self.surprises = []
        self.timer = QTimer(interval=10)
        self.timer.timeout.connect(lambda: QTimer.singleShot(0, self._answer))
        self.timer.start()
        self._busy_with = set()

    def will(self, *answers):
        self.answers.extend(answers)

    def _answer(self):
        dialog = QApplication.activeModalWidget()
        if dialog is None or dialog in self._busy_with or isinstance(dialog, _ProgressDialog):
            return
        if isinstance(dialog, QMessageBox):
            assert dialog.textFormat() == Qt.TextFormat.PlainText
            self.read.append(dialog.text())
        self._busy_with.add(dialog)
        try:
            answer = self.answers.popleft()
            if isinstance(dialog, QFileDialog):
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(answer))
                dialog.accept()
            elif callable(answer):
                answer(dialog)
            else:
                self.press(dialog, answer)
        except Exception as error:
            self.surprises.append((dialog.windowTitle(), self.read[-1:], repr(error)))
            dialog.reject()
        self._busy_with.discard(dialog)

    def press(self, dialog, text):
        next(each for each in dialog.findChildren(QAbstractButton) if each.text().replace("&", "") == text).click()

    def click(self, widget, **where):
        assert widget.isEnabled()
        assert widget.isVisible()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, **where)
        self._settle()

    def move(self, widget, point, buttons=Qt.MouseButton.NoButton, keys=Qt.KeyboardModifier.NoModifier):
        kind = QEvent.Type.MouseMove
        point = point.toPointF()
        QApplication.sendEvent(
            widget, QMouseEvent(kind, point, widget.mapToGlobal(point), Qt.MouseButton.NoButton, buttons, keys)
        )

    def choose(self, box, value):
        assert box.findData(value) >= 0
        box.setCurrentIndex(box.findData(value))
        box.activated.emit(box.currentIndex())
        self._settle()

    def pick(self, window, protein, part=None):
        """Clicks a protein, or one of its parts, in the project's tree."""
        node = window.tree.node_of(Item(protein, part))
        window.tree.scrollToItem(node)
        self.click(window.tree.viewport(), pos=window.tree.visualItemRect(node).center())

    def menu(self, window, title, *answers):
        self.will(*answers)
        assert window.menus.actions[title].isEnabled()
        window.menus.actions[title].trigger()
        self._settle()

    def wait(self, window):
        def is_idle():
            is_drawing = any(work.busy for work in window.findChildren(Background))
            return not (window.runner.busy or is_drawing or self._busy_with)

        self.qtbot.waitUntil(is_idle, timeout=180_000)

    def _settle(self):
        """Lets the views finish drawing, as a person does before the next step."""
        works = [work for window in QApplication.topLevelWidgets() for work in window.findChildren(Background)]
        while any(work.busy for work in works):
            self.qtbot.wait(5)


@pytest.fixture
def user(qtbot):
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    person = User(qtbot)
    yield person
    person.timer.stop()
    assert not person.surprises
    assert not person.answers


@pytest.fixture
def launch(user, no_language_model):
    windows = []

    def start():
        windows.append(MainWindow())
        windows[-1].resize(1366, 768)
        windows[-1].show()
        return windows[-1]

    theme.apply("light")
    yield start
    for window in windows:
        window.runner.reset()
        window.workspace.history.setClean()
        window.close()
        window.deleteLater()


@pytest.fixture
def window(launch):
    return launch()


@pytest.fixture
def finished(window, user, qtbot):
    """The window on a project that has predictions, models and a native structure."""
    window.workspace.open(read_project(SAVED))
    qtbot.wait(20)
    user.wait(window)
    return window


@pytest.fixture
def offline(window):
    window.workspace.configure(methods=("fusion-offline",))
    window.activateWindow()
    return window
