"""Starting from a structure, an alignment, a folder or a pipe; and naming what cannot be used."""

import bz2
import io
import json
import os
import pickle
import re
import subprocess
import sys
import threading
import zipfile

import numpy as np
import pytest

from contactscope.formats.alignments.reading import format_a3m, read_alignment
from contactscope.inputs.entries import read_inputs
from contactscope.model.alignment import Alignment
from contactscope.model.structure import Role
from contactscope.runtime.job import Job
from contactscope.storage.result_folder import ResultFolder
from tests.support.samples import (
    ROOT,
    SMALL,
    TRYPSIN,
    as_mmcif,
    atom_lines,
    mutated,
    planted_alignment,
    planted_errors,
    seqres_lines,
    snapshot,
    write_colabfold,
    write_lines,
)

OWN, OTHER = range(10, 66), range(120, 190)
OTHER_SEQUENCE = TRYPSIN.sequence[120:190]
OTHER_A3M = format_a3m(Alignment.from_rows([mutated(OTHER_SEQUENCE, 0.1 * n, n) for n in range(5)]))
WITH_GAPS = [*range(13, 30), *range(34, 64)]


@pytest.mark.parametrize("form", [list, as_mmcif])
def test_a_structure_gives_its_stated_sequence_its_numbers_and_itself(run, tmp_path, form):
    path = write_lines(tmp_path / "1abc.txt", form([*seqres_lines(SMALL.sequence), *atom_lines(WITH_GAPS)]))
    command = ["predict", path, "--method", "fusion-offline", "--out", tmp_path / "out"]
    assert run(*command)[0] == 0
    record = ResultFolder(tmp_path / "out" / "1abc").record
    assert record.target.sequence == SMALL.sequence
    assert record.target.numbering == tuple(map(str, range(11, 67)))
    assert record.native.name == "1abc.txt"
    assert record.native.chains[0].full_sequence == SMALL.sequence
    before = snapshot(tmp_path / "out")
    assert run(*command)[0] == 0
    assert snapshot(tmp_path / "out") == before


def test_without_a_stated_sequence_missing_residues_are_unknown_and_said_to_be(tmp_path):
    notes = []
    (record,) = read_inputs([write_lines(tmp_path / "x.pdb", atom_lines(WITH_GAPS))], Job(on_note=notes.append))
    assert record.target.sequence == TRYPSIN.sequence[13:30] + "XXXX" + TRYPSIN.sequence[34:64]
    assert "4 unresolved" in notes[0]


def test_each_distinct_chain_is_a_record_unless_chains_are_chosen(run, files):
    lines = [*atom_lines(OWN, "A"), *atom_lines(OTHER, "B"), *atom_lines(OWN, "C", moved=50)]
    path = write_lines(files.folder / "x.pdb", lines)
    assert [record.target.id for record in read_inputs([path], Job())] == ["x_A", "x_B"]
    assert run("align", path, "--chain", "C", "--alignment", files.a3m, "--out", files.out)[0] == 0
    assert [each.name for each in files.out.iterdir()] == ["x_C"]
    assert ResultFolder(files.out / "x_C").record.native.mapped_chains == ("C",)
    assert "no protein chain “Z”" in run("align", path, "--chain", "Z", "--out", files.out)[2]
    assert "--chain chooses" in run(*files.predict, "--chain", "A")[2]


def rows_in(folder):
    return {each.name: ResultFolder(each).record.homologs.alignment.rows for each in folder.iterdir()}


def test_an_alignment_gives_its_query_which_can_be_renamed(run, files):
    assert run("align", files.a3m, "--out", files.out)[0] == 0
    assert run("align", files.a3m, "--name", "my protein", "--min-identity", 45, "--out", files.out)[0] == 0
    found = rows_in(files.out)
    assert found.keys() == {"small", "my"}
    assert found["small"] == 300 > found["my"] > 1
    assert ResultFolder(files.out / "my").record.target.header == "my protein"


