"""What the window shows before anything is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QWidget

from contactscope.gui.commands.comparisons import Comparisons
from contactscope.gui.commands.documents import Documents
from contactscope.gui.widgets import button, column, label, row
from contactscope.resources import ICON


class Welcome(QWidget):
    """The ways to begin."""

    def __init__(self, documents: Documents, comparisons: Comparisons) -> None:
        super().__init__()
        self.open = button("Open a file…", documents.open, "Sequences, a structure, an alignment or a project")
        self.folder = button(
            "Open a folder…",
            documents.open_folder,
            "Alignments, or the results of ColabFold, AlphaFold, Boltz or this program",
        )
        self.paste = button(
            "Paste a sequence or an id…", documents.paste, "A sequence, or an id of UniProt, the PDB or AlphaFold DB"
        )
        self.example = button(
            "Open example", documents.open_example, "Bovine trypsin, with a small database and its crystal structure"
        )
        self.compare = button(
            "Compare methods…", comparisons.compare, "Tables, tests and figures over many targets with known structures"
        )
        icon = QLabel(pixmap=QIcon(str(ICON)).pixmap(112))
        title = label("ContactScope", bold=True, scale=2.2)
        pitch = label("From a protein's sequence to its contacts and a 3D model, on this computer.", scale=1.15)
        hint = label(
            "Or drop a sequence, a structure, an alignment, or a folder or zip of results on this window.", muted=True
        )
        for widget in (icon, title, pitch, hint):
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
        starts = self.open, self.folder, self.paste, self.example, self.compare
        for start in starts:
            start.setMinimumSize(180, 40)
        layout = column(None, icon, title, pitch, row(None, *starts, None, margin=14), hint, None)
        layout.setSpacing(10)
        self.setLayout(layout)
