import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QSpinBox

from contactscope.gui.application import log_file, report_crash
from contactscope.model.homologs import AlignmentSource
from contactscope.model.project import Project, Settings
from contactscope.storage.project_file import read_project, write_project
from tests.gui.conftest import SAVED
from tests.storage.test_projects import same
from tests.support.samples import ROOT, SMALL

CRASH = """
import os, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from contactscope.gui.main_window import MainWindow
application, window = QApplication([]), MainWindow()
assert "torch" not in sys.modules
assert "scipy" not in sys.modules and "numba" not in sys.modules
window.documents.open(Path(sys.argv[1]))
window.workspace.update("Edit", domain="5-50")
timer = QTimer(interval=20)
timer.timeout.connect(lambda: window.documents.recovery.file.exists() and os._exit(9))
timer.start()
application.exec()
"""


def test_save_ask_before_discarding_and_reopen_from_recent_files(finished, launch, user, tmp_path):
    finished.workspace.update("Edit", domain="5-50")
    assert finished.isWindowModified()
    user.menu(finished, "Open example", "Cancel")
    project = finished.workspace.project
    assert project.records[0].domain == "5-50"
    user.will("Save", tmp_path / "R&D")
    assert finished.close()

    again = launch()
    assert again.workspace.settings.methods == ("fusion",)
    again.menus.recent.aboutToShow.emit()
    again.menus.recent.actions()[0].trigger()
    assert same(again.workspace.project, project)
    assert again.windowTitle().startswith("R&D")
    assert not again.isWindowModified()


def test_a_failed_save_keeps_the_window_and_its_work(finished, user, tmp_path):
    finished.workspace.update("Edit", domain="5-50")
    finished.workspace.path = tmp_path / "gone" / "p.contactscope"
    user.will("Save", "OK")
    assert not finished.close()
    assert finished.isWindowModified()
    assert "p.contactscope" in user.read[-1]


def test_work_is_recovered_after_a_crash(window, user):
    assert subprocess.run([sys.executable, "-c", CRASH, SAVED], cwd=ROOT, timeout=120).returncode == 9
    user.will("Recover")
    window.documents.offer_recovery()
    assert window.workspace.record.domain == "5-50"
    assert window.workspace.record.folding
    assert window.isWindowModified()


def test_a_second_window_leaves_the_first_one_s_copy_alone(finished, launch, user, qtbot):
    finished.workspace.update("Edit", domain="5-50")
    qtbot.waitUntil(finished.documents.recovery.file.exists, timeout=20_000)
    launch().documents.offer_recovery()
    assert not user.read
    assert read_project(finished.documents.recovery.file).records[0].domain == "5-50"


def test_dropped_files_go_where_they_belong(window, files, qtbot):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in (files.native, files.a3m, files.fasta)])
    window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    )
    qtbot.waitUntil(lambda: window.panel.source.currentText() == "small.a3m", timeout=20_000)
    assert window.workspace.evaluator.length == 56


def test_a_bad_file_leaves_the_open_project_as_it_was(finished, user, tmp_path):
    before = finished.workspace.record
    (tmp_path / "cut.contactscope").write_bytes(SAVED.read_bytes()[:5000])
    (tmp_path / "other.pdb").write_text("ATOM      1  CA  TRP A   1       0.000   0.000   0.000  1.00  0.00\n")
    for name, cause, answer in (("cut.contactscope", "damaged", "OK"), ("other.pdb", "other.pdb", "OK")):
        user.menu(finished, "Open…", tmp_path / name, answer)
        assert cause in user.read[-1]
        assert finished.workspace.record is before


def test_a_project_does_not_choose_the_program_to_run(window, tmp_path):
    theirs = AlignmentSource(hhblits="./theirs")
    write_project(tmp_path / "p", Project((replace(read_project(SAVED).records[0], source=theirs),), Settings(theirs)))
    window.documents.open(tmp_path / "p")
    assert window.workspace.record.source.hhblits == window.workspace.settings.source.hhblits == "hhblits"


