"""Starts the window, with its log and its crash dialog."""

import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from contactscope.resources import ICON, QT_PACKAGES
from contactscope.tasks.computer import data_folder


def log_file() -> Path:
    """Returns where the window writes its log."""
    return data_folder() / "contactscope.log"


def _start_log() -> None:
    with suppress(OSError):  # the window works without one
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_file(), maxBytes=2_000_000, backupCount=1, encoding="utf-8")
        logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(message)s")
        logging.getLogger("contactscope").setLevel(logging.DEBUG)


def report_crash(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    """Logs an unexpected error, and tells the user where the log is."""
    from contactscope.gui.dialogs import prompts

    logging.getLogger(__name__).error("Unexpected error: %r", error, exc_info=(kind, error, traceback))
    sys.excepthook = sys.__excepthook__  # an error while painting would otherwise stack up dialogs
    prompts.tell(
        None, f"Something went wrong: {error!r}\n\nSave your work, and report this with the log at\n{log_file()}"
    )
    sys.excepthook = report_crash


def run_window(files: Sequence[str]) -> int:
    """Shows the window on these files and folders. Returns the exit status once it closes."""
    try:
        from PySide6.QtCore import QTimer
        from PySide6.QtGui import QIcon
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        print(
            f"contactscope: Qt cannot start ({error}). On Debian or Ubuntu, run:\n"
            f"  sudo apt-get install {' '.join(QT_PACKAGES)}",
            file=sys.stderr,
        )
        return 1
    from contactscope.gui.file_events import FileEvents
    from contactscope.gui.main_window import MainWindow
    from contactscope.gui.state.head_start import HeadStart
    from contactscope.gui.state.preferences import store
    from contactscope.gui.theme import theme

    _start_log()
    application = QApplication(["contactscope"])
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(ICON)))
    application.setDesktopFileName("contactscope")
    theme.apply(str(store().value("theme", "system")))
    sys.excepthook = report_crash
    window = MainWindow()
    head_start = HeadStart(window.workspace)
    window.show()
    if sys.platform == "darwin" and not files:  # given arguments, macOS repeats them as events
        FileEvents(application, window.documents.open_all)
    QTimer.singleShot(0, lambda: window.documents.start_with([*map(Path, files)]))
    status = application.exec()
    head_start.cancel()
    head_start.join()
    return status
