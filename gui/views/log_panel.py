"""The log, as the window shows it."""

import logging

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPlainTextEdit


class LogPanel(QPlainTextEdit):
    """A read-only text box that shows what the `gui` loggers write."""

    logged = Signal(str)
    """Carries messages from any thread."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, maximumBlockCount=5000)
        signal = self.logged

        class Handler(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                signal.emit(record.getMessage())

        self._handler = Handler(logging.INFO)
        self.logged.connect(self.appendPlainText)
        logging.getLogger("contactscope.gui").setLevel(logging.INFO)
        logging.getLogger("contactscope.gui").addHandler(self._handler)

    def detach(self) -> None:
        """Stops receiving messages. Call it before the widget is destroyed."""
        logging.getLogger("contactscope.gui").removeHandler(self._handler)
