"""The project's tree, with the buttons that add to it, rename and delete."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from contactscope.gui.panel.project_tree import ProjectTree
from contactscope.gui.widgets import column, label, row

_ADDING = (
    "Paste a sequence or an id…",
    "Open…",
    "Add a structure…",
    "Import contacts…",
    "Add cross-links or NMR restraints…",
    "Add a scan of mutations…",
    "Add tracks from a CSV file…",
    "Duplicate the protein",
)
_CHANGING = ("Rename…", "Delete")


class ProjectPanel(QWidget):
    """Its buttons and the tree's own menu are the menu bar's actions."""

    def __init__(self, tree: ProjectTree) -> None:
        super().__init__()
        self._tree = tree
        self._buttons = row(label("PROJECT", bold=True, muted=True, scale=0.9, wrap=False), None)
        self._buttons.setSpacing(2)
        layout = column(self._buttons, tree)
        layout.setContentsMargins(6, 6, 6, 0)
        layout.setSpacing(2)
        self.setLayout(layout)

    def offer(self, actions: Mapping[str, QAction]) -> None:
        """Makes the buttons, from the menus' actions by their titles."""
        menu = QMenu(self, toolTipsVisible=True)
        menu.addActions([actions[title] for title in _ADDING])
        add = QToolButton(text="Add  ", autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        add.setMenu(menu)
        self._buttons.addWidget(add)
        for title in _CHANGING:
            change = QToolButton(autoRaise=True)
            actions[title].setIconText(title.rstrip("…"))
            change.setDefaultAction(actions[title])
            self._buttons.addWidget(change)
        self._tree.addActions([actions[title] for title in (*_CHANGING, "Duplicate the protein")])
        self._tree.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._tree.itemDoubleClicked.connect(lambda *_: actions["Rename…"].trigger())
