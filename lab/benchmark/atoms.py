"""The side chains' accuracy and time, and the models' overlaps, backbone angles and cis-prolines."""

import time
from argparse import Namespace

import numpy as np

from contactscope.folding.packing import CYSTEINE, atom_pairs
from contactscope.folding.relaxation import add_side_chains
from contactscope.folding.stereochemistry import ramachandran_classes, ramachandran_energies
from contactscope.model.alphabet import encode
from contactscope.model.geometry import follows_cis, torsions
from contactscope.model.side_chains import BACKBONE_ATOMS, ELEMENTS, SG, chi_angles
from contactscope.model.target import runs
from contactscope.runtime.job import Job
from lab.benchmark.folding import first_model
from lab.benchmark.targets import Case, cases, print_row

_TOLERANCE = np.radians(40)
_OVERLAP = 2.2  # ångströms
_ALLOWED = 0.998  # the share of real residues that the allowed regions hold
_TIMED_RESIDUES = 5 * 150


def _right_chis(case: Case, atoms: np.ndarray) -> np.ndarray:
    """Returns for each native side chain whether (L, 14, 3) atoms have its χ1."""
    native = case.evaluator.native
    codes = encode(case.target.sequence)
    is_same = native.resolved & (encode(native.chain.sequence)[native.residues] == codes)
    errors = (chi_angles(atoms, codes) - chi_angles(native.atoms, codes))[is_same, 0]
    return np.cos(errors[np.isfinite(errors)]) > np.cos(_TOLERANCE)


def _proline_peptides(case: Case, atoms: np.ndarray) -> np.ndarray:
    """Returns (2, prolines): whether the bond before each is cis in the native, and in the (L, 14, 3) atoms."""
    backbones = case.evaluator.native.backbone, atoms[:, :BACKBONE_ATOMS]
    has_bond = np.isfinite([torsions(backbone)[:, 0] for backbone in backbones]).all(0)
    return np.array(list(map(follows_cis, backbones)))[:, has_bond & (np.array(list(case.target.sequence)) == "P")]


def _on_native_backbone(case: Case) -> np.ndarray:
    """Returns (L, 14, 3) the native's backbone with side chains built here."""
    backbone = case.evaluator.native.backbone
    atoms = np.full_like(case.evaluator.native.atoms, np.nan)
    is_whole = np.isfinite(backbone).all((1, 2))
    starts = np.cumsum([0, *(stop - start for start, stop in runs(is_whole))])[:-1].tolist()
    sequence = "".join(np.array(list(case.target.sequence))[is_whole])
    atoms[is_whole] = add_side_chains(backbone[is_whole], sequence, starts, Job())
    return atoms


def overlaps(atoms: np.ndarray, sequence: str) -> int:
    """Returns the pairs of (L, 14, 3) atoms in different residues that are under 2.2 Å apart, and are not bonded."""
    codes = encode(sequence)
    i, a, j, b = atom_pairs(atoms, ELEMENTS[codes] != " ", _OVERLAP).T
    is_peptide = (j == i + 1) & (a > 0) & (a < BACKBONE_ATOMS - 1) & (b == 0)
    is_disulfide = (codes[i] == CYSTEINE) & (codes[j] == CYSTEINE) & (a == SG) & (b == SG)
    return int(((i != j) & ~is_peptide & ~is_disulfide).sum())


def allowed_torsions(backbone: np.ndarray, sequence: str) -> np.ndarray:
    """Returns for each inner residue whether its phi and psi are in the regions that real structures fill."""
    density = np.exp(-ramachandran_energies())
    ranked = -np.sort(-density.reshape(len(density), -1))
    least = ranked[np.arange(len(ranked)), (ranked.cumsum(1) < _ALLOWED * ranked.sum(1, keepdims=True)).sum(1)]
    cells = np.rint(torsions(backbone)[1:-1] * density.shape[1] / (2 * np.pi)).astype(int) % density.shape[1]
    classes = ramachandran_classes(sequence)[1:-1]
    return density[classes, *cells.T] >= least[classes]


def run(options: Namespace) -> None:
    """Prints each set's figures, over all its residues. The models are the first from `fusion`."""
    for set_name in options.sets or ("deep",):
        on_natives = []
        on_models = []
        allowed = []
        peptides = []
        clashes = 0
        residues = 0
        seconds = 0.0
        for case in cases(set_name, options.every):
            model = first_model(case, "fusion")
            sequence = "".join(case.target.sequence[position] for position in model.positions)
            atoms = np.full_like(case.evaluator.native.atoms, np.nan)
            atoms[model.positions] = model.atoms
            on_natives.append(_right_chis(case, _on_native_backbone(case)))
            on_models.append(_right_chis(case, atoms))
            allowed.append(allowed_torsions(model.backbone, sequence))
            peptides.append(_proline_peptides(case, atoms))
            clashes = clashes + overlaps(model.atoms, sequence)
            residues = residues + len(sequence)
            began = time.perf_counter()
            add_side_chains(model.backbone, sequence, (0,), Job())
            seconds += time.perf_counter() - began
        shares = [100 * float(np.concatenate(each).mean()) for each in (on_natives, on_models, allowed)]
        print_row(f"{set_name}: % χ1 right, native and model", *shares[:2])
        print_row("% allowed; overlaps in 100 residues", shares[2], f"{100 * clashes / residues:.2f}")
        is_cis, is_built_cis = np.concatenate(peptides, 1)
        counts = (f"{is_built_cis[own].sum()}/{own.sum()}" for own in (is_cis, ~is_cis))
        print_row("built cis: cis-prolines, trans ones", *counts)
        print_row("seconds for five models of 150", seconds * _TIMED_RESIDUES / residues)