def test_a_complex_s_alignment_gives_the_complex(tmp_path):
    rows = [">101\t102", SMALL.sequence + OTHER_SEQUENCE, ">a", mutated(SMALL.sequence, 0.3, 0) + "-" * 70]
    path = write_lines(tmp_path / "pair.a3m", ["#56,70\t1,1", *rows])
    (record,) = read_inputs([path], Job())
    assert [chain.sequence for chain in record.target.chains] == [SMALL.sequence, OTHER_SEQUENCE]
    assert [read_alignment(path, record.target.chain_target(index)).rows for index in (0, 1)] == [2, 1]


def test_a_folder_of_alignments_is_a_batch_in_which_a_bad_file_stands_alone(run, files):
    (files.folder / "other.a3m").write_text(OTHER_A3M)
    (files.folder / "cut.a3m").write_text(OTHER_A3M[:-9])
    (files.folder / "notes.txt").write_text("made on a rainy day with the usual settings")
    status, _, message = run("align", files.folder, "--out", files.out)
    assert status == 2
    assert "cut.a3m" in message
    assert rows_in(files.out) == {"small": 300, "other": 5}


def test_a_folder_s_alignments_are_matched_by_name_then_by_sequence(run, files):
    (files.folder / "0.a3m").write_text(OTHER_A3M)
    lines = [">SMALL", SMALL.sequence, ">second", OTHER_SEQUENCE, ">third", TRYPSIN.sequence[70:110]]
    batch = write_lines(files.folder / "batch.fasta", lines)
    status, _, message = run("align", batch, "--alignment", files.folder, "--out", files.out)
    assert status == 2
    assert "no alignment for third" in message
    assert rows_in(files.out) == {"SMALL": 300, "second": 5}


def test_each_protein_may_have_a_folder_of_its_own(run, files):
    study = files.folder / "study"
    (study / "small").mkdir(parents=True)
    rows = [line for line in files.a3m.read_text().splitlines() if not line.startswith(">")]
    write_lines(study / "small" / "alignment.aln", [re.sub("[a-z]", "", row) for row in rows])
    status, _, message = run("align", study, "--out", files.out)
    assert status == 2
    assert "with that folder as --alignment" in message
    assert run("align", files.fasta, "--alignment", study, "--out", files.out)[0] == 0
    assert rows_in(files.out) == {"small": 300}


def test_a_folder_loses_no_protein_without_a_word(tmp_path):
    write_colabfold(tmp_path / "jobs")
    (tmp_path / "jobs" / "pending.a3m").write_text(OTHER_A3M)
    assert [each.target.id for each in read_inputs([tmp_path / "jobs"], Job())] == ["small_1a2b3", "pending"]
    for name in ("AF-P1-F1-model_v4.pdb", "AF-P1-F1-model_v4.cif", "1abc.pdb", "1abc.ent"):
        write_lines(tmp_path / "structures" / name, atom_lines(OWN))
    assert [each.target.id for each in read_inputs([tmp_path / "structures"], Job())] == ["AF-P1-F1", "1abc"]
    write_lines(tmp_path / "mixed" / "one.a3m", [OTHER_A3M])
    write_lines(tmp_path / "mixed" / "two.seq", [SMALL.sequence])
    notes = []
    assert len(read_inputs([tmp_path / "mixed"], Job(on_note=notes.append))) == 1
    assert "not two.seq" in notes[0]


def test_a_name_that_another_protein_s_alignment_has_yields_to_the_sequence(run, files):
    (files.folder / "small.a3m").rename(files.folder / "0.a3m")
    (files.folder / "small.a3m").write_text(OTHER_A3M)
    assert run("align", files.fasta, "--alignment", files.folder, "--out", files.out)[0] == 0
    assert rows_in(files.out) == {"small": 300}


