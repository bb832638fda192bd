"""The native structure and its chain."""

from PySide6.QtWidgets import QComboBox, QSizePolicy, QWidget

from contactscope.gui.commands.additions import Additions
from contactscope.gui.dialogs.information import show_mapping
from contactscope.gui.glossary import explained
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.widgets import allow, button, choice, column, fill, label, row
from contactscope.model.structure import Role


class NativeControls(QWidget):
    """Chooses what the shown protein is judged against."""

    def __init__(self, workspace: Workspace, additions: Additions) -> None:
        super().__init__()
        self._workspace = workspace
        self._additions = additions
        self.summary = label(muted=True)
        self.load = button("Load…", additions.native, explained("A PDB or mmCIF file", "Native"))
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.structure = choice({}, self._choose_structure, "The structure to judge by")
        self.structure.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.chain = choice({}, self._choose_chain, "The chain to judge by")
        self.mapping = button("Mapping", self._show_mapping, "How the structure's residues lie on the sequence")
        self.setLayout(column(self.summary, row(self.load, self.mapping), self.structure, self.chain))
        workspace.record_changed.connect(self._refresh)

    def _choose_structure(self, name: str) -> None:
        self._additions.choose_native(name)
        self._refresh()

    def _choose_chain(self, chain: str) -> None:
        self._additions.choose_chain(chain)
        self._refresh()

    def _show_mapping(self) -> None:
        assert self._workspace.evaluator is not None
        assert self._workspace.record is not None
        show_mapping(self, self._workspace.evaluator.native, self._workspace.record.target)

    def _refresh(self) -> None:
        record = self._workspace.record
        evaluator = self._workspace.evaluator
        if record is None:
            return
        if evaluator:
            assert self._workspace.analysis is not None
            chains_used = f", chains {evaluator.native.chain.id}" if record.target.is_complex else ""
            scored = f"{evaluator.native.structure.name}{chains_used}: {evaluator.length} residues scored."
            self.summary.setText(" ".join([scored, *self._workspace.analysis.native_warnings]))
        else:
            self.summary.setText("Optional: an experimental structure, to judge the prediction by.")
        names = {structure.name: structure.name for structure in record.structures}
        may_go_unjudged = not record.native or record.native.role == Role.PREDICTED
        fill(self.structure, {"": "No structure"} | names if may_go_unjudged else names, record.native_name or "")
        self.structure.setVisible(self.structure.count() > 1)
        chains = {
            chain.id: f"Chain {chain.id or '(unnamed)'}, {len(chain.sequence)} residues"
            for chain in (record.native.chains if record.native else ())
        }
        fill(self.chain, chains, evaluator.native.chain.id if evaluator else "")
        self.chain.setVisible(len(chains) > 1 and not record.target.is_complex)
        allow(self.mapping, "" if evaluator else "Load a native structure first.")
