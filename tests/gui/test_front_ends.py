"""The library, the command and the window give the same files, and each words an error in its own way."""

import pytest
from PySide6.QtWidgets import QSpinBox

import contactscope as cs
from contactscope.formats.alignments import blocks
from contactscope.formats.alignments.reading import format_a3m
from contactscope.formats.structures.syntax import StructureFile
from tests.support.complex_samples import PAIR, coevolving
from tests.support.samples import PLANTED, write_lines


@pytest.mark.parametrize("kind", ["one chain", "complex"])
def test_all_three_give_the_same_contacts_and_models(run, window, user, files, kind):
    if kind == "complex":
        write_lines(files.fasta, [">small", ":".join(chain.sequence for chain in PAIR.chains)])
        files.a3m.write_text(format_a3m(coevolving()))
    assert run("fold", *files.predict[1:], "--method", "fusion-offline")[0] == 0

    protein = cs.fold(cs.align(cs.read(files.fasta), alignment=files.a3m), "fusion-offline")
    library = cs.save(protein, files.folder / "library") / "small"

    window.documents.open_all([files.fasta, files.a3m])
    window.workspace.configure(methods=("fusion-offline",))
    for button in (window.panel.predict, window.panel.fold):
        user.click(button)
        user.wait(window)
    exported = files.folder / "window"
    exported.mkdir()
    user.menu(window, "CASP RR…", "Export", exported / "fusion-offline.rr")
    user.menu(window, "Model as PDB…", exported / "model_1.pdb")

    for name in ("fusion-offline.rr", "model_1.pdb"):
        assert (library / name).read_text() == (files.result / name).read_text()
        assert (exported / name).read_text() == (files.result / name).read_text()


def test_the_window_asks_for_an_offset_and_names_no_parameter(window, user, files):
    path = write_lines(files.folder / "theirs.txt", [f"{i + 101} {j + 101} 0.9" for i, j in sorted(PLANTED)])
    user.will("OK")
    window.documents.open(path)
    assert user.read[-1].endswith("Open the protein that it was made for first, and then this file.")

    def answer(dialog):
        dialog.findChild(QSpinBox).setValue(-100)
        dialog.accept()

    window.documents.open(files.fasta)
    user.will(answer)
    window.documents.open(path)
    assert set(map(tuple, window.workspace.prediction.pairs.tolist())) == PLANTED


@pytest.mark.parametrize("is_added", [False, True])
def test_the_window_parses_a_file_once(window, user, files, monkeypatch, is_added):
    parsed = []
    for owner, name in ((blocks, "parse_blocks"), (StructureFile, "__init__")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, name=name, real=real: parsed.append(name) or real(*given))
    if is_added:
        window.documents.open(files.fasta)
    window.documents.open(files.native)
    assert parsed == ["__init__"]
    window.documents.open(files.a3m)
    window.workspace.configure(methods=("mi",))
    user.click(window.panel.predict)
    user.wait(window)
    assert parsed == ["__init__", "parse_blocks"]
    assert window.workspace.record.homologs.alignment.rows == 300
