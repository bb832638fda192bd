"""Starting runs, after asking about anything that would be downloaded, sent or replaced."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.state.runner import Refusal, Runner
from contactscope.gui.state.workspace import Workspace, variant_key
from contactscope.model.methods import METHODS
from contactscope.model.residue_search import describe_residues, find_residues
from contactscope.model.target import Target
from contactscope.reports.status import list_results
from contactscope.tasks.edit import with_sequence
from contactscope.tasks.mutations import SCORING_METHODS
from contactscope.tasks.running import FoldRequest, Request, missing_download, outlook, read_secondary
from contactscope.tasks.variants import split_off

_MOST_NAMED = 6  # proteins in one question


def _offline(methods: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys("fusion-offline" if name == "fusion" else name for name in methods))


def _sequence_editor(target: Target, found: np.ndarray) -> QPlainTextEdit:
    """Returns a box with the chains joined by colons. If one position was found, its letter is selected."""
    editor = QPlainTextEdit(":".join(chain.sequence for chain in target.chains))
    if len(found) == 1:
        colons = bisect_right(target.chain_starts, found[0]) - 1
        cursor = editor.textCursor()
        cursor.setPosition(int(found[0]) + colons)
        cursor.setPosition(cursor.position() + 1, cursor.MoveMode.KeepAnchor)
        editor.setTextCursor(cursor)
    return editor


class Runs:
    """What Predict and Fold do."""

    def __init__(self, window: QWidget, workspace: Workspace, runner: Runner) -> None:
        self._window = window
        self._workspace = workspace
        self._runner = runner
        runner.refused.connect(self._ask_to_replace)

    def _agreed(self, question: str, answer: str) -> bool:
        return prompts.ask(self._window, question, [answer, "Cancel"]) == answer

    def _may_send(self, servers: list[str]) -> bool:
        """Returns whether the user lets sequences go to these servers, one sequence to each entry."""
        what = "sequence" if len(servers) == 1 else f"{len(servers)} sequences"
        where = " and ".join(dict.fromkeys(servers))
        question = f"Your {what} will leave this computer, and go to {where}. Do not send anything confidential."
        return not servers or self._agreed(question, "Send")

    def _settle_download(self, requests: dict[int, Request]) -> dict[int, Request]:
        """Returns the requests to run once the user has chosen about the language model; none if they cancel."""
        if not (size := wait_for(self._window, "Starting", lambda _: missing_download())):
            return requests
        question = (
            f"fusion needs the ESM-2 language model: one download of {size / 1e9:.1f} GB from "
            "huggingface.co. Your sequence is not sent."
        )
        if any(request.fold for request in requests.values()):
            return requests if self._agreed(question, "Download") else {}
        question += "\n\nfusion-offline needs no download, and is less accurate."
        answer = prompts.ask(self._window, question, ["Download", "Use fusion-offline", "Cancel"])
        if answer == "Use fusion-offline":
            self._workspace.configure(methods=_offline(self._workspace.settings.methods))
            return {index: replace(request, methods=_offline(request.methods)) for index, request in requests.items()}
        return requests if answer == "Download" else {}

    def _submit(self, requests: dict[int, Request]) -> None:
        outlooks = [outlook(self._workspace.records[index], request) for index, request in requests.items()]
        if not self._may_send(
            [outlook.source.server for outlook in outlooks if outlook.source and outlook.source.server]
        ):
            return
        if any("fusion" in outlook.methods for outlook in outlooks):
            requests = self._settle_download(requests)
        self._runner.submit(requests)

    def _ask_to_replace(self, refusals: dict[int, Refusal]) -> None:
        records = self._workspace.records
        lines = []
        for index, (_, reasons) in list(refusals.items())[:_MOST_NAMED]:
            sentence = f"{next(iter(reasons.values()))}, so {list_results(reasons)} would be replaced."
            lines.append(
                f"{records[index].target.id}: {sentence}" if len(records) > 1 else sentence[0].upper() + sentence[1:]
            )
        if len(refusals) > _MOST_NAMED:
            lines.append(f"The same goes for {len(refusals) - _MOST_NAMED:,} more proteins.")
        lines.append(
            "Keep both runs this on a copy of the protein, so that you can set the two side by side. Replace also "
            "removes the results that this run does not make again."
        )
        answer = prompts.ask(self._window, "\n\n".join(lines), ["Keep both", "Replace", "Cancel"])
        if answer == "Replace":
            self._runner.submit(
                {index: replace(refusal.request, overwrite=True) for index, refusal in refusals.items()}
            )
        elif answer == "Keep both":
            self._run_on_copies({index: refusal.request for index, refusal in refusals.items()})

    def _run_on_copies(self, requests: dict[int, Request]) -> None:
        """Each original's prediction goes below its copy's on the map."""
        workspace = self._workspace
        on_copies = {}
        with workspace.editing("Keep both results"):
            for index, request in requests.items():
                ids = [record.target.id for record in workspace.records]
                original, copy, on_copy = split_off(workspace.records[index], request, ids)
                on_copies[len(workspace.records)] = on_copy
                workspace.put_many("", {index: original})
                workspace.add("", [copy])
                if request.methods and (key := variant_key(original, request.methods[0])) in workspace.predictions:
                    workspace.show(upper=request.methods[0], lower=key)
        self._runner.submit(on_copies)

    def _request(self, index: int) -> Request:
        """Returns what Predict asks for one protein."""
        settings = self._workspace.settings
        source = self._workspace.source_of(self._workspace.records[index])
        return Request(methods=settings.methods, source=source, time_limit=settings.time_limit, device=settings.device)

    def predict(self, indices: Iterable[int] | None = None) -> None:
        """Queues these proteins; by default, the shown one."""
        chosen = [self._workspace.index] if indices is None else indices
        self._submit({index: self._request(index) for index in chosen})

    def predict_all(self) -> None:
        """Queues every protein."""
        self.predict(range(len(self._workspace.records)))

    def score_mutations(self) -> None:
        """Queues the shown protein's networks again, for a result that lacks the mutations' scores."""
        index = self._workspace.index
        methods = tuple(name for name in SCORING_METHODS if name in self._workspace.records[index].predictions)
        self._submit({index: replace(self._request(index), methods=methods[:1], with_mutations=True)})

    def align(self) -> None:
        """Queues the shown protein's alignment alone."""
        index = self._workspace.index
        self._submit({index: replace(self._request(index), methods=())})

    def change_sequence(self) -> None:
        """Lets the user edit the shown protein's sequence, and predicts the new one."""
        index = self._workspace.index
        old = self._workspace.records[index].target
        editor = _sequence_editor(old, self._workspace.found)
        with prompts.form(self._window, "Change the sequence", editor, "Predict") as accepted:
            text = editor.toPlainText()
        if not accepted:
            return
        self._submit({index: replace(self._request(index), target=with_sequence(old, text))})

    def fold(self, residues: np.ndarray | None = None, secondary: str | None = None) -> None:
        """Queues the folding of the shown prediction, from the first to the last of an (L,) mask, or of the domain."""
        workspace = self._workspace
        name = self._workspace.display.upper
        assert workspace.analysis is not None
        mask = workspace.analysis.domain if residues is None else residues
        first, last = np.flatnonzero(mask)[[0, -1]] + 1
        span = "" if last - first + 1 == len(mask) else f"{first}-{last}"
        fold = FoldRequest(contacts=name, residues=span, secondary=secondary, seed=workspace.settings.seed)
        fold = replace(fold, restraints=workspace.analysis.record.guiding_restraints)
        request = replace(self._request(workspace.index), methods=(), fold=fold, source=None, as_it_is=True)
        workspace.recheck()
        if reason := workspace.out_of_date.get(name):
            answers = [*(["Predict again"] if name in METHODS else []), "Fold it as it is", "Cancel"]
            answer = prompts.ask(self._window, f"{name} is out of date, because {reason}.", answers)
            if answer == "Cancel":
                return
            if answer == "Predict again":
                request = replace(self._request(workspace.index), methods=(name,), fold=fold)
        self._submit({workspace.index: request})

    def fold_with_options(self) -> None:
        """Asks for a range of residues and a secondary structure file, then folds."""
        analysis = self._workspace.analysis
        assert analysis is not None
        target = analysis.record.target
        residues = QLineEdit(placeholderText=describe_residues(analysis.domain, target))
        from_file = QCheckBox("Read it from a PSIPRED or three-state file")
        layout = QFormLayout()
        layout.addRow("Residues", residues)
        layout.addRow("Secondary structure", from_file)
        with prompts.form(self._window, "Fold", layout, "Fold") as accepted, prompts.reporting(self._window):
            if not accepted:
                return
            typed = find_residues(residues.text(), target)
            chosen = typed if typed.any() else None
            if not from_file.isChecked():
                self.fold(chosen)
            elif path := prompts.choose_file(self._window, "Secondary structure"):
                self.fold(chosen, read_secondary(path, target))
