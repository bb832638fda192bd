"""Structures: PDB and mmCIF, through gemmi."""

import re
from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np

from engine.formats.molecules import protein_molecules
from engine.formats.pipes import is_pipe
from engine.formats.structure_syntax import Parsed, parse_structure
from engine.model.geometry import ATOMS, CA, CB
from engine.model.structure import Chain, Model, Role, Structure
from engine.model.target import Target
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
    if parsed.is_folded_here:
        return Structure(name, chains, Role.PREDICTED, is_folded_here=True)
    if parsed.is_predicted:
        return Structure(name, tuple(map(_in_percent, chains)), Role.PREDICTED)
    return Structure(name, chains, assemblies=parsed.assemblies)


def read_structure(path: Path) -> Structure:
    """Returns the first model, with the first of any alternate locations."""
    return structure_from(parse_structure(path), path)


def _residue(name: str, label: str, atoms: np.ndarray, confidence: float) -> gemmi.Residue:
    residue = gemmi.Residue()
    residue.name, residue.seqid, residue.het_flag = name, gemmi.SeqId(label), "A"
    residue.entity_type = gemmi.EntityType.Polymer
    for atom_name, point in zip(ATOMS[:CB] if name == "GLY" else ATOMS, atoms, strict=False):
        if np.isnan(point).any() or (atom_name == "CB" and np.array_equal(point, atoms[CA])):
            continue
        atom = gemmi.Atom()
        atom.name, atom.element, atom.pos = atom_name, gemmi.Element(atom_name[0]), gemmi.Position(*point)
        atom.occ, atom.b_iso = 1, round(confidence, 2)
        residue.add_atom(atom)
    return residue


def model_label(target: Target, position: int) -> tuple[str, str]:
    """Returns a position's chain and number in a model: the user's, but A for a name that no PDB file can hold."""
    name = target.chain_at(position).name
    return name if re.fullmatch("[A-Za-z0-9]", name) else "A", target.numbering[position]


def format_model(model: Model, target: Target, as_mmcif: bool = False, title: str = "") -> str:
    """Returns the model's file, numbered as `model_label` says, with the confidence as the B-factor."""
    kind = gemmi.ResidueKind.AA
    names = [_UNUSUAL_NAMES.get(letter) or gemmi.expand_one_letter(letter, kind) for letter in target.sequence]
    structure, spans = gemmi.Structure(), list[slice]()
    structure.name = "model"
    if title:
        structure.info["_struct.title"] = title
    structure.add_model(gemmi.Model(1))
    for span in target.chain_spans:
        chain = gemmi.Chain(model_label(target, span.start)[0])
        for position, atoms, confidence in zip(model.positions.tolist(), model.backbone, model.confidence, strict=True):
            if span.start <= position < span.stop:
                residue = _residue(names[position], model_label(target, position)[1], atoms, float(confidence))
                residue.label_seq = position - span.start + 1
                chain.add_residue(residue)
        if len(chain):
            structure[0].add_chain(chain)
            spans.append(span)
    structure.setup_entities()
    for entity, span in zip(structure.entities, spans, strict=True):
        entity.full_sequence = names[span]
    if as_mmcif:
        return structure.make_mmcif_document().as_string()
    return structure.make_pdb_string(gemmi.PdbWriteOptions(cryst1_record=False))
