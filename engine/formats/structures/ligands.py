"""Finds what a structure has beside its proteins and its water."""

from collections.abc import Sequence

import gemmi
import numpy as np

from contactscope.formats.structures.syntax import Parsed
from contactscope.model.geometry import CA
from contactscope.model.structure import Chain, Ligand

_WATERS = frozenset(("HOH", "DOD", "WAT", "H2O", "SOL", "TIP", "TIP3", "SPC", "T3P", "T4P"))
_MOST_ATOMS = 20_000  # a simulated membrane has far more
_REACH = 15  # ångströms around the proteins' box


def _heavy_atoms(residue: gemmi.Residue) -> list[gemmi.Atom]:
    """Returns the first of each atom's alternate locations."""
    return [atom for atom in residue.first_conformer() if not atom.is_hydrogen() and np.isfinite(atom.pos.length())]


def ligands_of(parsed: Parsed, chains: Sequence[Chain]) -> tuple[Ligand, ...]:
    """Returns the residues near these proteins that are no part of them, in the file's order."""
    in_proteins = {(chain.file_id, number) for chain in chains for number in chain.numbers.tolist()}
    trace = np.concatenate([chain.backbone[:, CA] for chain in chains])
    low = trace.min(0) - _REACH
    high = trace.max(0) + _REACH
    ligands = []
    atom_count = 0
    for residue, chain_id, *_ in parsed.residues:
        if residue.name in _WATERS:
            continue
        is_amino_acid = residue.find_atom("N", "*") and residue.find_atom("CA", "*")
        is_stub = residue.het_flag != "H" and gemmi.find_tabulated_residue(residue.name).is_amino_acid()
        if is_stub or (is_amino_acid and (chain_id, residue.seqid.num) in in_proteins):
            continue
        atoms = _heavy_atoms(residue)
        points = np.array([atom.pos.tolist() for atom in atoms], np.float32).reshape(-1, 3)
        if ((points > low) & (points < high)).all(1).any():
            elements = tuple(atom.element.name for atom in atoms)
            ligands.append(Ligand(f"{residue.name} {chain_id}:{residue.seqid}", elements, points))
            atom_count += len(atoms)
        if atom_count > _MOST_ATOMS:
            break
    return tuple(ligands)
