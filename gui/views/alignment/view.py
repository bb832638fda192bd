"""The alignment: its depth and diversity, the ladder's rungs, its coverage and its rows."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from contactscope.gui.commands.sources import Sources
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.glossary import explained
from contactscope.gui.state.background import Background
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import theme
from contactscope.gui.views.alignment.row_filter import RowFilter
from contactscope.gui.views.alignment.rows import AlignmentRows
from contactscope.gui.views.base import View
from contactscope.gui.views.chains import residue_ticks
from contactscope.gui.views.figures.figure import Plots, line_pen
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import button, column, label, row
from contactscope.model.alignment import DASH
from contactscope.model.fingerprint import ALIGNMENT
from contactscope.model.homologs import Homologs
from contactscope.model.record import Record
from contactscope.model.target import parse_residues
from contactscope.reports.alignments import describe_depths, diversity
from contactscope.runtime.job import Job
from contactscope.tasks.running import with_chosen_rows

_COVERAGE_ROWS = 1200


def _chosen_homologs(record: Record, job: Job) -> Homologs:
    """Returns the rows that the record's filter keeps, with all that is slow to draw worked out."""
    homologs = with_chosen_rows(record, job).homologs
    assert homologs is not None
    alignment = homologs.alignment
    _ = alignment.identity, alignment.depth, alignment.has_chain, alignment.frequencies
    return homologs


class AlignmentView(View):
    """The Alignment tab."""

    def __init__(self, workspace: Workspace, sources: Sources) -> None:
        super().__init__(workspace)
        self.filter = RowFilter(sources)
        self._filtered = Background[Homologs](self)
        self._filtered.finished.connect(self.invalidate)
        self._shown: Homologs | None = None
        self.summary = label()
        self.summary.setToolTip(explained("", "Alignment, M_eff"))
        self.diversity = label(muted=True)
        self.rungs = Table("Searches")
        self.measure = button(
            "M_eff of the domain", self._measure, "How many distinct sequences cover the scored residues"
        )
        self.plots = Plots()
        self.rows = AlignmentRows(workspace)
        self._plot = self.plots.add_plot(0, 0, "Residue", "Rows")
        self._image = pg.ImageItem(axisOrder="row-major")
        self._depth = pg.PlotCurveItem(antialias=True)
        self._scale = pg.ColorMap(None, ["#E69F00", "#56B4E9", "#0b3d70"])
        for item in (self._image, self._depth):
            self._plot.addItem(item)
        self._plot.setMouseEnabled(True, False)
        self.figures = {"Alignment coverage": self.plots}
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        for part in (self.plots, self.rows):
            splitter.addWidget(part)
        splitter.setSizes([1000, 1000])
        heading = row(self.summary, self.measure)
        heading.setStretch(0, 1)
        layout = column(heading, self.filter, self.diversity, self.rungs, splitter, margin=6)
        layout.setStretchFactor(splitter, 1)
        self.set_content(layout)

    def missing(self) -> str:
        found = self.workspace.record and self.workspace.record.homologs
        return (
            ""
            if found and (found.alignment.rows > 1 or found.rungs or found.filter_summary)
            else "Choose an alignment or a database, then click Predict."
        )

    def _measure(self) -> None:
        found = self._shown
        record = self.workspace.record
        evaluator = self.workspace.evaluator
        assert found is not None
        assert record is not None
        residues = evaluator.scored if evaluator else parse_residues(record.domain, len(record.target))

        measure = partial(diversity, found.alignment, residues)
        if m_eff := wait_for(self, "Measuring M_eff", measure, cancellable=True):
            self.diversity.setText(
                f"{residues.sum()} residues: M_eff {m_eff.gaps_match:,.0f} if gaps match gaps, "
                f"{m_eff.gaps_differ:,.0f} if not."
            )
            self.diversity.show()

    def redraw(self) -> None:
        record = self.workspace.record
        assert record is not None
        assert record.homologs is not None
        self.filter.show_source()
        found = self._filtered.result((record.homologs, record.source), lambda job: _chosen_homologs(record, job))
        if found is None:
            self.summary.setText("Counting the rows…")
            return
        self._shown = found
        alignment = found.alignment
        is_stale = found is record.homologs and ALIGNMENT in self.workspace.out_of_date
        mark = " (out of date)" if is_stale else ""
        self.summary.setText(f"{alignment.rows:,} rows, M_eff {found.m_eff:,.0f}, from {found.origin}{mark}")
        target = self.workspace.records[self.workspace.index].target
        if target.is_complex:
            self.summary.setText("\n".join([f"From {found.origin}{mark}", *describe_depths(found, target)]))
        if found.filter_summary:
            self.summary.setText(f"{self.summary.text()}\n{found.filter_summary}")
        self.plots.caption = self.summary.text().replace("\n", ". ") + "."
        if found is not record.homologs:
            self.summary.setText(f"{self.summary.text()}. Click Predict to use these rows.")
        self.measure.setVisible(not target.is_complex)
        self.diversity.hide()
        self.rungs.setVisible(bool(found.rungs))
        rungs = [
            [rung.name, "–", "–", f"skipped: {rung.skipped}"]
            if rung.skipped
            else [
                rung.name,
                f"{rung.rows:,}",
                f"{rung.m_eff:,.0f}",
                "chosen" if rung.name == found.origin else "too few sequences",
            ]
            for rung in found.rungs
        ]
        self.rungs.show_rows(["Search", "Rows", "M_eff", "Outcome"], rungs)
        self.rungs.fit_height(3)

        order = np.lexsort((-alignment.identity, *~alignment.has_chain.T[::-1], -alignment.has_chain.sum(1)))
        ticks = [[(position + 1, text) for position, text in residue_ticks(target, len(target), 10)]]
        self._plot.getAxis("bottom").setTicks(ticks)
        sample = order[np.linspace(0, alignment.rows - 1, min(alignment.rows, _COVERAGE_ROWS)).astype(int)][::-1]
        colours = self._scale.map(alignment.identity[sample])
        image = colours[:, None] * (alignment.letters[sample] != DASH)[..., None].astype(np.uint8)
        self._image.setImage(image, levels=(0, 255), rect=(0.5, 0, alignment.length, alignment.rows))
        self._depth.setData(np.arange(1, alignment.length + 1), alignment.depth, pen=line_pen(theme.colours.ink))
        self._plot.setLimits(xMin=0.5, xMax=alignment.length + 0.5)
        self._plot.setRange(xRange=(0.5, alignment.length + 0.5), yRange=(0, alignment.rows * 1.02), padding=0)
        key = [(self._scale.mapToQColor(share).name(), f"{share:.0%} identical") for share in (0.2, 0.5, 1)]
        self.plots.restyle([*key, (theme.colours.ink, "depth")])
        self.rows.show_alignment(alignment, order)
