"""All methods side by side, against the native structure or by their own estimate."""

import numpy as np

from contactscope.gui.state.workspace import BETWEEN, INTERFACE_UNIT, Workspace
from contactscope.gui.theme import theme
from contactscope.gui.views.base import View
from contactscope.gui.views.figures.figure import Plots, line_pen
from contactscope.gui.views.map.layers import RANGE_TITLES
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import allow, choice, column, fill, label, row
from contactscope.model.contact_map import COPIES, INTERFACE, ContactMap
from contactscope.model.tops import TOPS, top_count
from contactscope.reports.measures import Evaluator

_ROUNDINGS = {"up": "L/k rounded up", "nearest": "L/k to nearest", "down": "L/k rounded down"}
_EXPECTED_TOPS = ("L/10", "L/5", "L/2", "L")
_MEASURES = {"coverage": "Coverage, %", "mean_error": "Mean error, Å", "xd": "Xd", "spread": "Spread", "mcc": "MCC"}


class EvaluationView(View):
    """The Evaluation tab."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.display_changed)
        self.range = choice({}, lambda _: self.invalidate())
        self.rounding = choice(
            _ROUNDINGS, lambda name: workspace.configure(rounding=name), "CASP rounds up, ConEVA to nearest"
        )
        tables = {"": "Precision"} | {top: f"Other measures, top {top}" for top in TOPS}
        self.top = choice(
            tables,
            lambda _: self.invalidate(),
            "Precision, or the other measures that the manual explains in “Judging a prediction”",
        )
        self.summary = label(muted=True)
        self.table = Table("Evaluation")
        self.plots = Plots()
        self._by_rank = self.plots.add_plot(0, 0, "Top contacts, in multiples of L", "Precision, %")
        self._by_recall = self.plots.add_plot(0, 1, "Recall, %", "Precision, %")
        for plot, widest in ((self._by_rank, 2), (self._by_recall, 100)):
            plot.setRange(xRange=(0, widest), yRange=(0, 100), padding=0.03)
            plot.setMouseEnabled(False, False)
        self.figures = {"Precision curves": self.plots}
        self.set_content(
            column(row(self.range, self.top, None, self.rounding), self.summary, self.table, self.plots, margin=6)
        )

    def missing(self) -> str:
        record = self.workspace.record
        if (
            record
            and record.predictions
            and (record.native or any(prediction.calibrated for prediction in record.predictions.values()))
        ):
            return ""
        return "Predict contacts, then load a native structure to judge them."

    def _residues(self, range_name: str) -> np.ndarray:
        """Returns (L,) those whose precision is expected: the domain's, and within chains only the ordered ones."""
        assert self.workspace.analysis is not None
        domain = self.workspace.analysis.domain
        shown = self.workspace.prediction
        return domain & ~shown.disordered if shown and range_name not in BETWEEN else domain

    def _unit(self, range_name: str) -> int:
        """Returns how many pairs the curves count in: L, or 50 between chains."""
        evaluator = self.workspace.evaluator
        length = evaluator.length if evaluator else max(1, int(self._residues(range_name).sum()))
        return INTERFACE_UNIT if range_name in BETWEEN else length

    def _headings(self, measures: list[str]) -> list[str]:
        return ["Method", *(f"{measure} ({self.range.currentText().lower()})" for measure in measures)]

    def _expected(self, results: dict[str, ContactMap], range_name: str) -> None:
        self.summary.setText(
            "There is no native structure, so this is the precision to expect: the percentage of a method's best "
            "contacts that should be right. L is the number of ordered residues."
        )
        rows = []
        key = []
        unit = self._unit(range_name)
        tops = (
            {"10": 10, "50": 50}
            if range_name in BETWEEN
            else {top: top_count(top, unit, "up") for top in _EXPECTED_TOPS}
        )
        for number, (name, contacts) in enumerate(
            prediction for prediction in results.items() if prediction[1].calibrated
        ):
            listed = contacts.listed_in(range_name)
            scores = listed.scores[listed.ranks(range_name, self._residues(range_name))[: 2 * unit]]
            count = np.arange(1, len(scores) + 1)
            curve = 100 * scores.cumsum() / count
            rows.append([name, *(f"{curve[:top][-1]:.0f}" if len(curve) else "–" for top in tops.values())])
            colour = theme.series[number % len(theme.series)]
            self._by_rank.plot(count / unit, curve, pen=line_pen(colour), antialias=True)
            key.append((colour, f"{name}, expected"))
        headings = self._headings([f"Expected precision at top {top}, %" for top in tops])
        self.table.show_rows(["Method", *(f"Top {top}" for top in tops)], rows, headings=headings)
        self.plots.restyle(key)

    def _judged(self, results: dict[str, ContactMap], range_name: str, evaluator: Evaluator) -> None:
        tops, unit = evaluator.tops(range_name), self._unit(range_name)
        top = self.top.currentData()
        true = len(evaluator.contacts(range_name))
        self.summary.setText(
            f"Precision is the share of a method's best contacts that the native has. L is {evaluator.length}, the "
            f"residues that it resolves. It has {true:,} contacts in this range."
        )
        if top:
            reference = self.workspace.prediction
            rows = []
            assert reference is not None
            for name, contacts in results.items():
                found = evaluator.measures(contacts, range_name, top)
                overlap = evaluator.jaccard(contacts, reference, range_name, top)
                rows.append(
                    [name, *(f"{found[measure]:.2f}" if found else "–" for measure in _MEASURES), f"{overlap:.2f}"]
                )
            measures = [*_MEASURES.values(), f"Jaccard with {reference.title or reference.method}"]
            headings = self._headings([f"Top {top}: {measure}" for measure in measures])
            self.table.show_rows(["Method", *measures], rows, headings=headings)
        else:
            rows = [
                [
                    name,
                    *(
                        f"{value:.1f}"
                        for value in evaluator.assigned_for(result).precision(result, range_name).values()
                    ),
                ]
                for name, result in results.items()
            ]
            rows.append(["best possible", *(f"{evaluator.ceiling(range_name, top):.1f}" for top in tops)])
            header = ["Precision, %", *(f"Top {top}" if top.isdigit() else top for top in tops)]
            self.table.show_rows(header, rows, headings=self._headings([f"Precision at top {top}, %" for top in tops]))
        key = []
        count = np.arange(1, 2 * unit + 1)
        self._by_rank.plot(
            count / unit,
            100 * np.minimum(1, true / count),
            pen=line_pen(theme.colours.faint),
            antialias=True,
        )
        for number, (name, contacts) in enumerate(results.items()):
            dashes, place = divmod(number, len(theme.series))
            precision, recall = evaluator.assigned_for(contacts).curve(contacts, range_name, 10 * unit)
            pen = line_pen(theme.series[place], dashes)
            hits = np.diff(recall, prepend=0) > 0
            self._by_rank.plot(count[: len(precision)] / unit, precision[: len(count)], pen=pen, antialias=True)
            self._by_recall.plot(recall[hits], precision[hits], pen=pen, antialias=True)
            key.append((theme.series[place], name + ("", " (dashed)", " (dotted)")[dashes % 3]))
        self.plots.restyle([*key, (theme.colours.faint, "best possible")])

    def redraw(self) -> None:
        record = self.workspace.record
        evaluator = self.workspace.evaluator
        assert record is not None
        ranges = {name: RANGE_TITLES[name] for name in self.workspace.ranges}
        if [self.range.itemData(index) for index in range(self.range.count())] != list(ranges):
            is_one_protein = len({chain.sequence for chain in record.target.chains}) == 1
            between = COPIES if is_one_protein and COPIES in ranges else INTERFACE
            fill(self.range, ranges, between if INTERFACE in ranges else "long")
        unit = INTERFACE_UNIT if self.range.currentData() in BETWEEN else "L"
        self._by_rank.setLabel("bottom", f"Top contacts, in multiples of {unit}")
        fill(self.rounding, _ROUNDINGS, self.workspace.settings.rounding)
        for control in (self.rounding, self.top):
            allow(control, "" if evaluator else "Load a native structure first.")
        self._by_rank.clear()
        self._by_recall.clear()
        self._by_recall.setVisible(bool(evaluator))
        self._by_recall.setMaximumWidth(1e5 if evaluator else 0)
        results = {
            self.workspace.title_of(name): prediction
            for name, prediction in self.workspace.predictions.items()
            if name in record.predictions or name == self.workspace.display.lower
        }
        if evaluator:
            self._judged(results, self.range.currentData(), evaluator)
        else:
            self._expected(results, self.range.currentData())
        against = f"against {evaluator.native.structure.name}" if evaluator else "as each method expects it"
        self.plots.caption = f"Precision {against}. {self.range.currentText()}; a contact is Cβ–Cβ under 8 Å."
        header = self.table.horizontalHeader()
        header.setStretchLastSection(False)
        for section in range(1, header.count()):
            header.setSectionResizeMode(section, header.ResizeMode.Stretch)
        self.table.fit_height(9)
