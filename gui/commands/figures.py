"""Writes a figure as PNG, SVG or PDF, on white whatever the theme."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF
from PySide6.QtGui import QFontInfo, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from engine.formats.files import replacing
from gui.theme import LIGHT, theme
from gui.views.figure import Figure

_METRES_PER_INCH = 0.0254


def _paint(figure: Figure, device: QPaintDevice) -> None:
    font = figure.font()
    font.setPixelSize(QFontInfo(font).pixelSize())
    with QPainter(device) as painter:
        painter.setFont(font)
        figure.paint_figure(painter)


def _write_svg(figure: Figure, buffer: QBuffer) -> None:
    svg = QSvgGenerator()
    svg.setOutputDevice(buffer)
    svg.setResolution(figure.logicalDpiX())
    svg.setSize(figure.size())
    svg.setViewBox(figure.rect())
    _paint(figure, svg)


def _write_pdf(figure: Figure, buffer: QBuffer) -> None:
    inches = QSizeF(figure.size()) / figure.logicalDpiX()
    pdf = QPdfWriter(buffer)
    pdf.setResolution(figure.logicalDpiX())
    pdf.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, matchPolicy=QPageSize.SizeMatchPolicy.ExactMatch))
    pdf.setPageMargins(QMarginsF())
    _paint(figure, pdf)


def _write_png(figure: Figure, buffer: QBuffer, dpi: int) -> None:
    magnification = dpi / figure.logicalDpiX()
    image = QImage(figure.size() * magnification, QImage.Format.Format_RGB32)
    image.fill("white")
    image.setDevicePixelRatio(magnification)
    _paint(figure, image)
    image.setDotsPerMeterX(round(dpi / _METRES_PER_INCH))
    image.setDotsPerMeterY(round(dpi / _METRES_PER_INCH))
    image.save(buffer, "PNG")


def _encode(figure: Figure, suffix: str, dpi: int) -> bytes:
    """Returns the content of a file with this suffix."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if suffix == ".svg":
        _write_svg(figure, buffer)
    elif suffix == ".pdf":
        _write_pdf(figure, buffer)
    else:
        _write_png(figure, buffer, dpi)
    return bytes(buffer.data().data())


def write_figure(figure: Figure, path: Path, dpi: int = 300) -> None:
    """Writes the figure in the format of the path's suffix, at its size in inches on screen. `dpi` is for PNG."""
    screen_colours = theme.colours
    theme.draw_with(LIGHT)
    try:
        content = _encode(figure, path.suffix.lower(), dpi)
    finally:
        theme.draw_with(screen_colours)
    with replacing(path) as temporary:
        temporary.write_bytes(content)
