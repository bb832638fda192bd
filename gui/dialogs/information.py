"""Windows that only inform: the sequence-to-structure mapping, and About."""

from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import button, column, label, row
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.target import Target
from contactscope.runtime.job import Job


def _show(parent: QWidget, title: str, text: str, content: QWidget) -> None:
    dialog = QDialog(parent, windowTitle=title)
    dialog.setLayout(column(label(text), content, row(None, button("Close", dialog.accept)), margin=12))
    dialog.resize(600, 460)
    dialog.exec()


def show_mapping(parent: QWidget, native: MappedChain, target: Target) -> None:
    """Shows the structure's residue at each position of the sequence."""
    rows = []
    for position, letter in enumerate(target.sequence):
        theirs = native.chain.sequence[native.residues[position]] if native.resolved[position] else ""
        rows.append(
            [
                target.residue_name(position),
                native.label(position),
                theirs + (" (differs)" if theirs not in ("", letter) else ""),
            ]
        )
    table = Table("Mapping")
    table.show_rows(["In the sequence", "In the structure", "Amino acid in the structure"], rows)
    text = f"The structure has {native.resolved.sum()} of the {len(target)} residues, matched by {native.mapped_by}."
    _show(parent, "Sequence to structure", text, table)


def show_about(parent: QWidget, hhblits: str) -> None:
    """Shows what `contactscope doctor` prints."""

    def gather(_: Job) -> str:
        from contactscope.reports.doctor import diagnosis  # loads torch

        return "\n".join(f"{name}: {value}" for name, value in diagnosis(hhblits).items())

    text = (
        "ContactScope predicts protein contacts and folds them into models. It is free software under the MIT licence."
    )
    _show(parent, "About ContactScope", text, QPlainTextEdit(wait_for(parent, "Looking", gather) or "", readOnly=True))
