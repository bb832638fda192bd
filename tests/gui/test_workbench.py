"""Whole jobs in the window, each in the few actions that a person would expect."""

import csv
import json
import re
import threading
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPointF, Qt, QUrl
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel, QLineEdit, QPlainTextEdit

from contactscope.gui.commands.edits import Item
from contactscope.gui.theme import RED
from contactscope.gui.views.tables.table import Table
from contactscope.manual import FOLDER, PAGES
from contactscope.model.methods import METHODS
from contactscope.pipeline.homologs import HomologFinder
from contactscope.storage.project_file import read_project, write_project
from contactscope.tasks.parts import Part, Sort, parts_of
from tests.gui.conftest import SAVED
from tests.gui.test_views import in_3d
from tests.support.entries import zipped
from tests.support.samples import CHAIN, SMALL, TRYPSIN, atom_lines, write_colabfold, write_lines

CTRL = Qt.KeyboardModifier.ControlModifier


def typing(user, text, said=None):
    def answer(dialog):
        editor = dialog.findChild(QPlainTextEdit)
        editor.setPlainText(text)
        if said is not None:
            said.append(dialog.findChild(QLabel, "plan").text())
        user.qtbot.waitUntil(dialog.isActiveWindow)
        user.qtbot.keyClick(editor, Qt.Key.Key_Return, CTRL)

    return answer


def naming(name):
    return lambda dialog: (dialog.findChild(QLineEdit).setText(name), dialog.accept())


def listed(window):
    """The tree's lines, by protein."""
    tree = window.tree
    proteins = [tree.topLevelItem(index) for index in range(tree.topLevelItemCount())]
    return {node.text(0): [node.child(place).text(0) for place in range(node.childCount())] for node in proteins}


def press(user, window, widget, key, modifiers=Qt.KeyboardModifier.NoModifier):
    window.activateWindow()
    user.qtbot.waitUntil(window.isActiveWindow)
    widget.setFocus()
    user.qtbot.keyClick(widget, key, modifiers)
    user.wait(window)


def pasted():
    return list(csv.reader(QGuiApplication.clipboard().text().splitlines(), delimiter="\t"))


def test_from_an_accession_to_a_model(offline, user, public_databases):
    said = []
    user.will(typing(user, "P00760", said))
    user.click(offline.welcome.paste)
    user.click(offline.panel.predict)
    user.wait(offline)
    user.click(offline.panel.fold)
    user.wait(offline)
    assert said[0].startswith(f"Will fetch P00760: the sequence, from UniProt ({public_databases.address[7:]}).")
    assert len(public_databases.seen) == 1
    assert listed(offline) == {"P00760": ["Alignment", "fusion-offline", "Models"]}
    assert offline.structure.colouring.currentText() == "By confidence"
    assert "support" not in offline.map.plots.tracks

    user.menu(offline, "Paste a sequence or an id…", typing(user, "1abc"))
    assert offline.workspace.record.native.name == "1ABC.cif.gz"
    assert "TM-score 0." in offline.structure.scores.text()


def test_a_wrong_id_comes_back_and_alphafold_s_entry_brings_its_alignment(offline, user, public_databases, files):
    offline.documents.open(files.fasta)
    user.will(typing(user, "AF-P99999"), "OK", typing(user, "AF-P00760"), "Add them to it")
    user.menu(offline, "Paste a sequence or an id…")
    assert "no entry AF-P99999-F1" in user.read[0]
    user.menu(offline, "Find related sequences only")
    user.wait(offline)
    assert offline.workspace.record.homologs.alignment.rows == 300
    assert offline.workspace.structure.aligned_error is not None


