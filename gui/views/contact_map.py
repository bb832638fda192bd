"""The contact map, with its tracks and controls."""

from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtWidgets import QSizePolicy, QSlider

from engine.evaluation.false_positives import VERDICTS
from engine.model.contact_map import INTERFACE, RANGES
from engine.model.distogram import CENTRES
from engine.model.target import runs
from gui.state.workspace import MODEL, NATIVE, NO_PAIRS, UNMET, Workspace
from gui.theme import theme
from gui.views import map_layers
from gui.views.base import View
from gui.views.chains import residue_ticks
from gui.views.figure import Plots
from gui.views.map_items import Heat, Marks, SelectingBox
from gui.widgets import allow, choice, column, fill, label, row

RANGE_TITLES = {
    name: "All ranges" if name == "all" else f"{name.capitalize()} range".replace("+", " + ") for name in RANGES
} | {INTERFACE: "Interface", UNMET: "Unmet by the models"}
_HELP = "Wheel zooms, drag pans, double-click resets. Click or Shift-drag selects."
_AXIS_WIDTH = 72


class ContactMapView(View):
    """The Contact map tab."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.display_changed)
        self.above = choice(
            {}, lambda name: workspace.show(upper=name), "Above the diagonal; the other views follow it"
        )
        self.below = choice({}, lambda name: workspace.show(lower=name), "Below the diagonal")
        self.style_choice = choice(map_layers.STYLES, lambda name: workspace.show(style=name))
        self.range = choice({}, self._choose_range, "Short is 6-11 apart, medium 12-23, long 24 or more")
        self.cutoff = choice(
            {"": "Top", "probability": "Probability"}, lambda name: workspace.show(by_probability=bool(name))
        )
        self.slider = QSlider(Qt.Orientation.Horizontal, minimum=1, maximum=100, toolTip="How many contacts to show")
        self.slider.valueChanged.connect(self._slide)
        self.count, self.hover = label(wrap=False), label(_HELP, muted=True, wrap=False)
        self.count.setMinimumWidth(self.fontMetrics().horizontalAdvance("≥ 0.00: 00,000 pairs"))
        self.hover.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

        self.plots, self.box = Plots(), SelectingBox(lockAspect=True, invertY=True, enableMenu=False)
        self._tracks, self._track_image = self.plots.add_plot(0, 0), pg.ImageItem(axisOrder="row-major")
        self._tracks.addItem(self._track_image)
        self._tracks.hideAxis("bottom")
        self._tracks.invertY()
        self._tracks.setMouseEnabled(False, False)
        self._map = self.plots.add_plot(1, 0, "Residue", "Residue", viewBox=self.box)
        self._heat, self.marks = Heat(), Marks()
        for item in (self._heat, self.marks):
            self._map.addItem(item)
        for plot in (self._tracks, self._map):
            plot.getAxis("left").setWidth(_AXIS_WIDTH)
        self._tracks.getAxis("left").setStyle(
            tickLength=0, tickFont=label(scale=0.8).font(), hideOverlappingLabels=False
        )
        self._drawn: dict[str, object] = {}

        self.box.sigTransformChanged.connect(self._heat.follow_view)
        self.box.sigXRangeChanged.connect(lambda _, span: self._tracks.setXRange(*span, padding=0))
        self.box.sigRangeChanged.connect(self._note_region)
        self.box.sigRangeChanged.connect(self._show_ticks)
        workspace.replaced.connect(self._start_afresh)
        self.box.clicked.connect(self._click)
        self.box.boxed.connect(self._select_box)
        self.box.reset.connect(self.show_all)
        self.plots.scene().sigMouseMoved.connect(self._hover)
        workspace.selection_changed.connect(self._show_selection)
        self.figures = {"Contact map": self.plots}
        sources = row("Above", self.above, "below", self.below, None, self.style_choice)
        self.set_content(
            column(sources, row(self.range, self.cutoff, self.slider, self.count), self.plots, self.hover, margin=6)
        )

    def missing(self) -> str:
        record = self.workspace.record
        has_contacts = record and (record.predictions or record.native or self.workspace.model)
        return "" if has_contacts else "Click Predict, and the contact map will appear here."

    def _choose_range(self, name: str) -> None:
        """Shows a range. The interface of two chains fills the view."""
        record, was_interface = self.workspace.record, self.workspace.display.range == INTERFACE
        self.workspace.show(range=name)
        if record and name == INTERFACE and len(record.target.chains) == 2:
            start, length = record.target.chain_starts[1], len(record.target)
            self.box.setRange(xRange=(start + 0.5, length + 0.5), yRange=(0.5, start + 0.5), padding=0.01)
        elif was_interface:
            self.show_all()

    def _show_ticks(self) -> None:
        """Numbers both axes alike. A complex's axis that is mostly one chain is labelled with its name."""
        if not (record := self.workspace.record):
            return
        target, spans = record.target, np.clip(self.box.viewRange(), 0, len(record.target))
        ticks = [(position + 1, text) for position, text in residue_ticks(target, np.ptp(spans, axis=1).max(), 8)]
        for side, (low, high) in zip(("bottom", "left"), spans, strict=True):
            inner = np.quantile([low, high], [0.25, 0.75]).astype(int).clip(max=len(target) - 1)
            first, last = (target.chain_at(position).name for position in inner)
            self._map.getAxis(side).setTicks([ticks])
            self._map.setLabel(side, f"Residue of chain {first}" if target.is_complex and first == last else "Residue")

    def _slide(self, value: int) -> None:
        self.workspace.show(
            **({"threshold": value / 100} if self.workspace.display.by_probability else {"top": value / 20})
        )

    def show_all(self) -> None:
        """Zooms out to the whole map."""
        self.box.setRange(self.marks.boundingRect(), padding=0.005)

    def _show_region(self, region: tuple[float, ...]) -> None:
        if region:
            self.box.setRange(xRange=region[:2], yRange=region[2:], padding=0)
        else:
            self.show_all()

    def _note_region(self) -> None:
        """Until the map has been drawn for this protein, its range is another's or the layout's, and not the user's."""
        record = self.workspace.record
        if record and self._drawn.get("protein") == (record.target,):
            across, down = self.box.targetRange()
            self.workspace.look_at(map_region=tuple(map(float, (*across, *down))))

    def _start_afresh(self) -> None:
        self._drawn.clear()
        self.invalidate()

    def _is_new(self, part: str, *state: object) -> bool:
        """Returns whether a part's state has changed since it was drawn. The slider redraws only those."""
        new, self._drawn[part] = self._drawn.get(part) != state, state
        return new

    def _show_controls(self) -> None:
        display, record = self.workspace.display, self.workspace.record
        assert record is not None
        names = {name: self.workspace.title_of(name) for name in record.predictions}
        if self._is_new("controls", record, display.upper, display.lower, display.style, display.range, names):
            fill(self.above, names or {"": "no prediction yet"}, display.upper)
            structures = {NATIVE: record.native, MODEL: self.workspace.model}
            fill(self.below, names | {name: name for name, each in structures.items() if each}, display.lower)
            has_errors = any(structure.aligned_error is not None for structure in record.structures)
            fill(self.style_choice, map_layers.STYLES | (map_layers.ERROR_STYLE if has_errors else {}), display.style)
            fill(self.range, {name: RANGE_TITLES[name] for name in self.workspace.ranges}, display.range)
        self.cutoff.setCurrentIndex(int(display.by_probability))
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(100 * display.threshold if display.by_probability else 20 * display.top))
        cutoff = f"≥ {display.threshold:.2f}" if display.by_probability else f"{display.top:g} L"
        if display.range == INTERFACE and not display.by_probability:
            cutoff = ""
        if record.predictions and (display.range == UNMET or not cutoff):
            self.count.setText(f"{len(self.workspace.shown_pairs()):,} pairs")
        elif record.predictions:
            self.count.setText(f"{cutoff}: {len(self.workspace.shown_pairs()):,} pairs")
        else:
            self.count.setText(f"{len(map_layers.pairs_of(self.workspace, display.lower)):,} contacts")
        for control in (self.cutoff, self.slider):
            allow(control, "" if record.predictions else "There is no prediction yet.")

    def _show_tracks(self, tracks: dict[str, np.ndarray]) -> None:
        self._tracks.setVisible(bool(tracks))
        self._tracks.setFixedHeight(12 * len(tracks) + 2)
        if tracks:
            image = np.stack(list(tracks.values())).astype(np.uint8).repeat(6, 0)
            image[5::6] = 0
            self._track_image.setImage(image, levels=(0, 255), rect=(0.5, 0, image.shape[1], len(tracks)))
            self._tracks.getAxis("left").setTicks([[(number + 0.5, name) for number, name in enumerate(tracks)]])
            self._tracks.setYRange(0, len(tracks), padding=0)

    def redraw(self) -> None:
        workspace, analysis, display = self.workspace, self.workspace.analysis, self.workspace.display
        assert analysis is not None
        self._show_controls()
        if self._is_new("protein", analysis.record.target):
            self.marks.resize(len(analysis.record.target))
            self.marks.chain_starts = analysis.record.target.chain_starts
            self._show_region(workspace.viewpoint.map_region)
            self._show_ticks()
        if self._is_new("tracks", analysis, display.model, theme.colours):
            self._show_tracks(map_layers.tracks(analysis, workspace.model))
            self.marks.unresolved = runs(~analysis.evaluator.scored) if analysis.evaluator else ()
        if display.style == "dots":
            self.marks.dots, key = map_layers.dots(workspace, analysis)
            self._drawn.pop("heat", None)
            self._heat.show_values(None)
            self.plots.restyle(key)
        elif self._is_new("heat", analysis, replace(display, top=0, threshold=0), theme.colours):
            values, colours, key = map_layers.shading(workspace, analysis)
            self.marks.dots = ()
            self._heat.show_values(values, colours)
            self.plots.restyle(key)
        self._show_selection()

    def _show_selection(self) -> None:
        pairs = self.workspace.selected_pairs
        self.marks.selected = np.concatenate([pairs, pairs[:, ::-1]])
        self.marks.update()

    def _cells(self) -> np.ndarray:
        """Returns (count, 2), the (row, column) of every pair that passes the cut-off, in either triangle."""
        upper, lower = (map_layers.pairs_of(self.workspace, each) for each in map_layers.sources(self.workspace))
        return np.concatenate([upper, lower[:, ::-1]])

    def _cell_at(self, i: float, j: float) -> np.ndarray:
        """Returns (0 or 1, 2): the dot within a few pixels, else the cell itself."""
        cells = self._cells() if self.workspace.display.style == "dots" else NO_PAIRS
        apart = np.hypot(*(cells - [i, j]).T)
        if len(cells) and apart.min() < 4 * self.box.viewPixelSize()[0]:
            return cells[[apart.argmin()]]
        cell = np.rint([[i, j]]).astype(int)
        return cell if cell.min() >= 0 and cell.max() < self.marks.length and cell[0, 0] != cell[0, 1] else NO_PAIRS

    def _click(self, i: float, j: float, add: bool) -> None:
        self.workspace.select_pairs(
            np.concatenate([self.workspace.selected_pairs if add else NO_PAIRS, self._cell_at(i, j)])
        )

    def _select_box(self, box: QRectF) -> None:
        cells = self._cells()
        self.workspace.select_pairs(
            cells[((cells >= [box.top(), box.left()]) & (cells <= [box.bottom(), box.right()])).all(1)]
        )

    def _hover(self, position: QPointF) -> None:
        point, workspace, analysis = self.box.mapSceneToView(position), self.workspace, self.workspace.analysis
        cell = self._cell_at(point.y() - 1, point.x() - 1)
        if not len(cell) or analysis is None or not self.box.sceneBoundingRect().contains(position):
            self.hover.setText(_HELP)
            return
        (i, j), below = np.sort(cell[0]), cell[0, 0] > cell[0, 1]
        parts = [f"{workspace.residue_name(i)} – {workspace.residue_name(j)}"]
        if contacts := (below and analysis.record.predictions.get(workspace.display.lower)) or workspace.prediction:
            scores = contacts.scores[(contacts.pairs[:, 0] == i) & (contacts.pairs[:, 1] == j)]
            parts += [f"{'probability' if contacts.calibrated else 'score'} {score:.2f}" for score in scores]
            if contacts.distogram:
                parts.append(f"predicted {contacts.distogram.probabilities[i, j] @ CENTRES:.1f} Å")
        if (
            analysis.evaluator
            and analysis.classifier
            and np.isfinite(distance := analysis.evaluator.native.distances[i, j])
        ):
            parts.append(f"native {distance:.1f} Å")
            if (workspace.shown_pairs() == [i, j]).all(1).any():
                parts.append(VERDICTS[analysis.classifier.verdicts(np.array([[i, j]]))[0]])
        model = workspace.model
        if model and workspace.display.style == "error" and model.aligned_error is not None:
            parts[1:] = [f"aligned error {model.aligned_error[*cell[0]]:.1f} Å"] * bool(model.resolved[[i, j]].all())
        elif model and workspace.display.lower == MODEL and np.isfinite(model.distances[i, j]):
            parts.append(f"model {model.distances[i, j]:.1f} Å")
        self.hover.setText("  ·  ".join(parts))
