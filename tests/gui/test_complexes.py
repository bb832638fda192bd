import re

import numpy as np
import pytest
from PySide6.QtWidgets import QCheckBox

from contactscope.formats.structures.reading import read_structure
from contactscope.gui.views.map import layers as map_layers
from contactscope.gui.views.structure.selection import selection_details
from contactscope.gui.views.tables.pair_columns import listing
from contactscope.gui.views.tracks import tracks
from contactscope.model.contact_map import COPIES, INTERFACE
from contactscope.model.structure import Folding, Model
from contactscope.reports.verdicts import OTHER_COPY
from contactscope.storage.project_file import read_project
from tests.support.complex_samples import DISTANCES, FIRST, PAIR, START, write_complex
from tests.support.oligomers import SUBUNIT, as_structure, assembly, least_distances, monomer_prediction
from tests.support.samples import atom_lines, write_lines


@pytest.fixture
def pair(tmp_path):
    return write_complex(tmp_path)


def cell(table, row, column):
    return table.model.data(table.model.index(row, column))


def test_two_proteins_are_joined_predicted_folded_judged_and_saved(window, user, pair):
    workspace = window.workspace
    window.documents.open(pair.folder / "own")
    user.menu(window, "Join proteins…", "Join")
    assert workspace.record.target.has_same_residues(PAIR)
    assert window.tree.currentItem().text(0) == "first-second"
    assert window.panel.source.currentText() == "first.a3m, second.a3m"
    workspace.configure(methods=("fusion-offline",))
    window.runs.predict([2])
    user.wait(window)
    assert "Paired rows: 500" in window.panel.details.text()
    assert "Between the chains\nExpected" in window.panel.outcome.outlook.text()
    window.tabs.setCurrentWidget(window.map)
    assert window.map.marks.chain_starts == (0, START)
    assert "chain" in window.map.plots.tracks

    user.choose(window.map.range, INTERFACE)
    shown = workspace.shown_pairs()
    assert len(shown) == 75
    assert (shown[:, 0] < START).all()
    assert (shown[:, 1] >= START).all()
    assert window.map.box.targetRange()[0][0] > START - 5
    user.qtbot.waitUntil(lambda: window.table.model.rowCount() == 75)
    assert cell(window.table, 0, 2) == f"B:{PAIR.sequence[shown[0, 1]]}{shown[0, 1] - START + 1}"

    user.click(window.panel.fold)
    user.wait(window)
    window.documents.open(pair.native)
    user.choose(window.structure.colouring, "interface")
    assert re.search(r"joined (acceptably|well|very well)\. DockQ", window.structure.scores.text())
    assert "<b>DockQ</b>" in window.structure.scores.toolTip()
    assert set(workspace.interface_residues()) == set(shown.ravel())
    assert len(map_layers.pairs_of(workspace, workspace.display.lower)) == (DISTANCES[:START, START:] < 8).sum()
    (left, right), (top, bottom) = window.map.box.viewRange()
    in_view = {
        (i, j)
        for cells, _ in window.map.marks.dots
        for i, j in cells.tolist()
        if top < i + 1 < bottom and left < j + 1 < right
    }
    assert in_view >= {(i, START + j) for i, j in np.argwhere(DISTANCES[:START, START:] < 8).tolist()}
    for view in (window.evaluation, window.alignment, window.chords):
        window.tabs.setCurrentWidget(view)
        user.wait(window)
        assert not view.missing()
        assert not view.grab().isNull()
    top_10 = 100 * np.mean(DISTANCES[*shown[:10].T] < 8)
    assert window.evaluation.table.text_at(0, 1) == f"{top_10:.1f}"
    assert top_10 >= 80
    assert "Chain B: 500 paired and 0 unpaired" in window.alignment.summary.text()

    window.tabs.setCurrentWidget(window.structure_list)
    assert window.structure_list.table.rows.rowCount() == 6
    assert window.structure_list.verdict.text()
    window.additions.choose_domain(f"1-{START}")
    assert "Between the chains" not in window.panel.outcome.outlook.text()
    assert workspace.display.range == "all"
    window.additions.choose_domain("")

    user.menu(window, "Model as mmCIF…", pair.folder / "model.cif")
    assert [len(chain.sequence) for chain in read_structure(pair.folder / "model.cif").chains] == [
        START,
        len(PAIR) - START,
    ]
    user.menu(window, "Save", pair.folder / "p.contactscope")
    saved = read_project(pair.folder / "p.contactscope").records[2]
    assert saved.source == workspace.record.source
    assert saved.homologs.alignment.chain_starts == (0, START)


