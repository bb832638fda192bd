"""A molecule is not a chain id, and a model is judged on all of the native."""

import numpy as np
import pytest

from contactscope.evaluation.mapping import map_structure, unscored_parts
from contactscope.formats.structures.reading import read_structure
from contactscope.model.geometry import CA
from contactscope.model.structure import Chain, Structure
from contactscope.runtime.errors import InputError
from tests.support.samples import CHAIN, SMALL, TRYPSIN, as_mmcif, atom_lines, seqres_lines, write_lines

OWN, OTHER = range(10, 66), range(120, 190)


def two_molecules(first=OTHER, between=(), start=1, segments=("", ""), chain="P"):
    return [
        *atom_lines(first, chain, 1, segments[0], moved=60),
        *between,
        *atom_lines(OWN, chain, start, segments[1]),
    ]


TWO = {
    "TER": two_molecules(between=["TER"]),
    "segments": two_molecules(segments=("PROA", "PROB")),
    "numbers that start again": two_molecules(),
    "no chain id": two_molecules(chain=" "),
    "TER, and numbers that go on": two_molecules(between=["TER"], start=71),
    "only geometry": two_molecules(start=71),
    "a peptide first": two_molecules(range(150, 159)),
    "a shorter copy first": two_molecules(range(10, 50)),
    "a shorter copy, and numbers that go on": two_molecules(range(10, 50), start=41),
    "mmCIF": as_mmcif(two_molecules(chain="P")[: -len(atom_lines(OWN))] + atom_lines(OWN, "Q", 1)),
}
TWO["mmCIF"] = [line.replace(" Q 1", " P 1") if line.startswith("ATOM") else line for line in TWO["mmCIF"]]


@pytest.mark.parametrize("form", TWO)
def test_molecules_with_one_chain_id_are_told_apart(tmp_path, form):
    structure = read_structure(write_lines(tmp_path / "x", TWO[form]))
    native = map_structure(structure, SMALL.sequence)
    assert len(structure.chains) == 2
    assert native.chain.id.endswith("#2")
    np.testing.assert_allclose(native.backbone, CHAIN.backbone[OWN], atol=1e-3)


def test_a_molecule_is_chosen_by_its_id_or_its_segment(tmp_path):
    structure = read_structure(write_lines(tmp_path / "x", two_molecules(OWN, segments=("PROA", "PROB"))))
    chosen = [map_structure(structure, SMALL.sequence, name).chain.id for name in ("P", "P#2", "PROB", "PROA")]
    assert chosen == ["P#1", "P#2", "P#2", "P#1"]


@pytest.mark.parametrize("between", [[], ["TER"]])
@pytest.mark.parametrize(("start", "segment"), [(31, ""), (26, ""), (1, ""), (31, "PROB")])
def test_a_gap_does_not_divide_a_molecule(tmp_path, between, start, segment):
    lines = [*atom_lines(range(10, 35), first=1), *between, *atom_lines(range(40, 66), first=start, segment=segment)]
    native = map_structure(read_structure(write_lines(tmp_path / "x", lines)), SMALL.sequence)
    assert np.flatnonzero(~native.resolved).tolist() == [25, 26, 27, 28, 29]


def test_parts_of_two_copies_are_not_stitched_and_the_loss_is_told(tmp_path):
    lines = [*atom_lines(range(10, 45), first=1), "TER", *atom_lines(range(47, 66), first=38, moved=70)]
    native = map_structure(read_structure(write_lines(tmp_path / "x", lines)), SMALL.sequence)
    assert native.resolved.sum() == 35
    assert "A#2" in unscored_parts(native, SMALL.sequence)[0]


@pytest.mark.parametrize("numbers", [np.r_[201:231, 287:313], np.arange(1, 57)], ids=["shifted", "counted"])
def test_a_gap_across_a_repeat_is_kept(numbers):
    backbone = CHAIN.backbone[OWN].copy()
    backbone[30:] += 100 if numbers[0] == 1 else 20
    structure = Structure("x", (Chain("A", SMALL.sequence, numbers, " " * 56, backbone),))
    native = map_structure(structure, SMALL.sequence * 2)
    assert np.flatnonzero(native.resolved).tolist() == [*range(30), *range(86, 112)]


