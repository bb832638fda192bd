import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QComboBox, QRadioButton, QSpinBox
from scipy.ndimage import binary_erosion

from contactscope.formats.structures.reading import read_structure
from contactscope.gui.glossary import explained
from contactscope.gui.state.workspace import NATIVE
from contactscope.gui.views.map.items import Heat
from contactscope.gui.views.tables.table import Table
from contactscope.model.structure import Structure
from contactscope.reports.forms import CONTACT_FORMS
from tests.support.samples import CHAIN, SMALL

LEFT = Qt.MouseButton.LeftButton


def on_map(window, i, j):
    return window.map.plots.mapFromScene(window.map.box.mapViewToScene(QPointF(j + 1, i + 1)))


def in_3d(window, position):
    """A pixel at which a residue can be seen in the 3D view."""
    molecule = window.structure.molecule
    molecule.grab()
    owners = molecule._frame.picture.owners
    seen = np.argwhere(binary_erosion(owners == position, iterations=2))
    row, column = seen[len(seen) // 2] * molecule.width() / owners.shape[1]
    return QPoint(round(column), round(row))


def picture(widget):
    return widget.grab().toImage()


def test_one_selection_in_the_map_the_table_the_alignment_and_3d(finished, user, qtbot):
    workspace = finished.workspace
    table = finished.table.table
    viewport = finished.map.plots.viewport()
    (i, j) = workspace.shown_pairs()[3]
    before = picture(finished.structure.molecule)
    user.click(viewport, pos=on_map(finished, i, j))
    assert workspace.selected_pairs.tolist() == [[i, j]]
    assert [each.row() for each in table.selectionModel().selectedRows()] == [3]
    assert picture(finished.structure.molecule) != before

    table.sortByColumn(3, Qt.SortOrder.AscendingOrder)
    user.click(table.viewport(), pos=table.visualRect(finished.table.model.index(0, 1)).center())
    weakest = workspace.shown_pairs()[-1].tolist()
    assert finished.map.marks.selected.tolist() == [weakest, weakest[::-1]]

    qtbot.mousePress(viewport, LEFT, Qt.KeyboardModifier.ShiftModifier, on_map(finished, -0.4, 20.5))
    for corner in (on_map(finished, 9, 30), on_map(finished, 19.5, 55.4)):
        qtbot.wait(30)
        user.move(viewport, corner, LEFT, Qt.KeyboardModifier.ShiftModifier)
    qtbot.mouseRelease(viewport, LEFT, Qt.KeyboardModifier.ShiftModifier, corner)
    boxed = sorted(pair for pair in workspace.shown_pairs().tolist() if pair[0] < 20 and pair[1] > 20)
    assert workspace.selected_pairs.tolist() == boxed != []

    involving = sorted(pair for pair in workspace.shown_pairs().tolist() if i in pair)
    molecule = finished.structure.molecule
    user.click(molecule, pos=in_3d(finished, i))
    assert workspace.selected_pairs.tolist() == involving
    for view, widget, place in (
        (finished.alignment, finished.alignment.rows.viewport(), finished.alignment.rows.column_centre),
        (finished.chords, finished.chords.canvas, finished.chords.canvas.point),
    ):
        finished.tabs.setCurrentWidget(view)
        user.menu(finished, "Select nothing")
        plain = picture(widget)
        user.click(widget, pos=place(i).toPoint())
        assert workspace.selected_pairs.tolist() == involving
        assert picture(widget) != plain


def test_hover_gives_both_numberings_the_probability_and_the_distance(finished, user):
    (i, j), score = finished.workspace.prediction.pairs[0], finished.workspace.prediction.scores[0]
    user.move(finished.map.plots.viewport(), on_map(finished, i, j))
    text = finished.map.hover.text()
    assert text.startswith(f"{SMALL.sequence[i]}{i + 1} (A:{CHAIN.label(i + 10)})")
    assert f"probability {score:.2f}" in text
    assert f"native {np.linalg.norm(CHAIN.backbone[i + 10, 4] - CHAIN.backbone[j + 10, 4]):.1f} Å" in text


def test_the_map_s_controls(finished, user, qtbot):
    view = finished.map
    workspace = finished.workspace
    assert view.below.currentData() == NATIVE
    assert view.marks.unresolved == [(20, 30)]
    view.slider.setValue(10)
    qtbot.waitUntil(lambda: finished.table.model.rowCount() == 23)  # half of the domain's 46
    user.choose(view.range, "long")
    assert np.diff(workspace.shown_pairs()).min() >= 24
    user.choose(view.above, "mfdca")
    user.choose(view.cutoff, "probability")
    workspace.update("Edit", domain="")
    assert len(workspace.shown_pairs()) == 4  # the planted pairs at long range
    user.choose(view.below, "fusion-offline")
    pictures = []
    for style in ("dots", "heat", "distance", "difference"):
        user.choose(view.style_choice, style)
        pictures.append(picture(view.plots))
        assert pictures[-1] not in pictures[:-1]


def test_zoomed_out_a_lone_contact_still_shows(finished):
    heat = Heat()
    values = np.zeros((2001, 2001))
    values[777, 1501] = 1
    values[5, 9] = -1
    finished.map.box.addItem(heat)
    finished.map.box.setRange(xRange=(0, 2001), yRange=(0, 2001))
    finished.map.plots.grab()
    heat.show_values(values, ["red", "white", "blue"])
    assert len(heat.image) < 600
    assert (heat.image.min(), heat.image.max()) == (1, 255)


def test_evaluation_follows_the_rounding_the_domain_and_the_chain(finished, user, qtbot):
    view = finished.evaluation
    panel = finished.panel
    workspace = finished.workspace
    finished.tabs.setCurrentWidget(view)
    names = [view.table.text_at(row, 0) for row in range(3)]
    assert names == ["fusion-offline (out of date)", "mfdca", "best possible"]
    user.choose(view.rounding, "down")
    assert workspace.evaluator.count("L/5") == 9
    assert "L is 46" in view.summary.text()
    assert (
        view.table.text_at(1, 5)
        == f"{workspace.evaluator.precision(workspace.record.predictions['mfdca'], 'long')['L']:.1f}"
    )
    user.choose(view.top, "L")
    assert view.table.rows.columns[3].title == "Xd"

    for text, length in (("1-40", 40), ("1-400", 40)):
        panel.domains.field.selectAll()
        user.will(*["OK"] * (text == "1-400"))
        qtbot.keyClicks(panel.domains.field, text)
        qtbot.keyClick(panel.domains.field, Qt.Key.Key_Return)
        assert f"L is {length}" in view.summary.text()
        assert panel.domains.field.text() == "1-40"

    dimer = Structure("two", (CHAIN, replace(CHAIN, id="B", numbers=CHAIN.numbers + 100)))
    workspace.put_many("Edit", {0: workspace.record.with_native(dimer)})
    user.choose(panel.native.chain, "B")
    shown = []
    user.will(lambda dialog: (shown.append(dialog.findChild(Table).text_at(0, 1)), dialog.accept()))
    user.click(panel.native.mapping)
    assert shown == ["B:126"]
    workspace.update("Edit", native_name=None)
    assert "precision to expect" in view.summary.text()
    assert view.table.rows.rowCount() == 1


def test_the_alignment_s_rungs_and_a_domain_s_m_eff(finished, user):
    finished.tabs.setCurrentWidget(finished.alignment)
    user.wait(finished)
    assert [finished.alignment.rungs.text_at(0, column) for column in (1, 3)] == ["300", "chosen"]
    user.click(finished.alignment.measure)
    assert finished.alignment.diversity.text().startswith("46 residues: M_eff")


def test_the_3d_view_rotates_and_changes_its_look(finished, user, qtbot):
    view = finished.structure
    assert "TM-score" in view.scores.text()

    def drag():
        qtbot.mousePress(view.molecule, LEFT, pos=QPoint(50, 50))
        user.move(view.molecule, QPoint(120, 80), LEFT)
        qtbot.mouseRelease(view.molecule, LEFT, pos=QPoint(120, 80))

    for change in (
        drag,
        lambda: (view.shown_menu.aboutToShow.emit(), view.shown_menu.actions()[-1].trigger()),
        lambda: user.choose(view.colouring, "position"),
        lambda: user.choose(view.model, "model:4"),
    ):
        before = picture(view.molecule)
        change()
        user.wait(finished)
        assert picture(view.molecule) != before
    assert np.linalg.det(view.molecule.rotation) == pytest.approx(1)


def test_import_and_consensus(finished, user, tmp_path):
    user.choose(finished.map.above, "mfdca")
    tips = []
    user.menu(
        finished, "CASP RR…", lambda box: (tips.append(box.findChild(QRadioButton, "rmode2").toolTip()), box.reject())
    )
    assert "fusion" in tips[0]
    user.menu(finished, "Matrix…", tmp_path / "mfdca.mat")
    user.menu(finished, "Import contacts…", tmp_path / "mfdca.mat")
    contacts = finished.workspace.record.predictions
    assert finished.map.above.currentText() == "mfdca-2"
    assert np.array_equal(contacts["mfdca-2"].pairs, contacts["mfdca"].pairs)
    user.menu(finished, "Consensus…", "OK")
    assert finished.workspace.prediction.parameters["inputs"] == ["mfdca", "mfdca-2"]  # the other is out of date


def test_every_text_export(finished, user, tmp_path):
    for form, export in CONTACT_FORMS.items():
        if export.ending == ".rr":
            user.menu(
                finished,
                "CASP RR…",
                lambda box, form=form: (box.findChild(QRadioButton, form).click(), box.accept()),
                tmp_path / form,
            )
        else:
            user.menu(finished, f"{export.title}…", tmp_path / form)
        written = (tmp_path / (form + export.ending)).read_text("utf-8")
        assert written == export.format(finished.workspace.record, finished.workspace.prediction, "up")
    user.menu(finished, "Alignment…", tmp_path / "rows")
    assert (tmp_path / "rows.a3m").read_text().count(">") == 300
    for title, name in (("Model as PDB…", "m.pdb"), ("Model as mmCIF…", "m.cif")):
        user.menu(finished, title, tmp_path / name)
        assert read_structure(tmp_path / name).chains[0].sequence == SMALL.sequence


def test_every_figure_in_every_format_is_on_white(finished, user, qtbot, tmp_path):
    user.menu(finished, "Dark theme")
    names = set()
    for tab in range(finished.tabs.count()):
        finished.tabs.setCurrentIndex(tab)
        qtbot.wait(30)
        user.wait(finished)
        for name, figure in finished.visible_figures().items():
            size = figure.size()
            for suffix in (".png", ".svg", ".pdf") * (name not in names):

                def fill_in(dialog, name=name, suffix=suffix):
                    user.choose(dialog.findChild(QComboBox, "figure"), name)
                    user.choose(dialog.findChild(QComboBox, "format"), suffix)
                    dialog.findChild(QSpinBox).setValue(254)
                    dialog.accept()

                user.menu(finished, "Figure…", fill_in, tmp_path / (name + suffix))
            names.add(name)
            image = QImage(str(tmp_path / f"{name}.png"))
            assert image.size().toTuple() == (850, 1000)  # 85 by 100 mm
            assert image.pixelColor(3, 3).name() == "#ffffff"
            assert not image.allGray()
            assert figure.size() == size
            assert len(ElementTree.parse(tmp_path / f"{name}.svg").findall(".//{*}text")) >= 2
            assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert len(names) == 6


def test_a_tooltip_explains_its_terms_in_the_glossarys_words_and_keeps_other_text_literal():
    tip = explained("<b>mine</b>", "TM-score 0.9, pLDDT 80, top L/5")
    assert tip.startswith("<qt>&lt;b&gt;mine")
    assert re.findall("<b>(.*?)</b>", tip) == ["TM-score", "Confidence, pLDDT", "L/5, L/2, L/10, top L"]
    assert "Above 0.5 they usually have the same fold" in tip
