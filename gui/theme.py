"""Light and dark looks. Data colours are from Okabe and Ito's palette, which colour-blind readers can tell apart."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication


class Colours(NamedTuple):
    window: str
    paper: str
    ink: str
    muted: str
    faint: str
    blue: str
    warning: str


LIGHT = Colours("#f3f4f6", "#ffffff", "#1c2128", "#636c76", "#dfe3e8", "#0072B2", "#9a4a00")
DARK = Colours("#272b31", "#1a1d21", "#e6e9ed", "#9aa4af", "#3b414a", "#56B4E9", "#f0b04a")
ORANGE, RED, GREEN, PINK, SKY, YELLOW = "#E69F00", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#c9b800"


def rgb(colour: str) -> np.ndarray:
    return np.array(list(bytes.fromhex(colour[1:])))


class _Theme(QObject):
    changed = Signal()
    colours = LIGHT

    @property
    def series(self) -> tuple[str, ...]:
        return self.colours.blue, RED, GREEN, PINK, ORANGE, YELLOW, self.colours.ink

    @property
    def verdicts(self) -> tuple[str, ...]:
        """In the order of `false_positives.VERDICTS`."""
        return self.colours.blue, ORANGE, GREEN, PINK, RED, "#a9b0b8"

    def draw_with(self, colours: Colours) -> None:
        self.colours = colours
        self.changed.emit()

    def apply(self, name: str) -> None:
        """`name` is light, dark or system."""
        system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        colours = DARK if name == "dark" or (name == "system" and system_dark) else LIGHT
        role, palette = QPalette.ColorRole, QPalette(QColor(colours.window), QColor(colours.window))
        for colour, roles in (
            (colours.paper, (role.Base, role.ToolTipBase)),
            (colours.window, (role.AlternateBase,)),
            (colours.ink, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
            (colours.muted, (role.PlaceholderText,)),
            (LIGHT.blue, (role.Highlight, role.Accent)),
            ("#ffffff", (role.HighlightedText,)),
            (colours.blue, (role.Link,)),
        ):
            for each in roles:
                palette.setColor(each, QColor(colour))
        for each in (role.Text, role.WindowText, role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, each, QColor("#8c949d"))
        QApplication.setPalette(palette)
        if colours is DARK:  # Qt outlines a tick box with a darker shade of the window, which is lost in the dark
            palette.setColor(role.Window, QColor(colours.ink))
        QApplication.setPalette(palette, "QCheckBox")  # type: ignore[arg-type]
        self.draw_with(colours)


theme = _Theme()