@pytest.mark.parametrize(
    "missing", ["label_alt_id", "occupancy", "type_symbol", "auth_seq_id", "label_asym_id", "Cartn_y"]
)
def test_an_mmcif_file_may_lack_columns_or_is_told_which_it_needs(tmp_path, missing):
    lines = as_mmcif([*seqres_lines(SMALL.sequence), *atom_lines(OWN, first=1)])
    tags = [line for line in lines if line.startswith("_atom_site.")]
    dropped = tags.index(f"_atom_site.{missing}")
    atoms = [np.delete(line.split(), dropped) for line in lines if line.startswith("ATOM")]
    path = write_lines(tmp_path / "x", ["data_x", "loop_", *np.delete(tags, dropped), *map(" ".join, atoms)])
    if missing == "Cartn_y":
        with pytest.raises(InputError, match="has no Cartn_y"):
            read_structure(path)
    else:
        np.testing.assert_allclose(read_structure(path).chains[0].backbone[:, CA], CHAIN.backbone[OWN, CA], atol=1e-3)


@pytest.mark.parametrize(
    "model",
    [
        atom_lines(range(50)),
        atom_lines(range(50, 100)),
        atom_lines(range(50, 100), first=1),
        atom_lines([*range(25), *range(75, 100)], first=1),
        [*seqres_lines(TRYPSIN.sequence[:100]), *atom_lines(range(50))],
        [*seqres_lines(TRYPSIN.sequence[50:100]), *atom_lines(range(50, 100), first=1)],
    ],
    ids=["first", "second", "second from 1", "both ends", "with SEQRES", "with half the SEQRES"],
)
def test_half_a_model_scores_half(judge, model):
    report = judge(model, atom_lines(range(100), first=301))
    assert (report["L"], report["tm_score"], report["gdt_ts"]) == (100, 0.5, 0.5)
    assert 0.2 < report["lddt"] < 0.5


def test_a_domain_is_in_the_model_s_numbers_and_is_named(judge):
    report = judge(atom_lines(range(50, 100), first=1), atom_lines(range(120)), "--residues", "11-70")
    assert (report["L"], report["residues"], report["tm_score"]) == (60, "11-70", round(40 / 60, 4))


def test_with_a_shorter_sequence_what_is_not_scored_is_told(judge, files):
    report = judge(atom_lines(OWN), atom_lines(range(100)), "--sequence", files.fasta)
    assert report["L"] == 56
    assert "44 residues of the native chain lie outside" in report["message"]


@pytest.mark.parametrize("between", [[], ["TER"]])
def test_a_torn_model_is_scored_whole(judge, between):
    report = judge([*atom_lines(range(60)), *between, *atom_lines(range(60, 100), moved=40)], atom_lines(range(100)))
    assert report["rmsd"] > 10
    assert 0.6 <= report["tm_score"] < 0.7


def test_residues_out_of_order_under_other_names_or_without_coordinates(judge):
    lines = [*atom_lines([*range(30), *range(50, 100)]), "TER", *atom_lines(range(30, 50))]
    lines = [line.replace(" HIS ", " HISE").replace(" CYS ", " CYS2").replace(" ILE ", " NILE") for line in lines]
    lines.append(atom_lines([100])[1][:30] + f"{'nan':>8}" * 3)
    assert judge(lines, atom_lines(range(100)))["tm_score"] == 1
    assert judge(atom_lines(range(100)), lines)["L"] == 100


def test_every_chain_of_a_model_is_tried(judge):
    model = [*atom_lines(OTHER, "A", 1, moved=60), *atom_lines(OWN, "B", 1)]
    assert judge(model, atom_lines(OWN))["tm_score"] == 1
    both = [*atom_lines(OWN, "X"), *atom_lines(OTHER, "Y")]
    assert [judge(model, both, *chain)["L"] for chain in ((), ("--chain", "X"))] == [126, 56]
