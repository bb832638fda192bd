"""A small complex: two stretches of trypsin that touch, with homologs that coevolve at its true contacts."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np

from contactscope.evaluation.complexes import map_target
from contactscope.evaluation.dockq import DockingJudge
from contactscope.evaluation.mapping import map_own_model
from contactscope.formats.alignments.reading import format_a3m
from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import AMINO_ACIDS
from contactscope.model.geometry import CB, distance_matrix
from contactscope.model.structure import Model, Structure
from contactscope.model.target import Target, TargetChain
from tests.support.samples import CHAIN, TRYPSIN, atom_lines, write_lines

FIRST, SECOND = range(8, 52), range(58, 98)
START = len(FIRST)
SEQUENCES = tuple("".join(TRYPSIN.sequence[position] for position in chain) for chain in (FIRST, SECOND))
PAIR = Target.joined("pair", "pair", [TargetChain("", sequence) for sequence in SEQUENCES])
BACKBONE = CHAIN.backbone[[*FIRST, *SECOND]]
DISTANCES = distance_matrix(BACKBONE[:, CB])
NATIVE_LINES = [*atom_lines(FIRST, "A", 1), "TER", *atom_lines(SECOND, "B", 101)]


@cache
def coevolving(rows=500):
    """Each row has substitutions of its own, and some that it makes at both residues of a contact."""
    rng = np.random.default_rng(0)
    length = len(PAIR)
    alphabets = np.array([[own, *rng.choice(list(AMINO_ACIDS.replace(own, "")), 5, False)] for own in PAIR.sequence])
    choice = rng.choice(6, (rows, length), p=[0.35, 0.13, 0.13, 0.13, 0.13, 0.13])
    for i, j in rng.permutation(np.argwhere(np.triu(DISTANCES < 7, 4))):
        together = rng.random(rows) < 0.45
        choice[together, j] = choice[together, i]
    letters = alphabets[np.arange(length), choice]
    return Alignment.from_rows([PAIR.sequence, *map("".join, letters[1:])])


def chain_lines(chain, order=range(1, 500), header=">c{chain}p{row} OX={row}000"):
    """One chain's own alignment, in which each row is from a species of its own."""
    span = PAIR.chain_spans[chain]
    rows = [(header.format(chain=chain, row=row), coevolving().row(row)[span]) for row in order]
    return [f">chain{chain}", SEQUENCES[chain], *(line for row in rows for line in row)]


def write_complex(folder):
    files = SimpleNamespace(folder=folder, out=folder / "out", result=folder / "out" / "pair")
    files.fasta = write_lines(folder / "pair.fasta", [">pair", ":".join(SEQUENCES)])
    files.paired = write_lines(folder / "paired.a3m", [format_a3m(coevolving())])
    files.native = write_lines(folder / "native.pdb", NATIVE_LINES)
    files.first = write_lines(folder / "own" / "first.a3m", chain_lines(0))
    files.second = write_lines(folder / "own" / "second.a3m", chain_lines(1, range(499, 0, -1)))
    return files


def assembly_lines(chains, operators, opening=True):
    """REMARK 350 for these (3, 4) operators. A number stands for a shift along x."""
    matrices = [np.column_stack([np.eye(3), [each, 0, 0]]) if np.isscalar(each) else each for each in operators]
    rows = [
        f"REMARK 350   BIOMT{axis} {number:3}{x:10.6f}{y:10.6f}{z:10.6f}{shift:15.5f}"
        for number, matrix in enumerate(matrices, 1)
        for axis, (x, y, z, shift) in enumerate(matrix, 1)
    ]
    return ["REMARK 350 BIOMOLECULE: 1"] * opening + [f"REMARK 350 APPLY THE FOLLOWING TO CHAINS: {chains}", *rows]


def docking_scores(backbone):
    """DockQ of an (L, 5, 3) model of `PAIR`, which has no side chains."""
    chains = [
        replace(CHAIN.part(stretch.start, stretch.stop), id=name) for stretch, name in ((FIRST, "A"), (SECOND, "B"))
    ]
    native = map_target(Structure("native", tuple(chains)), PAIR)
    model = Model(np.arange(len(PAIR)), backbone, np.zeros(len(PAIR)), 0).as_structure("model", PAIR.sequence)
    return DockingJudge(map_own_model(model, len(PAIR)), PAIR.chain_starts).scores(native.parts)
