"""The contact map as a figure: its tracks, its axes and its layers."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np
import pyqtgraph as pg

from contactscope.gui.views.chains import residue_ticks
from contactscope.gui.views.figures.figure import Plots
from contactscope.gui.views.map.items import Heat, Marks, SelectingBox
from contactscope.gui.widgets import label
from contactscope.model.target import Target

_AXIS_WIDTH = 72  # pixels
_TRACK_HEIGHT = 12  # pixels


class MapFigure(Plots):
    """The tracks above the map. Both axes are in the user's numbering."""

    def __init__(self) -> None:
        super().__init__()
        self.target: Target | None = None
        self.tracks: dict[str, np.ndarray] = {}
        """Each one's (L, 4) colours."""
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
        small_font = label(scale=0.8).font()
        self.track_plot.getAxis("left").setStyle(tickLength=0, tickFont=small_font, hideOverlappingLabels=False)
        self.box.sigTransformChanged.connect(self.heat.follow_view)
        self.box.sigXRangeChanged.connect(lambda _, span: self.track_plot.setXRange(*span, padding=0))
        self.box.sigRangeChanged.connect(self._show_ticks)

    def show_target(self, target: Target) -> None:
        """Sets the protein whose residues the axes number."""
        self.target = target
        self.marks.resize(len(target))
        self.marks.chain_starts = target.chain_starts
        self._show_ticks()

    def show_tracks(self, tracks: dict[str, np.ndarray]) -> None:
        """Draws these tracks, each of (L, 4) colours."""
        self.tracks = tracks
        self.track_plot.setVisible(bool(tracks))
        self.track_plot.setFixedHeight(_TRACK_HEIGHT * len(tracks) + 2)
        if tracks:
            image = np.stack(list(tracks.values())).astype(np.uint8).repeat(6, 0)
            image[5::6] = 0
            self._track_image.setImage(image, levels=(0, 255), rect=(0.5, 0, image.shape[1], len(tracks)))
            self.track_plot.getAxis("left").setTicks([[(number + 0.5, name) for number, name in enumerate(tracks)]])
            self.track_plot.setYRange(0, len(tracks), padding=0)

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
            self.show_tracks({name: colours for name, colours in all_tracks.items() if name in tracks})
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
