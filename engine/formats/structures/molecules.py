"""Tells the protein molecules of a structure apart. A chain id alone does not: simulations give many molecules one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise as consecutive
from typing import NamedTuple

import gemmi
import numpy as np

from contactscope.formats.structures.syntax import Parsed, Residue
from contactscope.model import pairwise
from contactscope.model.alphabet import OTHER_RESIDUE_NAMES
from contactscope.model.geometry import ATOMS, BONDED_CA_DISTANCE, CA, CB, fewest_missing, ideal_cb
from contactscope.model.side_chains import BACKBONE_ATOMS, HEAVY_ATOMS, atom_names
from contactscope.model.structure import Chain, with_unique_ids

_TERMINAL_OXYGENS = ("OXT", "OT2", "OC2")
_OTHER_ATOM_NAMES = {"ICD1": "CD", "MSD": "SE"}  # by amino acid and atom: CHARMM's, and selenomethionine's
_LONGEST_LOOP = 30  # missing residues, for a TER to be taken as a gap in one molecule
_LONGEST_UNNUMBERED_JUMP = 20  # ångströms, for a break that the numbering does not show
_REPEAT = 8  # residues that must come again, for a piece to be another copy


class _AminoAcid(NamedTuple):
    residue: Residue
    letter: str
    number: int
    insertion: str
    ca: gemmi.Position


def standard_letter(name: str) -> str | None:
    """Returns the letter of a residue's name: "X" for an amino acid that has none, and None for anything else."""
    known = gemmi.find_tabulated_residue(name)
    tabulated = (known.one_letter_code.upper().strip() or "X") if known and known.is_amino_acid() else None
    return OTHER_RESIDUE_NAMES.get(name, tabulated)


def _has_coordinates(residue: gemmi.Residue) -> bool:
    """Returns whether it has a CA. Some programs write an unresolved residue with NaN, or all at the origin."""
    ca = residue.find_atom("CA", "*")
    is_at_origin = len(residue) > 1 and not any(atom.pos.length() for atom in residue)
    return bool(ca) and math.isfinite(ca.pos.length()) and not is_at_origin


def _amino_acids(residues: Sequence[Residue]) -> Iterator[_AminoAcid]:
    """Yields those that have a CA. Of two residue types at one place, as in a mixed crystal, the first is taken."""
    previous = None
    for residue in residues:
        atoms = residue.atoms
        place = (residue.chain_id, residue.piece, str(residue.atoms.seqid))
        ca = atoms.find_atom("CA", "*")
        letter = standard_letter(atoms.name) or ("X" if all(atoms.find_atom(name, "*") for name in ATOMS[:3]) else "")
        if (
            _has_coordinates(atoms)
            and letter
            and not (previous and previous[0] == place and previous[1].dist(ca.pos) < 2)
        ):
            previous = place, ca.pos
            yield _AminoAcid(residue, letter, atoms.seqid.num or 0, atoms.seqid.icode, ca.pos)


def _letters(members: Sequence[_AminoAcid]) -> str:
    return "".join(member.letter for member in members)


def _labels(members: Sequence[_AminoAcid]) -> set[tuple[int, str]]:
    return {(member.number, member.insertion) for member in members}


def _stretches(members: Sequence[_AminoAcid]) -> list[list[_AminoAcid]]:
    """Returns the residues cut at every break in the backbone, and wherever a new piece starts its numbers again."""
    stretches = [[members[0]]]
    for before, after in consecutive(members):
        starts_again = before.residue.piece != after.residue.piece and after.number < before.number
        if starts_again or before.ca.dist(after.ca) > BONDED_CA_DISTANCE:
            stretches.append([])
        stretches[-1].append(after)
    return stretches


def _follows_in(full_sequence: str, molecule: Sequence[_AminoAcid], stretch: Sequence[_AminoAcid]) -> bool:
    """Returns whether the stated sequence has the end of the molecule, and after that the start of the stretch."""
    last_stretch = _stretches(molecule[-_REPEAT:])[-1]
    end = _letters(last_stretch)
    start = _letters(stretch[:_REPEAT])
    return len(start) > 3 and end in full_sequence and start in full_sequence.partition(end)[2]


