"""What is written of a model, read back by gemmi and Biopython."""

import io
import json
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from Bio.PDB import PDBParser
from Bio.PDB.MMCIF2Dict import MMCIF2Dict

from contactscope.formats.structures.model_files import format_model, format_search_model
from contactscope.formats.structures.reading import read_structure
from contactscope.model.geometry import CA
from contactscope.model.project import Project
from contactscope.model.record import Record
from contactscope.model.secondary_structure import helices, hydrogen_bonds, strand_pairs
from contactscope.model.structure import Folding, Model
from contactscope.model.target import Target, TargetChain
from contactscope.runtime.errors import InputError
from contactscope.storage.project_file import write_project
from tests.support.samples import CHAIN, TRYPSIN

NUMBERING = tuple(map(CHAIN.label, range(223)))  # chymotrypsin's, with gaps and insertion codes
TARGET = Target("trypsin", "trypsin", (TargetChain("A", TRYPSIN.sequence, NUMBERING),))
LOOSE = np.arange(223) >= 213
MODEL = Model(
    positions=np.arange(223),
    backbone=CHAIN.backbone,
    confidence=np.where(LOOSE, 30.0, np.where(np.arange(223) < 100, 70.0, 90.0)),
    satisfied=90,
    side_chains=CHAIN.side_chains,
    aligned_error=np.tile(np.where(LOOSE, 20, 2), (223, 1)).astype(np.float16),
    expected_tm_score=0.875,
    unplaced_positions=tuple(range(213, 223)),
)


@pytest.mark.parametrize("suffix", [".pdb", ".cif"])
def test_a_model_is_written_whole_in_the_users_numbering(tmp_path, suffix):
    file = tmp_path / f"model{suffix}"
    file.write_text(format_model(MODEL, TARGET, suffix == ".cif"))
    own = read_structure(file)
    other = gemmi.read_structure(str(file))
    (chain,) = own.chains
    assert own.is_folded_here
    assert tuple(map(chain.label, range(223))) == NUMBERING
    assert chain.full_sequence == TRYPSIN.sequence
    np.testing.assert_allclose(chain.atoms, MODEL.atoms, atol=2e-3)
    np.testing.assert_allclose(chain.b_factors, MODEL.confidence)
    assert len(other.connections) == 6
    assert len(other.helices) >= 1
    assert len(other.sheets) >= 8
    assert [residue[0].occ == 0 for residue in other[0][0]] == LOOSE.tolist()
    assert all(helix.end.res_id.seqid.num < CHAIN.numbers[214] for helix in other.helices)
    last = other[0][0][-1]
    assert last["OXT"][0].pos.dist(last["C"][0].pos) == pytest.approx(1.24, abs=0.03)
    assert last["OXT"][0].pos.dist(last["O"][0].pos) == pytest.approx(2.17, abs=0.1)


def test_the_pdb_file_says_what_it_is():
    text = format_model(MODEL, TARGET)
    remarks = " ".join(line[11:].strip() for line in text.splitlines() if line.startswith("REMARK"))
    assert text.startswith("HEADER")
    assert "CRYST1" not in text
    assert max(map(len, text.splitlines())) <= 80
    assert "expected lDDT" in remarks
    assert "TM-score: 0.88" in remarks
    assert f"{NUMBERING[213]}-{NUMBERING[-1]}" in remarks
    assert len(list(PDBParser(PERMISSIVE=False).get_structure("", io.StringIO(text)).get_residues())) == 223


def test_an_earlier_releases_confidence_is_not_passed_off_as_lddt():
    old = Model(MODEL.positions, MODEL.backbone, MODEL.confidence, 90)
    assert all("lDDT" not in format_model(old, TARGET, as_mmcif).replace("pLDDT", "lDDT") for as_mmcif in (False, True))


