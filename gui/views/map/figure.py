"""The contact map as a figure: its tracks, its axes and its layers."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QLinearGradient, QPainter

from contactscope.gui.theme import theme
from contactscope.gui.views.chains import residue_ticks
from contactscope.gui.views.figures.figure import Key, Plots
from contactscope.gui.views.map.items import Heat, Marks, SelectingBox
from contactscope.gui.views.tracks import Strip
from contactscope.gui.widgets import label
from contactscope.model.target import Target

# In pixels.
_AXIS_WIDTH = 72
_TRACK_HEIGHT = 13
_SCALE_WIDTH = 76  # of the room for the tracks' scales
_BAR_WIDTH = 18


class MapFigure(Plots):
    """The tracks above the map. Both axes are in the user's numbering."""

    def __init__(self) -> None:
        super().__init__()
        self.target: Target | None = None
        self.tracks: dict[str, Strip] = {}
        self._map_key: Key = ()
        self._small_font = label(scale=0.8).font()
        self.is_arranged = False
        """True while it is laid out for a file, and not as the user left it."""
        self.box = SelectingBox(lockAspect=True, invertY=True, enableMenu=False)
        self.heat = Heat()
        self.marks = Marks()
        self.track_plot = self.add_plot(0, 0)
        self._track_image = pg.ImageItem(axisOrder="row-major")
        self.track_plot.addItem(self._track_image)
        self.track_plot.hideAxis("bottom")
        self.track_plot.invertY()
        self.track_plot.setMouseEnabled(False, False)
        self._map = self.add_plot(1, 0, "Residue", "Residue", viewBox=self.box)
        for item in (self.heat, self.marks):
            self._map.addItem(item)
        for plot in (self.track_plot, self._map):
            plot.getAxis("left").setWidth(_AXIS_WIDTH)
        for side in ("left", "bottom"):
            self._map.getAxis(side).setStyle(hideOverlappingLabels=False)  # or a number at an axis' end is dropped
        for plot in (self.track_plot, self._map):
            plot.showAxis("right")
            plot.getAxis("right").setTicks([])
            plot.getAxis("right").setPen(None)
        self.track_plot.getAxis("left").setStyle(tickLength=0, tickFont=self._small_font, hideOverlappingLabels=False)
        self.box.sigTransformChanged.connect(self.heat.follow_view)
        self.box.sigXRangeChanged.connect(lambda _, span: self.track_plot.setXRange(*span, padding=0))
        self.box.sigRangeChanged.connect(self._show_ticks)
        self.box.sigRangeChanged.connect(lambda: self.viewport().update())  # the tracks' scales follow the map's edge

    def show_target(self, target: Target) -> None:
        """Sets the protein whose residues the axes number."""
        self.target = target
        self.marks.resize(len(target))
        self.marks.chain_starts = target.chain_starts
        self._show_ticks()

    def show_tracks(self, tracks: dict[str, Strip]) -> None:
        """Draws these tracks. Each has its key beside it, or else in the legend."""
        self.tracks = tracks
        self.track_plot.setVisible(bool(tracks))
        self.track_plot.setFixedHeight(_TRACK_HEIGHT * len(tracks) + 2)
        for plot in (self.track_plot, self._map):
            plot.getAxis("right").setWidth(_SCALE_WIDTH if any(strip.short_key for strip in tracks.values()) else 0)
        if tracks:
            image = np.stack([strip.colours for strip in tracks.values()]).astype(np.uint8).repeat(6, 0)
            image[5::6] = 0
            self._track_image.setImage(image, levels=(0, 255), rect=(0.5, 0, image.shape[1], len(tracks)))
            metrics = QFontMetrics(self._small_font)
            titles = [
                metrics.elidedText(strip.title, Qt.TextElideMode.ElideRight, _AXIS_WIDTH - 8)
                for strip in tracks.values()
            ]
            self.track_plot.getAxis("left").setTicks([[(row + 0.5, title) for row, title in enumerate(titles)]])
            self.track_plot.setYRange(0, len(tracks), padding=0)
        self.restyle(self._map_key)

    def restyle(self, key: Key) -> None:
        """Sets the map's own part of the legend."""
        self._map_key = key
        super().restyle(
            [*key, *(entry for strip in self.tracks.values() if not strip.short_key for entry in strip.key)]
        )

    def track_at(self, scene_position: QPointF) -> tuple[str, int] | None:
        """Returns the name of the track under a point, and the residue's position."""
        box = self.track_plot.getViewBox()
        point = box.mapSceneToView(scene_position)
        row, position = math.floor(point.y()), round(point.x()) - 1
        is_on_track = 0 <= row < len(self.tracks) and 0 <= position < self.marks.length
        return (
            (list(self.tracks)[row], position)
            if is_on_track and box.sceneBoundingRect().contains(scene_position)
            else None
        )

    def _paint_scale(self, painter: QPainter, line: QRectF, key: Key) -> None:
        """Paints a bar of the key's colours in a line, between the texts of its two ends."""
        lowest = key[0][1] if len(key) > 1 else ""
        bar = QRectF(line.left() + painter.fontMetrics().horizontalAdvance(lowest) + 3, line.top() + 3, _BAR_WIDTH, 7)
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        for stop, (colour, _) in zip(np.linspace(0, 1, len(key)), key, strict=True):
            gradient.setColorAt(stop, QColor(colour))
        painter.fillRect(bar, gradient)
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
        painter.drawText(line, flags, lowest)
        painter.drawText(line.translated(bar.right() + 3 - line.left(), 0), flags, key[-1][1])

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        super().drawForeground(painter, area)
        strips = self.track_plot.getViewBox().sceneBoundingRect()
        left = min(strips.right(), self.box.mapViewToScene(QPointF(self.marks.length + 0.5, 0)).x()) + 6
        font = QFont(self._small_font)
        font.setFamily(self.font().family())
        painter.setFont(font)
        painter.setPen(QColor(theme.colours.muted))
        for row, strip in enumerate(self.tracks.values()):
            height = strips.height() / len(self.tracks)
            if strip.short_key:
                self._paint_scale(
                    painter, QRectF(left, strips.top() + row * height - 1, _SCALE_WIDTH, height), strip.short_key
                )

    def show_square(self, start: int, stop: int) -> None:
        """Zooms to the pairs among these positions."""
        self.box.setRange(xRange=(start + 0.5, stop + 0.5), yRange=(start + 0.5, stop + 0.5), padding=0.005)

    def _show_ticks(self) -> None:
        """Numbers both axes alike. A complex's axis that is mostly one chain is labelled with its name."""
        if not (target := self.target):
            return
        spans = np.clip(self.box.viewRange(), 0, len(target))
        most = np.clip(self.box.width() / 38, 3, 9)
        ticks = [(position + 1, text) for position, text in residue_ticks(target, np.ptp(spans, axis=1).max(), most)]
        for side, (low, high) in zip(("bottom", "left"), spans, strict=True):
            inner = np.quantile([low, high], [0.25, 0.75]).astype(int).clip(max=len(target) - 1)
            first, last = (target.chain_at(position).name for position in inner)
            title = f"Residue of chain {first}" if target.is_complex and first == last else "Residue"
            self._map.getAxis(side).setTicks([ticks])
            if title != self._map.getAxis(side).labelText:
                self._map.setLabel(side, title)

    @contextmanager
    def showing(self, tracks: Collection[str], region: tuple[int, int] | None) -> Iterator[None]:
        """Shows only these tracks, and the square of these positions if given, until the block ends."""
        all_tracks = self.tracks
        (across, down) = self.box.targetRange()
        self.is_arranged = True
        try:
            self.show_tracks({name: strip for name, strip in all_tracks.items() if name in tracks})
            if region:
                self.show_square(*region)
            yield
        finally:
            self.show_tracks(all_tracks)
            self.lay_out()
            self.box.setRange(xRange=across, yRange=down, padding=0)
            self.is_arranged = False

    def fit_to_page(self) -> None:
        """Trims the plot to the shape of its region, so that the axes and the tracks end where the map does."""
        (left, right), (top, bottom) = self.box.targetRange()
        shape = (right - left) / (bottom - top)
        spare_width = max(0.0, self.box.width() - self.box.height() * shape)
        spare_height = max(0.0, self.box.height() - self.box.width() / shape)
        extra = spare_width / 2, spare_height / 2, spare_width / 2, spare_height / 2
        self.ci.setContentsMargins(*np.add(self.ci.layout.getContentsMargins(), extra).tolist())
        self.lay_out()
        self.box.setRange(xRange=(left, right), yRange=(top, bottom), padding=0)
        self._show_ticks()
