"""The controls that filter and subsample the shown protein's alignment."""

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QSpinBox, QWidget

from contactscope.gui.commands.sources import Sources
from contactscope.gui.widgets import row
from contactscope.model.alignment import MAX_ROWS

_PAUSE_MS = 250  # after a key, in case another digit follows


class RowFilter(QWidget):
    """A change goes into the protein's source, so the next run uses these rows."""

    def __init__(self, sources: Sources) -> None:
        super().__init__()
        self._sources = sources
        self.coverage = QSpinBox(maximum=100, singleStep=5, suffix="%")
        self.coverage.setToolTip("Drops the rows that cover less of the protein than this")
        self.identity = QSpinBox(maximum=100, singleStep=5, suffix="%")
        self.identity.setToolTip("Drops the rows that are less like the protein than this")
        self.most_rows = QSpinBox(maximum=MAX_ROWS, singleStep=100, specialValueText="all")
        self.most_rows.setToolTip("Keeps a random sample of the remaining rows, always the same one")
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._apply)
        for box in (self.coverage, self.identity, self.most_rows):
            box.valueChanged.connect(lambda _: self._pause.start())
            box.editingFinished.connect(self._apply)
        self.setLayout(
            row("Least coverage", self.coverage, "Least identity", self.identity, "Most rows", self.most_rows, None)
        )

    def _apply(self) -> None:
        """A bound that the user has not touched keeps its decimals."""
        self._pause.stop()
        source = self._sources.current
        boxes = {"min_coverage": self.coverage, "min_identity": self.identity}
        bounds = {
            name: box.value() / 100 for name, box in boxes.items() if box.value() != round(100 * getattr(source, name))
        }
        self._sources.filter_rows(**bounds, max_rows=self.most_rows.value())

    def show_source(self) -> None:
        """Shows the protein's filter, unless the user is typing."""
        source = self._sources.current
        values = round(100 * source.min_coverage), round(100 * source.min_identity), source.max_rows
        for box, value in zip((self.coverage, self.identity, self.most_rows), values, strict=True):
            if box.value() != value and not self._pause.isActive():
                with QSignalBlocker(box):
                    box.setValue(value)
