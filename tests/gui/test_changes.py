"""Each kind of change has the same outcome in the window and on the command line."""

import os
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtWidgets import QPlainTextEdit

from contactscope.formats.alignments.reading import format_a3m
from contactscope.model.alignment import Alignment
from contactscope.storage.result_folder import ResultFolder
from tests.support.samples import SMALL, family_database, mutated, planted_alignment, random_sequence

METHODS = ("fusion-offline", "ccmpred")
EVERYTHING = {"alignment", *METHODS}


class CommandLine:
    def __init__(self, run, files):
        self.run = run
        self.files = files

    def predict(self, choices, agree):
        """Returns whether the user's word was needed."""
        self.files.fasta.write_text(f">small\n{choices.sequence}\n")
        command = ["predict", self.files.fasta, f"--{choices.kind}", choices.file, "--out", self.files.out]
        command += [*(f"--method={name}" for name in METHODS), "--time-limit", choices.time_limit]
        command += ["--min-identity", choices.min_identity]
        status, _, said = self.run(*command)
        assert status == 0 or (status == 2 and "--overwrite" in said)
        if status and agree:
            assert self.run(*command, "--overwrite")[0] == 0
        return bool(status)

    def digests(self):
        return {name: each.fingerprint.digest for name, each in ResultFolder(self.files.result).record.results.items()}


class Window:
    def __init__(self, window, user, files):
        self.window = window
        self.user = user
        window.documents.open(files.fasta)

    def predict(self, choices, agree):
        window = self.window
        user = self.user
        asked = len(self.user.read)
        window.sources.choose(**{choices.kind: str(choices.file)})
        window.sources.filter_rows(min_identity=choices.min_identity / 100)
        window.workspace.configure(methods=METHODS, time_limit=choices.time_limit)

        def edit(dialog):
            dialog.findChild(QPlainTextEdit).setPlainText(choices.sequence)
            dialog.accept()

        answer = "Replace" if agree else "Cancel"
        if choices.sequence == window.workspace.record.target.sequence:
            user.menu(window, "Predict", answer)
        else:
            user.menu(window, "Change the sequence…", edit, answer)
        user.wait(window)
        user.answers.clear()
        assert not window.runner.problems
        return len(user.read) > asked

    def digests(self):
        return {name: each.fingerprint.digest for name, each in self.window.workspace.record.results.items()}


def rewrite(file, text):
    """As `cp -p` would: the file keeps its date."""
    status = file.stat()
    file.write_text(text)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "asks", "remade"),
    [
        ("nothing", False, set()),
        ("file moved", False, set()),
        ("same rows, other text", False, set()),
        ("sequence", True, EVERYTHING),
        ("alignment", True, EVERYTHING),
        ("database", True, EVERYTHING),
        ("option", True, EVERYTHING),
        ("weights", True, {"fusion-offline"}),
        ("time limit", False, {"ccmpred"}),
        ("time limit, once finished", False, set()),
    ],
)
def test_a_change_has_the_same_outcome_in_both(window, user, run, files, change_weights, change, asks, remade):
    choices = SimpleNamespace(sequence=SMALL.sequence, kind="alignment", file=files.a3m, min_identity=0, time_limit=600)
    if change == "database":
        choices.kind = "database"
        choices.file = family_database(files.folder / "db", SMALL.sequence, [0.2] * 9)
    elif change == "time limit":
        choices.time_limit = 1e-6
    fronts = Window(window, user, files), CommandLine(run, files)
    assert not any(front.predict(choices, agree=False) for front in fronts)
    before = fronts[0].digests()
    assert fronts[1].digests() == before
    assert set(before) == EVERYTHING

    choices.time_limit = 1e-6 if change == "time limit, once finished" else 600
    if change == "file moved":
        choices.file = files.a3m.rename(files.folder / "moved")
    elif change == "same rows, other text":
        files.a3m.write_text("#A3M#\n" + files.a3m.read_text())
    elif change == "sequence":
        choices.sequence = "W" + SMALL.sequence
    elif change == "alignment":
        rewrite(files.a3m, files.a3m.read_text().replace("-", "A"))
    elif change == "database":
        rewrite(choices.file, choices.file.read_text().replace(mutated(SMALL.sequence, 0.2, 0), "W" * 56))
    elif change == "option":
        choices.min_identity = 40
    elif change == "weights":
        change_weights()

    for front in fronts if asks else ():
        assert front.predict(choices, agree=False)
        assert front.digests() == before
    assert [front.predict(choices, agree=True) for front in fronts] == [asks, asks]
    after = fronts[0].digests()
    assert fronts[1].digests() == after
    assert {name for name in EVERYTHING if after[name] != before[name]} == remade
    assert not window.workspace.out_of_date
    assert "out_of_date" not in (files.result / "run.json").read_text()


def test_an_edited_alignment_shows_at_once_and_costs_nothing_unasked(window, user, files):
    window.documents.open_all([files.fasta, files.a3m])
    window.workspace.configure(methods=("mfdca", "mi"))
    user.menu(window, "Predict")
    user.wait(window)
    user.menu(window, "Consensus…", "OK")
    window.runs.fold(np.arange(len(SMALL)) < 31)
    user.wait(window)
    user.menu(window, "CASP RR…", "Export", files.folder / "theirs.rr")
    user.menu(window, "Import contacts…", files.folder / "theirs.rr")
    before = window.workspace.record.results

    files.a3m.write_text(format_a3m(planted_alignment(200)))
    window.workspace.recheck()
    user.wait(window)
    assert set(window.workspace.out_of_date) == {"alignment", "mfdca", "mi", "consensus", "folding"}
    assert "the alignment file has changed" in window.panel.outcome.notes.text()
    assert window.map.above.itemText(0) == "mfdca (out of date)"
    assert "out of date" in window.structure.scores.text()
    user.choose(window.map.above, "mi")
    user.menu(window, "Fold", "Cancel")
    assert "mi is out of date" in user.read[-1]
    user.menu(window, "Predict", "Cancel")
    user.wait(window)
    assert "consensus and the models would be replaced" in user.read[-1]
    assert window.workspace.record.results == before

    user.menu(window, "Predict", "Replace")
    user.wait(window)
    record = window.workspace.record
    assert list(record.results) == ["alignment", "mfdca", "mi", "theirs"]
    assert record.homologs.alignment.rows == 200


def test_each_protein_keeps_its_own_alignment(window, user, files):
    other = random_sequence(40, 1)
    files.fasta.write_text(f">small\n{SMALL.sequence}\n>other\n{other}\n")
    rows = [other, *(mutated(other, 0.3, seed) for seed in range(9))]
    (files.folder / "other.a3m").write_text(format_a3m(Alignment.from_rows(rows)))
    window.documents.open(files.fasta)
    window.workspace.configure(methods=("mi",))
    for index, name in enumerate(("small.a3m", "other.a3m")):
        user.pick(window, index)
        user.will(files.folder / name)
        user.choose(window.panel.source, "alignment")
    for status in ("done", "up to date"):
        user.click(window.panel.predict_all)
        user.wait(window)
        assert window.runner.status == {0: status, 1: status}
    assert [record.homologs.alignment.rows for record in window.workspace.records] == [300, 10]
    user.pick(window, 0)
    assert window.panel.source.currentText() == "small.a3m"
