"""What is chosen for one project or one protein stays there, and the window says what it will use."""

import subprocess
import sys
from dataclasses import replace

from PySide6.QtWidgets import QSpinBox

from contactscope.gui.state import preferences
from contactscope.inputs.records import joined_record, renamed
from contactscope.model.homologs import AlignmentSource
from contactscope.model.project import Project, Settings
from contactscope.model.record import Record
from contactscope.storage.project_file import read_project, write_project
from tests.gui.conftest import SAVED
from tests.gui.test_documents import CRASH
from tests.support.samples import ROOT, SMALL, TRYPSIN, atom_lines, write_lines

THEIRS = Settings(
    AlignmentSource(database="/their/db.fasta", ladder="full", min_identity=0.9), ("mi",), time_limit=60, seed=5
)


def setting(user, window, title, value):
    def fill_in(dialog):
        dialog.findChild(QSpinBox, title).setValue(value)
        dialog.accept()

    user.menu(window, "Settings…", fill_in)


def test_another_computer_s_settings_stay_in_their_project(launch, user, files):
    write_project(path := files.folder / "theirs.contactscope", Project((Record(SMALL),), THEIRS))
    window = launch()
    window.documents.open(path)
    assert window.sources.current == THEIRS.source
    assert (window.workspace.settings.time_limit, window.workspace.settings.seed) == (60, 5)
    setting(user, window, "Seed for folding", 7)

    user.menu(window, "Close the project")
    window.documents.open(files.fasta)
    assert window.workspace.settings == Settings(seed=7)
    window.documents.open(path)
    assert window.close()
    assert launch().workspace.settings == Settings(seed=7)


def test_a_filter_that_an_earlier_release_remembered_is_forgotten(launch, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(preferences, "reusable", lambda settings: settings)
        preferences.remember_settings(THEIRS)
    assert not launch().workspace.settings.source.is_filtered


def test_a_filter_is_one_protein_s_and_is_shown_beside_its_alignment(window, user, files):
    source = AlignmentSource(alignment=str(files.a3m))
    records = Record(SMALL, source), renamed(Record(SMALL, source), "second"), Record(TRYPSIN)
    window.workspace.open(Project(records, Settings(methods=("mi",))))
    window.sources.filter_rows(min_identity=0.45)
    window.runs.predict([0, 1])
    user.wait(window)
    kept, whole = (record.homologs.alignment.rows for record in window.workspace.records[:2])
    assert kept < whole == 300
    window.tabs.setCurrentWidget(window.alignment)
    user.qtbot.waitUntil(lambda: f"300 rows, {kept} kept" in window.alignment.summary.text())
    assert f"300 rows, {kept} kept" in window.panel.details.text()

    window.sources.choose(database="db.fasta")
    window.sources.use_for_all()
    sources = [record.source for record in window.workspace.records]
    assert [source.min_identity for source in sources] == [0.45, 0, 0]
    assert not window.workspace.settings.source.is_filtered
    assert not joined_record(window.workspace.records[::2], "joined").source.is_filtered


def test_the_fold_button_names_what_it_folds(finished, user):
    for method in ("mfdca", "fusion-offline"):
        finished.workspace.show(upper=method)
        assert finished.panel.fold.text() == f"Fold the domain from {method}"


def test_each_protein_opens_on_its_best_model(window):
    record = read_project(SAVED).records[0]
    window.workspace.open(Project((record, replace(record))))
    window.workspace.show(model=3, upper_structure="model:2", superposed=("model:1",))
    window.workspace.show_record(1)
    display = window.workspace.display
    assert (display.model, display.upper_structure, display.superposed) == (0, "", ())


def test_a_crash_s_work_is_offered_to_a_window_that_starts_with_a_file(window, user, files):
    assert subprocess.run([sys.executable, "-c", CRASH, SAVED], cwd=ROOT, timeout=120).returncode == 9
    user.will("Later")
    window.documents.start_with([files.fasta])
    assert "unsaved work" in user.read[0]
    assert window.workspace.record.target == SMALL


def test_every_model_of_an_ensemble_is_added(window, files):
    models = [["MODEL", *atom_lines(range(10, 66), moved=step), "ENDMDL"] for step in (0, 0.5)]
    window.documents.open(files.fasta)
    window.documents.open(write_lines(files.folder / "two.pdb", [line for model in models for line in model]))
    assert [(each.name, each.model_count) for each in window.workspace.record.structures] == [("two.pdb", 2)]
