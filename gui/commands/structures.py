"""Changing a protein's structures and its numbering."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from contactscope.gui.commands.additions import Additions
from contactscope.gui.dialogs import prompts
from contactscope.gui.state.workspace import MODEL, NATIVE, NO_RESIDUES, Workspace
from contactscope.gui.widgets import allow, fill
from contactscope.model.numbering import numbered_like
from contactscope.model.structure import Role, Structure
from contactscope.reports.analysis import key_of
from contactscope.runtime.errors import InputError
from contactscope.tasks.edit import MOST_MODELS, chains_to_check, with_changed_structure

_ROLES = {Role.EXPERIMENTAL.value: "Experimental", Role.PREDICTED.value: "Predicted: its B-factors are pLDDT"}


class Structures:
    """Each command acts on the structure in the 3D view, unless it says otherwise."""

    def __init__(self, window: QWidget, workspace: Workspace, additions: Additions) -> None:
        self._window = window
        self._workspace = workspace
        self._additions = additions

    @property
    def loaded(self) -> Structure | None:
        """The structure in 3D, unless it is one of the protein's own models."""
        record = self._workspace.record
        shown = self._workspace.structure
        return shown.structure if record and shown and shown.structure in record.structures else None

    def add(self) -> None:
        """Adds the structure in a file that the user picks."""
        if path := prompts.choose_file(self._window, "A structure to check or compare"):
            with prompts.reporting(self._window):
                self._additions.structures(list(self._additions.read_structures([path]).values()))

    def edit(self) -> None:
        """Asks for its name, its chain, and whether it is experimental or predicted."""
        old = self.loaded
        record = self._workspace.record
        shown = self._workspace.structure
        assert old is not None
        assert record is not None
        assert shown is not None
        name = QLineEdit(old.name)
        role = QComboBox(objectName="kind")
        chain = QComboBox(objectName="chain")
        layout = QFormLayout()
        fill(role, _ROLES, old.role.value)
        copies = [copy.chain.id for copy in chains_to_check(old, record.target, None)]
        fill(chain, {chain_id: chain_id for chain_id in (shown.chain.id, *copies)}, shown.chain.id)
        for title, field in (("Name", name), ("Kind", role), ("Chain", chain)):
            layout.addRow(title, field)
        with prompts.form(self._window, "Edit the structure", layout) as accepted, prompts.reporting(self._window):
            if not accepted:
                return
            new = replace(old, name=name.text().strip(), role=Role(role.currentData()))
            new = replace(new, mapped_chains=(chain.currentData(),)) if chain.currentIndex() else new
            if not new.name or any(other.name == new.name for other in record.structures if other is not old):
                raise InputError("Each structure needs a name of its own. Type another.")
            self.exchange(f"Edit {old.name}", old, new)
            self._additions.show_in_3d(key_of(new))

    def exchange(self, text: str, old: Structure, new: Structure) -> None:
        """Puts a changed structure in the old one's place, in the project and in every view."""
        display = self._workspace.display
        self._additions.change(text, lambda record: with_changed_structure(record, old, new))
        upper, lower, *superposed = (
            key_of(new) if key == key_of(old) else key
            for key in (display.upper_structure, display.lower, *display.superposed)
        )
        if key_of(old) in (display.upper_structure, display.lower, *display.superposed):
            lower = lower if self._workspace.structure_at(lower) else self._workspace.display.lower
            self._workspace.show(upper_structure=upper, lower=lower, superposed=tuple(superposed))

    def step_to(self, member: int) -> None:
        """Shows and judges this of an ensemble's models, counted from 0."""
        old = self.loaded
        assert old is not None
        if member != old.member:
            new = old.at_member(member)
            self._additions.change(
                "Show another model", lambda record: with_changed_structure(record, old, new), old.name
            )

    def split(self) -> None:
        """Adds an ensemble's models as structures of their own, so that each is judged. Of many, it takes a spread."""
        ensemble = self.loaded
        assert ensemble is not None
        members = np.linspace(0, ensemble.model_count - 1, min(MOST_MODELS, ensemble.model_count)).round().astype(int)
        self._additions.structures([ensemble.lone_member(member) for member in members.tolist()])

    def remove(self) -> None:
        """Takes it out of the project."""
        old = self.loaded
        assert old is not None
        self._additions.change(f"Delete {old.name}", lambda record: with_changed_structure(record, old, None))

    def compare(self, key: str) -> None:
        """Puts it above the map's diagonal and another structure below, and superposes them; with no key, ends that."""
        workspace = self._workspace
        analysis = self._workspace.analysis
        assert analysis is not None
        if key:
            own = workspace.display.upper_structure or list(analysis.structures)[workspace.display.model]
            is_native = analysis.structures[key].structure is analysis.record.native
            shown = list(analysis.structures).index(own)
            workspace.show(upper_structure=own, lower=key, model=shown, superposed=(key,), shows_native=is_native)
        else:
            workspace.show(
                upper_structure="", lower=NATIVE if analysis.evaluator else MODEL, superposed=(), shows_native=True
            )

    def renumber(self) -> None:
        """Asks how the protein's residues are to be numbered: from some number on, or as in a structure."""
        workspace = self._workspace
        analysis = self._workspace.analysis
        assert analysis is not None
        record = analysis.record
        target = analysis.record.target
        loaded = {
            key: structure for key, structure in analysis.structures.items() if structure.structure in record.structures
        }
        source = QComboBox()
        first = QSpinBox(minimum=-999, maximum=99_999, value=1)
        layout = QFormLayout()
        fill(
            source, {"": "Counting on"} | {key: f"As in {mapped.structure.name}" for key, mapped in loaded.items()}, ""
        )
        source.currentIndexChanged.connect(lambda index: allow(first, "The structure has its own." if index else ""))
        layout.addRow("Number the residues", source)
        layout.addRow("From", first)
        with prompts.form(self._window, "Numbering", layout) as accepted:
            if not accepted:
                return
            if source.currentData():
                target = numbered_like(target, loaded[source.currentData()])
            else:
                counted = [str(first.value() + step) for chain in target.chains for step in range(len(chain.sequence))]
                target = target.renumbered(counted if first.value() != 1 else ())
        workspace.find(NO_RESIDUES)
        workspace.update("Renumber", target=target)
