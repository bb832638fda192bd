"""Is it right, what differs, and what does my residue touch; and domains, numbering and figures."""

import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QComboBox, QLineEdit

from contactscope.formats.structures.reading import read_structure
from contactscope.gui.dialogs.figure import FigureChoices
from contactscope.gui.theme import RED
from contactscope.model.geometry import CB, distance_matrix
from contactscope.model.project import Project
from contactscope.model.record import Record
from contactscope.model.structure import Folding, Role
from contactscope.model.target import Target
from contactscope.storage.project_file import read_project
from tests.formats.test_model_files import MODEL
from tests.support.samples import CHAIN, TRYPSIN
from tests.support.validation_samples import (
    NATIVE,
    moved_away,
    out_of_register,
    prediction_of,
    two_domains,
    write_structure,
)

DISTANCES = distance_matrix(NATIVE[:, CB])


@pytest.fixture
def predicted(window, qtbot):
    window.workspace.open(Project((Record(TRYPSIN).with_prediction(prediction_of(NATIVE)),)))
    qtbot.wait(20)
    return window


def cells(table):
    model = table.model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())] for row in range(model.rowCount())
    ]


def click_row(user, table, row):
    user.click(table.viewport(), pos=table.visualRect(table.model().index(row, 0)).center())


def search(window, qtbot, text):
    window.search.field.clear()
    qtbot.keyClicks(window.search.field, text)
    qtbot.keyClick(window.search.field, Qt.Key.Key_Return)


def test_is_it_right_and_where_not(predicted, user, tmp_path):
    view = predicted.structure_list
    workspace = predicted.workspace
    user.menu(predicted, "Add a structure…", write_structure(tmp_path / "built.pdb", out_of_register(84, 2), first=101))
    assert view.verdict.text().startswith("Partly suspect")
    assert cells(view.findings)[0][:3] == ["register error", "85-98", "185-198"]
    assert "+2" in cells(view.findings)[0][3]
    click_row(user, view.findings, 0)
    assert workspace.selected_residues.tolist() == list(range(84, 98))
    assert workspace.display.colouring == "support"

    user.menu(predicted, "Support as B-factors…", tmp_path / "support.pdb")
    b_factors = read_structure(tmp_path / "support.pdb").chains[0].b_factors
    assert b_factors[80:94].mean() < b_factors[:70].mean() - 20

    user.menu(predicted, "Add a structure…", write_structure(tmp_path / "sound.pdb", NATIVE))
    assert [(row[0], row[-1]) for row in cells(view.table)] == [("built.pdb", "2"), ("sound.pdb", "1")]
    assert view.verdict.text().startswith("Supported")
    assert workspace.record.native_name == "built.pdb"
    predicted.tabs.setCurrentWidget(predicted.map)
    assert "support" in predicted.map.plots.tracks


def test_what_differs_between_two_conformations(predicted, user, qtbot, tmp_path):
    view = predicted.structure_list
    moved = moved_away(slice(60, 80))
    user.menu(predicted, "Add a structure…", write_structure(tmp_path / "closed.pdb", NATIVE))
    user.menu(predicted, "Add a structure…", write_structure(tmp_path / "open.pdb", moved[:, :, [1, 2, 0]] + 30))
    user.choose(view.other, "structure:closed.pdb")
    lost = np.argwhere(np.triu((DISTANCES < 8) & (distance_matrix(moved[:, CB]) > 10), 6))
    assert f"only in closed.pdb: {len(lost)}, of which" in view.differences.text()
    qtbot.waitUntil(lambda: cells(predicted.table.table)[0][-1] == "closed.pdb")
    listed = {(row[1], row[2]) for row in cells(predicted.table.table) if row[-1] == "closed.pdb"}
    assert listed == {(TRYPSIN.residue_name(i), TRYPSIN.residue_name(j)) for i, j in lost}

    molecule = predicted.structure.molecule
    user.wait(predicted)
    points = molecule.camera.project(predicted.structure.scene.mesh.points)[:, :2]
    assert (points >= 0).all()
    assert (points <= molecule.size().toTuple()).all()
    assert molecule._radius < 45
    predicted.tabs.setCurrentWidget(predicted.map)
    below = {(j, i) for group, colour in predicted.map.marks.dots if colour == RED for i, j in group.tolist() if i > j}
    assert below == set(map(tuple, lost.tolist()))

    user.menu(predicted, "Save", tmp_path / "p.contactscope")
    assert read_project(tmp_path / "p.contactscope").view.display == predicted.workspace.display


