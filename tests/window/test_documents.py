import subprocess
import sys

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QSpinBox

from engine.formats.archive import read_archive, write_archive
from engine.model.project import Project, SearchSettings, Settings
from gui.application import log_file, report_crash
from tests.samples import ROOT
from tests.test_projects import same
from tests.window.conftest import SAVED

CRASH = """
import os, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from gui.main_window import MainWindow
application, window = QApplication([]), MainWindow()
assert "torch" not in sys.modules
window.documents.open(Path(sys.argv[1]))
window.workspace.update(0, domain="5-50")
timer = QTimer(interval=20)
timer.timeout.connect(lambda: window.documents.recovery.file.exists() and os._exit(9))
timer.start()
application.exec()
"""


def test_save_ask_before_discarding_and_reopen_from_recent_files(finished, launch, user, tmp_path):
    finished.workspace.update(0, domain="5-50")
    assert finished.isWindowModified()
    user.menu(finished, "Open example", "Cancel")
    project = finished.workspace.project
    assert project.records[0].domain == "5-50"
    user.will("Save", tmp_path / "R&D")
    assert finished.close()

    again = launch()
    assert again.workspace.settings.methods == ("fusion-offline", "mfdca")
    again.menus.recent.aboutToShow.emit()
    again.menus.recent.actions()[0].trigger()
    assert (
        same(again.workspace.project, project)
        and again.windowTitle().startswith("R&D")
        and not again.isWindowModified()
    )


def test_a_failed_save_keeps_the_window_and_its_work(finished, user, tmp_path):
    finished.workspace.update(0, domain="5-50")
    finished.workspace.path = tmp_path / "gone" / "p.contactscope"
    user.will("Save", "OK")
    assert not finished.close() and finished.isWindowModified() and "p.contactscope" in user.read[-1]


def test_work_is_recovered_after_a_crash(window, user):
    assert subprocess.run([sys.executable, "-c", CRASH, SAVED], cwd=ROOT, timeout=120).returncode == 9
    user.will("Recover")
    window.documents.offer_recovery()
    assert window.workspace.record.domain == "5-50" and window.workspace.record.folding and window.isWindowModified()


def test_a_second_window_leaves_the_first_one_s_copy_alone(finished, launch, user, qtbot):
    finished.workspace.update(0, domain="5-50")
    qtbot.waitUntil(finished.documents.recovery.file.exists, timeout=20_000)
    launch().documents.offer_recovery()
    assert not user.read and read_archive(finished.documents.recovery.file, Project).records[0].domain == "5-50"


def test_dropped_files_go_where_they_belong(window, files, qtbot):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in (files.native, files.a3m, files.fasta)])
    window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    )
    qtbot.waitUntil(lambda: window.panel.source.currentText() == "small.a3m", timeout=20_000)
    assert window.workspace.judge.length == 56


def test_a_bad_file_leaves_the_open_project_as_it_was(finished, user, tmp_path):
    before = finished.workspace.record
    (tmp_path / "cut.contactscope").write_bytes(SAVED.read_bytes()[:5000])
    (tmp_path / "other.pdb").write_text("ATOM      1  CA  TRP A   1       0.000   0.000   0.000  1.00  0.00\n")
    for name, cause in (("cut.contactscope", "damaged"), ("other.pdb", "another protein")):
        user.menu(finished, "Open…", tmp_path / name, "OK")
        assert cause in user.read[-1] and finished.workspace.record is before


def test_a_project_does_not_choose_the_program_to_run(window, tmp_path):
    write_archive(
        tmp_path / "p", Project(read_archive(SAVED, Project).records, Settings(SearchSettings(hhblits="./theirs")))
    )
    window.documents.open(tmp_path / "p")
    assert window.workspace.record and window.workspace.settings.search.hhblits == "hhblits"


def test_the_crash_dialog_names_the_log(window, user, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    user.will("OK")
    report_crash(ValueError, ValueError("<b>odd</b>"), None)
    assert str(log_file()) in user.read[0] and "<b>odd</b>" in window.log.toPlainText()


def test_enter_accepts_a_form(window, user, qtbot):
    def type_seed(dialog):
        seed = dialog.findChild(QSpinBox, "Seed for folding")
        seed.setFocus()
        seed.setValue(7)
        qtbot.keyClick(seed, Qt.Key.Key_Return)

    user.menu(window, "Settings…", type_seed)
    assert window.workspace.settings.seed == 7
