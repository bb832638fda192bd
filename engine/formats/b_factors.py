"""A user's structure with a value for each residue in its B-factor column."""

from pathlib import Path

import gemmi
import numpy as np

from engine.formats.structure_syntax import parse_structure

_PDB_CHAIN_ID, _PDB_RESIDUE_NAME, _PDB_ATOMS = 1, 3, 99_999  # the most that a PDB file holds


def with_b_factors(path: Path, ca_atoms: np.ndarray, values: np.ndarray) -> gemmi.Structure:
    """Returns every atom of the file's first model. Residues are known by their CA, (n, 3); all others get 0."""
    by_place = dict(zip(map(tuple, ca_atoms.round(2).tolist()), values.tolist(), strict=True))
    model = gemmi.Model(1)
    for residue in parse_structure(path).residues:
        ca = residue.atoms.find_atom("CA", "*")
        value = by_place.get(tuple(np.round(ca.pos.tolist(), 2).tolist()), 0) if ca else 0
        if not len(model) or model[-1].name != residue.chain_id:
            model.add_chain(gemmi.Chain(residue.chain_id))
        copy = model[-1].add_residue(residue.atoms)
        copy.segment, copy.subchain = residue.segment, ""
        for atom in copy:
            atom.b_iso, atom.aniso = round(value, 2), gemmi.SMat33f(0, 0, 0, 0, 0, 0)
    structure = gemmi.Structure()
    structure.name = "support"
    structure.add_model(model)
    structure.setup_entities()
    return structure


def format_structure(structure: gemmi.Structure) -> tuple[str, str]:
    """Returns the suffix and the text of a PDB file; or of an mmCIF file, if the structure does not fit that."""
    model = structure[0]
    fits = all(len(chain.name) <= _PDB_CHAIN_ID for chain in model) and model.count_atom_sites() <= _PDB_ATOMS
    if fits and all(len(residue.name) <= _PDB_RESIDUE_NAME for chain in model for residue in chain):
        return ".pdb", structure.make_pdb_string(gemmi.PdbWriteOptions(cryst1_record=False))
    return ".cif", structure.make_mmcif_document().as_string()
