"""The table of targets by methods."""

import numpy as np
from PySide6.QtCore import Signal

from contactscope.gui.views.tables.array_table import Column, decimals
from contactscope.gui.views.tables.table import Table
from contactscope.reports.comparison_tables import describe_gaps, format_value
from contactscope.reports.standings import Standings

_MISSING = "Missing"
_TITLE_PADDING = 22  # pixels


def _columns(standings: Standings) -> list[Column]:
    rows = standings.rows
    columns = [Column("Target", np.array([row.subject.name for row in rows], object))]
    if standings.scorecard.groups:
        columns.append(Column("Group", np.array([row.subject.group for row in rows], object)))
    columns.append(
        Column("L", np.array([row.length or np.nan for row in rows], float), decimals(0), heading="Residues scored, L")
    )
    m_effs = np.array([row.depth.m_eff if row.depth else np.nan for row in rows])
    if np.isfinite(m_effs).any():
        columns.append(Column("M_eff", m_effs, decimals(0)))
    for index, method in enumerate(standings.methods):
        mean, error = (
            format_value(values[index], standings.decimals) for values in (standings.means, standings.standard_errors)
        )
        columns.append(
            Column(
                f"{method}\n{mean} ± {error}",
                standings.values[:, index],
                decimals(standings.decimals),
                header_tip=f"{method}: the mean and its standard error. The best of each row is in bold.",
                heading=f"{method}: {standings.title}",
                is_bold=standings.is_best[:, index],
            )
        )
    gaps = np.array([describe_gaps(standings, index) for index in range(len(rows))], object)
    if gaps.any():
        columns.append(Column(_MISSING, gaps))
    return [column._replace(is_muted=~standings.is_counted) for column in columns]


class TargetTable(Table):
    """Rows are known by their index among the standings' rows, however the user sorts them."""

    highlighted = Signal(int)
    """The row that the keys or the pointer have moved to."""
    chosen = Signal(int)
    entered_row = Signal(int)
    """A double click, or Enter."""

    def __init__(self) -> None:
        super().__init__("Targets", sortable=True)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.horizontalHeader().setMaximumSectionSize(320)
        for source, signal in (
            (self.selectionModel().currentRowChanged, self.highlighted),
            (self.clicked, self.chosen),
            (self.activated, self.entered_row),
        ):
            source.connect(
                lambda index, *_, signal=signal: index.isValid() and signal.emit(int(self.rows.order[index.row()]))
            )

    def show_standings(self, standings: Standings) -> None:
        """Replaces the content."""
        self.rows.show(_columns(standings))
        self.horizontalHeader().setStretchLastSection(self.rows.columns[-1].title == _MISSING)
        for index, column in enumerate(self.rows.columns):  # Qt would leave room for a sorting arrow two lines high
            title_width = self.fontMetrics().size(0, column.title).width() + _TITLE_PADDING
            content_width = 0 if column.title == _MISSING else self.sizeHintForColumn(index)
            self.setColumnWidth(index, max(title_width, content_width))

    def highlight(self, row: int) -> None:
        """Selects a row, and brings it into view."""
        self.selectRow(int(np.flatnonzero(self.rows.order == row)[0]))
