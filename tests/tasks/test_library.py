"""`import contactscope`, as a script or a notebook uses it."""

import ast
import doctest
import json
import re
import signal
import subprocess
import sys
import threading
import tomllib
from dataclasses import replace
from io import StringIO
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest

import contactscope as cs
from contactscope.model.homologs import AlignmentSource
from contactscope.model.target import Target
from contactscope.tasks.progress import Printer
from tests.support.samples import PLANTED, ROOT, SMALL, write_lines

FUNCTIONS = [name for name in cs.__all__ if name.islower()]


@pytest.fixture
def predicted(files):
    return cs.predict(cs.align(cs.read(files.fasta), alignment=files.a3m), "fusion-offline", "mfdca")


def test_the_examples_in_the_docstrings_hold(tmp_path, monkeypatch):
    cs.example(tmp_path)
    monkeypatch.chdir(tmp_path)
    texts = {name: getattr(cs, name).__doc__ for name in FUNCTIONS} | {"contactscope": cs.__doc__}
    for name, text in texts.items():
        result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {"cs": cs}, name, name, 0))
        assert result.attempted, name
        assert not result.failed, name


def test_the_import_loads_nothing_else_and_reading_loads_no_torch_or_qt(files):
    code = (
        "import sys, contactscope; assert 'numpy' not in sys.modules;"
        "contactscope.read(sys.argv[1]); contactscope.evaluate(sys.argv[1], sys.argv[1]);"
        "print({'torch', 'numba', 'PySide6'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, files.native], text=True).strip() == "set()"


def test_every_exported_name_resolves():
    assert sorted(cs._MODULES) == sorted(cs.__all__)
    assert [getattr(cs, name).__name__ for name in cs.__all__] == cs.__all__


def test_the_wheel_lists_every_package():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = [
        ".".join([package, *file.parent.relative_to(ROOT / folder).parts])
        for package, folder in settings["package-dir"].items()
        for file in (ROOT / folder).rglob("__init__.py")
    ]
    assert sorted(found) == settings["packages"]


def test_only_the_command_line_knows_argparse_or_names_a_flag():
    sources = [file for folder in ("engine", "gui") for file in (ROOT / folder).rglob("*.py")]
    knowing = set()
    for file in sources:
        text = file.read_text("utf-8")
        strings = [node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)]
        if "argparse" in text or any(re.search(r"(^|[\s“])--[a-z]", str(string)) for string in strings):
            knowing.add(file.parent.relative_to(ROOT).as_posix())
    assert knowing == {"engine/cli"}


def test_results_are_arrays_and_tables(predicted, files):
    contacts = pandas.DataFrame(predicted.predictions["mfdca"].table())
    assert {(i - 1, j - 1) for i, j in contacts[["i", "j"]].head(5).to_numpy()} == PLANTED
    assert predicted.predictions["mfdca"].matrix()[contacts.i[0] - 1, contacts.j[0] - 1] == contacts.score[0]

    evaluation = cs.evaluate(predicted, files.native, method="fusion-offline")
    precision = pandas.DataFrame(evaluation.table()).set_index(["range", "top"]).precision
    pairs = pandas.DataFrame(evaluation.pair_table()).dropna()
    top_five = pairs[pairs.j - pairs.i >= 24].head(5)
    assert precision["long", "5"] == pytest.approx(100 * (top_five.distance < 8).mean())

    (check,) = cs.validate(predicted, files.native)
    assert pandas.DataFrame(check.table()).support.mean() == pytest.approx(check.support.mean, abs=0.1)
    assert pandas.DataFrame(cs.evaluate(files.native, files.native).model_table()).tm_score.tolist() == [1]


def test_results_show_themselves(predicted, files):
    assert repr(predicted) == "<Record small: 56 residues; 300 aligned rows; predicted by fusion-offline, mfdca>"
    assert "expected long-range precision" in repr(predicted.predictions["fusion-offline"])
    picture = predicted.predictions["mfdca"]._repr_svg_()
    assert ElementTree.fromstring(picture).tag.endswith("svg")
    assert all(f"M{i} {j}h1" in picture and f"M{j} {i}h1" in picture for i, j in PLANTED)
    assert "Precision in percent" in cs.evaluate(predicted, files.native)._repr_html_()


def test_the_report_keeps_a_user_s_words_as_text(predicted, tmp_path):
    named = replace(predicted, target=replace(predicted.target, header="<script>{{ 7 * 7 }}</script>"))
    report = cs.write(named, tmp_path / "x.html").read_text()
    assert "<script" not in report
    assert "&lt;script&gt;{{ 7 * 7 }}" in report


def test_the_library_and_the_command_give_the_same_measures_and_share_a_folder(run, predicted, files):
    cs.save(predicted, files.out)
    assert (
        json.loads(run("evaluate", files.result, files.native, "--json")[1])
        == cs.evaluate(predicted, files.native).report
    )
    assert "finished" in run(*files.predict, "--method", "mfdca")[2]
    assert run(*files.predict, "--method", "mi")[0] == 0
    cs.save(predicted, files.out)
    again = cs.read(files.result)
    assert set(again.predictions) == {"fusion-offline", "mfdca", "mi"}
    assert cs.predict(again, "mfdca").predictions["mfdca"] is again.predictions["mfdca"]


