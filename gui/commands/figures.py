"""Writes a figure as PNG, SVG or PDF."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF
from PySide6.QtGui import QPageSize, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from contactscope.gui.views.figures.figure import Figure
from contactscope.gui.views.figures.page import Page, page_image, paint_page
from contactscope.runtime.errors import InputError
from contactscope.tasks.write import replacing


def _write_svg(figure: Figure, page: Page, buffer: QBuffer) -> None:
    svg = QSvgGenerator()
    size = page.inches * figure.logicalDpiX()
    svg.setOutputDevice(buffer)
    svg.setResolution(figure.logicalDpiX())
    svg.setSize(size.toSize())
    svg.setViewBox(QRectF(QPointF(), size))
    paint_page(figure, page, svg, figure.logicalDpiX())


def _write_pdf(figure: Figure, page: Page, buffer: QBuffer) -> None:
    pdf = QPdfWriter(buffer)
    pdf.setResolution(figure.logicalDpiX())
    pdf.setPageSize(QPageSize(page.inches, QPageSize.Unit.Inch, matchPolicy=QPageSize.SizeMatchPolicy.ExactMatch))
    pdf.setPageMargins(QMarginsF())
    paint_page(figure, page, pdf, figure.logicalDpiX())


def write_figure(figure: Figure, page: Page, path: Path, dpi: int) -> None:
    """Writes the figure in the format of the path's suffix. `dpi` is for PNG."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if path.suffix.lower() == ".svg":
        _write_svg(figure, page, buffer)
    elif path.suffix.lower() == ".pdf":
        _write_pdf(figure, page, buffer)
    elif path.suffix.lower() == ".png":
        page_image(figure, page, dpi).save(buffer, "PNG")
    else:
        raise InputError(f"A figure cannot be written as {path.suffix}. End its name with .png, .svg or .pdf.")
    with replacing(path) as temporary:
        temporary.write_bytes(buffer.data().data())
