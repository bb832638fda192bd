"""Cross-links, ensembles and two conformations in the window."""

import csv

import numpy as np
from PySide6.QtWidgets import QDoubleSpinBox

from contactscope.gui.theme import GREEN, rgb
from contactscope.gui.views.structure.selection import selection_details
from tests.support.evidence import LINK_LENGTHS, LINKS, as_models, shaken_models, whole_atoms, write_links
from tests.support.samples import write_lines


def test_links_are_judged_drawn_saved_and_undone(window, launch, user, tmp_path):
    def choose_bound(dialog):
        dialog.findChild(QDoubleSpinBox, "bound").setValue(20)
        user.press(dialog, "Add")

    user.menu(window, "Open…", write_lines(tmp_path / "native.pdb", whole_atoms()))
    user.menu(window, "Add cross-links or NMR restraints…", write_links(tmp_path / "links.csv"), choose_bound)
    violated = (LINK_LENGTHS > 20).sum()
    assert window.tabs.currentWidget() is window.restraints
    assert f"{len(LINKS) - violated} met, {violated} violated" in window.restraints.summary.text()
    window.restraints.table.selectRow(0)
    assert (window.workspace.selected_pairs + 1).tolist() == [list(LINKS[0])]
    user.wait(window)
    assert "restraint violated" in [title for _, title in window.structure.scene.key]
    window.restraints.table.selectRow(int(np.argmax(np.where(LINK_LENGTHS < 20, LINK_LENGTHS, 0))))
    rod, _ = selection_details(window.workspace, window.structure.scene).meshes
    assert (rod.colours[0] == rgb(GREEN)).all()  # met, though far too long for a contact
    user.click(window.restraints.guides)
    user.menu(window, "Contact map tab")
    assert [len(cells) for cells, _ in window.map.marks.crosses] == [len(LINKS) - violated, violated]

    user.menu(window, "Save", tmp_path / "links.contactscope")
    other = launch()
    other.documents.open(tmp_path / "links.contactscope")
    (saved,), (own,) = other.workspace.record.restraints, window.workspace.record.restraints
    assert (saved.restraints, saved.guides_folding) == (own.restraints, False)
    for _ in range(2):
        user.menu(window, "Undo")
    assert not window.map.marks.crosses


def test_rr_rows_with_a_links_bound_open_as_restraints_and_fold_uses_them(finished, user, tmp_path):
    user.menu(finished, "Open…", write_lines(tmp_path / "links.rr", ["3 30 0 24 1", "8 40 0 24 1"]))
    assert "likely" in finished.restraints.summary.text()
    user.menu(finished, "Fold", "Fold it as it is", "Replace")
    user.wait(finished)
    assert finished.workspace.record.folding.parameters["restraints"] == 2


def test_an_ensemble_is_stepped_through_listed_and_split(window, launch, user, qtbot, tmp_path):
    user.menu(window, "Open…", write_lines(tmp_path / "nmr.pdb", as_models(shaken_models(4))))
    workspace = window.workspace
    assert window.structure.member.text() == "Model 1 of 4"
    window.structure.member.stepUp()
    qtbot.waitUntil(lambda: workspace.structure.structure.member == 1)
    np.testing.assert_array_equal(workspace.structure.atoms, workspace.structure.models[1])
    assert set(np.unique(workspace.structure.frequencies)) == {0, 0.25, 0.5, 0.75, 1}

    user.menu(window, "Structures tab")
    view = window.structure_list
    view.pages.setCurrentWidget(view.contacts)
    user.choose(view.contacts.atoms, "heavy")
    user.wait(window)
    user.will(tmp_path / "contacts.csv")
    view.contacts.table.export()
    rows = list(csv.DictReader((tmp_path / "contacts.csv").read_text("utf-8-sig").splitlines()))
    assert {row["Share of the models in contact"] for row in rows} == {"0.25", "0.5", "0.75", "1"}
    assert "4.5 Å by any heavy atom" in view.contacts.summary.text()

    user.click(view.split)
    assert [structure.model_count for structure in workspace.record.structures] == [4, 1, 1, 1, 1]
    user.menu(window, "Save", tmp_path / "nmr.contactscope")
    other = launch()
    other.documents.open(tmp_path / "nmr.contactscope")
    assert (other.workspace.record.native.model_count, other.workspace.record.native.member) == (4, 1)


def test_a_folder_of_models_opens_as_one_protein(window, user, tmp_path):
    for number, model in enumerate(shaken_models(3)):
        write_lines(tmp_path / "frames" / f"{number}.pdb", model)
    user.menu(window, "Open a folder of models as an ensemble…", tmp_path / "frames")
    assert [record.native.model_count for record in window.workspace.records] == [3]
