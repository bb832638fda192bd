"""Adding cross-links and NMR restraints to the shown protein."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QWidget

from contactscope.gui.commands.additions import Additions
from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.widgets import choice, fill, label, row
from contactscope.model.names import UniqueNames
from contactscope.model.restraints import LINKERS, USUAL_BOUND, RestraintList
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.messages import Message
from contactscope.tasks.measure import RestraintChoices, RestraintFile
from contactscope.tasks.parts import Part, Sort


def _cause_of(note: str) -> str:
    """Returns a note without its remedy, which the user has just been offered."""
    return note.cause if isinstance(note, Message) else note


class Restraints:
    """Each command changes the shown protein."""

    def __init__(self, window: QWidget, workspace: Workspace, additions: Additions) -> None:
        self._window = window
        self._workspace = workspace
        self._additions = additions

    def _ask(self, file: RestraintFile, target: Target) -> RestraintChoices | None:
        """Returns the linker's reach and the proteins' chains, if the file leaves them open. None on Cancel."""
        places = wait_for(self._window, "Reading", lambda _: file.places(target, RestraintChoices())) or {}
        is_any_lost = len(places) < len(file.sites)
        if not file.lacks_bounds and not is_any_lost:
            return RestraintChoices()
        layout = QFormLayout()
        bound = QDoubleSpinBox(minimum=1, maximum=200, value=USUAL_BOUND, decimals=1, suffix=" Å", objectName="bound")
        linker = choice(
            {"": "not named"} | {name: name for name in LINKERS},
            lambda name: bound.setValue(LINKERS.get(name, USUAL_BOUND)),
        )
        if file.lacks_bounds:
            layout.addRow("Linker, and its reach between Cα atoms", row(linker, bound))
        chains = {}
        if is_any_lost:
            layout.addRow(label("Which chain is which? Only the restraints between chosen chains are kept."))
            found = [target.chains[place.chain].name for place in places.values() if place.chain is not None]
            lost = [molecule for molecule in file.sites if molecule not in places]
            for name in (chain.name for chain in target.chains if chain.name not in found):
                chains[name] = QComboBox(objectName=f"chain {name}")
                fill(chains[name], {"": "none of them"} | {molecule: molecule for molecule in lost}, "")
                layout.addRow(f"Chain {name} is" if target.is_complex else f"{target.id} is", chains[name])
            layout.setRowVisible(int(file.lacks_bounds), bool(chains))
        if not file.lacks_bounds and not chains:
            return RestraintChoices()
        with prompts.form(self._window, file.path.name, layout, "Add") as accepted:
            told = {box.currentData(): name for name, box in chains.items() if box.currentData()}
            return (
                RestraintChoices(bound=bound.value() if file.lacks_bounds else None, chains=told) if accepted else None
            )

    def _placed(self, file: RestraintFile, target: Target, notes: list[str]) -> RestraintList | None:
        def place(choices: RestraintChoices, _: Job) -> RestraintList:
            return file.placed_on(target, choices, Job(on_note=lambda note: notes.append(_cause_of(note))))

        choices = self._ask(file, target)
        while choices:
            try:
                notes.clear()
                return wait_for(self._window, "Reading", partial(place, choices))
            except InputError as error:
                if "offset" not in error.message.parameters:
                    raise
                offset = self._additions.ask_for_offset(error.message.cause.replace(str(file.path), file.path.name))
                choices = None if offset is None else replace(choices, offset=offset)
        return None

    def add(self, path: Path | None = None) -> None:
        """Adds the restraints in this file, or in one that the user picks."""
        if not (path := path or prompts.choose_file(self._window, "Cross-links or NMR restraints")):
            return
        with prompts.reporting(self._window):
            if not (record := self._workspace.record):
                raise InputError(f"{path.name} holds restraints. Open their protein or its structure first.")
            file = wait_for(self._window, "Reading", lambda _: RestraintFile(path))
            assert file is not None
            notes: list[str] = []
            if placed := self._placed(file, record.target, notes):
                named = replace(placed, name=UniqueNames(own.name for own in record.restraints).make(placed.name))
                self._additions.change(f"Add {path.name}", lambda record: record.with_restraints([named]))
                self._workspace.loaded.emit(Part(Sort.RESTRAINTS, named.name))
                prompts.tell_all(self._window, notes)

    def fold_with(self, own: RestraintList, is_wanted: bool) -> None:
        """Has Fold use this list, or not."""
        text = f"Fold {'with' if is_wanted else 'without'} {own.name}"
        self._additions.change(text, lambda record: record.with_restraints([replace(own, guides_folding=is_wanted)]))
