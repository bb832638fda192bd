"""The project's proteins, each with its alignment, its results, its structures and its tracks."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from contactscope.gui.commands.edits import Item
from contactscope.gui.state.runner import Runner
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import theme
from contactscope.gui.views.names import short_titles
from contactscope.gui.widgets import as_tip
from contactscope.model.homologs import Homologs
from contactscope.model.record import Record
from contactscope.model.structure import Folding
from contactscope.reports.status import Reasons, out_of_date
from contactscope.tasks.parts import Part, Sort, parts_of, title_of

_MOST_OPENED = 4  # proteins; in a larger project only those that the user opens show their parts


def _detail(record: Record, part: Part, stale: Reasons) -> str:
    """Returns a word or two on what a part is."""
    if part.sort == Sort.STRUCTURE:
        role = next(structure.role for structure in record.structures if structure.name == part.name)
        return "native" if part.name == record.native_name else role.value
    if part.sort == Sort.RESTRAINTS:
        own = next(own for own in record.restraints if own.name == part.name)
        return f"{len(own.restraints):,} {'limits' if own.is_nmr else 'links'}"
    if part.sort in (Sort.TRACK, Sort.SCAN):
        return part.sort.value
    result = record.results[part.name]
    if part.name in stale:
        return "out of date"
    if isinstance(result, Homologs):
        return f"{result.alignment.rows:,} rows" if result.alignment.rows > 1 else "no homologs"
    return f"{len(result.models)} models" if isinstance(result, Folding) else "contacts"


def _children(node: QTreeWidgetItem) -> list[QTreeWidgetItem]:
    return list(filter(None, map(node.child, range(node.childCount()))))


class ProjectTree(QTreeWidget):
    """A protein's parts are listed when it is opened, so that thousands of proteins cost little."""

    chosen = Signal(object)
    """The `Item` that the user has moved to."""

    def __init__(self, workspace: Workspace, runner: Runner) -> None:
        super().__init__(columnCount=2, headerHidden=True, uniformRowHeights=True, indentation=14)
        self._workspace = workspace
        self._runner = runner
        self._keys: list[int] = []
        self._listed: dict[int, tuple[Record, Reasons]] = {}
        """What each opened protein's parts were listed from, by its key."""
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.setExpandsOnDoubleClick(False)
        self.setAccessibleName("Project")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().resizeSection(1, self.fontMetrics().horizontalAdvance("2,500 residues") + 8)
        self.itemExpanded.connect(lambda node: self._list_parts(self.indexOfTopLevelItem(node)))
        self.currentItemChanged.connect(self._choose)
        self.itemClicked.connect(self._choose)
        for signal in (workspace.record_changed, workspace.edited, runner.changed):
            signal.connect(self._refresh)
        theme.changed.connect(self._list_again)

    def _item(self, node: QTreeWidgetItem) -> Item:
        if not (parent := node.parent()):
            return Item(self.indexOfTopLevelItem(node))
        index = self.indexOfTopLevelItem(parent)
        record, _ = self._listed[self._keys[index]]
        return Item(index, parts_of(record)[parent.indexOfChild(node)])

    def _choose(self, node: QTreeWidgetItem | None) -> None:
        if node:
            self.chosen.emit(self._item(node))

    @property
    def selected(self) -> list[Item]:
        """The selected proteins and parts."""
        return list(map(self._item, self.selectedItems()))

    def node_of(self, item: Item) -> QTreeWidgetItem:
        """Returns the line that shows an item, after opening its protein if it is a part."""
        protein = self.topLevelItem(item.protein)
        assert protein is not None
        if item.part is None:
            return protein
        protein.setExpanded(True)
        return _children(protein)[parts_of(self._workspace.records[item.protein]).index(item.part)]

    def _show_texts(self, node: QTreeWidgetItem, title: str, detail: str, tip: str) -> None:
        if (node.text(0), node.text(1)) != (title, detail):
            node.setText(0, title)
            node.setText(1, detail)
            node.setToolTip(0, as_tip(tip))
            node.setForeground(
                1, QColor(theme.colours.warning if detail in ("out of date", "failed") else theme.colours.muted)
            )
            node.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

    def _list_parts(self, index: int) -> None:
        workspace = self._workspace
        record = workspace.records[index]
        earlier = self._listed.get(self._keys[index])
        is_unchanged = earlier and earlier[0] is record
        if is_unchanged and (index != workspace.index or earlier == (record, workspace.out_of_date)):
            return
        stale = workspace.out_of_date if record is workspace.record else out_of_date(record)
        parts = parts_of(record)
        protein = self.node_of(Item(index))
        self._listed[self._keys[index]] = record, stale
        if not earlier or parts != parts_of(earlier[0]):
            protein.takeChildren()
            protein.addChildren([QTreeWidgetItem() for _ in parts])
        short = {
            Part(Sort.STRUCTURE, structure.name): title for structure, title in short_titles(record.structures).items()
        }
        for node, part in zip(_children(protein), parts, strict=True):
            title = title_of(record, part)
            self._show_texts(node, short.get(part, title), _detail(record, part, stale), title)

    def _list_proteins(self) -> None:
        """Gives each protein a line. Those that were open stay so."""
        keys = self._workspace.keys
        opened = {key for index, key in enumerate(self._keys) if self.node_of(Item(index)).isExpanded()}
        opened |= set(keys).difference(self._keys) if len(keys) <= _MOST_OPENED else set()
        self.clear()
        self._listed.clear()
        self._keys = list(keys)
        self.addTopLevelItems([QTreeWidgetItem() for _ in keys])
        for index, key in enumerate(keys):
            if key in opened:
                self.node_of(Item(index)).setExpanded(True)

    def _list_again(self) -> None:
        with QSignalBlocker(self):
            self._list_proteins()
        self._refresh()

    def _refresh(self) -> None:
        workspace = self._workspace
        policies = QTreeWidgetItem.ChildIndicatorPolicy
        with QSignalBlocker(self):
            if self._keys != workspace.keys:
                self._list_proteins()
            for index, record in enumerate(workspace.records):
                node = self.node_of(Item(index))
                status = self._runner.status.get(index)
                detail = status if status in ("waiting", "running", "failed") else f"{len(record.target):,} residues"
                self._show_texts(node, record.target.id, str(detail), record.target.header)
                node.setChildIndicatorPolicy(
                    policies.ShowIndicator if parts_of(record) else policies.DontShowIndicatorWhenChildless
                )
                if node.isExpanded() or self._keys[index] in self._listed:
                    self._list_parts(index)
            current = self.currentItem()
            is_elsewhere = not current or self._item(current).protein != workspace.index
            if workspace.records and (is_elsewhere or not self.selectedItems()):
                self.setCurrentItem(self.node_of(Item(workspace.index)))