def test_from_a_colabfold_zip_to_a_checked_model(offline, user, files):
    archive = zipped(write_colabfold(files.folder / "job"), files.folder / "small_1a2b3.result.zip")
    user.menu(offline, "Open…", archive)
    user.click(offline.panel.predict)
    user.wait(offline)
    user.menu(offline, "Structures tab")
    view = offline.structure_list
    assert offline.workspace.record.homologs.alignment.rows == 300
    assert view.heading.text().endswith("seed_000.pdb, against fusion-offline")
    assert view.verdict.text().lower().startswith(offline.workspace.validation.verdict)
    assert offline.structure.colouring.currentText() == "By pLDDT"
    offline.menus.recent.aboutToShow.emit()
    assert offline.menus.recent.actions()[0].text() == str(archive)


def test_a_filtered_run_beside_the_full_one(offline, user, qtbot, files):
    workspace = offline.workspace
    view = offline.alignment
    offline.documents.open(files.a3m)
    user.click(offline.panel.predict)
    user.wait(offline)
    full = workspace.record
    files.a3m.unlink()  # the project has the rows

    view.filter.most_rows.selectAll()
    qtbot.keyClicks(view.filter.most_rows, "40")
    qtbot.waitUntil(lambda: view.summary.text().startswith("40 rows, M_eff"), timeout=20_000)
    previewed = view.summary.text().partition(", from")[0]
    user.will("Keep both")
    user.click(offline.panel.predict)
    qtbot.waitUntil(lambda: len(workspace.records) == 2, timeout=20_000)
    user.wait(offline)
    user.menu(offline, "Contact map tab")

    original, filtered = workspace.records
    assert (original.homologs, original.predictions, original.source) == (full.homologs, full.predictions, full.source)
    assert filtered.target.id == "small-filtered"
    assert previewed == f"{filtered.homologs.alignment.rows} rows, M_eff {filtered.homologs.m_eff:.0f}"
    assert (offline.map.above.currentText(), offline.map.below.currentText()) == (
        "fusion-offline",
        "small: fusion-offline",
    )
    below = {(j, i) for cells, _ in offline.map.marks.dots for i, j in cells.tolist() if i > j}
    assert below == set(map(tuple, full.predictions["fusion-offline"].pairs[:84].tolist()))
    assert sum(len(cells) for cells, colour in offline.map.marks.dots if colour == RED) > 0
    user.menu(offline, "Evaluation tab")
    assert [offline.evaluation.table.text_at(row, 0) for row in (0, 1)] == ["fusion-offline", "small: fusion-offline"]

    user.menu(offline, "Save", files.folder / "p")
    offline.documents.open(files.folder / "p.contactscope")
    assert workspace.display.lower == "small: fusion-offline"
    user.menu(offline, "Alignment tab")
    view.filter.most_rows.setValue(0)
    qtbot.waitUntil(lambda: view.summary.text().startswith("300 rows"), timeout=20_000)


def test_a_mutant_beside_the_wild_type(offline, user, qtbot, files):
    offline.documents.open(files.a3m)
    user.click(offline.panel.predict)
    user.wait(offline)

    def type_over_the_found_residue(dialog):
        qtbot.keyClicks(dialog.findChild(QPlainTextEdit), "W")
        dialog.accept()

    offline.workspace.find(np.array([9]))
    user.menu(offline, "Change the sequence…", type_over_the_found_residue, "Keep both")
    qtbot.waitUntil(lambda: len(offline.workspace.records) == 2, timeout=20_000)
    user.wait(offline)
    wild_type, mutant = offline.workspace.records
    assert wild_type.target.sequence == SMALL.sequence
    assert mutant.target.id == f"small-{SMALL.sequence[9]}10W"
    assert mutant.homologs.alignment.query == mutant.target.sequence != SMALL.sequence
    assert offline.workspace.triangles == ("fusion-offline", "small: fusion-offline")


