"""The Compare tab."""

import shutil
from xml.etree import ElementTree

import pandas
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QComboBox

from contactscope.gui.dialogs.compare import StudyChoices
from tests.support.samples import write_lines
from tests.support.studies import BLURS, TARGETS, counted_precision, sequence_of, write_study
from tests.tasks.test_compare import two_columns


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path / "study")


def compare(window, user, study, *later_answers):
    def fill_in(dialog):
        user.click(dialog.findChild(StudyChoices).add)
        user.press(dialog, "Compare")

    user.menu(window, "Compare methods…", fill_in, study, *later_answers)
    user.qtbot.wait(20)
    return window.comparison


def shown_column(view, method):
    return next(column for column in view.table.rows.columns if column.title.startswith(method))


def click_row(user, table, place):
    user.click(table.viewport(), pos=table.visualRect(table.model().index(place, 0)).center())


def test_from_folders_to_a_table_and_a_figure_in_nine_actions(window, user, study, tmp_path):
    def fill_in(dialog):
        user.click(dialog.findChild(StudyChoices).add)  # 2, and 3 picks the folder
        user.press(dialog, "Compare")  # 4

    user.will(fill_in, study)
    user.click(window.welcome.compare)  # 1
    user.menu(window, "Comparison as a table…", tmp_path / "table")  # 5, 6
    user.menu(window, "Figure…", "Export", tmp_path / "curves")  # 7, 8, 9

    table = pandas.read_csv(tmp_path / "table.csv", index_col=0)
    for method in BLURS:
        assert table.loc["T4", method] == pytest.approx(counted_precision("T4", method), rel=1e-5)
    assert not QImage(str(tmp_path / "curves.png")).allGray()
    assert shown_column(window.comparison, "sharp").is_bold.sum() > 3
    assert window.comparison.tests.rows.rowCount() == 3
    assert not window.panel.isVisible()


def test_every_figure_is_exported_like_the_others(window, user, study, tmp_path):
    view = compare(window, user, study)
    names = list(window.visible_figures())
    assert len(names) == 5
    for name in names:

        def fill_in(dialog, name=name):
            user.choose(dialog.findChild(QComboBox, "figure"), name)
            user.choose(dialog.findChild(QComboBox, "format"), ".svg")
            dialog.accept()

        user.menu(window, "Figure…", fill_in, tmp_path / f"{name}.svg")
        svg = ElementTree.parse(tmp_path / f"{name}.svg")
        assert window.visible_figures()[name].caption[:20] in svg.findtext(".//{*}text")
        assert any(shape.get("fill") == "#0072b2" for shape in svg.iter())
    (tmp_path / "all").mkdir()
    user.will(tmp_path / "all")
    user.click(view.export)
    assert (tmp_path / "all" / "maps" / "T1.svg").exists()


