"""A sortable table over columns of values, quick at any number of rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QFont

from contactscope.gui.glossary import explained
from contactscope.gui.theme import theme
from contactscope.gui.widgets import as_tip

Index = QModelIndex | QPersistentModelIndex
_TEXT = Qt.ItemDataRole.DisplayRole
_TIP = Qt.ItemDataRole.ToolTipRole
_ALIGN = Qt.ItemDataRole.TextAlignmentRole
_COLOUR = Qt.ItemDataRole.DecorationRole
_FONT = Qt.ItemDataRole.FontRole
_INK = Qt.ItemDataRole.ForegroundRole


class Column(NamedTuple):
    """A table's column: its values, and the functions that give a value's text, tooltip and colour swatch."""

    title: str
    values: np.ndarray
    """What the column sorts by."""
    text: Callable[[Any], str] = str
    tip: Callable[[Any], str] | None = None
    colour: Callable[[Any], str] | None = None
    header_tip: str = ""
    is_bold: np.ndarray | None = None
    is_muted: np.ndarray | None = None
    """Like `values`, these have an entry for each item."""
    heading: str = ""
    """What it holds, in full, for a spreadsheet; by default, the title."""
    exported: Callable[[Any], object] | None = None
    """Gives a value's cell in a spreadsheet. By default a float is itself, and anything else is as it is shown."""
    is_centred: bool | None = None
    """By default, numbers are."""

    def cells(self, items: np.ndarray) -> list[object]:
        """Returns these items as a spreadsheet should get them."""
        values = self.values[items].tolist()
        is_number = self.values.dtype.kind == "f" or (self.values.dtype.kind == "i" and self.text is str)
        return values if is_number and not self.exported else list(map(self.exported or self.text, values))


def spreadsheet_rows(columns: Sequence[Column], items: np.ndarray) -> list[Sequence[object]]:
    """Returns the headings, and then a row for each of these items."""
    headings = [column.heading or column.title for column in columns]
    return [headings, *zip(*(column.cells(items) for column in columns), strict=True)]


def decimals(places: int) -> Callable[[float], str]:
    """Returns a function that formats a number to this many places, or as a dash if it is not finite."""
    return lambda value: f"{value:,.{places}f}" if np.isfinite(value) else "–"


def _bold() -> QFont:
    font = QFont()
    font.setBold(True)
    return font


class ArrayModel(QAbstractTableModel):
    """A Qt table model over `Column`s. Cells are formatted only when they come into view."""

    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[Column] = ()
        self.order = np.zeros(0, int)
        """The item shown in each row."""
        self._sort_column = -1
        """Until the table is sorted, the items are in their own order."""
        self._sort_order = Qt.SortOrder.AscendingOrder

    def show(self, columns: Sequence[Column]) -> None:
        """Replaces the columns, and sorts them as the last ones were."""
        self.beginResetModel()
        self.columns = columns
        if columns and self._sort_column < 0:
            self.order = np.arange(len(columns[0].values))
        elif columns:
            sort_column = self._sort_column if self._sort_column < len(columns) else 0
            self.order = np.argsort(columns[sort_column].values, kind="stable")
        else:
            self.order = self.order[:0]
        if self._sort_order == Qt.SortOrder.DescendingOrder:
            self.order = self.order[::-1]
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Orders the rows by a column's values."""
        self._sort_column = column
        self._sort_order = order
        self.show(self.columns)

    def rowCount(self, parent: Index | None = None) -> int:
        """Returns the number of rows."""
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        """Returns the number of columns."""
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        """Returns a column's title or its tooltip, or None for anything else."""
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section]
        if role == _TIP:
            return explained(column.header_tip or column.heading or column.title, f"{column.title} {column.heading}")
        return column.title if role == _TEXT else None

    def data(self, index: Index, role: int = _TEXT) -> Any:
        """Returns a cell's text, tooltip, alignment, font or colour, as the role asks, or None."""
        if role not in (_TEXT, _TIP, _ALIGN, _COLOUR, _FONT, _INK):
            return None
        column = self.columns[index.column()]
        if role == _ALIGN:
            is_number = column.values.dtype.kind in "if" and not column.colour
            is_centred = is_number if column.is_centred is None else column.is_centred
            return Qt.AlignmentFlag.AlignCenter if is_centred else None
        item = self.order[index.row()]
        if role == _FONT:
            return _bold() if column.is_bold is not None and column.is_bold[item] else None
        if role == _INK:
            return QColor(theme.colours.muted) if column.is_muted is not None and column.is_muted[item] else None
        value = column.values[item]
        if role == _COLOUR:
            return QColor(column.colour(value)) if column.colour else None
        if role == _TIP:
            format_tip = column.tip or column.text
            return as_tip(format_tip(value))
        return column.text(value)
