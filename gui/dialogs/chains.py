"""Asks which chains of a structure to open."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QWidget

from contactscope.gui.dialogs import prompts
from contactscope.gui.widgets import column, label
from contactscope.model.numbering import sequence_of
from contactscope.model.structure import Chain, Structure
from contactscope.tasks.read import distinct_chains


def _describe(chain: Chain) -> str:
    sequence = sequence_of(chain)
    resolved = f", {len(chain.sequence):,} resolved" if len(chain.sequence) != len(sequence) else ""
    name = " ".join(filter(None, (chain.id, chain.segment and f"({chain.segment})"))) or "(unnamed)"
    return f"Chain {name}: {len(sequence):,} residues{resolved}   {sequence[:16]}…"


def choose_chains(parent: QWidget, structure: Structure) -> list[str]:
    """Returns the names of the chains that the user ticks, joined as "A:B" for a complex; or none on Cancel.

    If all are copies of one protein, nothing is asked.
    """
    suggested = distinct_chains(structure)
    if len(suggested) == 1:
        return [suggested[0].id]
    chains = QListWidget()
    for chain in structure.chains:
        item = QListWidgetItem(_describe(chain), chains)
        item.setCheckState(Qt.CheckState.Checked if chain in suggested else Qt.CheckState.Unchecked)
    chains.setMinimumWidth(chains.sizeHintForColumn(0) + 30)
    intro = label(f"{structure.name} has several proteins. Tick those to open.")
    together = QCheckBox("Open them as one complex")
    with prompts.form(parent, "Chains", column(intro, chains, together), "Open") as accepted:
        ticked = [chains.item(row).checkState() == Qt.CheckState.Checked for row in range(chains.count())]
        names = [chain.id for chain, is_ticked in zip(structure.chains, ticked, strict=True) if accepted and is_ticked]
        return [":".join(names)] if names and together.isChecked() else names