def test_a_mistaken_import_is_deleted_and_that_undone(finished, user, tmp_path):
    before = finished.workspace.record
    user.menu(finished, "Import contacts…", write_lines(tmp_path / "wrong.rr", ["3 40 0 8 0.9", "5 50 0 8 0.8"]))
    user.pick(finished, 0, Part(Sort.RESULT, "wrong"))
    press(user, finished, finished.tree, Qt.Key.Key_Delete)
    assert "wrong" not in listed(finished)["small"]
    assert finished.workspace.record.results == before.results
    assert finished.menus.actions["Undo"].text() == "Undo delete wrong"
    press(user, finished, finished.tree, Qt.Key.Key_Z, CTRL)
    assert "wrong" in listed(finished)["small"]
    assert finished.map.above.currentText() == "wrong"
    user.menu(finished, "Undo")
    assert finished.workspace.record is before
    assert not finished.isWindowModified()


def test_a_selection_is_pasted_into_a_spreadsheet(finished, user):
    table = finished.table.table
    for row, keys in ((2, Qt.KeyboardModifier.NoModifier), (9, Qt.KeyboardModifier.ShiftModifier)):
        user.click(table.viewport(), stateKey=keys, pos=table.visualRect(table.rows.index(row, 1)).center())
    press(user, finished, table, Qt.Key.Key_C, CTRL)
    headings, *rows = pasted()
    native = finished.workspace.record.native.name
    assert headings[:5] == [
        "Rank",
        "Residue i",
        "Residue j",
        "Probability of contact by fusion-offline",
        f"Cβ–Cβ distance in {native}, Å",
    ]
    assert [int(row[0]) for row in rows] == list(range(3, 11))
    for row, (i, j) in zip(rows, finished.workspace.shown_pairs()[2:10], strict=True):
        assert row[1:3] == [SMALL.residue_name(i), SMALL.residue_name(j)]
        distance = np.linalg.norm(CHAIN.backbone[i + 10, 4] - CHAIN.backbone[j + 10, 4])
        assert float(row[4].replace(",", ".")) == pytest.approx(distance, abs=0.006)


def test_every_table_on_view_exports_its_rows_as_numbers_and_keeps_text_as_text(finished, user, tmp_path):
    finished.edits.rename(Item(0, Part(Sort.RESULT, "mfdca")), "=1+1")
    exported = {}
    for tab in range(finished.tabs.indexOf(finished.comparison)):
        finished.tabs.setCurrentIndex(tab)
        user.wait(finished)
        finished.menus.tables.aboutToShow.emit()
        tables = [table for table in finished.findChildren(Table) if table.isVisible()]
        for table, action in zip(tables, finished.menus.tables.actions(), strict=True):
            user.will(path := tmp_path / f"{tab}-{table.title}.csv")
            action.trigger()
            exported[table.title] = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
            assert len(exported[table.title]) == 1 + table.rows.rowCount()
    assert set(exported) == {"Pairs of residues", "Evaluation", "Searches", "Proteins", "Structures", "Findings"}
    headings, _, renamed, _ = exported["Evaluation"]
    assert renamed[0] == "'=1+1"
    measured = dict(zip(headings, renamed, strict=True))["Precision at top L, % (long range)"]
    assert float(measured) == pytest.approx(finished.workspace.analysis.precision["mfdca"]["L"], abs=0.05)


def test_a_track_from_a_file_has_a_key_a_value_on_hover_and_a_switch_and_colours_3d(finished, user, tmp_path):
    lines = ["position,shift", *(f"{number},{number / 4}" for number in range(1, 57))]
    user.menu(finished, "Add tracks from a CSV file…", write_lines(tmp_path / "nmr.csv", lines))
    plots = finished.map.plots
    assert [text for _, text in plots.tracks["track:shift"].key] == ["0.25", "7.12", "14"]
    plots.grab()
    point = plots.track_plot.getViewBox().mapViewToScene(QPointF(10, len(plots.tracks) - 0.5))
    user.move(plots.viewport(), plots.mapFromScene(point))
    assert "shift: 2.5" in finished.map.hover.text()

    user.choose(finished.structure.colouring, "track:shift")
    user.move(finished.structure.molecule, in_3d(finished, 9))
    assert re.fullmatch(rf"{SMALL.residue_name(9)} .*shift 2\.5", finished.structure.molecule.hovered)
    finished.map.track_menu.aboutToShow.emit()
    next(action for action in finished.map.track_menu.actions() if action.text() == "shift").trigger()
    assert "track:shift" not in plots.tracks
    user.menu(finished, "Save", tmp_path / "p")
    saved = read_project(tmp_path / "p.contactscope")
    assert saved.records[0].tracks[0].values.tolist() == [number / 4 for number in range(1, 57)]
    assert saved.view.display.hidden_tracks == ("track:shift",)


