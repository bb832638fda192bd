"""Light and dark looks. Data colours are from Okabe and Ito's palette, which colour-blind readers can tell apart."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication


class Colours(NamedTuple):
    """A theme's colours, each as #rrggbb."""

    window: str
    paper: str
    """The background of figures, tables and text fields."""
    ink: str
    """Text and outlines."""
    muted: str
    """Hints and axes."""
    faint: str
    """Guide lines."""
    blue: str
    warning: str


LIGHT = Colours("#f3f4f6", "#ffffff", "#1c2128", "#636c76", "#dfe3e8", "#0072B2", "#9a4a00")
DARK = Colours("#272b31", "#1a1d21", "#e6e9ed", "#9aa4af", "#3b414a", "#56B4E9", "#f0b04a")
ORANGE, RED, GREEN, PINK, SKY, YELLOW = "#E69F00", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#c9b800"
VIOLET = "#7a5fd0"
GREY = "#a9b0b8"
_DISABLED_TEXT = "#8c949d"


def rgb(colour: str) -> np.ndarray:
    """Returns (3,) the red, green and blue of a #rrggbb colour, from 0 to 255."""
    return np.array(list(bytes.fromhex(colour[1:])))


def _palette(colours: Colours) -> QPalette:
    """Returns the palette that gives Qt's own widgets these colours."""
    roles = QPalette.ColorRole
    text_roles = (roles.Text, roles.WindowText, roles.ButtonText)
    palette = QPalette(QColor(colours.window), QColor(colours.window))
    for colour, coloured_roles in (
        (colours.paper, (roles.Base, roles.ToolTipBase)),
        (colours.window, (roles.AlternateBase,)),
        (colours.ink, (*text_roles, roles.ToolTipText)),
        (colours.muted, (roles.PlaceholderText,)),
        (LIGHT.blue, (roles.Highlight, roles.Accent)),
        ("#ffffff", (roles.HighlightedText,)),
        (colours.blue, (roles.Link,)),
    ):
        for role in coloured_roles:
            palette.setColor(role, QColor(colour))
    for role in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(_DISABLED_TEXT))
    return palette


class _Theme(QObject):
    """The colours in use, and a signal for when they change."""

    changed = Signal()
    colours = LIGHT

    @property
    def series(self) -> tuple[str, ...]:
        """Returns the colours for a plot's successive curves."""
        return self.colours.blue, RED, GREEN, PINK, ORANGE, YELLOW, self.colours.ink

    @property
    def verdicts(self) -> tuple[str, ...]:
        """Returns a colour for each of `false_positives.VERDICTS`, in their order."""
        return self.colours.blue, ORANGE, GREEN, PINK, RED, GREY

    def draw_with(self, colours: Colours) -> None:
        """Redraws the figures in these colours, and leaves the other widgets as they are."""
        self.colours = colours
        self.changed.emit()

    def apply(self, name: str) -> None:
        """Gives the whole application the named theme: light, dark or system."""
        system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        colours = DARK if name == "dark" or (name == "system" and system_dark) else LIGHT
        palette = _palette(colours)
        QApplication.setPalette(palette)
        if colours is DARK:  # Qt outlines a tick box with a darker shade of the window, which is lost in the dark
            palette.setColor(QPalette.ColorRole.Window, QColor(colours.ink))
        QApplication.setPalette(palette, "QCheckBox")  # type: ignore[arg-type]
        self.draw_with(colours)


theme = _Theme()
