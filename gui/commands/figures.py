"""Writes a figure as PNG, SVG or PDF, on white whatever the theme."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF
from PySide6.QtGui import QFontInfo, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from engine.formats.files import replacing
from gui.theme import LIGHT, theme
from gui.views.figure import Figure


def _paint(figure: Figure, device: QPaintDevice) -> None:
    font = figure.font()
    font.setPixelSize(QFontInfo(font).pixelSize())
    with QPainter(device) as painter:
        painter.setFont(font)
        figure.paint_figure(painter)


def _encode(figure: Figure, suffix: str, dpi: int) -> bytes:
    """The figure keeps the size in inches that it has on screen."""
    buffer, screen_dpi = QBuffer(), figure.logicalDpiX()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if suffix == ".svg":
        svg = QSvgGenerator()
        svg.setOutputDevice(buffer)
        svg.setResolution(screen_dpi)
        svg.setSize(figure.size())
        svg.setViewBox(figure.rect())
        _paint(figure, svg)
    elif suffix == ".pdf":
        pdf = QPdfWriter(buffer)
        pdf.setResolution(screen_dpi)
        pdf.setPageSize(
            QPageSize(
                QSizeF(figure.size()) / screen_dpi,
                QPageSize.Unit.Inch,
                matchPolicy=QPageSize.SizeMatchPolicy.ExactMatch,
            )
        )
        pdf.setPageMargins(QMarginsF())
        _paint(figure, pdf)
    else:
        image = QImage(figure.size() * (dpi / screen_dpi), QImage.Format.Format_RGB32)
        image.fill("white")
        image.setDevicePixelRatio(dpi / screen_dpi)
        _paint(figure, image)
        image.setDotsPerMeterX(round(dpi / 0.0254))
        image.setDotsPerMeterY(round(dpi / 0.0254))
        image.save(buffer, "PNG")
    return bytes(buffer.data().data())


def write_figure(figure: Figure, path: Path, dpi: int = 300) -> None:
    shown = theme.colours
    theme.draw_with(LIGHT)
    try:
        content = _encode(figure, path.suffix.lower(), dpi)
    finally:
        theme.draw_with(shown)
    with replacing(path) as temporary:
        temporary.write_bytes(content)