def _continues(molecule: Sequence[_AminoAcid], stretch: Sequence[_AminoAcid], full_sequences: Sequence[str]) -> bool:
    """Returns whether a stretch is more of this molecule, after unresolved residues."""
    last = molecule[-1]
    first = stretch[0]
    distance = last.ca.dist(first.ca)
    numbered_gap = first.number - last.number - 1
    in_one_piece = last.residue.piece == first.residue.piece
    numbers_recur = _labels(molecule) & _labels(stretch)
    gap_is_numbered = numbered_gap >= max(1, fewest_missing(distance))
    if numbers_recur and (not in_one_piece or numbered_gap < -1):
        return False
    if any(_follows_in(sequence, molecule, stretch) for sequence in full_sequences):
        return in_one_piece or gap_is_numbered or distance < _LONGEST_UNNUMBERED_JUMP
    has_ended = any(last.residue.atoms.find_atom(name, "*") for name in _TERMINAL_OXYGENS)
    is_copy = len(stretch) >= _REPEAT and _letters(stretch[:_REPEAT]) in _letters(molecule)
    if has_ended or last.residue.segment != first.residue.segment:
        return False
    if in_one_piece:
        is_strained_bond = fewest_missing(distance) <= 1
        return gap_is_numbered or is_strained_bond or (distance < _LONGEST_UNNUMBERED_JUMP and not is_copy)
    return gap_is_numbered and numbered_gap <= _LONGEST_LOOP and not is_copy and not full_sequences


def _backbone(members: Sequence[_AminoAcid]) -> np.ndarray:
    """Returns (n, 5, 3), from the first of any alternate locations. A missing CB is built, or else is the CA."""
    atoms = [member.residue.atoms.find_atom(name, "*") for member in members for name in ATOMS]
    backbone = np.array([atom.pos.tolist() if atom else [np.nan] * 3 for atom in atoms]).reshape(-1, len(ATOMS), 3)
    backbone[:, CB] = np.where(np.isnan(backbone[:, CB]), ideal_cb(backbone), backbone[:, CB])
    on_ca = np.isnan(backbone[:, CB, 0]) | np.array([member.letter == "G" for member in members])
    backbone[on_ca, CB] = backbone[on_ca, CA]
    return backbone


def _side_chains(members: Sequence[_AminoAcid]) -> np.ndarray:
    """Returns (n, 9, 3) the atoms past CB, from the first of any alternate locations."""
    points = np.full((len(members), HEAVY_ATOMS - BACKBONE_ATOMS, 3), np.nan, np.float32)
    for index, member in enumerate(members):
        for place, name in enumerate(atom_names(member.letter)[BACKBONE_ATOMS:]):
            find = member.residue.atoms.find_atom
            if atom := find(name, "*") or find(_OTHER_ATOM_NAMES.get(member.letter + name, name), "*"):
                points[index, place] = atom.pos.tolist()
    return points


def _own_sequence(resolved: str, full_sequences: Sequence[str]) -> str:
    """Returns the stated sequence that these residues are part of, or nothing."""
    for sequence in full_sequences:
        if resolved in sequence or pairwise.are_one_protein(sequence, resolved):
            return sequence
    return ""


def _chain(members: Sequence[_AminoAcid], full_sequences: Sequence[str]) -> Chain:
    return Chain(
        id=members[0].residue.chain_id,
        sequence=_letters(members),
        numbers=np.array([member.number for member in members]),
        insertions="".join(member.insertion for member in members),
        backbone=_backbone(members),
        b_factors=np.array([member.residue.atoms.find_atom("CA", "*").b_iso for member in members]),
        full_sequence=_own_sequence(_letters(members), full_sequences),
        segment=members[0].residue.segment,
        side_chains=_side_chains(members),
    )


def _molecules(members: Sequence[_AminoAcid], full_sequences: Sequence[str]) -> list[list[_AminoAcid]]:
    """Residues written out of order, as a rebuilt loop often is, are first put in the order of their bonds."""
    first, *stretches = _stretches(members)
    if stretches and len(_labels(members)) == len(members):
        by_number = sorted(members, key=lambda member: (member.number, member.insertion))
        first, *stretches = min([first, *stretches], _stretches(by_number), key=len)
    molecules = [first]
    for stretch in stretches:
        if _continues(molecules[-1], stretch, full_sequences):
            molecules[-1] += stretch
        else:
            molecules.append(stretch)
    return molecules


def protein_molecules(parsed: Parsed) -> tuple[Chain, ...]:
    """Returns each protein molecule, with a unique id. Free amino acids, which are ligands, are left out."""
    by_chain_id: dict[str, list[_AminoAcid]] = {}
    for member in _amino_acids(parsed.residues):
        by_chain_id.setdefault(member.residue.chain_id, []).append(member)
    chains = []
    for chain_id, members in by_chain_id.items():
        stated = [_stated_letters(names) for names in parsed.full_sequences.get(chain_id, ())]
        for molecule in _molecules(members, stated):
            if len(molecule) > 1 or molecule[0].residue.atoms.het_flag != "H":
                chains.append(_chain(molecule, stated))
    # A segment is not needed where the chain id is enough, and in old files it is the entry's code.
    return tuple(
        replace(molecule, segment="") if molecule.id == molecule.file_id else molecule
        for molecule in with_unique_ids(chains)
    )


def _stated_letters(names: Sequence[str]) -> str:
    """Returns a stated sequence in one-letter codes, without the caps on its ends."""
    return "".join(standard_letter(name) or "X" for name in names if name not in ("ACE", "NH2", "NME"))
