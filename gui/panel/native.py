"""The native structure, its chain and the domain to score."""

from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from gui.commands.additions import Additions
from gui.dialogs.information import show_mapping
from gui.state.workspace import Workspace
from gui.widgets import allow, button, choice, column, fill, label, row


class NativeControls(QWidget):
    def __init__(self, workspace: Workspace, additions: Additions) -> None:
        super().__init__()
        self._workspace, self._additions = workspace, additions
        self.summary, self.load = label(muted=True), button("Load…", additions.native, "A PDB or mmCIF file")
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.chain = choice({}, self._choose_chain, "The chain to judge by")
        self.mapping = button("Mapping", self._show_mapping, "How the structure's residues lie on the sequence")
        self.domain = QLineEdit(placeholderText="All, or such as 21-44,172-216", toolTip="The residues to score")
        self.domain.editingFinished.connect(self._choose_domain)
        self.setLayout(column(self.summary, row(self.load, self.mapping), self.chain, row("Domain", self.domain)))
        workspace.record_changed.connect(self._refresh)

    def _choose_chain(self, chain: str) -> None:
        self._additions.change(chain=chain)
        self._refresh()

    def _choose_domain(self) -> None:
        if self.domain.isModified():
            self.domain.setModified(False)
            self._additions.change(domain=self.domain.text().strip())
            self._refresh()

    def _show_mapping(self) -> None:
        assert self._workspace.judge is not None and self._workspace.record is not None
        show_mapping(self, self._workspace.judge.native, self._workspace.record.target.sequence)

    def _refresh(self) -> None:
        record, judge = self._workspace.record, self._workspace.judge
        if record is None:
            return
        self.summary.setText(
            f"{judge.native.structure.name}: {judge.length} residues scored"
            if judge
            else "Optional. Load one to judge the prediction."
        )
        chains = (
            {
                each.id: f"Chain {each.id or '(unnamed)'}, {len(each.sequence)} residues"
                for each in record.structure.chains
            }
            if record.structure
            else {}
        )
        fill(self.chain, chains, judge.native.chain.id if judge else "")
        self.chain.setVisible(len(chains) > 1)
        allow(self.mapping, "" if judge else "Load a native structure first.")
        if not self.domain.isModified():
            self.domain.setText(record.domain)
