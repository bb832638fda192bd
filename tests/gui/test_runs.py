import csv
import gzip
import shutil
import threading

import pytest
from PySide6.QtGui import QFileOpenEvent, QImage
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSpinBox

from contactscope.formats.contacts.reading import read_contacts
from contactscope.gui.file_events import FileEvents
from contactscope.pipeline.homologs import HomologFinder
from contactscope.predictors.fusion.fusion_model import FusionModel
from contactscope.resources import EXAMPLE_NATIVE
from contactscope.search import colabfold
from tests.runtime.test_network_use import RESULT
from tests.search.test_search import hanging_hhblits, has_ended
from tests.support import servers
from tests.support.samples import SMALL, TRYPSIN, family_database, random_sequence
from tests.support.small_models import small_fusion_model


def tick_methods(window, *names):
    for name, action in window.panel.method_actions.items():
        if action.isChecked() != (name in names):
            action.trigger()


def test_the_example_from_open_to_export(window, user, tmp_path):
    user.click(window.welcome.example)
    assert not window.panel.fold.isEnabled()
    assert "Predict" in window.panel.fold.toolTip()
    user.will("Use fusion-offline")
    user.click(window.panel.predict)
    assert "2.6 GB" in user.read[0]
    user.wait(window)
    assert window.workspace.record.homologs.alignment.rows > 2.5 * 223

    user.will(shutil.copy(EXAMPLE_NATIVE, tmp_path / "mine.pdb.gz"))
    user.click(window.panel.native.load)
    assert window.panel.native.summary.text() == "mine.pdb.gz: 223 residues scored."
    assert window.workspace.analysis.precision["fusion-offline"]["L/5"] > 80
    assert "Measured" in window.panel.outcome.outlook.text()
    assert sum(len(cells) for cells, _ in window.map.marks.dots) > 800

    user.menu(window, "CASP RR…", "Export", tmp_path / "out")
    assert (read_contacts(tmp_path / "out.rr", TRYPSIN)[0].pairs == window.workspace.prediction.pairs).all()
    user.menu(window, "Figure…", "Export", tmp_path / "map.png")
    assert QImage(str(tmp_path / "map.png")).width() == 1004  # 85 mm at 300 dpi


@pytest.mark.parametrize("ending", ["done", "cancelled"])
def test_a_preliminary_map_is_shown_during_the_search_and_never_kept(
    esm_folder, window, user, qtbot, files, monkeypatch, ending
):
    model = small_fusion_model(esm_folder)
    may_go_on = threading.Event()
    find = HomologFinder.find
    monkeypatch.setattr(FusionModel, "load", lambda *_: model)
    monkeypatch.setattr("contactscope.predictors.fusion.download.downloaded_folder", lambda *_: esm_folder)
    monkeypatch.setattr(HomologFinder, "find", lambda *arguments: may_go_on.wait(60) and find(*arguments))
    window.documents.open(files.fasta)
    user.click(window.panel.predict)
    shown = window.map.preliminary
    qtbot.waitUntil(shown.isVisible, timeout=60_000)
    assert "Preliminary" in shown.caption.text()
    assert len(shown.plots.marks.dots[0][0]) > len(SMALL)
    assert not window.workspace.project.records[0].predictions
    assert not window.visible_figures()
    if ending == "cancelled":
        user.click(window.panel.outcome.cancel)
    may_go_on.set()
    user.wait(window)
    assert not shown.isVisible()
    assert window.map.plots.isVisible() == (ending == "done")


def test_finder_opens_a_document(window, qtbot, qapp, files):
    events = FileEvents(qapp, window.documents.open_all)
    for file in (files.native, files.fasta):
        qapp.sendEvent(qapp, QFileOpenEvent(str(file)))
    qtbot.waitUntil(lambda: bool(window.workspace.record and window.workspace.record.structures))
    qapp.removeEventFilter(events)
    assert window.workspace.record.target.id == "small"


def test_cancel_stops_a_run(window, user, qtbot):
    user.click(window.welcome.example)
    tick_methods(window, "psicov")
    user.click(window.panel.predict)
    qtbot.waitUntil(lambda: window.panel.outcome.stage.text() == "alignment…", timeout=60_000)
    user.click(window.panel.outcome.cancel)
    user.wait(window)
    assert window.panel.outcome.stage.text() == "Cancelled."
    assert window.panel.predict.isEnabled()
    assert not window.workspace.record.predictions
    assert not window.workspace.record.failures


def test_closing_during_a_run_ends_every_thread_and_child(window, user, qtbot, files):
    window.documents.open(files.fasta)
    window.workspace.configure(source=hanging_hhblits(files.folder.parent), methods=("mi",))
    user.click(window.panel.predict)
    qtbot.waitUntil((files.folder.parent / "child").exists, timeout=60_000)
    task = window.runner._task
    user.will("Cancel")
    assert not window.close()
    assert window.runner.busy
    user.will("Discard")
    assert window.close()
    assert task.isFinished()
    assert has_ended(files.folder.parent / "child")
    assert not [each for each in threading.enumerate() if each is not threading.main_thread() and not each.daemon]


