"""Restraints and ensembles made from trypsin, whose residues are numbered by position."""

import numpy as np

from contactscope.model.geometry import CA, distance_matrix
from tests.support.samples import CHAIN, PDB_LINES, TRYPSIN, write_lines

CA_DISTANCES = distance_matrix(CHAIN.backbone[:, CA])
LYSINES = [position + 1 for position, letter in enumerate(TRYPSIN.sequence) if letter == "K"]
LINKS = list(zip(LYSINES, LYSINES[3:], strict=False))
LINK_LENGTHS = np.array([CA_DISTANCES[i - 1, j - 1] for i, j in LINKS])


def whole_atoms(chain="A", shift=0.0, rng=None):
    """PDB lines with side chains, moved along x, and shaken if there is a generator."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(line[22:27] for line in PDB_LINES), 1)}
    lines = []
    for line in PDB_LINES:
        point = np.add([float(line[start : start + 8]) for start in (30, 38, 46)], [shift, 0, 0])
        x, y, z = point + (rng.normal(0, 0.08, 3) if rng else 0)
        lines.append(f"{line[:21]}{chain}{numbers[line[22:27]]:4}    {x:8.3f}{y:8.3f}{z:8.3f}{line[54:]}")
    return lines


def shaken_models(count):
    return [whole_atoms(rng=np.random.default_rng(seed)) for seed in range(count)]


def as_models(models):
    return [line for number, model in enumerate(models, 1) for line in (f"MODEL     {number:4}", *model, "ENDMDL")]


def write_links(path, links=LINKS, name="sp|P00760|TRY1_BOVIN", offset=0):
    rows = [f"{name},{name},{i + offset},{j + offset}" for i, j in links]
    return write_lines(path, ["Protein1,Protein2,AbsPos1,AbsPos2", *rows])
