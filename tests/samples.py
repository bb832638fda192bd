"""Inputs made from the example, or simulated from a seed."""

import gzip
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import strategies as st

from engine.formats.alignments import format_a3m
from engine.formats.fasta import read_one_sequence
from engine.formats.structures import read_structure
from engine.model.alignment import Alignment
from engine.model.alphabet import AMINO_ACIDS
from engine.model.contact_map import ContactMap
from engine.model.geometry import CB, distance_matrix
from engine.model.target import Target
from resources import EXAMPLE_NATIVE, EXAMPLE_SEQUENCE

ROOT = Path(__file__).resolve().parents[1]
SAVED = ROOT / "tests" / "saved"
BENCH = ROOT.parent / "shared" / "data" / "bench"
needs_benchmark = pytest.mark.skipif(not BENCH.exists(), reason="the benchmark data is not beside the checkout")

TRYPSIN = read_one_sequence(EXAMPLE_SEQUENCE)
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
    rng, length = np.random.default_rng(0), len(SMALL)
    alphabets = np.array([[own, *rng.choice(list(AMINO_ACIDS.replace(own, "")), 3, False)] for own in SMALL.sequence])
    choice = rng.choice(4, (rows, length), p=[0.4, 0.2, 0.2, 0.2])
    for i, j in sorted(PLANTED):
        choice[:, j] = np.where(rng.random(rows) < 0.8, choice[:, i], choice[:, j])
    letters = np.where(rng.random(choice.shape) < 0.03, "-", alphabets[np.arange(length), choice])
    return Alignment.from_rows([SMALL.sequence, *map("".join, letters[1:])])


def true_contacts(backbone, name="true"):
    """Every pair, the nearest first."""
    return ContactMap.from_matrix(name, 1 / (1 + (distance_matrix(backbone[:, CB]) / 8) ** 6))


def write_files(folder):
    folder.mkdir()
    paths = SimpleNamespace(folder=folder, fasta=folder / "small.fasta", a3m=folder / "small.a3m", out=folder / "out")
    paths.fasta.write_text(f">{SMALL.header}\n{SMALL.sequence}\n")
    paths.a3m.write_text(format_a3m(planted_alignment()))
    paths.native, paths.result = EXAMPLE_NATIVE, paths.out / "small"
    paths.predict = ["predict", paths.fasta, "--alignment", paths.a3m, "--out", paths.out]
    return paths


def family_database(path, sequence, shares, decoys=30):
    """A homolog for each share of mutated residues, among unrelated sequences."""
    rows = {f"homolog{number}": mutated(sequence, share, number) for number, share in enumerate(shares)}
    rows |= {f"decoy{number}": random_sequence(80, 1000 + number) for number in range(decoys)}
    path.write_text("".join(f">{name} text\n{row}\n" for name, row in rows.items()))
    return path
