"""How a run is going, and what the user should know of its result."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from contactscope.gui.glossary import explained
from contactscope.gui.state.runner import Runner
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import theme
from contactscope.gui.widgets import button, column, label, row
from contactscope.model.contact_map import INTERFACE, ContactMap
from contactscope.model.domain_words import packing_warnings
from contactscope.model.tops import top_count
from contactscope.reports.status import describe_out_of_date

_ENDINGS = {"cancelled": "Cancelled.", "up to date": "Already up to date.", "not replaced": "Nothing was replaced."}


def _precision_line(name: str, precision: dict[str, float], length: int, rounding: str) -> str:
    fifth = top_count("L/5", length, rounding)
    return f"{name}: {precision['L/5']:.0f}% of the best {fifth:,}, {precision['L']:.0f}% of {length:,}"


def _top_lines(name: str, precision: dict[str, float]) -> list[str]:
    return [f"{name}: {precision['10']:.0f}% of the best 10, {precision['50']:.0f}% of 50"] if precision else []


class Outcome(QWidget):
    """The progress bar, the precision and the notes."""

    def __init__(self, workspace: Workspace, runner: Runner) -> None:
        super().__init__()
        self._workspace = workspace
        self._runner = runner
        self.cancel = button("Cancel", runner.cancel)
        self.bar = QProgressBar(textVisible=False)
        self.stage = label(muted=True)
        self.outlook = label()
        self.notes = label()
        self.notes.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(column(row(self.bar, self.cancel), self.stage, self.outlook, self.notes))
        for signal in (workspace.record_changed, workspace.display_changed, runner.changed, theme.changed):
            signal.connect(self._refresh)
        runner.progressed.connect(self._progress)

    def _progress(self, stage: str, fraction: float) -> None:
        if self._runner.running is not None:
            many = len(self._workspace.records) > 1
            self.stage.setText(
                (f"{self._workspace.records[self._runner.running].target.id}: " if many else "") + f"{stage}…"
            )
            self.bar.setRange(0, 1000 if fraction else 0)
            self.bar.setValue(round(1000 * fraction))

    def _expected(self, contacts: ContactMap) -> dict[str, float]:
        analysis = self._workspace.analysis
        assert analysis is not None
        return contacts.expected_precision if analysis.domain.all() else contacts.expected_precision_of(analysis.domain)

    def _interface_lines(self) -> list[str]:
        contacts = self._workspace.prediction
        analysis = self._workspace.analysis
        if not contacts or not analysis or INTERFACE not in self._workspace.ranges:
            return []
        if len(contacts.oligomers) == 1:  # all its chains are copies
            return []
        lines = _top_lines("Expected", contacts.expected_interface_precision)
        lines += _top_lines("Measured", analysis.interface_precision.get(contacts.method, {}))
        return ["", "Between the chains", *lines] if lines else []

    def _copies_lines(self) -> list[str]:
        contacts = self._workspace.prediction
        analysis = self._workspace.analysis
        if not contacts or not analysis or not contacts.oligomers:
            return []
        lines = [""]
        for chain, oligomer in contacts.oligomers.items():
            subject = f"Chain {analysis.record.target.chains[chain].name}: " if len(contacts.oligomers) > 1 else ""
            lines.append(
                subject
                + ("Likely to bind copies of itself" if oligomer.is_likely else "No clear sign of binding itself")
            )
            lines += _top_lines("Expected", oligomer.expected_precision) if oligomer.is_likely else []
        return lines + _top_lines("Measured between copies", analysis.copies_precision.get(contacts.method, {}))

    def _refresh(self) -> None:
        workspace = self._workspace
        runner = self._runner
        record = workspace.record
        contacts = workspace.prediction
        if record is None:
            return
        for control in (self.bar, self.cancel):
            control.setVisible(runner.busy)
        lines = []
        analysis = workspace.analysis
        assert analysis is not None
        if contacts and (expected := self._expected(contacts)):
            lines.append(
                _precision_line("Expected", expected, int((analysis.domain & ~contacts.disordered).sum()), "up")
            )
        if contacts and (evaluator := workspace.evaluator):
            lines.append(
                _precision_line("Measured", analysis.precision[contacts.method], evaluator.length, analysis.rounding)
            )
        scope = ", in the domain" if record.domain else ""
        lines = [f"Long-range contacts that are right{scope}", *lines] if lines else []
        self.outlook.setText("\n".join([*lines, *self._interface_lines(), *self._copies_lines()]).strip())
        self.outlook.setToolTip(explained("", f"Precision, top L: {self.outlook.text()}"))
        notes = describe_out_of_date(workspace.out_of_date)
        notes += [workspace.analysis.doubts.get(contacts.method, "")] if contacts and workspace.analysis else []
        notes += [*runner.problems.get(workspace.index, "").split("\n\n"), *record.failures.values()]
        notes += [note for result in (contacts, record.homologs, record.folding) if result for note in result.notes]
        notes += packing_warnings(workspace.domains, record.target)
        self.notes.setText("\n\n".join(dict.fromkeys(filter(None, notes))))
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.WindowText, QColor(theme.colours.warning))
        self.notes.setPalette(palette)
        if not runner.busy:
            self.stage.setText(_ENDINGS.get(runner.status.get(workspace.index, ""), ""))
        for line in (self.outlook, self.notes):
            line.setVisible(bool(line.text()))
        self.stage.setVisible(runner.busy or bool(self.stage.text()))
