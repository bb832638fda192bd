"""Restraints against structures, a structure's own contacts, and ensembles."""

import csv
import json

import numpy as np
import pytest
from Bio.PDB import NeighborSearch, PDBParser

import contactscope as cs
from contactscope.formats.structures.reading import read_members
from contactscope.inputs.ensembles import open_ensemble
from contactscope.model.geometry import angle
from contactscope.model.hydrogens import atom_points, hydrogens
from contactscope.model.side_chains import atom_names, bonded_atoms
from tests.support.evidence import LINK_LENGTHS, LINKS, as_models, shaken_models, whole_atoms, write_links
from tests.support.samples import CHAIN, ROOT, TRYPSIN, as_mmcif, write_lines
from tests.support.validation_samples import prediction_of

CASES = ROOT.parent / "shared" / "cases" / "restraints"


def rows_of(path):
    return list(csv.DictReader(path.read_text("ascii").splitlines()))


@pytest.fixture
def native(tmp_path):
    return write_lines(tmp_path / "native.pdb", whole_atoms())


@pytest.mark.skipif(not CASES.exists(), reason="the cases are not beside the checkout")
@pytest.mark.parametrize(
    ("name", "counts"), [("links.csv", (9, 1)), ("links.rr", (9, 1)), ("noe.upl", (8, 0)), ("noe.tbl", (8, 0))]
)
def test_the_shared_cases(run, name, counts):
    report = json.loads(run("restraints", CASES / name, CASES / "native.pdb", "--json")[1])
    assert (report["met"], report["violated"]) == counts


def test_links_are_judged_by_their_bound(run, native, tmp_path):
    links = write_links(tmp_path / "links.csv", [*LINKS, (43, 999)])
    status, output, _ = run("restraints", links, native, "--bound", "edc", "--json", "--out", tmp_path / "out.csv")
    report = json.loads(output)
    assert (status, report["met"], report["not_judged"]) == (0, (LINK_LENGTHS <= 20).sum(), 1)
    assert 0 < report["violated"] == len(LINKS) - report["met"]
    violations = [float(row["violation"]) for row in rows_of(tmp_path / "out.csv")]
    np.testing.assert_allclose(violations, (LINK_LENGTHS - 20).clip(0), atol=0.01)
    assert run("restraints", links, native, "--out", tmp_path / "out.csv")[0] == 2


def test_the_nearest_copy_counts_and_a_self_link_needs_one(native, tmp_path):
    dimer = write_lines(tmp_path / "dimer.pdb", [*whole_atoms(), "TER", *whole_atoms("B", 35)])
    links = write_links(tmp_path / "links.csv", [*LINKS, (43, 43)])
    trace = CHAIN.backbone[:, 1]
    nearest = [
        min(np.linalg.norm(trace[i - 1] - trace[j - 1] + [shift, 0, 0]) for shift in (-35, 0, 35)) for i, j in LINKS
    ]
    assert (nearest < LINK_LENGTHS - 1).any()
    np.testing.assert_allclose(cs.restraints(links, dimer).distances[0], [*nearest, 35], atol=0.01)
    assert cs.restraints(links, native).verdicts[-1] == "not judged"


def test_hydrogens_have_sound_bonds_and_their_signals_add_up(native, tmp_path):
    atoms = CHAIN.atoms
    for position, letter in list(enumerate(CHAIN.sequence))[1:60]:
        for name, (carrier, _, count) in hydrogens(letter).items():
            (hydrogen,) = atom_points(atoms, np.array([position]), letter, name)
            centre, *neighbours = (
                atoms[position, atom_names(letter).index(own)] for own in (carrier, *bonded_atoms(letter, carrier))
            )
            if count > 1 or len(neighbours) > 1:
                assert 0.99 < np.linalg.norm(hydrogen - centre) < 1.1
                assert all(95 < np.degrees(angle(hydrogen, centre, other)) < 130 for other in neighbours), name
    lines = [f"5 TYR {atom} 1 ILE CA 5.0" for atom in ("HB2", "HB3", "QB")]
    first, second, both = cs.restraints(write_lines(tmp_path / "a.upl", lines), native).distances[0]
    assert both == pytest.approx((first**-6 + second**-6) ** (-1 / 6))


def test_the_prediction_tells_likely_links_from_unlikely_ones(tmp_path):
    protein = cs.Record(TRYPSIN).with_prediction(prediction_of(CHAIN.backbone))
    for bound in (15, 22):
        predicted = cs.restraints(write_links(tmp_path / "links.csv"), protein, bound=bound).predicted
        assert set(predicted[bound - 3 > LINK_LENGTHS]) == {"likely"}
        assert "likely" not in predicted[bound + 3 < LINK_LENGTHS]
        assert "unlikely" in predicted