def test_what_does_my_residue_touch_in_my_own_numbering(predicted, user, qtbot, tmp_path, files):
    user.menu(predicted, "Load a native structure…", files.native)
    user.menu(predicted, "Numbering…", lambda dialog: (dialog.findChild(QComboBox).setCurrentIndex(1), dialog.accept()))
    assert predicted.menus.actions["Find residues"].shortcut().toString() == "Ctrl+F"
    search(predicted, qtbot, "H57")
    own = [CHAIN.label(each) for each in range(len(TRYPSIN))].index("57")
    partners = [each for each in np.flatnonzero(DISTANCES[own] < 8) if abs(each - own) >= 3]
    rows = cells(predicted.table.table)
    assert {row[1] for row in rows} == {"H57"}
    assert "S195" in {row[2] for row in rows}
    assert {row[2] for row in rows if row[-1] != "predicted"} == {
        TRYPSIN.sequence[each] + CHAIN.label(each) for each in partners
    }
    molecule = predicted.structure.molecule
    assert predicted.map.marks.found == [(own, own + 1, "H57")]
    scene = predicted.structure.scene
    assert molecule.details.labels[0][0] == "H57"
    assert molecule.camera.project(scene.shown.backbone[own, 1] @ scene.upright)[0] == pytest.approx(
        molecule.width() / 2
    )

    search(predicted, qtbot, "W57")
    assert "is H57, not W" in predicted.search.problem.text()
    assert predicted.search.field.text() == "W57"
    assert not predicted.map.marks.found
    user.menu(predicted, "Table of contacts…", tmp_path / "pairs.csv")
    first = next(csv.DictReader((tmp_path / "pairs.csv").read_text("utf-8-sig").splitlines()))
    assert f"A:{first['i']}" == first["structure_i"]


def test_a_structure_can_be_renamed_called_predicted_and_removed(predicted, user, tmp_path):
    view = predicted.structure_list
    workspace = predicted.workspace
    user.menu(predicted, "Add a structure…", write_structure(tmp_path / "m.pdb", NATIVE))

    def edit(dialog):
        dialog.findChild(QLineEdit).setText("<b>mine")
        user.choose(dialog.findChild(QComboBox, "kind"), "predicted")
        dialog.accept()

    user.will(edit)
    user.click(view.edit)
    (structure,) = workspace.record.structures
    assert (structure.name, structure.role, workspace.record.native) == ("<b>mine", Role.PREDICTED, None)
    user.click(view.remove)
    assert not workspace.record.structures
    assert view.verdict.text().startswith("Add a structure")


def test_one_click_focuses_the_map_the_measures_and_fold_on_a_domain(window, user, qtbot, monkeypatch):
    target = Target.single("two", "two", TRYPSIN.sequence[5:105] * 2)
    window.workspace.open(
        Project((Record(target).with_prediction(prediction_of(two_domains(slice(5, 105)), name="net")),))
    )
    qtbot.wait(20)
    assert "1-100 and 101-200 pack" in window.panel.outcome.notes.text()
    click_row(user, window.panel.domains.list, 2)
    assert window.workspace.shown_pairs().min() >= 100
    assert len(window.workspace.shown_pairs()) == 150
    assert window.map.box.targetRange()[0][0] > 99
    assert "in the domain" in window.panel.outcome.outlook.text()
    submitted = {}
    monkeypatch.setattr(window.runner, "submit", submitted.update)
    user.click(window.panel.fold)
    assert submitted[0].fold.residues == "101-200"

    click_row(user, window.panel.domains.list, 0)
    on_track = window.map.plots.track_plot.getViewBox().mapViewToScene(QPointF(40, 0.4))
    user.click(window.map.plots.viewport(), pos=window.map.plots.mapFromScene(on_track))
    assert window.panel.domains.field.text() == "1-100"