def test_the_choices_change_the_table(window, user, study):
    (study / "fair" / "T1.rr").unlink()
    view = compare(window, user, study)
    assert "over 5 targets. 1 more is left out" in view.summary.text()
    assert "fair: It has no file" in shown_column(view, "Missing").values[0]
    (fair,) = [action for action in view.method_menu.actions() if action.text() == "fair"]
    fair.trigger()
    assert view.summary.text().endswith("over 6 targets.")
    assert view.tests.rows.rowCount() == 1
    fair.trigger()
    user.click(view.zeros, pos=QPoint(8, view.zeros.height() // 2))
    assert "over 6 targets. 1 missing value counts as 0" in view.summary.text()
    user.choose(view.range, "all")
    view.top.setEditText("l/3")
    user.qtbot.keyClick(view.top, Qt.Key.Key_Return)
    assert shown_column(view, "dull").values[1] == pytest.approx(counted_precision("T2", "dull", 1 / 3, 6))
    user.will("OK")
    view.top.setEditText("9L")
    user.qtbot.keyClick(view.top, Qt.Key.Key_Return)
    assert "neither a share of L" in user.read[-1]
    assert view.top.currentText() == "L/3"


def test_a_click_on_a_row_or_a_point_opens_that_target_once(window, user, study):
    view = compare(window, user, study)
    workspace = window.workspace
    view.table.sortByColumn(0, Qt.SortOrder.DescendingOrder)
    click_row(user, view.table, 0)
    assert workspace.record.target.sequence == sequence_of("T6")
    assert set(workspace.record.predictions) == set(BLURS)
    fair = workspace.evaluator.precision(workspace.record.predictions["fair"], "long")
    assert fair["L/5"] == pytest.approx(counted_precision("T6", "fair"))
    assert view.maps.caption.startswith("T6:")

    click_row(user, view.tests, 1)
    assert view.figure.currentText() == "sharp against dull"
    user.click(view.chart, pos=QPoint(*view.chart.picture.points[2].round().astype(int).tolist()))
    assert workspace.record.target.id == "T3"
    assert view.maps.caption.startswith("T3:")
    click_row(user, view.table, 0)
    user.qtbot.keyClick(view.table, Qt.Key.Key_Return)
    assert [record.target.id for record in workspace.records] == ["T6", "T3"]
    assert window.tabs.currentWidget() is window.map
    assert window.panel.isVisible()


def test_a_project_keeps_the_comparison_and_asks_before_losing_it(launch, user, study, tmp_path):
    first = launch()
    view = compare(first, user, study)
    user.choose(view.range, "medium")
    user.menu(first, "Open example", "Cancel")
    user.menu(first, "Save", tmp_path / "kept")
    shutil.rmtree(study)
    second = launch()
    second.documents.open(tmp_path / "kept.contactscope")
    assert second.comparison.isVisible()
    assert shown_column(second.comparison, "fair").title == shown_column(view, "fair").title
    click_row(user, second.comparison.table, 1)
    assert second.comparison.maps.caption.startswith("T2:")
    assert "T2 cannot be opened" in second.statusBar().currentMessage()


def test_a_folder_that_can_be_read_in_two_ways_is_asked_about_once(window, user, study):
    for target in TARGETS:
        write_lines(study / "fair" / f"{target}.rr", two_columns(target))
    view = compare(window, user, study, "Column 4")
    assert shown_column(view, "fair").values[0] == pytest.approx(counted_precision("T1", "fair"))
    click_row(user, view.table, 0)
    assert "fair" in window.workspace.record.predictions


def test_the_projects_own_results_can_be_compared_and_lose_nothing(window, user, study):
    window.documents.open(write_lines(study / "all.fasta", [f">{name}\n{sequence_of(name)}" for name in TARGETS]))
    workspace = window.workspace
    for index, target in enumerate(TARGETS):
        workspace.show_record(index)
        user.menu(window, "Import contacts…", study / "sharp" / f"{target}.rr")
    assert {name for record in workspace.records for name in record.predictions} == {"sharp"}
    shutil.rmtree(study / "sharp")
    view = compare(window, user, study)
    assert workspace.comparison.scorecard.methods == ("sharp", "dull", "fair")
    click_row(user, view.table, 1)
    assert (workspace.index, len(workspace.records)) == (1, len(TARGETS))
    assert list(workspace.record.predictions) == ["sharp", "dull", "fair"]

    workspace.show(upper="dull")
    window.tabs.setCurrentWidget(window.proteins)
    assert window.proteins.model.columns[6].title == "sharp L/5"
    user.choose(window.proteins.method, "dull")
    assert window.proteins.model.columns[6].values[1] == pytest.approx(counted_precision("T2", "dull"))


def test_a_comparison_does_not_widen_the_other_tabs(finished, user, study):
    least_width = finished.minimumSizeHint().width()
    compare(finished, user, study)
    finished.tabs.setCurrentWidget(finished.map)
    user.qtbot.wait(20)
    assert finished.minimumSizeHint().width() == least_width
    assert finished.width() == 1366