@pytest.mark.parametrize(("atoms", "cutoff"), [("cb", 8), ("ca", 6.5), ("heavy", 4.5)])
def test_frequencies_agree_with_biopython(run, tmp_path, atoms, cutoff):
    path = write_lines(tmp_path / "nmr.pdb", as_models(shaken_models(4)))
    expected = {}
    for model in PDBParser(QUIET=True).get_structure("", path):
        chosen = {
            "cb": [residue["CB" if "CB" in residue else "CA"] for residue in model["A"]],
            "ca": [residue["CA"] for residue in model["A"]],
            "heavy": [atom for atom in model.get_atoms() if atom.id != "OXT"],
        }
        for pair in NeighborSearch(chosen[atoms]).search_all(cutoff, "R"):
            key = tuple(sorted(residue.id[1] for residue in pair))
            expected[key] = expected.get(key, 0) + 0.25
    assert run("contacts", path, "--out", tmp_path / "out.csv", "--atoms", atoms, "--cutoff", cutoff)[0] == 0
    assert {
        (int(row["i"]), int(row["j"])): float(row["frequency"]) for row in rows_of(tmp_path / "out.csv")
    } == expected


def test_a_file_and_a_folder_give_the_ensemble_that_parsing_each_model_gives(tmp_path):
    models = shaken_models(11)
    models[2] = [line for line in models[2] if line[12:16] != " OG "]  # another list of atoms
    pdb = write_lines(tmp_path / "all.pdb", as_models(models))
    expected = [member.structure.chains[0].atoms for member in read_members(pdb)]
    for number, model in enumerate([*models, models[0][:500]], 1):
        write_lines(tmp_path / "frames" / f"frame_{number}.pdb", model)
    notes = []
    for path in (pdb, write_lines(tmp_path / "all.cif", as_mmcif(as_models(models))), tmp_path / "frames"):
        ensemble = open_ensemble(path, cs.Job(on_note=notes.append)).chains[0].ensemble
        np.testing.assert_allclose(ensemble, expected, atol=1e-3)
    assert notes == ["1 of the models in frames have other residues than the first, and are left out."]


def test_every_model_is_judged(run, native, tmp_path):
    path = write_lines(tmp_path / "nmr.pdb", as_models([*shaken_models(2), whole_atoms()]))
    models = json.loads(run("evaluate", path, native, "--json")[1])["models"]
    assert [model["rmsd"] < 0.01 for model in models] == [False, False, True]
    assert "models" not in json.loads(run("evaluate", path, native, "--json", "--model", 2)[1])

    check = cs.restraints(write_links(tmp_path / "links.csv", LINKS[:1]), path, bound=LINK_LENGTHS[0] + 0.01)
    assert check.report["met"] == 1
    assert check.table()["frequency"] == (check.distances <= LINK_LENGTHS[0] + 0.01).mean()


def test_two_conformations_are_subtracted_residue_by_residue(native, tmp_path):
    moved = [line for line in whole_atoms("B", -0.5) if int(line[22:26]) > 120]
    other = write_lines(
        tmp_path / "open.pdb", [line for line in whole_atoms("B") if 5 < int(line[22:26]) <= 120] + moved
    )
    table = cs.contacts(native, atoms="ca", minus=other).table()
    i, j = table["i"].astype(int) - 1, table["j"].astype(int) - 1
    trace = CHAIN.backbone[:, 1]
    opened = trace + np.outer(np.arange(223) >= 120, [-0.5, 0, 0])
    expected = np.linalg.norm(trace[i] - trace[j], axis=1) - np.linalg.norm(opened[i] - opened[j], axis=1)
    np.testing.assert_allclose(table["difference"], expected, atol=0.002)
    assert i.min() == 5
    assert (table["frequency"] == 0).any()


@pytest.mark.parametrize(
    ("start", "name"),
    [(b"T\0\0\0CORD", "DCD"), (b"\0\0\x07\xcb", "XTC"), (b"\0\0\x07\xc9", "TRR"), (b"CDF\x02", "NetCDF")],
)
def test_a_trajectory_is_named(run, tmp_path, start, name):
    (tmp_path / "run.bin").write_bytes(start + bytes(200))
    status, _, message = run("contacts", tmp_path / "run.bin", "--out", tmp_path / "out.csv")
    assert status == 2
    assert f"{name} trajectory" in message
    assert "frames.pdb" in message


def test_fold_takes_restraints_keeps_them_and_does_not_replace_its_models_unasked(run, files):
    links = write_lines(files.folder / "links.rr", ["3 50 0 9 1", "10 30 0 24 1", "5 900 0 24 1"])
    fold = ["fold", *files.predict[1:], "--method", "fusion-offline"]
    status, _, message = run(*fold, "--restraints", links)
    assert status == 0
    assert "Folded with 2 restraints" in message
    assert "1 of the restraints in links.rr lie outside" in message
    assert "finished" in run(*fold, "--restraints", links)[2]
    assert "the set of restraints has changed" in run(*fold)[2]
    assert [len(own.restraints) for own in cs.read(files.result).restraints] == [2]
    report = json.loads(run("restraints", links, files.result, "--json")[1])
    assert report["met"] + report["violated"] == sum(report["predicted"].values()) == 2
