"""The window, started from something other than a FASTA file."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget

from contactscope.formats.alignments.reading import format_a3m
from contactscope.formats.contacts.rr import format_rr
from contactscope.gui.state.workspace import MODEL
from contactscope.gui.views.map import layers as map_layers
from contactscope.model.alignment import Alignment
from contactscope.storage.project_file import read_project
from tests.support.samples import (
    CHAIN,
    SMALL,
    TRYPSIN,
    as_mmcif,
    atom_lines,
    mutated,
    planted_errors,
    seqres_lines,
    true_contacts,
    write_colabfold,
    write_lines,
)

OWN, OTHER = range(10, 66), range(120, 190)
OTHER_A3M = format_a3m(Alignment.from_rows([mutated(TRYPSIN.sequence[120:190], 0.1 * n, n) for n in range(5)]))


@pytest.fixture
def predict(window, user):
    def click():
        window.workspace.configure(methods=("fusion-offline",))
        user.menu(window, "Predict all")
        user.wait(window)
        assert all("fusion-offline" in record.predictions for record in window.workspace.records)

    return click


def dots(window):
    return {tuple(cell) for cells, _ in window.map.marks.dots for cell in cells.tolist()}


def true_cells(residues):
    contacts = true_contacts(CHAIN.backbone[residues])
    pairs = contacts.pairs[contacts.scores > 0.5].tolist()
    return {(i, j) for i, j in pairs} | {(j, i) for i, j in pairs}


def test_a_lone_mmcif_shows_its_map_at_once_and_is_predicted(window, user, predict, tmp_path):
    lines = [*seqres_lines(SMALL.sequence + "HHH", "B"), *atom_lines(OTHER, "A", moved=60), *atom_lines(OWN, "B")]

    def tick_only_b(dialog):
        chains = dialog.findChild(QListWidget)
        assert chains.item(1).text().startswith("Chain B: 59 residues, 56 resolved")
        chains.item(0).setCheckState(Qt.CheckState.Unchecked)
        user.press(dialog, "Open")

    user.menu(window, "Open…", write_lines(tmp_path / "1abc.cif", as_mmcif(lines)), tick_only_b)
    (record,) = window.workspace.records
    assert (record.target.id, record.target.sequence) == ("1abc_B", SMALL.sequence + "HHH")
    assert dots(window) == true_cells(OWN)
    assert not window.structure.missing()
    predict()
    assert "Measured" in window.panel.outcome.outlook.text()


def test_a_lone_a3m_shows_its_rows_is_renamed_and_is_predicted(window, user, predict, files):
    user.menu(window, "Open…", files.a3m)
    assert window.tabs.currentWidget() is window.alignment
    assert window.workspace.record.target.sequence == SMALL.sequence

    def rename(dialog):
        dialog.findChild(QLineEdit).setText("<b>mine</b> from the cow")
        user.press(dialog, "Rename")

    predict()
    user.menu(window, "Rename…", rename)
    record = window.workspace.record
    assert record.target.header == "<b>mine</b> from the cow"
    assert record.homologs.alignment.names[0] == record.target.id == "b_mine_b"
    assert record.homologs.alignment.rows == 300
    assert record.predictions
    assert not window.workspace.out_of_date


def test_a_folder_of_a3ms_is_a_batch(window, user, predict, files):
    (files.folder / "other.a3m").write_text(OTHER_A3M)
    user.menu(window, "Open a folder…", files.folder)
    predict()
    assert {each.target.id: each.homologs.alignment.rows for each in window.workspace.records} == {
        "other": 5,
        "small": 300,
    }


def test_a_batch_takes_its_alignments_from_a_folder(window, user, files):
    (files.folder / "0.a3m").write_text(OTHER_A3M)
    lines = [">small", SMALL.sequence, ">second", TRYPSIN.sequence[120:190], ">third", TRYPSIN.sequence[70:110]]
    window.documents.open(write_lines(files.folder / "batch.fasta", lines))
    user.will(files.folder, "OK")
    user.choose(window.panel.source, "folder")
    sources = [record.source and record.source.alignment for record in window.workspace.records]
    assert sources == [str(files.a3m), str(files.folder / "0.a3m"), None]
    assert "third" in user.read[-1]


def test_a_colabfold_folder_shows_its_models_with_their_confidence_and_is_predicted(window, user, predict, files):
    user.menu(window, "Open a folder…", write_colabfold(files.folder / "job"))
    workspace = window.workspace
    assert workspace.record.native is None
    assert workspace.display.lower == MODEL
    assert dots(window) == true_cells(OWN)
    assert window.map.plots.tracks["confidence"].title == "pLDDT"
    user.choose(window.structure.model, window.structure.model.itemData(1))
    assert window.structure.model.currentText().startswith("rank_002")
    user.choose(window.map.style_choice, "error")
    assert "mean pLDDT 60" in window.structure.scores.text()
    shown = 30 * (1 - map_layers.shading(workspace, workspace.analysis).values)
    np.testing.assert_allclose(shown, 2 * planted_errors(56), atol=0.02)

    predict()
    assert workspace.record.homologs.alignment.rows == 300
    assert "Measured" not in window.panel.outcome.outlook.text()
    window.documents.open(write_lines(files.folder / "native.pdb", atom_lines(OWN)))
    user.wait(window)
    assert window.structure.scores.text().startswith("TM-score 1.00")
    user.menu(window, "Save", files.folder / "p.contactscope")
    saved = read_project(files.folder / "p.contactscope")
    assert np.array_equal(saved.records[0].structures[1].aligned_error, workspace.structure.aligned_error)


def test_half_a_model_scores_half_in_the_window(window, user, files):
    window.documents.open(write_lines(files.folder / "native.pdb", atom_lines(OWN)))
    half = ["TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION FOR X", *atom_lines(range(10, 38), b_factor=0.8)]
    window.documents.open(write_lines(files.folder / "half.pdb", half))
    user.wait(window)
    caption = window.structure.scores.text()
    assert caption.startswith("TM-score 0.50, GDT-TS 0.50")
    assert "28 of the 56" in caption
    assert "pLDDT 80" in caption


def test_a_file_of_another_protein_is_added_as_that_protein(window, user, files):
    window.documents.open(files.fasta)
    window.documents.open(write_lines(files.folder / "other.a3m", [OTHER_A3M]))
    assert window.workspace.record.target.id == "other"
    assert window.workspace.records[0].target == SMALL


def test_contacts_that_name_their_sequence_open_alone(window, files):
    window.documents.open(write_lines(files.folder / "x.rr", [format_rr(true_contacts(CHAIN.backbone[OWN]), SMALL)]))
    assert window.workspace.record.target.id == "small"
    assert window.workspace.prediction.method == "x"


def test_the_window_asks_what_a_contact_file_leaves_open(window, user, files):
    contacts = true_contacts(CHAIN.backbone[OWN])
    pairs = [(i, j) for i, j in contacts.pairs[:50].tolist() if i > 0]
    listed = write_lines(files.folder / "x.txt", [f"{i} {j} {4 + n / 20}" for n, (i, j) in enumerate(pairs)])
    native = write_lines(files.folder / "native.pdb", atom_lines(OWN))
    window.documents.open(files.fasta)
    user.menu(window, "Import contacts…", listed, "Nearest first")
    window.documents.open(native)
    assert "clearly better with +1" in window.panel.outcome.notes.text()
    user.menu(window, "Import contacts…", listed, "Nearest first", "Add +1")
    assert list(map(tuple, window.workspace.prediction.pairs.tolist())) == pairs
    assert "clearly better" not in window.panel.outcome.notes.text()
