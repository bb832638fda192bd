"""Ids and zips in place of files."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import contactscope as cs
from contactscope.inputs import zips
from contactscope.model.alphabet import AMINO_ACIDS
from contactscope.model.identifiers import identifiers_in, parse_identifier
from tests.support import servers
from tests.support.entries import ISOFORM, zipped
from tests.support.samples import SMALL, planted_errors, snapshot, write_colabfold


def read(name):
    notes = []
    return cs.read(name, job=cs.Job(on_note=notes.append)), " ".join(notes)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("p00760", "P00760"),
        (" A0A023GPI8-2\n", "A0A023GPI8-2"),
        ("1f0t", "1F0T"),
        ("pdb_00001914", "1914"),
        ("PDB_10021abc", "pdb_10021abc"),
        ("AF-P00760", "AF-P00760-F1"),
        ("af-p04637-2-f1-model_v4", "AF-P04637-2-F1"),
        ("AF-0000000065889468", "AF-0000000065889468"),
        *[(text, None) for text in ("2024", "results", "./1f0t", "P00760.fasta", "P0076", "1f0t/../x", "１F0T")],
    ],
)
def test_what_is_an_id(text, code):
    identifier = parse_identifier(text)
    assert (identifier and identifier.code) == code


@given(st.lists(st.text(AMINO_ACIDS, min_size=1, max_size=10), min_size=1), st.sampled_from(["", "1 ", ">P00760\n"]))
def test_no_sequence_is_taken_for_ids(blocks, start):
    assert not identifiers_in(start + " ".join(blocks))


def test_an_accession_is_predicted_and_the_command_says_what_it_fetches(run, public_databases, tmp_path):
    status, _, message = run("predict", "p00760", "--method", "fusion-offline", "--out", tmp_path)
    assert status == 0
    assert f"Fetching P00760: the sequence, from UniProt ({public_databases.address[7:]})." in message
    assert json.loads((tmp_path / "P00760" / "run.json").read_text("utf-8"))["sequence"] == SMALL.sequence
    assert [(request.path, request.body) for request in public_databases.seen] == [("/uniprotkb/P00760.fasta", b"")]
    status, output, _ = run("evaluate", tmp_path / "P00760", "1abc", "--json")
    assert json.loads(output)["L"] == 56


def test_a_file_of_that_name_is_read_and_nothing_is_sent(public_databases, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("P00760").write_text(f">mine\n{ISOFORM}\n")
    assert cs.read("P00760").target.id == "mine"
    for absent in ("./1abc", Path("1abc")):
        with pytest.raises(cs.InputError, match="Check the path"):
            cs.read(absent)
    assert not public_databases.seen


def test_isoforms_and_merged_or_obsolete_entries(public_databases):
    isoform, _ = read("P00760-2")
    assert (isoform.target.id, isoform.target.sequence) == ("P00760-2", ISOFORM)
    merged, notes = read("Q00015")
    assert merged.target.id == "P00760"
    assert "merged Q00015 into P00760" in notes
    obsolete, notes = read("1OLD")
    assert obsolete.native
    assert "1OLD is obsolete. It was replaced by 1ABC." in notes
    assert "obsolete" not in read("1ABC")[1]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("P99999", "UniProt has no entry P99999"),
        ("P00760-9", "UniProt has no entry P00760-9"),
        ("P29358", "split P29358 into P68250, P68251"),
        ("P00001", "has deleted P00001"),
        ("9ZZZ", "The Protein Data Bank has no entry 9ZZZ"),
        ("AF-P99999-F1", "AlphaFold DB has no entry AF-P99999-F1"),
        ("AF-P00760-F7", "It has AF-P00760-2-F1, AF-P00760-F1"),
    ],
)
def test_an_id_that_gives_nothing_is_explained(run, public_databases, tmp_path, name, cause):
    status, _, message = run("predict", name, "--out", tmp_path / "out")
    assert status == 2
    assert cause in message
    assert not (tmp_path / "out").exists()


def test_alphafold_db_brings_the_model_its_errors_and_its_alignment(public_databases):
    protein, _ = read("AF-P00760")
    (model,) = protein.structures
    assert protein.target.sequence == SMALL.sequence
    assert protein.native is None
    np.testing.assert_allclose(model.aligned_error, planted_errors(56), atol=0.01)
    assert cs.align(protein).homologs.alignment.rows == 300
    read("AF-P00760")
    assert sum(request.path.startswith("/files") for request in public_databases.seen) == 3

    isoform, notes = read("AF-P00760-2-F1")
    assert isoform.target.sequence == ISOFORM
    assert "has no alignment" in notes


def test_a_refused_alignment_is_left_out_and_fetched_next_time(public_databases):
    public_databases.refused.add("/files/AF-P00760-F1/msaUrl")
    protein, notes = read("AF-P00760")
    assert protein.source is None
    assert "alignment of AF-P00760-F1 could not be fetched" in notes
    public_databases.refused.clear()
    assert read("AF-P00760")[0].source.alignment


@pytest.mark.parametrize(
    "answer",
    [(503, b""), (200, b">sp|P00760|X\nMKV", {"Content-Length": 900}), (200, b"<html>Sign | in | here</html>")],
    ids=["down", "cut short", "another page"],
)
def test_a_failing_service_gives_no_protein_and_spoils_no_earlier_copy(public_databases, monkeypatch, own_home, answer):
    read("P00760")
    before = snapshot(own_home / "fetched")
    with servers.serving(lambda _: answer) as (address, _):
        monkeypatch.setenv("CONTACTSCOPE_UNIPROT_REST", address)
        with pytest.raises(cs.ResourceError, match="Try again later"):
            read("P12345")
        protein, notes = read("P00760")
    assert "fetched earlier" in notes
    assert protein.target.sequence == SMALL.sequence
    assert snapshot(own_home / "fetched") == before


@pytest.mark.parametrize("inside", ["", "small_1a2b3/"])
def test_a_zip_gives_what_its_folder_does(run, files, inside):
    folder = write_colabfold(files.folder / "job")
    archive = zipped(folder, files.folder / "small_1a2b3.result.zip", inside)
    unpacked, packed = cs.read(folder), cs.read(archive)
    assert packed.target == unpacked.target
    assert [model.name for model in packed.structures] == [model.name for model in unpacked.structures]
    assert np.array_equal(packed.structures[1].aligned_error, unpacked.structures[1].aligned_error)
    for said in ("depth 300", "finished"):
        status, _, message = run("predict", archive, "--method", "mi", "--out", files.out)
        assert status == 0
        assert said in message


def test_a_zip_that_cannot_be_used_is_named_and_writes_nothing_outside_the_cache(files, own_home, monkeypatch):
    archive = zipped(write_colabfold(files.folder / "job"), files.folder / "job.zip")
    content = bytearray(archive.read_bytes())
    content[200:260] = bytes(60)
    (files.folder / "damaged.zip").write_bytes(content)
    with pytest.raises(cs.InputError, match=r"damaged\.zip is damaged"):
        cs.read(files.folder / "damaged.zip")
    with zipfile.ZipFile(files.folder / "odd.zip", "w") as odd:
        odd.writestr("../../../../up.fasta", files.fasta.read_text())
    assert cs.read(files.folder / "odd.zip").target.sequence == SMALL.sequence
    assert [file.parent.name for file in own_home.parent.rglob("up.fasta")] == ["odd"]
    monkeypatch.setattr(zips, "_MOST_BYTES", 1000)
    with pytest.raises(cs.InputError, match=r"job\.zip holds over"):
        cs.read(archive)
