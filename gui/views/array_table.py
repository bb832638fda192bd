"""A sortable table over columns of values, quick at any number of rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from gui.widgets import as_tip

Index = QModelIndex | QPersistentModelIndex
_TEXT, _TIP, _ALIGN, _COLOUR = (
    getattr(Qt.ItemDataRole, f"{name}Role") for name in ("Display", "ToolTip", "TextAlignment", "Decoration")
)


class Column(NamedTuple):
    title: str
    values: np.ndarray
    """What the column sorts by."""
    text: Callable[[Any], str] = str
    tip: Callable[[Any], str] | None = None
    colour: Callable[[Any], str] | None = None


def decimals(places: int) -> Callable[[float], str]:
    return lambda value: f"{value:,.{places}f}" if np.isfinite(value) else "–"


class ArrayModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[Column] = ()
        self.order = np.zeros(0, int)
        """The item shown in each row."""
        self._sorted_by = 0, Qt.SortOrder.AscendingOrder

    def show(self, columns: Sequence[Column]) -> None:
        self.beginResetModel()
        self.columns, (column, direction) = columns, self._sorted_by
        self.order = (
            np.argsort(columns[column if column < len(columns) else 0].values, kind="stable")
            if columns
            else self.order[:0]
        )
        if direction == Qt.SortOrder.DescendingOrder:
            self.order = self.order[::-1]
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorted_by = column, order
        self.show(self.columns)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        return self.columns[section].title if role == _TEXT and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _TIP, _ALIGN, _COLOUR):
            return None
        column = self.columns[index.column()]
        if role == _ALIGN:
            return Qt.AlignmentFlag.AlignCenter if column.values.dtype.kind in "if" and not column.colour else None
        value = column.values[self.order[index.row()]]
        if role == _COLOUR:
            return QColor(column.colour(value)) if column.colour else None
        return column.text(value) if role == _TEXT else as_tip((column.tip or column.text)(value))
