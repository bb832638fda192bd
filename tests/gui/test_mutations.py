"""The Mutations tab."""

import csv
from xml.etree import ElementTree

import numpy as np
from PySide6.QtCore import QPointF, Qt

from contactscope.model.alphabet import AMINO_ACIDS
from tests.gui.test_workbench import typing
from tests.support.samples import SMALL, write_lines


def predicted(window, user):
    user.will(typing(user, f">small\n{SMALL.sequence}"))
    user.click(window.welcome.paste)
    user.click(window.panel.predict)
    user.wait(window)
    user.menu(window, "Mutations tab")
    return window.mutations


def enter(qtbot, field, text):
    field.setText(text)
    qtbot.keyClick(field, Qt.Key.Key_Return)


def test_from_a_sequence_to_an_exported_heat_map_and_table(offline, user, tmp_path):
    predicted(offline, user)
    user.menu(offline, "Figure…", "Export", tmp_path / "map.svg")
    user.menu(offline, "Mutations as a table…", tmp_path / "table.csv")
    svg = ElementTree.parse(tmp_path / "map.svg")
    assert {"least tolerated", "W"} <= {text.text for text in svg.findall(".//{*}text")}
    assert svg.find(".//{*}image") is not None
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[0]["mutant"]) == (19 * len(SMALL), "T1A")
    assert float(rows[0]["score"]) == round(offline.workspace.effects.score("T1A"), 3)
    user.menu(offline, "Contact map tab")
    assert "tolerance" in offline.map.plots.tracks


def test_a_mutant_is_typed_or_clicked(offline, user, qtbot):
    view = predicted(offline, user)
    enter(qtbot, view.field, "t1a, V2K")
    assert view.reasons.text().startswith("T1A,V2K scores")
    assert offline.workspace.selected_residues.tolist() == [0, 1]
    enter(qtbot, view.field, "D1A")
    assert "Residue 1 is T1, not D" in view.reasons.text()
    enter(qtbot, offline.search.field, "V2K")
    assert offline.search.effect.text().startswith("V2K scores")

    user.click(view.map.viewport(), pos=view.map.mapFromScene(view.map.box.mapViewToScene(QPointF(30, 1.5))))
    assert view.field.text() == f"{SMALL.sequence[30]}31A"
    assert offline.workspace.selected_residues.tolist() == [30]


def test_a_measured_scan_is_set_beside_the_prediction_and_saved(offline, launch, user, tmp_path):
    view = predicted(offline, user)
    scores = offline.workspace.effects.scores
    lines = [f"V2{letter},{np.exp(scores[1, code]):.6f}" for code, letter in enumerate(AMINO_ACIDS)]
    user.menu(offline, "Open…", write_lines(tmp_path / "scan.csv", ["mutant,score", *lines]))
    user.wait(offline)
    assert view.agreement.text() == "scan.csv: Spearman's correlation is 1.00, over 20 mutants."
    assert view.table.rows.columns[-1].title == "Measured"

    user.menu(offline, "Save", tmp_path / "scan.contactscope")
    other = launch()
    other.documents.open(tmp_path / "scan.contactscope")
    (saved,), (own,) = other.workspace.record.scans, offline.workspace.record.scans
    assert (saved.mutants, saved.values.tolist()) == (own.mutants, own.values.tolist())
    np.testing.assert_array_equal(other.workspace.effects.scores, scores)
    user.menu(offline, "Undo")
    assert not view.agreement.isVisible()
