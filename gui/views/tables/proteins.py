"""The queue and summary of a project's proteins, and precision against M_eff as in the MULTICOM paper's Figure 2."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtWidgets import QSizePolicy

from contactscope.gui.commands.additions import Additions
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.state.background import Background
from contactscope.gui.state.runner import Runner
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import theme
from contactscope.gui.views.base import View
from contactscope.gui.views.figures.figure import Plots
from contactscope.gui.views.tables.array_table import Column, decimals
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import allow, button, choice, column, fill, label, row
from contactscope.model.record import Record
from contactscope.reports.scores import evaluator_of, score
from contactscope.reports.statistics import correlation
from contactscope.reports.status import out_of_date
from contactscope.runtime.job import Job

_ROUND_SECONDS = 0.5  # of scoring, between redraws


def _without_folders(message: str) -> str:
    """Returns a message with only the file's name of a path in it, which would fill a narrow column."""
    return re.sub(r"(?<!\S)(?:[A-Za-z]:)?[/\\][^:“\n]*[/\\]", "", message)


class ProteinsView(View):
    """The Proteins tab."""

    def __init__(
        self, workspace: Workspace, runner: Runner, predict: Callable[[list[int]], None], additions: Additions
    ) -> None:
        super().__init__(workspace, workspace.edited, workspace.settings_changed, runner.changed)
        self._runner = runner
        self._judging = Background[None](self)
        self._judging.finished.connect(self.invalidate)
        self._judged: WeakKeyDictionary[Record, dict[tuple[str, str], tuple[float, float]]] = WeakKeyDictionary()
        self.table = Table("Proteins", sortable=True)
        self.model = self.table.rows
        self.plots = Plots()
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setResizeContentsPrecision(30)
        self.table.horizontalHeader().setMaximumSectionSize(220)
        self.table.activated.connect(lambda index: additions.show_protein(int(self.model.order[index.row()])))
        self.table.setToolTip("Double-click a protein to show it")
        workspace.reordered.connect(lambda: self.model.show([]))
        self.table.selectionModel().selectionChanged.connect(self._enable)
        self.problem = label()
        self.problem.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.retry = button("Run or retry", lambda: predict(self.selected()), "Predict the selected proteins")
        self.cancel = button("Cancel", lambda: runner.cancel(self.selected()), "Cancel the selected proteins")
        self.match = button(
            "Natives from a folder…",
            additions.natives_from_folder,
            "Files are matched by name, then checked against the sequence",
        )
        self._chosen_method = ""
        self.method = choice({}, self._choose_method, "The method whose precision is shown")
        self._plot = self.plots.add_plot(0, 0, "M_eff", "Top L/5 long-range precision, %")
        self._plot.setLogMode(x=True)
        self._plot.setYRange(0, 100, padding=0.05)
        self.figures = {"Precision against M_eff": self.plots}
        layout = column(
            row(self.retry, self.cancel, None, self.method, self.match), self.table, self.problem, self.plots, margin=6
        )
        layout.setStretch(1, 1)
        layout.setStretch(3, 1)
        self.set_content(layout)

    def missing(self) -> str:
        return "" if self.workspace.records else "Open a protein."

    def _choose_method(self, name: str) -> None:
        self._chosen_method = name
        self.invalidate()

    def _methods(self) -> list[str]:
        """Returns the user's choice, and then the others by how many proteins have them."""
        counts = Counter(name for record in self.workspace.records for name in record.predictions)
        names = [name for name, _ in counts.most_common()] or list(self.workspace.settings.methods) or [""]
        return sorted(names, key=lambda name: name != self._chosen_method)

    def selected(self) -> list[int]:
        """Returns the indices of the selected records."""
        return sorted(index for index in self.table.selected.tolist() if index < len(self.workspace.records))

    def _enable(self) -> None:
        queued = [self._runner.is_queued(index) for index in self.selected()]
        allow(self.retry, "" if False in queued else "Select proteins that are not in the queue.")
        allow(self.cancel, "" if True in queued else "Select proteins that are waiting or running.")
        self._show_problem()

    def _show_problem(self) -> None:
        """Shows in full the first problem among the selected proteins, or else among all."""
        records = self.workspace.records
        problems = self.model.columns[-1].values if self.model.columns else ()
        troubled = [index for index in self.selected() or range(len(problems)) if problems[index]]
        self.problem.setText(f"{records[troubled[0]].target.id}: {problems[troubled[0]]}" if troubled else "")
        self.problem.setVisible(bool(troubled))

    @property
    def _measure(self) -> tuple[str, str]:
        """The method and the rounding that the precision is for."""
        return self._methods()[0], self.workspace.settings.rounding

    def _unjudged(self) -> list[Record]:
        measure = self._measure
        records = (record for record in self.workspace.records if record.native and measure[0] in record.predictions)
        return [record for record in records if measure not in self._judged.get(record, {})]

    def _judge(self, records: list[Record], measure: tuple[str, str], seconds: float, job: Job) -> None:
        """Works out the precision at top L/5 and L, of as many of these proteins as there is time for."""
        method, rounding = measure
        job = job.stage("scoring", seconds)
        for record in takewhile(lambda _: not job.out_of_time, records):
            job.check()
            evaluator = evaluator_of(record, rounding)
            found = score(evaluator, record.predictions[method]).long_range if evaluator else {}
            self._judged.setdefault(record, {})[measure] = found.get("L/5", np.nan), found.get("L", np.nan)

    def _status(self, index: int, record: Record) -> str:
        status = self._runner.status.get(index, "done" if record.predictions else "new")
        return "out of date" if status in ("done", "up to date", "not replaced") and out_of_date(record) else status

    def whole_columns(self) -> list[Column]:
        """Returns `columns`, after waiting for every protein's precision."""
        wait_for(self, "Scoring", partial(self._judge, self._unjudged(), self._measure, np.inf))
        return self.columns()

    def columns(self) -> list[Column]:
        """Returns the table of all proteins. Precision that is not known yet is NaN."""
        records = self.workspace.records
        runner = self._runner
        method = self._methods()[0]
        results = [record.predictions.get(method) for record in records]
        wanted = self._measure
        precision = np.array([self._judged.get(record, {}).get(wanted, (np.nan, np.nan)) for record in records])
        status = [self._status(index, record) for index, record in enumerate(records)]
        problems = [
            runner.problems.get(index) or " ".join(record.failures.values()) for index, record in enumerate(records)
        ]
        expected = [result.expected_precision.get("L/5", np.nan) if result else np.nan for result in results]
        measure = f"long-range precision of {method} at top"
        return [
            Column("#", np.arange(1, len(records) + 1)),
            Column("Protein", np.array([record.target.header for record in records], object)),
            Column("Status", np.array(status, object)),
            Column("L", np.array([len(record.target) for record in records]), heading="Residues, L"),
            Column(
                "M_eff",
                np.array([record.homologs.m_eff if record.homologs else np.nan for record in records]),
                decimals(0),
            ),
            Column("Expected L/5", np.array(expected), decimals(0), heading=f"Expected {measure} L/5, %"),
            Column(f"{method} L/5", precision[:, 0], decimals(1), heading=f"Measured {measure} L/5, %"),
            Column(f"{method} L", precision[:, 1], decimals(1), heading=f"Measured {measure} L, %"),
            Column("Problem", np.array(problems, object), _without_folders, str, exported=str),
        ]

    def redraw(self) -> None:
        selected = self.selected()
        if unjudged := self._unjudged():
            self._judging.result(
                (unjudged, self._measure), partial(self._judge, unjudged, self._measure, _ROUND_SECONDS)
            )
        columns = self.columns()
        methods = self._methods()
        if methods != [self.method.itemData(index) for index in range(self.method.count())]:
            fill(self.method, {name: name for name in methods}, methods[0])
        self.model.show(columns)
        self.table.resizeColumnsToContents()
        flags = QItemSelectionModel.SelectionFlag.Select | QItemSelectionModel.SelectionFlag.Rows
        for place in np.flatnonzero(np.isin(self.model.order, selected)).tolist():
            self.table.selectionModel().select(self.model.index(place, 0), flags)
        self._enable()
        self._plot_precision(*(column.values for column in columns[4:7]))

    def _plot_precision(self, m_eff: np.ndarray, expected: np.ndarray, measured: np.ndarray) -> None:
        self._plot.clear()
        key = []
        series = {"expected": (expected, theme.colours.muted), "measured": (measured, theme.colours.blue)}
        for name, (values, colour) in series.items():
            known = np.isfinite(values + m_eff)
            if known.any():
                x, y = m_eff[known], values[known]
                self._plot.plot(x, y, pen=None, symbol="o", symbolSize=8, symbolPen=None, symbolBrush=colour)
                r = correlation(np.log(x), y)
                key.append((colour, f"{name} (r = {r:.2f})" if np.isfinite(r) else name))
        self._plot.setXRange(0, np.log10(np.nanmax([1000, *m_eff])), padding=0.05)
        self.plots.restyle(key)
