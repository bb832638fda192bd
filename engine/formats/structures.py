"""Structures: PDB and mmCIF, through gemmi."""

from dataclasses import replace
from pathlib import Path

import gemmi

from engine.formats.molecules import protein_molecules
from engine.formats.pipes import is_pipe
from engine.formats.structure_syntax import Parsed, parse_structure
from engine.model.geometry import ATOMS, CB
from engine.model.structure import Chain, Model, Role, Structure
from engine.runtime.errors import InputError

_UNUSUAL_NAMES = {"B": "ASX", "Z": "GLX", "U": "SEC", "O": "PYL", "J": "UNK", "X": "UNK"}


def _in_percent(chain: Chain) -> Chain:
    """Returns a predicted chain with its pLDDT from 0 to 100. Some programs write it from 0 to 1."""
    assert chain.b_factors is not None
    return replace(chain, b_factors=100 * chain.b_factors) if chain.b_factors.max() <= 1 else chain


def structure_from(parsed: Parsed, path: Path) -> Structure:
    """Returns the protein molecules of a parsed file, named after it."""
    chains, name = protein_molecules(parsed), "input" if is_pipe(path) else path.name
    if not chains:
        raise InputError(f"{path} has no protein atoms. Give a structure in PDB or mmCIF format.")
    if parsed.is_predicted:
        return Structure(name, tuple(map(_in_percent, chains)), Role.PREDICTED)
    return Structure(name, chains)


def read_structure(path: Path) -> Structure:
    """Returns the first model, with the first of any alternate locations."""
    return structure_from(parse_structure(path), path)


def format_model(model: Model, sequence: str, as_mmcif: bool = False) -> str:
    """Returns the model's file: chain A, numbered like the sequence, with the confidence as the B-factor."""
    chain, kind = gemmi.Chain("A"), gemmi.ResidueKind.AA
    names = [_UNUSUAL_NAMES.get(letter) or gemmi.expand_one_letter(letter, kind) for letter in sequence]
    for position, atoms, confidence in zip(model.positions.tolist(), model.backbone, model.confidence, strict=True):
        residue = gemmi.Residue()
        residue.name, residue.seqid, residue.het_flag = names[position], gemmi.SeqId(position + 1, " "), "A"
        residue.entity_type, residue.label_seq = gemmi.EntityType.Polymer, position + 1
        for name, point in zip(ATOMS[:CB] if residue.name == "GLY" else ATOMS, atoms, strict=False):
            atom = gemmi.Atom()
            atom.name, atom.element, atom.pos = name, gemmi.Element(name[0]), gemmi.Position(*point)
            atom.occ, atom.b_iso = 1, round(float(confidence), 2)
            residue.add_atom(atom)
        chain.add_residue(residue)
    structure = gemmi.Structure()
    structure.name = "model"
    structure.add_model(gemmi.Model(1)).add_chain(chain)
    structure.setup_entities()
    structure.entities[0].full_sequence = names
    if as_mmcif:
        return structure.make_mmcif_document().as_string()
    return structure.make_pdb_string(gemmi.PdbWriteOptions(cryst1_record=False))
