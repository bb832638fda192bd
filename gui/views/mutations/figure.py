"""The heat map of mutations: a column for each residue, and a row for each amino acid that could replace it."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QColor

from contactscope.gui.theme import RED
from contactscope.gui.views.chains import residue_ticks
from contactscope.gui.views.figures.figure import Plots
from contactscope.gui.widgets import label
from contactscope.model.alphabet import AMINO_ACIDS, GAP, encode
from contactscope.model.mutants import Change
from contactscope.model.target import Target, runs

_ROWS = "GAVLIMFYWPCSTNQHKRDE"  # alike ones together
_CODES = encode(_ROWS)
RANK_COLOURS: dict[float, str] = {0: "#8f2a00", 25: RED, 50: "#f3f1ea", 100: "#1f5fd0"}
"""By the percentage of the protein's changes that are less tolerated."""
_WILD_TYPE = "#20242a"
_NO_VALUE = "#b9bec6"
_LETTER_WIDTH = 11  # pixels that a residue needs for its letter to be shown


def _image(ranks: np.ndarray, target: Target) -> np.ndarray:
    """Returns (20, L, 4) RGBA from (L, 20) ranks."""
    colours = pg.ColorMap(list(RANK_COLOURS), list(RANK_COLOURS.values())).map(np.nan_to_num(ranks))
    colours[np.isnan(ranks)] = QColor(_NO_VALUE).getRgb()
    colours[encode(target.sequence)[:, None] == np.arange(GAP)] = QColor(_WILD_TYPE).getRgb()
    return colours[:, _CODES].transpose(1, 0, 2)


class MutationMap(Plots):
    """The prediction, with a measured scan below it. Residue k, counted from 0, is centred on coordinate k."""

    hovered = Signal(object)
    clicked = Signal(object)
    """Each carries a `Change`, or None off the map."""

    def __init__(self) -> None:
        super().__init__()
        self._target: Target | None = None
        self._images = [pg.ImageItem(axisOrder="row-major") for _ in range(2)]
        self._panels = [self.add_plot(row, 0, y=title) for row, title in enumerate(("Predicted", "Measured"))]
        self._outlines = [pg.PlotCurveItem(connect="finite") for _ in self._panels]
        for panel, image, outline in zip(self._panels, self._images, self._outlines, strict=True):
            panel.addItem(image)
            panel.addItem(outline)
            panel.invertY()
            panel.setMouseEnabled(True, False)
            panel.setYRange(0, len(_ROWS), padding=0)
            axis = panel.getAxis("left")
            axis.setTicks([[(row + 0.5, letter) for row, letter in enumerate(_ROWS)]])
            axis.setStyle(tickLength=0, tickFont=label(scale=0.7).font(), hideOverlappingLabels=False)
        self._panels[1].setXLink(self._panels[0])
        self.box = self._panels[0].getViewBox()
        self.box.sigXRangeChanged.connect(self._show_ticks)
        self.box.sigResized.connect(self._show_ticks)
        self.scene().sigMouseMoved.connect(lambda point: self.hovered.emit(self.change_at(point)))
        self.scene().sigMouseClicked.connect(self._click)

    def change_at(self, scene_position: QPointF) -> Change | None:
        """Returns the substitution under a point."""
        for box in (panel.getViewBox() for panel in self._panels if panel.isVisible()):
            point = box.mapSceneToView(scene_position)
            if self._target and box.viewRect().contains(point):
                row = min(int(point.y()), len(_ROWS) - 1)
                return Change(min(round(point.x()), len(self._target) - 1), AMINO_ACIDS.index(_ROWS[row]))
        return None

    def _click(self, event: Any) -> None:
        if event.double():
            self.show_all()
        else:
            self.clicked.emit(self.change_at(event.scenePos()))

    def show_all(self) -> None:
        """Zooms out to the whole protein."""
        self.box.setXRange(-0.5, len(self._target or ()) - 0.5, padding=0)

    def _show_ticks(self) -> None:
        if (target := self._target) is None:
            return
        low, high = self.box.viewRange()[0]
        ticks = residue_ticks(target, high - low, np.clip(self.box.width() / 50, 3, 12))
        if self.box.width() / (high - low) >= _LETTER_WIDTH:
            numbers = dict(ticks)
            ticks = [(at, f"{letter}\n{numbers.get(at, '')}") for at, letter in enumerate(target.sequence)]
        for panel in self._panels:
            panel.getAxis("bottom").setTicks([ticks])

    def show_ranks(self, target: Target, predicted: np.ndarray, measured: np.ndarray | None) -> None:
        """Draws (L, 20) percentages. NaN is grey."""
        is_new = target != self._target
        self._target = target
        for panel, image, ranks in zip(self._panels, self._images, (predicted, measured), strict=True):
            panel.setVisible(ranks is not None)
            panel.setLimits(xMin=-0.5, xMax=len(target) - 0.5, minXRange=min(10, len(target)))
            panel.getAxis("bottom").setStyle(hideOverlappingLabels=False)
            panel.getAxis("bottom").setHeight(2 * self.fontMetrics().height() + 4)
            if ranks is not None:
                image.setImage(_image(ranks, target), levels=(0, 255), rect=(-0.5, 0, len(target), len(_ROWS)))
        if is_new:
            self.show_all()
        self._show_ticks()
        key = [
            (RANK_COLOURS[0], "least tolerated"),
            (RANK_COLOURS[50], "middling"),
            (RANK_COLOURS[100], "best tolerated"),
        ]
        self.restyle([*key, (_WILD_TYPE, "wild type"), *([] if measured is None else [(_NO_VALUE, "not measured")])])

    def show_selection(self, positions: np.ndarray) -> None:
        """Outlines these residues' columns."""
        spans = runs(np.isin(np.arange(len(self._target or ())), positions))
        x = [edge - 0.5 for start, stop in spans for edge in (start, stop, stop, start, start, np.nan)]
        y = np.tile([0, 0, len(_ROWS), len(_ROWS), 0, np.nan], len(spans))
        for outline in self._outlines:
            outline.setData(np.array(x), y, pen=pg.mkPen(_WILD_TYPE, width=1))
