"""The choices for a figure's file, beside a preview of it."""

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFontComboBox,
    QFormLayout,
    QGridLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from contactscope.gui.views.figures.figure import Figure
from contactscope.gui.views.figures.page import Page, page_image
from contactscope.gui.views.map.figure import MapFigure
from contactscope.gui.widgets import allow, as_title, fill, label, row
from contactscope.model.residue_search import find_residues
from contactscope.runtime.errors import InputError

_PREVIEW_SIZE = 480  # pixels
_LEAST_MM_PER_POINT = 8
_PAUSE_MS = 120  # after a change, before the preview follows it


def _millimetres(name: str, value: float) -> QDoubleSpinBox:
    return QDoubleSpinBox(objectName=name, minimum=40, maximum=300, decimals=0, value=value, suffix=" mm")


class FigureChoices(QWidget):
    """`figure`, `page` and `suffix` are what the user has chosen."""

    def __init__(self, figures: dict[str, Figure], last: Page) -> None:
        """The size and the font begin as on the `last` page."""
        super().__init__()
        self._figures = figures
        self.which, self.format = QComboBox(objectName="figure"), QComboBox(objectName="format")
        fill(self.which, {name: name for name in figures}, "")
        fill(self.format, {".png": "PNG", ".svg": "SVG", ".pdf": "PDF"}, ".png")
        self.dpi = QSpinBox(minimum=72, maximum=1200, value=300, suffix=" dpi")
        self.page_width, self.page_height = _millimetres("width", last.width), _millimetres("height", last.height)
        self.family = QFontComboBox(fontFilters=QFontComboBox.FontFilter.ScalableFonts, editable=False)
        self.family.setCurrentFont(last.family or self.fontInfo().family())
        self.points = QDoubleSpinBox(minimum=5, maximum=24, decimals=1, value=last.points, suffix=" pt")
        self.title = QLineEdit(placeholderText="None")
        self.caption = QPlainTextEdit(tabChangesFocus=True)
        self.caption.setFixedHeight(5 * self.fontMetrics().height() + 12)
        self.region = QLineEdit(placeholderText="As on screen, or such as 30-120")
        strips = next((figure.tracks for figure in figures.values() if isinstance(figure, MapFigure)), {})
        self.tracks = {name: QCheckBox(as_title(strip.title), checked=True) for name, strip in strips.items()}
        self.problem = label(muted=True)
        self.preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.preview.setFixedSize(_PREVIEW_SIZE, _PREVIEW_SIZE)
        self.setLayout(row(self._form(), self.preview))

        pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        pause.timeout.connect(self._show_preview)
        changes = [box.valueChanged for box in (self.page_width, self.page_height, self.points)]
        changes += [self.title.textChanged, self.caption.textChanged, self.region.textChanged]
        for signal in (*changes, self.family.currentFontChanged, *(track.toggled for track in self.tracks.values())):
            signal.connect(lambda *_: pause.start())
        self.which.currentIndexChanged.connect(self._choose_figure)
        self.format.currentIndexChanged.connect(lambda index: allow(self.dpi, "It has no resolution." if index else ""))
        self._choose_figure()

    def _form(self) -> QFormLayout:
        form, tracks = QFormLayout(), QGridLayout()
        for index, box in enumerate(self.tracks.values()):
            tracks.addWidget(box, *divmod(index, 3))
        form.addRow("Figure", self.which)
        form.addRow("Size", row(self.page_width, "by", self.page_height, None))
        form.addRow("Font", row(self.family, self.points))
        form.addRow("Title", self.title)
        form.addRow("Caption", self.caption)
        form.addRow("Residues", self.region)
        if self.tracks:
            form.addRow("Tracks", tracks)
        form.addRow("Format", row(self.format, self.dpi, None))
        form.addRow(self.problem)
        return form

    @property
    def figure(self) -> Figure:
        """The chosen one."""
        return self._figures[self.which.currentText()]

    @property
    def suffix(self) -> str:
        """That of the chosen format, such as ".png"."""
        return self.format.currentData()

    @property
    def page(self) -> Page:
        """Raises `InputError` if the residues cannot be read, or the text would leave the figure no room."""
        figure = self.figure
        region = None
        least = _LEAST_MM_PER_POINT * self.points.value()
        if min(self.page_width.value(), self.page_height.value()) < least:
            raise InputError(
                f"Text of this size needs {least:.0f} mm each way. Enlarge the figure, or shrink the font."
            )
        if isinstance(figure, MapFigure) and figure.target:
            positions = np.flatnonzero(find_residues(self.region.text(), figure.target, clips=True)).tolist()
            region = (positions[0], positions[-1] + 1) if positions else None
        return Page(
            width=self.page_width.value(),
            height=self.page_height.value(),
            family=self.family.currentFont().family(),
            points=self.points.value(),
            title=self.title.text().strip(),
            caption=self.caption.toPlainText().strip(),
            tracks=tuple(name for name, box in self.tracks.items() if box.isChecked()),
            region=region,
        )

    def _choose_figure(self) -> None:
        self.caption.setPlainText(self.figure.caption)
        for control in (self.region, *self.tracks.values()):
            allow(control, "" if isinstance(self.figure, MapFigure) else "This is for the contact map.")
        self._show_preview()

    def _show_problem(self, problem: str) -> None:
        self.problem.setText(problem)
        for button in self.window().findChildren(QPushButton):
            button.setEnabled(not (problem and button.isDefault()))

    def _show_preview(self) -> None:
        try:
            page = self.page
        except InputError as error:
            self._show_problem(str(error))
            return
        self._show_problem("")
        sharpness = 2 * self.devicePixelRatioF()
        image = page_image(self.figure, page, sharpness * _PREVIEW_SIZE / max(page.inches.toTuple()))
        image = image.scaled(image.size() / 2, mode=Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(QPixmap.fromImage(image))