def test_a_figure_has_the_chosen_size_title_tracks_and_region_and_leaves_the_window_alone(predicted, user, tmp_path):
    before = predicted.map.plots.grab().toImage(), predicted.workspace.viewpoint

    def fill_in(dialog):
        choices = dialog.findChild(FigureChoices)
        user.choose(choices.format, ".svg")
        choices.page_width.setValue(127)
        choices.title.setText("Trypsin <i>")
        choices.region.setText("151-200")
        choices.tracks["helix"].setChecked(False)
        assert not choices.preview.pixmap().isNull()
        dialog.accept()

    user.menu(predicted, "Figure…", fill_in, tmp_path / "map.svg")
    svg = ElementTree.parse(tmp_path / "map.svg").getroot()
    texts = [each.text for each in svg.findall(".//{*}text")]
    assert svg.get("width") == "127mm"
    assert {"Trypsin <i>", "strand", "160"} <= set(texts)
    assert not {"helix", "100"} & set(texts)
    assert "fusion, top 1.5 L" in " ".join(texts)
    assert (predicted.map.plots.grab().toImage(), predicted.workspace.viewpoint) == before


def test_the_hover_line_does_not_outlive_its_structure(finished, user):
    finished.map._hover(finished.map.box.mapViewToScene(QPointF(45, 6)))
    assert "native" in finished.map.hover.text()
    finished.workspace.update("Edit", native_name=None)
    assert "native" not in finished.map.hover.text()


def test_the_queue_shows_a_problem_in_full(window, user, files):
    window.documents.open(files.fasta)
    window.sources.choose_alignment(files.a3m)
    window.workspace.configure(methods=("mi",))
    files.a3m.write_text(">other\nWWWWWWWWWWWWWWWWWWWWWWWWWWWW\n>b\nWWWWWWWWWWWWWWWWWWWWWWWWWW-W\n")
    window.tabs.setCurrentWidget(window.proteins)
    user.click(window.panel.predict)
    user.wait(window)
    assert window.runner.problems[0] in window.proteins.problem.text()
    assert str(files.folder) in window.runner.problems[0]
    assert str(files.folder) not in cells(window.proteins.table)[0][-1]


def test_a_model_shows_its_side_chains_and_errors_and_leaves_in_each_form(window, user, qtbot, tmp_path):
    turned = MODEL.moved(np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1.0]]), np.array([30.0, 0, 0]))
    window.workspace.open(
        Project((Record(TRYPSIN, folding=Folding((turned,))).with_prediction(prediction_of(NATIVE)),))
    )
    user.wait(window)
    caption = window.structure.scores.text()
    molecule = window.structure.molecule
    assert "expected TM-score 0.88" in caption
    assert "214-223 are too poorly restrained" in caption
    assert window.map.style_choice.findData("error") >= 0
    assert not molecule.details.meshes

    window.workspace.select_pairs(np.array([[6, 136]]))  # a disulfide
    rod, sticks = molecule.details.meshes
    assert len(sticks.points) == 2 * 5 * len(rod.points)  # CA-CB and CB-SG of each, and the bond between, in halves
    assert rod.points.dtype == sticks.points.dtype == np.float32  # any other would stall the window, to be compiled for
    assert not window.grab().isNull()

    user.menu(window, "Load a native structure…", write_structure(tmp_path / "native.pdb", NATIVE))
    for item, expected in (("Model as PDB…", turned), ("Model as superposed…", MODEL)):
        user.menu(window, item, tmp_path / f"{len(item)}.pdb")
        written = read_structure(tmp_path / f"{len(item)}.pdb").chains[0]
        np.testing.assert_allclose(written.atoms, expected.atoms, atol=0.01)
    user.menu(window, "Model for molecular replacement…", tmp_path / "search.pdb")
    assert sum(len(chain.sequence) for chain in read_structure(tmp_path / "search.pdb").chains) == 213

    user.menu(window, "Save", tmp_path / "saved.contactscope")
    (saved,) = read_project(tmp_path / "saved.contactscope").records[0].folding.models
    np.testing.assert_array_equal(saved.atoms, turned.atoms)
    assert saved.expected_tm_score == 0.875
    assert np.array_equal(saved.aligned_error, MODEL.aligned_error)
