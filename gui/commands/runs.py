"""Starting runs, after asking about anything that would be downloaded, sent or replaced."""

from collections.abc import Iterable

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from engine.formats.secondary import read_secondary
from engine.predictors.fusion.download import ESM2_650M, downloaded_folder
from gui.dialogs import prompts
from gui.dialogs.waiting import wait_for
from gui.state.runner import Runner
from gui.state.stages import Prediction, folding
from gui.state.workspace import Workspace


class Runs:
    def __init__(self, window: QWidget, workspace: Workspace, runner: Runner) -> None:
        self._window, self._workspace, self._runner = window, workspace, runner

    def _agreed(self, question: str, answer: str) -> bool:
        return prompts.ask(self._window, question, [answer, "Cancel"]) == answer

    def _language_model_settled(self) -> bool:
        methods = self._workspace.settings.methods
        if "fusion" not in methods or wait_for(self._window, "Starting", lambda _: bool(downloaded_folder())):
            return True
        answer = prompts.ask(
            self._window,
            f"fusion needs the ESM-2 language model: "
            f"one download of {ESM2_650M.size / 1e9:.1f} GB from huggingface.co. "
            "Your sequence is not sent.\n\nfusion-offline needs no download, and is less accurate.",
            ["Download", "Use fusion-offline", "Cancel"],
        )
        if answer == "Use fusion-offline":
            self._workspace.configure(
                methods=tuple(dict.fromkeys("fusion-offline" if name == "fusion" else name for name in methods))
            )
        return answer != "Cancel"

    def predict(self, indices: Iterable[int] | None = None) -> None:
        """By default, every protein of the project."""
        workspace, search = self._workspace, self._workspace.settings.search
        chosen = list(range(len(workspace.records)) if indices is None else indices)
        unaligned = [workspace.records[index] for index in chosen if workspace.records[index].search != search]
        if any(record.homologs and record.contacts for record in unaligned) and not self._agreed(
            "The alignment's source has changed, so the predictions and models from the old one will be replaced.",
            "Replace",
        ):
            return
        if search.server and unaligned:
            what = "sequence" if len(unaligned) == 1 else f"{len(unaligned)} sequences"
            warning = (
                f"Your {what} will leave this computer, and go to {search.server}. Do not send anything confidential."
            )
            if not self._agreed(warning, "Send"):
                return
        if self._language_model_settled():
            self._runner.submit(chosen, Prediction(workspace.settings, [record.target for record in unaligned]))

    def fold(self, residues: str = "", states: str | None = None) -> None:
        workspace = self._workspace
        if workspace.records[workspace.index].folding is None or self._agreed(
            "Folding again replaces the present models.", "Fold"
        ):
            self._runner.submit(
                [workspace.index], folding(workspace.settings, workspace.display.upper, residues, states)
            )

    def fold_with_options(self) -> None:
        target = self._workspace.records[self._workspace.index].target
        residues = QLineEdit(placeholderText=f"1-{len(target)}")
        from_file = QCheckBox("Read it from a PSIPRED or three-state file")
        layout = QFormLayout()
        layout.addRow("Residues", residues)
        layout.addRow("Secondary structure", from_file)
        with prompts.form(self._window, "Fold", layout, "Fold") as accepted, prompts.reporting(self._window):
            if accepted and not from_file.isChecked():
                self.fold(residues.text())
            elif accepted and (path := prompts.choose_file(self._window, "Secondary structure")):
                self.fold(residues.text(), read_secondary(path, target))