def test_the_sequence_shares_the_selection_and_copies_it(finished, user, qtbot):
    strip = finished.sequence
    qtbot.mousePress(strip.viewport(), Qt.MouseButton.LeftButton, pos=strip.cell(4).center().toPoint())
    user.move(strip.viewport(), strip.cell(11).center().toPoint(), Qt.MouseButton.LeftButton)
    qtbot.mouseRelease(strip.viewport(), Qt.MouseButton.LeftButton)
    assert finished.workspace.selected_residues.tolist() == list(range(4, 12))
    press(user, finished, strip, Qt.Key.Key_C, CTRL)
    assert pasted() == [[SMALL.sequence[4:12]]]


def test_3d_shows_ligands_and_partners_turns_by_keys_fills_the_window_and_hides_no_side_chain(window, user, tmp_path):
    x, y, z = CHAIN.backbone[40, 4] + 3
    ligands = [
        f"HETATM    1 {atom} {name} A{number:4}    {x + shift:8.3f}{y:8.3f}{z:8.3f}  1.00 20.00"
        for atom, name, number, shift in (("ZN  ", " ZN", 300, 0), (" O  ", "HOH", 301, 2), ("ZN  ", " ZN", 302, 90))
    ]
    lines = [*atom_lines(range(10, 66)), *atom_lines(range(66, 130), "B"), *atom_lines(range(66, 130), "C", moved=90)]
    window.documents.open(write_lines(tmp_path / "small.fasta", [SMALL.sequence]))
    user.menu(window, "Add a structure…", write_lines(tmp_path / "x.pdb", [*lines, *ligands]))
    view = window.structure
    assert {name.split()[-1] for name in view.scene.names} == {"B", "A:300"}
    user.menu(window, "Save", tmp_path / "p")
    (zinc,) = read_project(tmp_path / "p.contactscope").records[0].structures[0].ligands[:1]
    assert (zinc.name, zinc.elements) == ("ZN A:300", ("Zn",))

    width = view.molecule.width()
    user.menu(window, "Maximise the 3D view")
    user.qtbot.waitUntil(lambda: view.molecule.width() > 0.9 * window.width())
    press(user, window, view.molecule, Qt.Key.Key_Right)
    assert view.molecule.rotation[2, 0] == pytest.approx(np.sin(np.radians(10)))
    window.workspace.find(np.array([30]))
    user.qtbot.waitUntil(lambda: view.molecule.grab() and len(view.molecule.label_patches) > 3)
    covered = view.molecule._frame.covered
    assert covered.any()
    for patch in (patch.toRect() for patch in view.molecule.label_patches.values()):
        assert not covered[patch.top() : patch.bottom(), patch.left() : patch.right()].any()
    user.menu(window, "Maximise the 3D view")
    user.qtbot.waitUntil(lambda: view.molecule.width() == width)


def test_a_run_ends_in_its_own_protein_when_another_is_deleted_meanwhile(offline, user, files, monkeypatch):
    may_go_on = threading.Event()
    find = HomologFinder.find
    monkeypatch.setattr(HomologFinder, "find", lambda *arguments: may_go_on.wait(60) and find(*arguments))
    user.will(typing(user, f">first\n{TRYPSIN.sequence[100:150]}"))
    user.click(offline.welcome.paste)
    offline.documents.open(files.fasta)
    user.click(offline.panel.predict)
    for title in ("Undo", "Delete", "Rename…"):
        assert "run" in offline.menus.actions[title].toolTip()
    user.pick(offline, 0)
    user.menu(offline, "Delete")
    may_go_on.set()
    user.wait(offline)
    assert listed(offline) == {"small": ["Alignment", "fusion-offline"]}
    assert offline.runner.status == {0: "done"}
    user.menu(offline, "Undo")
    user.menu(offline, "Undo")
    assert listed(offline) == {"first": [], "small": []}


