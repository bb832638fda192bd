"""A user's structure with a value for each residue in its B-factor column."""

from collections.abc import Sequence
from contextlib import suppress

import gemmi
import numpy as np

from contactscope.formats.structures.syntax import Parsed

_PDB_CHAIN_ID, _PDB_RESIDUE_NAME, _PDB_ATOMS = 1, 3, 99_999  # the most that a PDB file holds


def _labelled_model(parsed: Parsed, number: int, by_place: dict[tuple[float, ...], float]) -> gemmi.Model:
    by_label = dict[tuple[str, int, str], float]()
    model = gemmi.Model(number)
    for residue in parsed.residues:
        ca = residue.atoms.find_atom("CA", "*")
        label = (residue.chain_id, residue.piece, str(residue.atoms.seqid))
        if ca and (place := tuple(np.round(ca.pos.tolist(), 2).tolist())) in by_place:
            by_label[label] = by_place[place]
        value = by_label.get(label, 0) if ca else 0  # a second residue type at one place shares the first's
        if not len(model) or model[-1].name != residue.chain_id:
            model.add_chain(gemmi.Chain(residue.chain_id))
        copy = model[-1].add_residue(residue.atoms)
        copy.segment = residue.segment
        copy.subchain = ""
        for atom in copy:
            atom.b_iso = round(value, 2)
            atom.aniso = gemmi.SMat33f(0, 0, 0, 0, 0, 0)
    return model


def with_b_factors(models: Sequence[Parsed], ca_atoms: np.ndarray, values: np.ndarray) -> gemmi.Structure:
    """Returns every atom of these models. Residues are known by their CA, (n, 3); all others get 0."""
    by_place = dict(zip(map(tuple, ca_atoms.round(2).tolist()), values.tolist(), strict=True))
    structure = gemmi.Structure()
    structure.name = "support"
    for number, parsed in enumerate(models, 1):
        structure.add_model(_labelled_model(parsed, number, by_place))
    with suppress(RuntimeError, ValueError):  # an impossible cell
        crystal = gemmi.read_pdb_string(models[0].crystal + "\n")
        structure.cell = crystal.cell
        structure.spacegroup_hm = crystal.spacegroup_hm
    structure.setup_entities()
    return structure


def format_structure(structure: gemmi.Structure) -> tuple[str, str]:
    """Returns the suffix and the text of a PDB file; or of an mmCIF file, if the structure does not fit that."""
    model = structure[0]
    fits = all(len(chain.name) <= _PDB_CHAIN_ID for chain in model) and model.count_atom_sites() <= _PDB_ATOMS
    if fits and all(len(residue.name) <= _PDB_RESIDUE_NAME for chain in model for residue in chain):
        return ".pdb", structure.make_pdb_string(gemmi.PdbWriteOptions(cryst1_record=structure.cell.is_crystal()))
    return ".cif", structure.make_mmcif_document().as_string()
