"""Several methods over many targets: the table, the tests and the figures."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QPushButton, QSizePolicy, QWidget

from contactscope.gui.commands.comparisons import Comparisons
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.views.base import View
from contactscope.gui.views.comparison.chart import ChartCanvas
from contactscope.gui.views.comparison.targets import TargetTable
from contactscope.gui.views.map.layers import RANGE_TITLES
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import (
    Part,
    TickMenu,
    allow,
    as_title,
    button,
    choice,
    column,
    fill,
    label,
    row,
    splitter,
)
from contactscope.model.contact_map import INTERFACE
from contactscope.model.scorecard import MEASURES, PRECISION
from contactscope.reports.comparison import CURVES, Comparison
from contactscope.reports.comparison_charts import Chart, maps_side_by_side, one_against_another
from contactscope.reports.comparison_tables import describe_gaps, shown_tests, tops_of

MAPS = "Maps side by side"
_MOST_TESTS_IN_SIGHT = 4


def _box(*parts: Part) -> QWidget:
    box = QWidget()
    box.setLayout(column(*parts))
    return box


class ComparisonView(View):
    """The Compare tab."""

    entered = Signal()
    """The user wants to look closer at the target that has just been opened."""

    def __init__(self, workspace: Workspace, commands: Comparisons) -> None:
        super().__init__(workspace, workspace.comparison_changed)
        # It has the whole window when it is shown, and must not widen the other tabs.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._commands = commands
        self._shown: Comparison | None = None
        self._charts: dict[str, Chart] = {}
        self._row = 0
        measure_by = commands.measure_by
        self.measure = choice(
            {}, lambda name: measure_by(name=name), "All but precision are of each method's best model"
        )
        self.range = choice({}, self._choose_range)
        self.top = choice({}, lambda _: None, "How many contacts are judged. You can type another, such as L/3 or 50")
        self.top.setEditable(True)
        self.top.setMinimumContentsLength(5)
        self.top.textActivated.connect(lambda text: measure_by(top=text.strip().upper()))
        self.group = choice({}, lambda group: measure_by(group=group))
        self.methods = QPushButton("Methods", toolTip="Untick a method to set it aside")
        self.method_menu = TickMenu(self)
        self.methods.setMenu(self.method_menu)
        self.method_menu.triggered.connect(self._choose_methods)
        self.zeros = QCheckBox("Count missing as 0", toolTip="Otherwise a target that one method lacks is left out")
        self.zeros.clicked.connect(lambda checked: measure_by(missing_as_zero=checked))
        self.summary = label(muted=True)
        self.notes = button("Notes…", commands.show_notes, "How the files were read")
        self.table = TargetTable()
        self.tests = Table("Paired tests")
        self.tests.setToolTip("Click a row to see one method against the other")
        self.figure = choice({}, self._show_chart)
        self.chart = ChartCanvas()
        self.caption = label(muted=True)
        self.maps = ChartCanvas()
        self.maps_caption = label(muted=True)
        self.begin = button("Compare methods…", commands.compare)
        self._invitation = self._invite()

        self.table.highlighted.connect(self._show_maps)
        self.table.chosen.connect(self._open)
        self.table.entered_row.connect(self._enter)
        self.chart.chosen.connect(self._choose_point)
        self.tests.clicked.connect(lambda cell: self._show_pair(cell.row()))
        self._lay_out()

    def _invite(self) -> QWidget:
        hint = label(
            "Compare methods over many targets: your own results, or other programs' files.", muted=True, scale=1.1
        )
        hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        return _box(None, hint, row(None, self.begin, None), None)

    def _lay_out(self) -> None:
        commands = self._commands
        self.export = button("Export…", commands.export_all, "Writes the tables, the figures and a report to a folder")
        again = button("Change the files…", commands.compare)
        choices = row(
            self.measure,
            self.range,
            "Top",
            self.top,
            self.group,
            self.methods,
            self.zeros,
            None,
            self.notes,
            again,
            self.export,
        )
        tables = _box(self.summary, self.table, self.tests)
        chart = _box(row(self.figure, None), self.chart, self.caption)
        maps = _box(self.maps, self.maps_caption)
        above = splitter(Qt.Orientation.Horizontal, {tables: 740, chart: 600})
        layout = column(choices, splitter(Qt.Orientation.Vertical, {above: 450, maps: 280}), margin=6)
        layout.setStretch(1, 1)
        self.set_content(layout)

    def missing(self) -> str:
        return "" if self.workspace.comparison else "Compare methods first."

    def stand_in(self) -> QWidget | None:
        return None if self.workspace.comparison else self._invitation

    @property
    def _comparison(self) -> Comparison:
        assert self.workspace.comparison is not None
        return self.workspace.comparison

    def _choose_range(self, name: str) -> None:
        """An interface is judged at a number of pairs, and the other ranges at a share of L."""
        was_interface = self._comparison.measure.range == INTERFACE
        top = {"top": "10" if name == INTERFACE else "L/5"} if was_interface != (name == INTERFACE) else {}
        self._commands.measure_by(range=name, **top)

    def _choose_methods(self) -> None:
        actions = self.method_menu.actions()
        self._commands.measure_by(without=tuple(action.data() for action in actions if not action.isChecked()))

    def _show_methods(self) -> None:
        """The entries stay as they are while the user ticks them. The last one cannot be unticked."""
        scorecard = self._comparison.scorecard
        if tuple(action.data() for action in self.method_menu.actions()) != scorecard.methods:
            self.method_menu.clear()
            for method in scorecard.methods:
                self.method_menu.addAction(as_title(method)).setData(method)
        ticked = scorecard.methods_under(self._comparison.measure)
        for action in self.method_menu.actions():
            action.setCheckable(True)
            action.setChecked(action.data() in ticked)
            action.setEnabled(ticked != [action.data()])

    def _show_choices(self) -> None:
        scorecard = self._comparison.scorecard
        measure = self._comparison.measure
        titles = MEASURES | {PRECISION: "Precision"}
        fill(self.measure, {name: titles[name] for name in scorecard.measures}, measure.name)
        fill(self.range, {name: RANGE_TITLES[name] for name in scorecard.ranges}, measure.range)
        fill(self.top, {top: top for top in tops_of(measure.range, measure)}, measure.top)
        fill(self.group, {"": "All groups"} | {group: group for group in scorecard.groups}, measure.group)
        self.group.setVisible(bool(scorecard.groups))
        self.notes.setVisible(bool(scorecard.notes))
        self.zeros.setChecked(measure.missing_as_zero)
        has_gaps = measure.missing_as_zero or self._comparison.standings.could_count_more
        allow(self.zeros, "" if has_gaps else "No method lacks a target that another has.")

    def _list_figures(self) -> None:
        """Those on screen come first."""
        shown = self.figure.currentData()
        others = {title: ChartCanvas(chart) for title, chart in self._charts.items() if title != shown}
        self.figures = {shown: self.chart, **({MAPS: self.maps} if self.maps.caption else {}), **others}

    def _show_chart(self, title: str) -> None:
        fill(self.figure, {title: title for title in self._charts}, title)
        self.chart.show_chart(self._charts[self.figure.currentData()])
        self.caption.setText(self.chart.caption)
        self._list_figures()

    def _show_pair(self, test: int) -> None:
        one, other = shown_tests(self._comparison.standings)[1 + test][:2]
        title = f"{one} against {other}"
        self._charts[title] = one_against_another(self._comparison.standings, one, other)
        self._show_chart(title)

    def _show_maps(self, index: int) -> None:
        standings = self._comparison.standings
        self._row = self.chart.marked_row = index
        self.chart.update()
        had_maps = bool(self.maps.caption)
        self.maps.show_chart(maps_side_by_side(standings, standings.rows[index]))
        hint = f"{self.maps.caption} Double-click a target to see it in the other tabs." if self.maps.caption else ""
        self.maps_caption.setText(f"{hint} {describe_gaps(standings, index)}".strip())
        if had_maps != bool(self.maps.caption):
            self._list_figures()

    def _open(self, index: int) -> bool:
        return self._commands.open_row(self._comparison.standings.rows[index])

    def _choose_point(self, index: int) -> None:
        self.table.highlight(index)
        self._open(index)

    def _enter(self, index: int) -> None:
        if self._open(index):
            self.entered.emit()

    def redraw(self) -> None:
        comparison = self._comparison
        self._show_choices()
        self._show_methods()
        for canvas in (self.chart, self.maps):
            canvas.update()
        if comparison is self._shown:
            return
        standings = comparison.standings
        earlier = self._shown.standings.rows[self._row] if self._shown else None
        self._shown = comparison
        self.summary.setText(f"{standings.title}. {standings.summary}")
        self.table.show_standings(standings)
        titles, *tests = shown_tests(standings)
        self.tests.show_rows(titles, tests)
        header = self.tests.horizontalHeader()
        header.setStretchLastSection(False)
        for section in range(2, header.count()):
            header.setSectionResizeMode(section, header.ResizeMode.Stretch)
        self.tests.fit_height(_MOST_TESTS_IN_SIGHT)
        self.tests.setVisible(bool(tests))
        self._charts = comparison.charts()
        self.chart.names = [row.subject.name for row in standings.rows]
        self._show_chart(self.figure.currentData() or CURVES)
        row_index = standings.rows.index(earlier) if earlier in standings.rows else int(standings.is_counted.argmax())
        self.table.highlight(row_index)
        self._show_maps(row_index)
