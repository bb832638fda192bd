"""A structure predictor's folder is one protein with its models, best first, each with its confidences."""

import json

import numpy as np
import pytest

from contactscope.inputs.entries import read_inputs
from contactscope.runtime.files import zstd
from contactscope.runtime.job import Job
from tests.support.samples import as_mmcif, atom_lines, planted_errors, write_lines

GOOD = atom_lines(range(10, 66), first=1, b_factor=90)
POOR = [*atom_lines(range(10, 40), first=1), *atom_lines(range(40, 66), first=31, moved=2.5)]
ERRORS = planted_errors(56)


def write_json(path, value):
    write_lines(path, [json.dumps(value)])


def chai(folder):
    for index, (lines, score) in enumerate(((POOR, 0.4), (GOOD, 0.9))):
        write_lines(folder / f"pred.model_idx_{index}.cif", as_mmcif(lines))
        np.savez(folder / f"scores.model_idx_{index}.npz", aggregate_score=[score])


def chai_server(folder):
    for tag, lines in (("model_idx_0.rank_1", POOR), ("model_idx_1.rank_0", GOOD)):
        write_lines(folder / f"pred.{tag}.cif", as_mmcif(lines))
        np.save(folder / f"pae.{tag}.npy", ERRORS)


def massivefold(folder):
    for rank, lines in ((10, POOR), (2, GOOD)):
        write_lines(folder / f"ranked_{rank}_unrelaxed_model_{rank % 3}_ptm_pred_0.pdb", lines)


def unranked_alphafold2(folder):
    write_json(folder / "ranking_debug.json", {"order": ["model_2_pred_0", "model_1_pred_0"]})
    write_json(folder / "pae_model_2_pred_0.json", [{"predicted_aligned_error": ERRORS.tolist()}])
    for number, lines in ((1, POOR), (2, GOOD)):
        write_lines(folder / f"unrelaxed_model_{number}_pred_0.pdb", lines)


def protenix(folder):
    for seed, lines, score in ((1, POOR, 0.4), (2, GOOD, 0.9)):
        place = folder / f"seed_{seed}" / "predictions"
        write_lines(place / "x_sample_0.cif", as_mmcif(lines))
        write_json(place / "x_summary_confidence_sample_0.json", {"ranking_score": score})
        write_json(place / "x_full_data_sample_0.json", {"token_pair_pae": ERRORS.tolist()})


def openfold3(folder):
    for sample, lines, score in ((1, POOR, 0.4), (2, GOOD, 0.9)):
        stem = folder / "seed_42" / f"x_seed_42_sample_{sample}"
        write_lines(stem.with_name(f"{stem.name}_model.cif"), as_mmcif(lines))
        write_json(stem.with_name(f"{stem.name}_confidences_aggregated.json"), {"sample_ranking_score": score})
        write_json(stem.with_name(f"{stem.name}_confidences.json"), {"pae": ERRORS.tolist(), "plddt": [9] * len(lines)})


def alphafold3(folder, has_table=True):
    write_lines(folder / "x_model.cif", as_mmcif(GOOD))
    write_json(folder / "x_summary_confidences.json", {})
    for sample, lines, score in ((0, POOR, 0.4), (1, GOOD, 0.9)):
        write_lines(folder / f"seed-1_sample-{sample}" / "model.cif", as_mmcif(lines))
        write_json(folder / f"seed-1_sample-{sample}" / "summary_confidences.json", {"ranking_score": score})
    if has_table:
        write_lines(folder / "ranking_scores.csv", ["seed,sample,ranking_score", "1,0,0.4", "1,1,0.9"])


def compressed_alphafold3(folder):
    alphafold3(folder)
    for sample in folder.glob("seed-*"):
        write_json(sample / "confidences.json", {"pae": ERRORS.tolist()})
    for file in [*folder.rglob("*model.cif"), *folder.rglob("confidences.json")]:
        file.with_name(f"{file.name}.zst").write_bytes(zstd.compress(file.read_bytes()))
        file.unlink()


def ranked_by_name(folder):
    for rank, lines in ((2, POOR), (1, GOOD)):
        write_lines(folder / f"rank_{rank}_model_{3 - rank}_ptm_seed_0_unrelaxed.pdb", lines)


FOLDERS = {
    "Chai-1": (chai, False),
    "Chai-1's server": (chai_server, True),
    "MassiveFold": (massivefold, False),
    "AlphaFold 2 without its ranked copies": (unranked_alphafold2, True),
    "Protenix": (protenix, True),
    "OpenFold3": (openfold3, True),
    "AlphaFold 3 without its data": (alphafold3, False),
    "AlphaFold 3 without its table": (lambda folder: alphafold3(folder, has_table=False), False),
    "AlphaFold 3 in Zstandard": (compressed_alphafold3, True),
    "any with ranks in the names": (ranked_by_name, False),
}


@pytest.mark.parametrize("program", FOLDERS)
def test_a_folder_is_one_protein_with_its_best_model_first(run, tmp_path, program):
    (write, has_errors) = FOLDERS[program]
    notes = []
    write(tmp_path / "job")
    (record,) = read_inputs([tmp_path / "job"], Job(on_note=notes.append))
    best, _ = record.structures
    assert (best.chains[0].b_factors[0], record.native, notes) == (90, None, [])
    if has_errors:
        np.testing.assert_allclose(best.aligned_error, ERRORS, atol=0.01)
    native = write_lines(tmp_path / "native.pdb", GOOD)
    assert json.loads(run("evaluate", tmp_path / "job", native, "--json")[1])["tm_score"] == 1


def test_ranked_designs_of_different_sequences_are_different_proteins(tmp_path):
    for rank, stretch in ((1, range(10, 66)), (2, range(100, 156))):
        write_lines(tmp_path / f"design_rank{rank}.pdb", atom_lines(stretch))
    assert [each.target.id for each in read_inputs([tmp_path], Job())] == ["design_rank1", "design_rank2"]


def test_alphafold_db_s_first_layout_of_the_pae_is_read_and_an_unknown_one_is_named(tmp_path):
    write_lines(tmp_path / "AF-P1-F1-model_v2.pdb", GOOD)
    rows, columns = (each.ravel().tolist() for each in np.indices((56, 56)) + 1)
    file = tmp_path / "AF-P1-F1-predicted_aligned_error_v2.json"
    notes = []
    write_json(file, [{"residue1": rows, "residue2": columns, "distance": ERRORS.ravel().tolist()}])
    np.testing.assert_allclose(read_inputs([tmp_path], Job())[0].structures[0].aligned_error, ERRORS, atol=0.01)
    write_json(file, {"errors": []})
    assert read_inputs([tmp_path], Job(on_note=notes.append))[0].structures[0].aligned_error is None
    assert "holds no PAE" in notes[0]


@pytest.mark.parametrize(
    "header", ["ligand|name=spermine", "B|smiles", "C|ccd", "rna|name=x", "1abc_B mol:na length:14"]
)
def test_a_record_that_is_marked_as_no_protein_is_skipped_with_a_note(run, files, header):
    write_lines(files.fasta, [*files.fasta.read_text().splitlines(), f">{header}", "NCCCNCCCCNCCCN"])
    status, _, message = run("align", files.fasta, "--alignment", files.a3m, "--out", files.out)
    assert (status, [each.name for each in files.out.iterdir()]) == (0, ["small"])
    assert "skipped" in message
