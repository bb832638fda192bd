"""The map from the sequence alone, which the Contact map tab shows until the prediction is done."""

import numpy as np
from PySide6.QtWidgets import QWidget

from contactscope.gui.theme import theme
from contactscope.gui.views.map.figure import MapFigure
from contactscope.gui.widgets import column, label
from contactscope.model.contact_map import ContactMap
from contactscope.model.target import Target

_CAPTION = "Preliminary: from the sequence alone. The full prediction will replace it."


class PreliminaryMap(QWidget):
    """A map that can be zoomed, but not selected from, exported or saved."""

    def __init__(self) -> None:
        super().__init__()
        self.caption = label(_CAPTION, scale=1.1)
        self.plots = MapFigure()
        self.plots.show_tracks({})
        self.plots.box.reset.connect(self._show_all)
        self._contacts: ContactMap | None = None
        self.setLayout(column(self.caption, self.plots, margin=6))

    def _show_all(self) -> None:
        self.plots.show_square(0, self.plots.marks.length)

    def draw(self, target: Target, contacts: ContactMap, top: float) -> None:
        """Shows the best `top` x L pairs, in both triangles."""
        pairs = contacts.pairs[: round(top * len(target))]
        self.plots.marks.dots = [(np.concatenate([pairs, pairs[:, ::-1]]), theme.colours.muted)]
        self.plots.restyle([(theme.colours.muted, "preliminary")])
        if contacts is not self._contacts:
            self._contacts = contacts
            self.plots.show_target(target)
            self._show_all()
