import numpy as np
import pytest
from PySide6.QtWidgets import QCheckBox

from contactscope.formats.structures.reading import read_structure
from contactscope.gui.state.workspace import UNMET
from contactscope.gui.views.map import layers as map_layers
from contactscope.model.contact_map import INTERFACE, ContactMap
from contactscope.model.structure import Folding, Model
from contactscope.storage.project_file import read_project
from tests.support.complex_samples import DISTANCES, FIRST, PAIR, START, write_complex
from tests.support.samples import CHAIN, atom_lines, write_lines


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
    assert "DockQ" in window.structure.scores.text()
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


def test_the_pairs_that_no_model_meets_can_be_shown_alone(window, user, files):
    window.documents.open(files.fasta)
    backbone = CHAIN.backbone[10:66]
    apart = np.linalg.norm(backbone[:, None, 4] - backbone[:, 4], axis=-1)
    prediction = ContactMap.from_matrix("x", 1.0 * (apart == apart.max()) + 0.6 * (apart < 7), calibrated=True)
    folding = Folding((Model(np.arange(56), backbone, np.full(56, 80.0), 90),))
    window.workspace.update("Edit", predictions={"x": prediction}, folding=folding)
    user.choose(window.map.range, UNMET)
    assert window.workspace.shown_pairs().tolist() == np.argwhere(np.triu(apart == apart.max())).tolist()