def model(plddt, form=list, ligand=False):
    atoms = [f"HETATM    1  C{n}  LIG L   1      {n}0.000  90.000  90.000  1.00 50.00" for n in range(3) if ligand]
    return form([*atoms, *atom_lines(OWN, first=1, moved=plddt / 10, b_factor=plddt)])


def with_ligand(errors):
    return np.pad(errors, (3, 0), constant_values=30)


def write_json(path, document):
    write_lines(path, [json.dumps(document)])


def alphafold2(folder):
    write_json(folder / "ranking_debug.json", {"order": ["model_2", "model_1"]})
    for rank, name, plddt in ((0, "model_2", 90), (1, "model_1", 60)):
        write_lines(folder / f"ranked_{rank}.pdb", model(plddt))
        write_json(
            folder / f"pae_{name}.json", [{"predicted_aligned_error": ((rank + 1) * planted_errors(56)).tolist()}]
        )
    rows = planted_alignment()
    write_lines(folder / "msas" / "bfd_uniref_hits.a3m", [format_a3m(rows.take(np.arange(200)))])
    stockholm = ["# STOCKHOLM 1.0", *(f"s{row} {rows.row(row)}" for row in (0, *range(200, 300))), "//"]
    for name in ("uniref90_hits.sto", "pdb_hits.sto"):
        write_lines(folder / "msas" / name, stockholm)


def alphafold3(folder):
    write_lines(folder / "ranking_scores.csv", ["seed,sample,ranking_score", "1,0,0.6", "1,1,0.9"])
    for place, plddt, factor in (("seed-1_sample-0/", 60, 2), ("seed-1_sample-1/", 90, 1), ("job_", 90, 1)):
        write_lines(folder / f"{place}model.cif", model(plddt, as_mmcif, ligand=True))
        write_json(folder / f"{place}confidences.json", {"pae": with_ligand(factor * planted_errors(56)).tolist()})
    write_json(folder / "job_data.json", {"sequences": [{"protein": {"unpairedMsa": format_a3m(planted_alignment())}}]})


def alphafold_server(folder):
    for rank, plddt in enumerate((90, 60)):
        write_lines(folder / f"fold_x_model_{rank}.cif", model(plddt, as_mmcif))
        write_json(folder / f"fold_x_full_data_{rank}.json", {"pae": ((rank + 1) * planted_errors(56)).tolist()})
    write_lines(folder / "msas" / "fold_x_unpaired_msa_chains_a.a3m", [format_a3m(planted_alignment())])


def boltz(folder):
    models = folder / "predictions" / "x"
    rows = planted_alignment()
    for rank, plddt in enumerate((0.9, 0.6)):
        write_lines(models / f"x_model_{rank}.cif", model(1 - rank / 2, as_mmcif, ligand=True))
        np.savez(models / f"pae_x_model_{rank}.npz", pae=with_ligand((rank + 1) * planted_errors(56)))
        np.savez(models / f"plddt_x_model_{rank}.npz", plddt=np.r_[0.1, 0.1, 0.1, [plddt] * 56])
    write_lines(folder / "msa" / "x_0.csv", ["key,sequence", *(f"-1,{rows.row(row)}" for row in range(300))])


@pytest.mark.parametrize("program", [write_colabfold, alphafold2, alphafold3, alphafold_server, boltz])
def test_another_program_s_folder_gives_the_sequence_the_alignment_and_the_models(run, tmp_path, program):
    program(tmp_path / "job [1]")
    assert run("align", tmp_path / "job [1]", "--out", tmp_path / "out")[0] == 0
    (record,) = (ResultFolder(each).record for each in (tmp_path / "out").iterdir())
    assert record.target.sequence == SMALL.sequence
    assert record.native is None
    assert np.array_equal(record.homologs.alignment.letters, planted_alignment().letters)
    assert [each.role for each in record.structures] == [Role.PREDICTED] * 2
    for factor, (structure, plddt) in enumerate(zip(record.structures, (90, 60), strict=True), 1):
        np.testing.assert_allclose(structure.chains[0].b_factors, plddt, atol=1e-3)
        np.testing.assert_allclose(structure.aligned_error, factor * planted_errors(56), atol=0.02)