def test_a_structure_s_chains_open_as_one_complex_with_an_alignment_for_each(window, user, pair):
    def together(dialog):
        dialog.findChild(QCheckBox).setChecked(True)
        user.press(dialog, "Open")

    user.menu(window, "Open…", pair.native, together)
    assert window.workspace.residue_name(START).startswith(f"B:{PAIR.sequence[START]}101")
    user.will(pair.first, pair.second)
    user.choose(window.panel.source, "chains")
    assert window.workspace.record.source.alignments == (str(pair.first), str(pair.second))


def test_contacts_between_copies_are_drawn_with_the_native_s(window, pair):
    window.documents.open(
        write_lines(pair.folder / "x.pdb", [*atom_lines(FIRST, "A"), *atom_lines(FIRST, "B", moved=14)])
    )
    groups, key = map_layers.dots(window.workspace, window.workspace.analysis)
    colour = next(colour for colour, name in key if name == "between copies")
    assert sum(len(cells) for cells, each in groups if each == colour) > 10


def test_the_pairs_between_copies_are_drawn_listed_and_judged(window, user, tmp_path):
    copies = assembly("C2")
    prediction = monomer_prediction(copies)
    workspace = window.workspace
    window.documents.open(write_lines(tmp_path / "barrel.fasta", [">barrel", SUBUNIT.sequence]))
    folding = Folding((Model(np.arange(len(SUBUNIT)), copies[0], np.full(len(SUBUNIT), 80.0), 90),))
    workspace.update("Edit", predictions={"fusion": prediction}, folding=folding)
    assert "Likely to bind copies of itself" in window.panel.outcome.outlook.text()
    assert "predicted between copies" in [name for _, name in map_layers.dots(workspace, workspace.analysis).key]
    assert "copies" in tracks(workspace)

    user.choose(window.map.range, COPIES)
    assert workspace.shown_pairs().tolist() == prediction.copies.pairs[:75].tolist()
    user.wait(window)
    assert len(selection_details(workspace, window.structure.scene).meshes) == 1

    workspace.update("Edit", structures=(as_structure(copies),), native_name="assembly")
    assert "Measured between copies: 100% of the best 10" in window.panel.outcome.outlook.text()
    pairs, (_, distances, verdicts) = listing(workspace)
    np.testing.assert_allclose(distances.values, least_distances(copies)[*pairs.T], atol=0.01)
    assert np.array_equal(verdicts.values == OTHER_COPY, distances.values < 8)
    ends = workspace.analysis.ends_between_copies(workspace.evaluator.native, pairs)
    np.testing.assert_allclose(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1), distances.values, atol=0.01)
    for style in map_layers.STYLES:
        user.choose(window.map.style_choice, style)
    window.tabs.setCurrentWidget(window.evaluation)
    user.choose(window.evaluation.range, COPIES)
    user.qtbot.waitUntil(
        lambda: window.evaluation.table.model().data(window.evaluation.table.model().index(0, 1)) == "100.0"
    )


def test_choosing_copies_adds_the_oligomer_once_and_keeps_the_monomer(window, user, files):
    workspace = window.workspace
    window.documents.open(files.a3m)
    for count in ("2", "1", "2"):
        user.choose(window.panel.copies, count)
        assert len(workspace.record.target.chains) == int(count)
    monomer, dimer = workspace.records
    assert dimer.target.id == f"{monomer.target.id}-x2"
    assert dimer.source == monomer.source
