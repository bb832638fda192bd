"""Structures: PDB and mmCIF, through gemmi."""

from pathlib import Path

import gemmi
import numpy as np

from engine.formats.files import read_lines
from engine.model.geometry import ATOMS, CA, CB, ideal_cb
from engine.model.structure import Chain, Model, Structure
from engine.runtime.errors import InputError

_FORCE_FIELD_NAMES = {
    **dict.fromkeys(["HID", "HIE", "HIP", "HSD", "HSE", "HSP"], "H"),
    **{"CYX": "C", "CYM": "C", "ASH": "D", "GLH": "E", "LYN": "K", "LSN": "K", "ARN": "R", "MSE": "M"},
}
_UNUSUAL_NAMES = {"B": "ASX", "Z": "GLX", "U": "SEC", "O": "PYL", "J": "UNK", "X": "UNK"}


def _letter(residue: gemmi.Residue) -> str | None:
    """None for anything but an amino acid."""
    if residue.name in _FORCE_FIELD_NAMES:
        return _FORCE_FIELD_NAMES[residue.name]
    known = gemmi.find_tabulated_residue(residue.name)
    if known and known.is_amino_acid():
        return known.one_letter_code.upper().strip() or "X"
    return "X" if all(residue.find_atom(name, "*") for name in ATOMS[:3]) else None


def _chain(chain: gemmi.Chain) -> Chain | None:
    residues = [(each, letter) for each in chain if each.find_atom("CA", "*") and (letter := _letter(each))]
    if not residues:
        return None
    backbone = np.array(
        [
            [atom.pos.tolist() if (atom := residue.find_atom(name, "*")) else [np.nan] * 3 for name in ATOMS]
            for residue, _ in residues
        ]
    )
    sequence = "".join(letter for _, letter in residues)
    backbone[:, CB] = np.where(np.isnan(backbone[:, CB]), ideal_cb(backbone), backbone[:, CB])
    on_ca = np.isnan(backbone[:, CB, 0]) | (np.array(list(sequence)) == "G")
    backbone[on_ca, CB] = backbone[on_ca, CA]
    numbers = np.array([residue.seqid.num or 0 for residue, _ in residues])
    insertions = "".join(residue.seqid.icode for residue, _ in residues)
    b_factors = np.array([residue.find_atom("CA", "*").b_iso for residue, _ in residues])
    return Chain(chain.name, sequence, numbers, insertions, backbone, b_factors)


def read_structure(path: Path) -> Structure:
    """Returns the first model, with the first of any alternate locations."""
    lines = [line for line in read_lines(path, 400) if line]
    text = "\n".join(lines) + "\n"
    try:
        if next((line for line in lines if not line.startswith("#")), "").lstrip().startswith("data_"):
            structure = gemmi.make_structure_from_block(gemmi.cif.read_string(text)[0])
        else:
            structure = gemmi.read_pdb_string(text, max_line_length=72)  # old files have free text past it
    except (ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path} cannot be read as PDB or mmCIF ({cause}). Download it again.") from error
    structure.merge_chain_parts()
    structure.remove_alternative_conformations()
    chains = tuple(filter(None, map(_chain, structure[0]))) if len(structure) else ()
    if not chains:
        raise InputError(f"{path} has no protein atoms. Give a structure in PDB or mmCIF format.")
    return Structure(path.name, chains)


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