def test_paste_align_predict_fold_and_change_the_alignment(window, user, files):
    def paste(text):
        return lambda dialog: (dialog.findChild(QPlainTextEdit).setPlainText(text), user.press(dialog, "Open"))

    user.will(paste("ACGT" * 9), "OK", paste(f"1 {SMALL.sequence.lower()}"))
    user.click(window.welcome.paste)
    assert "DNA" in user.read[0]
    user.will(files.a3m)
    user.choose(window.panel.source, "alignment")
    tick_methods(window, "ccmpred")
    user.menu(window, "Predict")
    user.wait(window)
    user.menu(
        window,
        "Fold with options…",
        lambda dialog: (dialog.findChild(QLineEdit).setText("1-31"), user.press(dialog, "Fold")),
    )
    user.wait(window)
    assert window.workspace.record.folding.parameters["residues"] == "1-31"
    assert window.structure.model.count() == 5

    user.choose(window.panel.source, "none")
    user.menu(window, "Predict", "Cancel")
    user.wait(window)
    assert "would be replaced" in user.read[-1]
    assert "ccmpred" in window.workspace.record.predictions
    user.menu(window, "Predict", "Replace")
    user.wait(window)
    assert "too few rows" in window.panel.outcome.notes.text()
    assert window.workspace.record.folding
    assert window.map.above.currentText() == "ccmpred (out of date)"


def test_a_result_at_the_time_limit_is_marked(window, user, files):
    window.documents.open_all([files.a3m, files.fasta])
    window.workspace.configure(methods=("gremlin",), time_limit=1e-6)
    user.click(window.panel.predict)
    user.wait(window)
    assert window.map.above.currentText() == "gremlin (unfinished)"
    assert "time limit" in window.panel.outcome.notes.text()


def test_the_server_gets_nothing_until_the_user_agrees(window, user, files, monkeypatch):
    monkeypatch.setattr(colabfold, "POLL_SECONDS", 0.001)
    window.documents.open(files.fasta)
    tick_methods(window, "fusion-offline")
    with servers.serving(servers.colabfold(["COMPLETE"], RESULT)) as (address, seen):

        def fill_in(dialog):
            dialog.findChild(QLineEdit, "Alignment server").setText(address)
            dialog.findChild(QSpinBox, "Seed for folding").setValue(5)
            dialog.accept()

        user.menu(window, "Settings…", fill_in)
        user.choose(window.panel.source, "server")
        user.menu(window, "Predict", "Cancel")
        assert "leave this computer" in user.read[-1]
        assert address in user.read[-1]
        assert not seen
        assert not window.runner.busy
        user.menu(window, "Predict", "Send")
        user.wait(window)
    assert window.workspace.record.homologs.alignment.rows == 3
    assert window.workspace.settings.seed == 5
    user.menu(window, "Close the project", "Discard")
    window.documents.open(files.fasta)
    assert window.panel.source.currentData() == "none"


def test_the_database_manager(window, user, files, monkeypatch):
    own = family_database(files.folder / "own.fa", SMALL.sequence, [0.2] * 5)
    window.documents.open(files.fasta)

    def manage(dialog):
        user.click(dialog.download)
        user.click(dialog.add)
        assert [dialog.table.text_at(row, 0) for row in range(2)] == ["swissprot", "own"]
        dialog.table.selectRow(1)
        user.click(dialog.remove)
        dialog.accept()

    with servers.serving(servers.uniprot(gzip.compress(own.read_bytes()))) as (address, _):
        monkeypatch.setenv("CONTACTSCOPE_UNIPROT", address)
        user.menu(window, "Databases…", manage, "Download", own, "Remove")
    assert "MB" in user.read[0]
    assert own.exists()
    assert window.panel.source.findText("Search swissprot") > 0 > window.panel.source.findText("Search own")


@pytest.mark.parametrize("header", ["<b>x</b>", "=1+1"])
def test_a_queue_with_cancel_retry_natives_and_a_summary(window, user, files, header):
    records = {
        "1f0tA": TRYPSIN.sequence[:70],
        header: random_sequence(40, 1),
        "bad": "MK",
        "last": random_sequence(40, 2),
    }
    files.fasta.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in records.items()))
    user.menu(window, "Open…", files.fasta, "OK")
    assert "1 of 4 records were left out" in user.read[0]
    tick_methods(window, "fusion-offline")
    view = window.proteins
    window.tabs.setCurrentWidget(view)

    def cells(column):
        return [view.model.index(row, column).data() for row in range(3)]

    user.click(window.panel.predict_all)
    view.table.selectRow(2)
    user.click(view.cancel)
    user.wait(window)
    assert cells(2) == ["done", "done", "cancelled"]
    user.click(view.retry)
    user.wait(window)
    assert cells(2) == ["done"] * 3

    for name in ("1F0T.pdb.gz", "last.pdb.gz"):
        shutil.copy(EXAMPLE_NATIVE, files.folder / name)
    user.will(files.folder, "OK")
    user.click(view.match)
    assert "2 of 3 proteins" in user.read[-1]
    assert [each != "–" for each in cells(6)] == [True, False, False]
    view.table.activated.emit(view.model.index(1, 0))
    assert window.workspace.record.target.header == cells(1)[1] == header
    assert "<b>" not in window.panel.details.toolTip() + window.tree.currentItem().toolTip(0)
    assert window.panel.details.textFormat().name == "PlainText"
    user.menu(window, "Summary of all proteins…", files.folder / "all.csv")
    rows = list(csv.reader((files.folder / "all.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 4
    assert rows[2][1] == header.replace("=", "'=")
