"""Inputs made from the example, or simulated from a seed."""

import gzip
import json
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import gemmi
import numpy as np
import pytest
from hypothesis import strategies as st

from contactscope.formats.alignments.reading import format_a3m
from contactscope.formats.structures.reading import read_structure
from contactscope.inputs.entries import read_one_target
from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import AMINO_ACIDS
from contactscope.model.contact_map import ContactMap
from contactscope.model.distogram import BINS, EDGES, Distogram
from contactscope.model.geometry import ATOMS, CB, distance_matrix, frames
from contactscope.model.target import Target
from contactscope.resources import EXAMPLE_NATIVE, EXAMPLE_SEQUENCE

ROOT = Path(__file__).resolve().parents[2]
SAVED = ROOT / "tests" / "saved"
BENCH = ROOT.parent / "shared" / "data" / "bench"
needs_benchmark = pytest.mark.skipif(not BENCH.exists(), reason="the benchmark data is not beside the checkout")

TRYPSIN = read_one_target(EXAMPLE_SEQUENCE)
STRUCTURE = read_structure(EXAMPLE_NATIVE)
CHAIN = STRUCTURE.chains[0]
PDB_LINES = [
    line for line in gzip.decompress(EXAMPLE_NATIVE.read_bytes()).decode().splitlines() if line.startswith("ATOM")
]
SMALL = Target.single("small", "small part of trypsin", TRYPSIN.sequence[10:66])
PLANTED = {(2, 30), (5, 44), (11, 52), (17, 25), (20, 49)}


def random_sequence(length, seed):
    return "".join(np.random.default_rng(seed).choice(list(AMINO_ACIDS), length))


def mutated(sequence, share, seed):
    rng = np.random.default_rng(seed)
    return "".join(rng.choice(list(AMINO_ACIDS)) if rng.random() < share else letter for letter in sequence)


def damage(pieces):
    """A strategy for functions that replace up to two characters of a text, anywhere in it, by one of the pieces."""

    def damaging(share, width, piece):
        return lambda text: text[: len(text) * share // 1000] + piece + text[len(text) * share // 1000 + width :]

    return st.builds(damaging, st.sampled_from(range(1000)), st.integers(0, 2), st.sampled_from(pieces))


def snapshot(folder):
    """Every file's content, by its path in the folder."""
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != ".lock")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@cache
def planted_alignment(rows=300):
    """Columns vary independently, but for the `PLANTED` pairs, which mostly change together."""
    rng = np.random.default_rng(0)
    length = len(SMALL)
    alphabets = np.array([[own, *rng.choice(list(AMINO_ACIDS.replace(own, "")), 3, False)] for own in SMALL.sequence])
    choice = rng.choice(4, (rows, length), p=[0.4, 0.2, 0.2, 0.2])
    for i, j in sorted(PLANTED):
        choice[:, j] = np.where(rng.random(rows) < 0.8, choice[:, i], choice[:, j])
    letters = np.where(rng.random(choice.shape) < 0.03, "-", alphabets[np.arange(length), choice])
    return Alignment.from_rows([SMALL.sequence, *map("".join, letters[1:])])


def true_contacts(backbone, name="true"):
    """Every pair, the nearest first."""
    return ContactMap.from_matrix(name, 1 / (1 + (distance_matrix(backbone[:, CB]) / 8) ** 6))


def true_distogram(backbone):
    """The true distances, each spread over three bins, and the true directions."""
    distances = distance_matrix(backbone[:, CB])
    bins = np.eye(BINS)[np.digitize(distances, EDGES)]
    padded = np.pad(bins, [(0, 0), (0, 0), (1, 1)], "edge")
    bins = 0.6 * bins + 0.2 * (padded[..., :-2] + padded[..., 2:])
    vectors = (backbone[None, :, CB] - backbone[:, None, CB]) / (distances[..., None] + 1e-6)
    directions = 0.9 * np.einsum("iab,ijb->ija", frames(backbone), vectors)
    return Distogram(bins.astype(np.float16), directions.astype(np.float16))


def write_files(folder):
    folder.mkdir()
    paths = SimpleNamespace(folder=folder, fasta=folder / "small.fasta", a3m=folder / "small.a3m", out=folder / "out")
    paths.fasta.write_text(f">{SMALL.header}\n{SMALL.sequence}\n")
    paths.a3m.write_text(format_a3m(planted_alignment()))
    paths.native, paths.result = EXAMPLE_NATIVE, paths.out / "small"
    paths.predict = ["predict", paths.fasta, "--alignment", paths.a3m, "--out", paths.out]
    return paths


def atom_lines(kept=range(223), chain="A", first=None, segment="", moved=0.0, b_factor=20.0):
    """PDB lines for these residues of trypsin. They are numbered by position, or counted on from `first`."""
    lines = []
    for count, position in enumerate(kept):
        name = gemmi.expand_one_letter(CHAIN.sequence[position], gemmi.ResidueKind.AA)
        number = position + 1 if first is None else first + count
        for atom, (x, y, z) in zip(ATOMS[: 4 if name == "GLY" else 5], CHAIN.backbone[position], strict=False):
            where = f"{x + moved:8.3f}{y:8.3f}{z:8.3f}"
            lines.append(
                f"ATOM      1  {atom:<3} {name} {chain:1}{number:4}    {where}  1.00{b_factor:6.2f}      {segment:<4}"
            )
    return lines


def seqres_lines(sequence, chain="A"):
    names = [gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) for letter in sequence]
    rows = [" ".join(names[start : start + 13]) for start in range(0, len(names), 13)]
    return [f"SEQRES {number:3} {chain} {len(names):4}  {row}" for number, row in enumerate(rows, 1)]


def as_mmcif(lines):
    structure = gemmi.read_pdb_string("\n".join(line[:70] for line in lines))
    structure.setup_entities()
    structure.assign_label_seq_id()
    return structure.make_mmcif_document().as_string().splitlines()


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def planted_errors(length):
    """A PAE matrix in which every cell tells its row and column."""
    return (np.arange(length)[:, None] / 8 + np.arange(length) / 64).round(2)


def write_colabfold(folder, job="small_1a2b3"):
    """ColabFold's files for `SMALL`: two models, with a pLDDT of 90 and 60."""
    folder.mkdir(exist_ok=True)
    for rank, model, plddt in ((1, 4, 90), (2, 1, 60)):
        tag = f"rank_00{rank}_alphafold2_ptm_model_{model}_seed_000"
        write_lines(
            folder / f"{job}_unrelaxed_{tag}.pdb", atom_lines(range(10, 66), first=1, moved=rank, b_factor=plddt)
        )
        scores = {"plddt": [plddt] * 56, "max_pae": 31.75, "pae": (rank * planted_errors(56)).tolist()}
        (folder / f"{job}_scores_{tag}.json").write_text(json.dumps(scores))
    (folder / f"{job}.a3m").write_text("#56\t1\n" + format_a3m(planted_alignment()).replace(">row_1\n", ">101\n"))
    return folder


def family_database(path, sequence, shares, decoys=30):
    """A homolog for each share of mutated residues, among unrelated sequences."""
    rows = {f"homolog{number}": mutated(sequence, share, number) for number, share in enumerate(shares)}
    rows |= {f"decoy{number}": random_sequence(80, 1000 + number) for number in range(decoys)}
    path.write_text("".join(f">{name} text\n{row}\n" for name, row in rows.items()))
    return path
