"""The manual in a window of its own, from the pages that are installed with the program."""

import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTextBrowser, QWidget

from contactscope.gui.widgets import column, splitter
from contactscope.manual import FOLDER, PAGES

_PICTURE_WIDTH = 700  # pixels


def _anchor_of(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Returns a picture at the page's width. Nothing but the manual's own pictures is loaded."""
        image = QImage(str(FOLDER / QUrl(name).fileName()))
        if image.isNull() or kind != QTextDocument.ResourceType.ImageResource.value:
            return None
        ratio = self.devicePixelRatioF()
        image = image.scaledToWidth(round(_PICTURE_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image


class Manual(QDialog):
    """The list of pages, which a search narrows, beside the page."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle="ContactScope manual")
        self._texts = [(FOLDER / f"{name}.md").read_text("utf-8") for name in PAGES]
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.pages = QListWidget(wordWrap=True)
        self.pages.addItems([text.partition("\n")[0].lstrip("# ").replace("`", "") for text in self._texts])
        self.page = _Page(openLinks=False)
        self.page.document().setDocumentMargin(16)
        contents = QWidget()
        contents.setLayout(column(self.search, self.pages))
        self.setLayout(column(splitter(Qt.Orientation.Horizontal, {contents: 250, self.page: 780}), margin=6))
        self.resize(1060, 660)
        self.pages.currentRowChanged.connect(self._show_page)
        self.page.anchorClicked.connect(self.follow)
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(lambda: self.page.find(self.search.text()))
        self.pages.setCurrentRow(0)

    def _show_page(self, index: int) -> None:
        self.page.setMarkdown(self._texts[index])
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self.page.find(self.search.text())

    def _narrow(self, words: str) -> None:
        found = [index for index, text in enumerate(self._texts) if words.casefold() in text.casefold()]
        for index in range(len(self._texts)):
            self.pages.setRowHidden(index, index not in found)
        if found and self.pages.currentRow() not in found:
            self.pages.setCurrentRow(found[0])
        self._show_page(self.pages.currentRow())

    def follow(self, link: QUrl) -> None:
        """Goes to another page or heading. A web address opens in the user's browser."""
        name = link.path().removesuffix(".md")
        if link.scheme() == "https":
            QDesktopServices.openUrl(link)
        elif name in PAGES:
            self.pages.setCurrentRow(PAGES.index(name))
        block = self.page.document().begin()
        while block.isValid():
            if block.blockFormat().headingLevel() and _anchor_of(block.text()) == link.fragment():
                top = self.page.document().documentLayout().blockBoundingRect(block).top()
                self.page.verticalScrollBar().setValue(round(top))
            block = block.next()