def test_modelcif_has_the_confidence_of_each_chains_residues_and_no_cell():
    chains = TargetChain("H", TRYPSIN.sequence[:100]), TargetChain("L", TRYPSIN.sequence[100:])
    values = MMCIF2Dict(io.StringIO(format_model(MODEL, Target("two", "two", chains), True)))
    assert "_cell.length_a" not in values
    assert set(values["_atom_site.label_asym_id"]) == {"H", "L"}
    assert values["_ma_qa_metric_local.label_seq_id"][99:101] == ["100", "1"]
    np.testing.assert_allclose(np.array(values["_ma_qa_metric_local.metric_value"], float), MODEL.confidence)
    assert values["_ma_qa_metric_global.metric_value"][1] == "0.875"
    assert values["_atom_site.label_atom_id"].count("OXT") == 2


def test_secondary_structure_is_that_of_the_crystal():
    bonds = hydrogen_bonds(CHAIN.backbone, CHAIN.sequence)
    assert any(span.start <= 214 and span.stop >= 220 for span in helices(bonds, 223))
    for first, second, is_parallel in (ladders := strand_pairs(bonds)):
        partners = CHAIN.backbone[list(second if is_parallel else reversed(second)), CA]
        assert np.linalg.norm(CHAIN.backbone[list(first), CA] - partners, axis=1).max() < 6.5
    assert 55 < len({residue for ladder in ladders for residue in (*ladder.first, *ladder.second)}) < 85


def test_a_search_model_is_trimmed_and_split_and_has_real_b_factors():
    domains = [np.arange(223) < 100, np.arange(223) >= 100]
    first, second = gemmi.read_pdb_string(format_search_model(MODEL, TARGET, domains))[0]
    assert (first.name, len(first), second.name, len(second)) == ("A", 100, "B", 113)
    assert first[0][0].b_iso == pytest.approx(8 * np.pi**2 * 1.5**2 / 3, abs=0.01)
    assert 5 < second[0][0].b_iso < 15
    with pytest.raises(InputError, match="would not serve"):
        format_search_model(replace(MODEL, confidence=np.full(223, 40.0)), TARGET, domains)


def test_convert_writes_a_folders_model_in_each_form(run, tmp_path):
    turned = MODEL.moved(np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1.0]]), np.array([30.0, 0, 0]))
    project, native = tmp_path / "p.contactscope", tmp_path / "native.pdb"
    write_project(project, Project((Record(TARGET, folding=Folding((MODEL, turned))),)))
    native.write_text(format_model(MODEL, TARGET))

    def converted(form, *options):
        status, _, said = run("convert", project, "--to", form, "--out", tmp_path / "out", "--overwrite", *options)
        return tmp_path / "out" if status == 0 else said

    np.testing.assert_allclose(read_structure(converted("pdb", "--model", 2)).chains[0].atoms, turned.atoms, atol=2e-3)
    chain = read_structure(converted("cif", "--model", 2, "--superpose", "--native", native)).chains[0]
    np.testing.assert_allclose(chain.atoms, MODEL.atoms, atol=5e-3)
    assert chain.label(0) == "16"
    assert json.loads(converted("pae").read_text())[0]["predicted_aligned_error"][0][-1] == 20
    assert sum(map(len, gemmi.read_pdb_string(converted("mr").read_text())[0])) == 213
    assert "2 models" in converted("pdb", "--model", 3)
    assert "--native" in converted("pdb", "--superpose")
    assert "Leave it out" in converted("pdb", "--method", "mfdca")
    assert "another format" in run("convert", project, "--to", "pdb", "--out", tmp_path / "x.cif")[2]
    far = Target("far", "far", (TargetChain("A", TRYPSIN.sequence, tuple(map(str, range(9900, 10123)))),))
    write_project(project, Project((Record(far, folding=Folding((MODEL,))),)))
    assert "9999" in converted("pdb")
    assert read_structure(converted("cif")).chains[0].numbers[-1] == 10122
    assert "is for models" in converted("rr", "--superpose")