def test_the_crash_dialog_names_the_log(window, user, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    user.will("OK")
    report_crash(ValueError, ValueError("<b>odd</b>"), None)
    assert str(log_file()) in user.read[0]
    assert "<b>odd</b>" in window.log.toPlainText()


def test_enter_accepts_a_form(window, user, qtbot):
    def type_seed(dialog):
        seed = dialog.findChild(QSpinBox, "Seed for folding")
        seed.setFocus()
        seed.setValue(7)
        qtbot.keyClick(seed, Qt.Key.Key_Return)

    user.menu(window, "Settings…", type_seed)
    assert window.workspace.settings.seed == 7


def test_a_second_window_does_not_save_over_the_first_one_s_work_unasked(launch, user, tmp_path):
    path = Path(shutil.copy(SAVED, tmp_path / "p.contactscope"))
    windows = [launch(), launch()]
    for window, domain in zip(windows, ("1-30", "5-50"), strict=True):
        window.documents.open(path)
        window.workspace.update("Edit", domain=domain)
    user.menu(windows[0], "Save")
    user.menu(windows[0], "Save")
    user.menu(windows[1], "Save", "Cancel")
    assert "changed since you opened it" in user.read[0]
    assert windows[1].isWindowModified()
    user.menu(windows[1], "Save", "Save a copy…", tmp_path / "copy")
    assert [read_project(each).records[0].domain for each in (path, tmp_path / "copy.contactscope")] == ["1-30", "5-50"]


def test_a_project_reopens_looking_as_it_did(finished, launch, user, qtbot, tmp_path):
    finished.map.slider.setValue(10)
    user.choose(finished.map.below, "mfdca")
    user.choose(finished.map.cutoff, "probability")
    user.choose(finished.structure.model, "model:4")
    user.choose(finished.structure.colouring, "confidence")
    finished.map.box.setRange(xRange=(5, 30), yRange=(10, 35), padding=0)
    qtbot.mousePress(finished.structure.molecule, Qt.MouseButton.LeftButton, pos=QPoint(50, 50))
    user.move(finished.structure.molecule, QPoint(120, 80), Qt.MouseButton.LeftButton)
    qtbot.mouseRelease(finished.structure.molecule, Qt.MouseButton.LeftButton, pos=QPoint(120, 80))
    finished.workspace.select_pairs(finished.workspace.prediction.pairs[:2])
    user.menu(finished, "Save", tmp_path / "p")

    again = launch()
    again.documents.open(tmp_path / "p.contactscope")
    user.wait(again)
    qtbot.wait(300)
    assert again.workspace.project.view.display == finished.workspace.display
    assert not again.isWindowModified()
    assert (again.map.cutoff.currentText(), again.structure.model.currentText()) == ("Probability", "Model 4")
    assert np.allclose(again.map.box.viewRange(), finished.map.box.viewRange(), atol=0.2)
    assert np.array_equal(again.map.marks.selected, finished.map.marks.selected)
    assert again.structure.molecule.grab().toImage() == finished.structure.molecule.grab().toImage()


@pytest.mark.parametrize("saved", ["folder-1.0.0", "folder-1.1.0/small", "folder-2/small/run.json"])
def test_a_result_folder_opens_with_its_models_as_models(window, user, files, saved):
    window.documents.open_all([files.native, SAVED.parent / saved])
    user.wait(window)
    assert window.structure.model.count() == 5 + 1
    assert window.structure.scores.text().count("TM-score 0.") == 1
    assert "mfdca" in window.workspace.record.predictions
    assert len(window.workspace.shown_pairs()) == 84
    assert window.workspace.record.native.name == files.native.name
    assert window.workspace.path is None


def test_a_batch_s_folder_opens_without_a_damaged_protein(window, user, run, files):
    files.fasta.write_text("".join(f">{name}\n{SMALL.sequence}\n" for name in "abc"))
    run(*files.predict, "--method", "mi")
    (files.out / "b" / "run.json").write_text("{")
    user.menu(window, "Open a folder…", files.out, "OK")
    assert [record.target.id for record in window.workspace.records] == ["a", "c"]
    assert "damaged" in user.read[0]
    user.click(window.panel.predict_all)
    user.wait(window)
    assert set(window.runner.status.values()) == {"up to date"}


def test_a_second_structure_joins_the_first(finished, user):
    first = finished.workspace.record.native_name
    user.menu(finished, "Load a native structure…", SAVED.parent / "folder-2" / "small" / "model_1.pdb")
    assert finished.panel.native.summary.text().startswith("model_1.pdb")
    user.choose(finished.panel.native.structure, first)
    assert finished.workspace.evaluator.native.structure.name == first