def test_nothing_is_replaced_without_the_user_s_word(predicted, files):
    with pytest.raises(cs.InputError, match=r"would replace .*mfdca.*overwrite=True"):
        cs.align(predicted, min_identity=45)
    filtered = cs.align(predicted, min_identity=45, overwrite=True)
    assert filtered.homologs.alignment.rows < predicted.homologs.alignment.rows
    assert not filtered.predictions

    for out in (files.out, files.folder / "x.contactscope"):
        cs.save(predicted, out)
        with pytest.raises(cs.InputError, match="overwrite=True"):
            cs.save(filtered, out)
        assert cs.read(out).predictions
        cs.save(filtered, out, overwrite=True)
        assert not cs.read(out).predictions
    assert not list(files.result.glob("*.rr"))

    cs.write(predicted, files.folder / "x.rr")
    with pytest.raises(cs.InputError, match="already exists"):
        cs.write(predicted, files.folder / "x.rr")
    with pytest.raises(cs.InputError, match="Several proteins"):
        cs.save([predicted, predicted], files.out)


def test_someone_else_s_project_neither_sends_a_sequence_nor_chooses_a_program(tmp_path):
    source = AlignmentSource(server="http://127.0.0.1:9", hhblits="their-program")
    protein = cs.read(cs.save(cs.Record(SMALL, source), tmp_path / "x.contactscope"))
    assert protein.source.hhblits == "hhblits"
    for step in (cs.align, cs.predict, cs.fold):
        with pytest.raises(cs.InputError, match="server=True"):
            step(protein)


def test_a_failed_method_is_raised_alone_and_noted_beside_others(files, capsys):
    protein = cs.read(files.fasta)
    with pytest.raises(cs.InputError, match="rows"):
        cs.predict(protein, "mfdca")
    assert list(cs.predict(protein, "mfdca", "fusion-offline").failures) == ["mfdca"]
    assert "mfdca failed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda protein: cs.predict(protein, "fusoin"), "`method`, give one of: fusion"),
        (lambda protein: cs.align(protein), "Give `database`"),
        (lambda protein: cs.align(protein, server=True, min_identity=400), "`min_identity`"),
        (lambda protein: cs.evaluate(protein), "Give `native`"),
        (lambda protein: cs.write(protein, "x.docx"), "Give `to`"),
        (lambda protein: cs.write(protein, "x.pdb"), "Fold first"),
        (lambda protein: cs.validate(protein), "with fusion first"),
    ],
)
def test_a_mistake_names_the_parameter(call, remedy):
    with pytest.raises(cs.InputError, match=remedy):
        call(cs.Record(SMALL))


def test_a_file_s_name_is_never_taken_for_a_parameter(run, tmp_path):
    out = write_lines(tmp_path / "{out} `to` {0", ["x"])
    assert f"{out} already exists. Choose another --out" in run("convert", out, "--to", "rr", "--out", out)[2]


def test_contacts_open_with_their_reading(files):
    path = write_lines(files.folder / "theirs.txt", [f"{i + 101} {j + 101} 0.9" for i, j in sorted(PLANTED)])
    with pytest.raises(cs.InputError, match="`offset`"):
        cs.read(path, sequence=files.fasta)
    with pytest.raises(cs.InputError, match="holds an alignment"):
        cs.read(files.a3m, sequence=files.fasta)
    protein = cs.read(path, sequence=files.fasta, offset=-100)
    assert set(map(tuple, protein.predictions["theirs"].pairs.tolist())) == PLANTED


def test_each_file_is_parsed_once(run, predicted, files, monkeypatch):
    from contactscope.formats.alignments import blocks
    from contactscope.formats.contacts import reading
    from contactscope.storage import project_file, result_folder

    parsed = []

    def count(module, name):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *arguments: parsed.append(name) or real(*arguments))

    def parses(*command):
        parsed.clear()
        assert run(*command)[0] == 0
        return parsed

    both = [predicted, replace(predicted, target=Target.single("other", "", SMALL.sequence))]
    stores = [cs.save(both, files.folder / name) for name in ("batch", "x.contactscope")]
    contacts = cs.write(predicted, files.folder / "x.rr")
    count(blocks, "parse_blocks")
    count(reading, "split_contact_text")
    count(project_file, "decode_record")
    count(result_folder, "decode_record")
    to_csv = ["--to", "csv", "--out", files.folder / "x.csv", "--overwrite"]
    assert parses("convert", contacts, *to_csv) == ["split_contact_text"]
    for store in stores:
        assert parses("convert", store, "--protein", "other", *to_csv) == ["decode_record"]
    assert parses("align", files.a3m, "--out", files.out) == ["parse_blocks"]
    assert blocks.KEPT_BLOCKS.get(files.a3m) is None


def test_an_alignment_that_changes_after_it_was_opened_is_read_again(files):
    protein = cs.read(files.a3m)
    write_lines(files.a3m, files.a3m.read_text().splitlines()[:20])
    assert cs.align(protein).homologs.alignment.rows == 10


@pytest.mark.parametrize("place", ["terminal", "notebook"])
def test_progress_rewrites_one_line_and_leaves_none(monkeypatch, place):
    traits = {"isatty": lambda _: True} if place == "terminal" else {"__module__": "ipykernel.iostream"}
    stream = type("Stream", (StringIO,), traits)()
    monkeypatch.setattr(sys, "stderr" if place == "terminal" else "stdout", stream)
    monkeypatch.setattr("contactscope.tasks.progress._LIVE_SECONDS", -1)
    printer = Printer("x")
    printer.job.stage("folding").progress(0.5)
    printer.clear()
    assert stream.getvalue().split("\r") == ["", "x: folding, 0% done", "x: folding, 50% done", " " * 20, ""]


def test_ctrl_c_stops_a_step_and_the_next_one_runs(predicted):
    pressed = threading.Lock()  # several threads report progress, and only the first presses the keys

    def interrupt(stage, fraction):
        if stage == "folding" and fraction > 0 and pressed.acquire(blocking=False):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        cs.fold(predicted, job=cs.Job(on_progress=interrupt))
    assert predicted.folding is None
    assert np.isfinite(cs.fold(predicted, residues="1-20").folding.models[0].backbone).all()
