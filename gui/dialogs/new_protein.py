"""The one box for a sequence, or for the ids of entries in the public databases."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from contactscope.gui.dialogs import prompts
from contactscope.gui.widgets import column, label
from contactscope.model.identifiers import UNIPROT, identifiers_in

_EXAMPLES = (
    "A protein sequence, or FASTA records\n"
    "A UniProt accession, such as P00760\n"
    "A PDB id, such as 1F0T\n"
    "An AlphaFold DB id, such as AF-P00760-F1"
)
_MOST_LISTED = 5


def describe_text(text: str) -> str:
    """Returns what will be fetched, and from where; or that nothing will be."""
    identifiers = identifiers_in(text)
    if not identifiers:
        return "A sequence stays on this computer. Ctrl+Enter opens it."
    lines = [f"Will fetch {identifier}." for identifier in identifiers[:_MOST_LISTED]]
    if len(identifiers) > _MOST_LISTED:
        services = dict.fromkeys(identifier.service.name for identifier in identifiers[_MOST_LISTED:])
        lines.append(f"Will fetch {len(identifiers) - _MOST_LISTED:,} more, from {' and '.join(services)}.")
    elif len(identifiers) == 1 and identifiers[0].service == UNIPROT:
        lines.append(f"For AlphaFold's model and alignment too, type AF-{identifiers[0].code}.")
    return "\n".join(lines)


def ask_for_proteins(parent: QWidget, text: str) -> str | None:
    """Returns what the user makes of this text, or None on Cancel."""
    editor = QPlainTextEdit(text, placeholderText=_EXAMPLES, minimumWidth=520, tabChangesFocus=True)
    plan = label(describe_text(text))
    plan.setObjectName("plan")
    editor.textChanged.connect(lambda: plan.setText(describe_text(editor.toPlainText())))
    with prompts.form(parent, "Paste a sequence or an id", column(editor, plan), "Open") as accepted:
        return editor.toPlainText() if accepted else None