def saved_members(project, path):
    write_project(path, project)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


EDITS = (
    "add",
    "duplicate",
    "rename",
    "delete",
    "structure",
    "contacts",
    "tracks",
    "domain",
    "filter",
    "source",
    "undo",
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(st.tuples(st.sampled_from(EDITS), st.integers(0, 50)), min_size=3, max_size=10))
def test_any_edits_undone_give_back_the_saved_project_and_redone_the_edited_one(window, user, files, steps):
    workspace = window.workspace
    workspace.open(read_project(SAVED))
    user.wait(window)
    first = saved_members(workspace.project, files.folder / "p")
    for count, (edit, number) in enumerate(steps):
        items = [Item(index, part) for index, own in enumerate(workspace.records) for part in (None, *parts_of(own))]
        if edit == "undo":
            workspace.history.undo()
        elif edit == "add" or not items:
            window.documents.open(files.fasta)
        elif edit == "duplicate":
            user.menu(window, "Duplicate the protein")
        elif edit in ("rename", "delete"):
            window.tree.setCurrentItem(window.tree.node_of(items[number % len(items)]))
            user.menu(window, *(("Delete",) if edit == "delete" else ("Rename…", naming(f"name{count}"))))
        elif edit == "structure":
            window.documents.open(write_lines(files.folder / "x.pdb", atom_lines(range(10, 66), moved=number)))
        elif edit == "contacts":
            window.additions.contacts(write_lines(files.folder / "x.rr", [f"3 {10 + number % 40} 0 8 0.9"]))
        elif edit == "tracks":
            window.additions.tracks(write_lines(files.folder / "x.csv", ["position,x", f"1,{number}"]))
        elif edit == "domain":
            window.additions.choose_domain(f"1-{30 + number % 20}")
        elif edit == "filter":
            window.sources.filter_rows(max_rows=number)
        else:
            window.sources.choose(database=f"{number}.fasta")
    user.wait(window)
    last = saved_members(workspace.project, files.folder / "p")
    done = workspace.history.index()
    workspace.history.setIndex(0)
    user.wait(window)
    assert not window.isWindowModified()
    assert without_view(saved_members(workspace.project, files.folder / "p")) == without_view(first)
    workspace.history.setIndex(done)
    user.wait(window)
    assert without_view(saved_members(workspace.project, files.folder / "p")) == without_view(last)
    assert list(listed(window)) == [own.target.id for own in workspace.records]


def without_view(members):
    """What is on view also changes with each click in the tree, which is no edit."""
    document = json.loads(members["contactscope.json"])
    return members | {"contactscope.json": document | {"view": None}}


def test_two_methods_are_offered_and_the_rest_are_under_more(window):
    *first, more = window.panel.methods.menu().actions()
    assert [action.text().split()[0] for action in first] == ["fusion", "fusion-offline"]
    names = [action.text().split()[0] for action in more.menu().actions() if action.isCheckable()]
    assert sorted(names) == sorted(list(METHODS)[2:])


def test_help_has_every_page_and_follows_its_links(window, user):
    assert set(PAGES) == {page.stem for page in FOLDER.glob("*.md")}
    user.menu(window, "Manual")
    manual = window.menus.manual
    assert manual.page.toPlainText().startswith("Tutorial")
    manual.follow(QUrl("inputs.md#other-programs-models"))
    assert manual.page.toPlainText().startswith("What you can open")
    assert manual.page.verticalScrollBar().value() > 0
    manual.search.setText("rmode 2")
    assert manual.page.textCursor().selectedText() == "RMODE 2"