def test_alphafold_s_folder_of_searches_is_one_alignment(run, files):
    alphafold2(files.folder / "job")
    searches = files.folder / "job" / "msas"
    assert run("align", searches, "--out", files.out)[0] == 0
    assert run("align", files.fasta, "--alignment", searches, "--out", files.out)[0] == 0
    assert rows_in(files.out) == {"job": 300, "small": 300}


def test_a_folder_of_several_jobs_is_a_batch_and_damaged_confidences_are_told(tmp_path):
    for job in ("one", "two"):
        write_colabfold(tmp_path, job)
    next(tmp_path.glob("two_scores_rank_001*")).write_text('{"pae": [[1')
    notes = []
    one, two = read_inputs([tmp_path], Job(on_note=notes.append))
    assert (one.target.id, two.target.id) == ("one", "two")
    assert two.source.alignment.endswith("two.a3m")
    assert two.structures[0].aligned_error is None
    assert "damaged" in notes[0]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="the system has no mkfifo")
def test_pipes_give_what_files_give(run, files):
    def piped(path):
        pipe = path.parent / f"pipe{len(writers)}"
        os.mkfifo(pipe)
        writers.append(threading.Thread(target=pipe.write_bytes, args=(path.read_bytes(),), daemon=True))
        writers[-1].start()
        return pipe

    writers = []
    options = ["--method", "mi", "--out", files.out]
    assert run("predict", piped(files.fasta), "--alignment", piped(files.a3m), *options)[0] == 0
    prediction = files.result / "mi.rr"
    native = write_lines(files.folder / "n.pdb", atom_lines(OWN))
    assert run("evaluate", piped(prediction), piped(native), "--json") == run("evaluate", prediction, native, "--json")
    assert (
        "read several times" in run("align", files.fasta, "--database", files.folder / "pipe0", "--out", files.out)[2]
    )
    assert rows_in(files.out) == {"small": 300}


def test_standard_input_gives_what_a_file_gives(files):
    command = [sys.executable, ROOT / "main.py", "align", "-", "--out", files.out]
    subprocess.run(command, input=files.a3m.read_bytes(), check=True, capture_output=True)
    assert rows_in(files.out) == {"input": 300}


def zipped(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, "x")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"%PDF-1.4\n\xe2\xe3", "a PDF document"),
        (b"<!DOCTYPE html><title>404</title>", "a web page"),
        (b"{\\rtf1 MKVLWAAEEK}", "an RTF document"),
        (zipped("[Content_Types].xml"), "an office document"),
        (zipped("model.pdb"), "a zip archive"),
        (pickle.dumps({"dist": 1}), "a Python pickle"),
        (bz2.compress(b">a\nMKVLWAAEEK"), "a compressed file"),
        (np.random.default_rng(0).bytes(999), "a binary file"),
        (b"Query         x\nMatch_columns 56\n", "an HHsearch hit list"),
        (b"LOCUS       AB1   900 bp    DNA\n", "a DNA or RNA entry"),
        (b"id,sequence\none,MKVLWAAEEK\n", "a table of sequences"),
        (b"Dear all, the sequence will follow tomorrow.", "ordinary text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_is_named_alike_wherever_it_is_given(run, files, content, name):
    (path := files.folder / "x.dat").write_bytes(content)
    for command in (
        ["align", path, "--out", files.out],
        ["align", files.fasta, "--alignment", path, "--out", files.out],
        ["evaluate", path, files.native],
        ["evaluate", files.native, path],
    ):
        status, _, message = run(*command)
        assert status == 2
        assert f"x.dat is {name}" in message
        assert message.strip().isprintable()
