"""The Edit menu: renaming, copying and deleting a project's proteins and their parts, and undoing that."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtWidgets import QLineEdit, QWidget

from contactscope.gui.commands.additions import Additions
from contactscope.gui.commands.structures import Structures
from contactscope.gui.dialogs import prompts
from contactscope.gui.state.history import Edit
from contactscope.gui.state.runner import Runner
from contactscope.gui.state.workspace import Workspace
from contactscope.runtime.errors import InputError
from contactscope.tasks.edit import renamed
from contactscope.tasks.parts import Part, Sort, title_of, with_part_renamed, without_parts


class Item(NamedTuple):
    """A protein, or one of its parts."""

    protein: int
    part: Part | None = None


class Edits:
    """A protein that is in the queue cannot be renamed or lose anything, since its run holds the old one."""

    def __init__(
        self, window: QWidget, workspace: Workspace, runner: Runner, additions: Additions, structures: Structures
    ) -> None:
        self._window = window
        self._workspace = workspace
        self._runner = runner
        self._additions = additions
        self._structures = structures

    def title(self, item: Item) -> str:
        """Returns what the user knows the item by."""
        record = self._workspace.records[item.protein]
        return title_of(record, item.part) if item.part else record.target.id

    def why_locked(self, items: Sequence[Item]) -> str:
        """Returns why these items cannot be changed now, or nothing."""
        if not items:
            return "Select a protein or one of its parts first."
        is_queued = any(self._runner.is_queued(item.protein) for item in items)
        return "Wait for this protein's run, or cancel it." if is_queued else ""

    def _edit_at(self, step: int) -> Edit | None:
        history = self._workspace.history
        edit = history.command(history.index() + step)
        return edit if isinstance(edit, Edit) else None

    def undo(self, step: int) -> None:
        """Undoes the last edit, for a step of -1, or redoes the next, for 0."""
        if edit := self._edit_at(step):
            self._additions.prepare(edit.next_shown)
        if self._edit_at(step) is edit:  # unless a result has arrived meanwhile
            (self._workspace.history.undo if step else self._workspace.history.redo)()

    def why_not_undone(self, step: int) -> str:
        """Returns why the last edit cannot be undone, for a step of -1, or the next redone, for 0; or nothing."""
        workspace = self._workspace
        if not (edit := self._edit_at(step)):
            return f"There is nothing to {'undo' if step else 'redo'}."
        changed = edit.changed_keys if self._runner.busy else set()
        items = [Item(index) for index, key in enumerate(workspace.keys) if key in changed]
        return self.why_locked(items) if items else ""

    def rename(self, item: Item, title: str) -> None:
        """Gives the item this title. A protein's first word becomes its id."""
        workspace = self._workspace
        record = workspace.records[item.protein]
        text = f"Rename {self.title(item)}"
        if item.part is None:
            changed = renamed(record, title)
            others = {other.target.id.casefold() for other in workspace.records if other is not record}
            if changed.target.id.casefold() in others:
                raise InputError(f"Another protein is called {changed.target.id}. Choose a name that begins otherwise.")
        else:
            changed = with_part_renamed(record, item.part, title)
        if item.part and item.part.sort == Sort.STRUCTURE and item.protein == workspace.index:
            pairs = zip(record.structures, changed.structures, strict=True)
            self._structures.exchange(text, *next((old, new) for old, new in pairs if old is not new))
        else:
            self._additions.prepare(changed if item.protein == workspace.index else None)
            workspace.put_many(text, {item.protein: changed})

    def ask_to_rename(self, item: Item) -> None:
        """Gives the item the title that the user types."""
        old = self.title(item) if item.part else self._workspace.records[item.protein].target.header
        name = QLineEdit(old)
        name.selectAll()
        with prompts.form(
            self._window, f"Rename the {item.part.sort if item.part else 'protein'}", name, "Rename"
        ) as accepted:
            if accepted and name.text() != old:
                self.rename(item, name.text())

    def duplicate(self) -> None:
        """Adds a copy of the shown protein, with all its results."""
        record = self._workspace.records[self._workspace.index]
        self._workspace.add(f"Duplicate {record.target.id}", [record])

    def delete(self, items: Sequence[Item]) -> None:
        """Takes these proteins and parts out of the project."""
        workspace = self._workspace
        text = f"Delete {self.title(items[0])}" if len(items) == 1 else f"Delete {len(items):,} items"
        proteins = {item.protein for item in items if item.part is None}
        parts: dict[int, list[Part]] = {}
        for protein, part in items:
            if part and protein not in proteins:
                parts.setdefault(protein, []).append(part)
        changed = {index: without_parts(workspace.records[index], own) for index, own in parts.items()}
        next_shown = workspace.survivor(proteins)
        if next_shown is not None:
            self._additions.prepare(changed.get(next_shown, workspace.records[next_shown]))
        with workspace.editing(text):
            if changed:
                workspace.put_many("", changed)
            if proteins:
                workspace.remove("", proteins)
