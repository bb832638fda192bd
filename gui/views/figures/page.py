"""Lays a figure out for print: at a size in millimetres, with a font, a title and a caption, on white."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from PySide6.QtCore import QRect, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QFontMetrics, QImage, QPaintDevice, QPainter

from contactscope.gui.theme import LIGHT, theme
from contactscope.gui.views.figures.figure import Figure
from contactscope.gui.views.map.figure import MapFigure

MM_PER_INCH = 25.4
_POINTS_PER_INCH = 72
_MARGIN = 6  # around the title and the caption, in the figure's pixels
_SMALLEST_FIGURE = 120  # likewise
_WRAPPED = Qt.TextFlag.TextWordWrap


@dataclass(frozen=True, kw_only=True)
class Page:
    """How a figure is to look in a file."""

    width: float = 85
    """Millimetres: one column of a journal."""
    height: float = 100
    family: str = ""
    """The font; by default, the window's."""
    points: float = 7
    title: str = ""
    caption: str = ""
    tracks: tuple[str, ...] = ()
    """The contact map's."""
    region: tuple[int, int] | None = None
    """The start and stop of the positions on the contact map; by default, as on screen."""

    @property
    def inches(self) -> QSizeF:
        """The width and the height."""
        return QSizeF(self.width, self.height) / MM_PER_INCH


@contextmanager
def _on_white() -> Iterator[None]:
    screen_colours = theme.colours
    if screen_colours is not LIGHT:
        theme.draw_with(LIGHT)
    try:
        yield
    finally:
        if screen_colours is not LIGHT:
            theme.draw_with(screen_colours)


@contextmanager
def _resized(figure: Figure, size: QSize, font: QFont) -> Iterator[None]:
    """Gives the figure this size and font until the block ends. Nothing reaches the screen meanwhile."""
    screen_size, least_size, screen_font = figure.size(), figure.minimumSize(), figure.font()
    figure.setMinimumSize(0, 0)
    figure.setFont(font)
    figure.resize(size)
    figure.lay_out()
    try:
        yield
    finally:
        figure.setFont(screen_font)
        figure.resize(screen_size)
        figure.setMinimumSize(least_size)
        figure.lay_out()


def _text_height(text: str, font: QFont, width: int) -> int:
    area = QRect(0, 0, width - 2 * _MARGIN, 0)
    return QFontMetrics(font).boundingRect(area, _WRAPPED, text).height() + _MARGIN if text else 0


def paint_page(figure: Figure, page: Page, device: QPaintDevice, dpi: float) -> None:
    """Paints the page on a device that has `dpi` units to the inch.

    The figure is drawn as on screen and then scaled, so that lines and dots keep their proportion to the text.
    """
    font = QFont(figure.font())
    font.setPixelSize(QFontInfo(font).pixelSize())
    font.setFamily(page.family or font.family())
    bold = QFont(font)
    bold.setBold(True)
    pixels_per_inch = font.pixelSize() * _POINTS_PER_INCH / page.points
    width, height = (page.inches * pixels_per_inch).toSize().toTuple()
    above, below = _text_height(page.title, bold, width), _text_height(page.caption, font, width)
    size = QSize(width, max(_SMALLEST_FIGURE, height - above - below))
    with ExitStack() as stack:
        stack.enter_context(_on_white())
        if isinstance(figure, MapFigure):
            stack.enter_context(figure.showing(page.tracks, page.region))
        stack.enter_context(_resized(figure, size, font))
        if isinstance(figure, MapFigure):
            figure.fit_to_page()
        painter = stack.enter_context(QPainter(device))
        painter.scale(dpi / pixels_per_inch, dpi / pixels_per_inch)
        painter.fillRect(QRect(0, 0, width + 1, height + 1), QColor(LIGHT.paper))
        painter.setPen(QColor(LIGHT.ink))
        painter.setFont(bold)
        text_width = width - 2 * _MARGIN
        painter.drawText(
            QRect(_MARGIN, _MARGIN, text_width, above), _WRAPPED | Qt.AlignmentFlag.AlignHCenter, page.title
        )
        painter.setFont(font)
        painter.drawText(QRect(_MARGIN, above + size.height(), text_width, below), _WRAPPED, page.caption)
        painter.translate(0, above)
        painter.setClipRect(figure.rect())
        figure.paint_figure(painter)


def page_image(figure: Figure, page: Page, dpi: float) -> QImage:
    """Returns the page as pixels."""
    image = QImage((page.inches * dpi).toSize(), QImage.Format.Format_RGB32)
    image.fill(LIGHT.paper)
    paint_page(figure, page, image, dpi)
    image.setDotsPerMeterX(round(1000 * dpi / MM_PER_INCH))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    return image
