"""A model as a gemmi structure: its atoms in the user's numbering, its secondary structure and its unusual bonds."""

import re

import gemmi
import numpy as np

from contactscope.model.geometry import BONDED_CA_DISTANCE, CA, CB, C, N, O, dihedral
from contactscope.model.secondary_structure import helices, hydrogen_bonds, strand_pairs
from contactscope.model.side_chains import atom_names, disulfides
from contactscope.model.structure import Model
from contactscope.model.target import Target

_UNUSUAL_NAMES = {"B": "ASX", "Z": "GLX", "U": "SEC", "O": "PYL", "J": "UNK", "X": "UNK"}


def residue_name(letter: str) -> str:
    """Returns an amino acid's three letters."""
    return _UNUSUAL_NAMES.get(letter) or gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)


def model_label(target: Target, position: int) -> tuple[str, str]:
    """Returns a position's chain and number in a model: the user's, but A for a name that no PDB file can hold."""
    name = target.chain_at(position).name
    return name if re.fullmatch("[A-Za-z0-9]", name) else "A", target.numbering[position]


def residue_id(label: str) -> gemmi.SeqId:
    """Returns a number such as "184A". Gemmi's own parser would put the insertion code in lower case."""
    return gemmi.SeqId(int(label[:-1]), label[-1]) if label[-1].isalpha() else gemmi.SeqId(label)


def _add_atom(residue: gemmi.Residue, name: str, point: np.ndarray, b_factor: float, occupancy: float) -> None:
    atom = gemmi.Atom()
    atom.name = name
    atom.element = gemmi.Element(name[0])
    atom.pos = gemmi.Position(*point)
    atom.occ = occupancy
    atom.b_iso = round(float(b_factor), 2)
    residue.add_atom(atom)


def _terminal_oxygen(atoms: np.ndarray) -> np.ndarray:
    """Returns OXT, which is O turned half way round the bond from CA to C."""
    axis, to_oxygen = atoms[C] - atoms[CA], atoms[O] - atoms[C]
    return atoms[C] + 2 * axis * (axis @ to_oxygen) / (axis @ axis) - to_oxygen


def model_chain(name: str, model: Model, target: Target, members: np.ndarray, b_factors: np.ndarray) -> gemmi.Chain:
    """Returns these of the model's residues, given by index, with (n,) B-factors. Unplaced ones have no occupancy."""
    chain = gemmi.Chain(name)
    all_atoms = model.atoms
    starts = np.array(target.chain_starts)
    ends = {*(starts - 1).tolist(), int(model.positions[-1])}
    for index in members:
        position = int(model.positions[index])
        atoms = all_atoms[index]
        residue = gemmi.Residue()
        residue.name, residue.seqid = residue_name(target.sequence[position]), residue_id(target.numbering[position])
        residue.het_flag = "A"
        residue.entity_type = gemmi.EntityType.Polymer
        residue.label_seq = position - int(starts[starts <= position][-1]) + 1
        points = dict(zip(atom_names(target.sequence[position]), atoms, strict=False))
        if np.array_equal(atoms[CB], atoms[CA]):
            points.pop("CB", None)
        if position in ends and model.side_chains is not None:
            points["OXT"] = _terminal_oxygen(atoms)
        for atom_name, point in points.items():
            if np.isfinite(point).all():
                _add_atom(residue, atom_name, point, b_factors[index], 1 - int(model.unplaced[index]))
        chain.add_residue(residue)
    return chain


def model_structure(model: Model, target: Target, title: str) -> gemmi.Structure:
    """Returns the model's chains and their sequences, with the confidence as the B-factor."""
    structure = gemmi.Structure()
    structure.name = "model"
    if title:
        structure.info["_struct.title"] = title
    structure.add_model(gemmi.Model(1))
    for number, span in enumerate(target.chain_spans):
        members = np.flatnonzero((model.positions >= span.start) & (model.positions < span.stop))
        if len(members):
            chain = model_chain(model_label(target, span.start)[0], model, target, members, model.confidence)
            entity = gemmi.Entity(str(number + 1))
            entity.entity_type = gemmi.EntityType.Polymer
            entity.polymer_type = gemmi.PolymerType.PeptideL
            entity.subchains = [chain.name]
            entity.full_sequence = list(map(residue_name, target.sequence[span]))
            for residue in chain:
                residue.subchain = chain.name
            structure[0].add_chain(chain)
            structure.entities.append(entity)
    structure.deduplicate_entities()
    return structure


def annotate(structure: gemmi.Structure, model: Model, target: Target) -> None:
    """Adds the helices, strands, disulfides and cis peptides of a model whose backbone is whole.

    A stretch that is not placed gets no helix and no strand.
    """
    sequence = "".join(target.sequence[position] for position in model.positions)
    backbone = model.backbone

    def address(index: int, atom: str = "") -> gemmi.AtomAddress:
        chain, number = model_label(target, int(model.positions[index]))
        return gemmi.AtomAddress(chain, residue_id(number), residue_name(sequence[index]), atom)

    bonds = {(i, j) for i, j in hydrogen_bonds(backbone, sequence) if not model.unplaced[[i, j]].any()}
    for span in helices(bonds, len(sequence)):
        helix = gemmi.Helix()
        helix.start = address(span[0])
        helix.end = address(span[-1])
        helix.length = len(span)
        helix.pdb_helix_class = gemmi.Helix.HelixClass.RAlpha
        structure.helices.append(helix)
    for number, (first, second, is_parallel) in enumerate(strand_pairs(bonds), 1):
        sheet = gemmi.Sheet(str(number))
        for name, span, sense in (("1", first, 0), ("2", second, 1 if is_parallel else -1)):
            strand = gemmi.Sheet.Strand()
            strand.name = name
            strand.start = address(span[0])
            strand.end = address(span[-1])
            strand.sense = sense
            sheet.strands.append(strand)
        structure.sheets.append(sheet)
    for number, (i, j) in enumerate(disulfides(model.atoms, sequence).tolist(), 1):
        bond = gemmi.Connection()
        bond.name = f"disulf{number}"
        bond.type = gemmi.ConnectionType.Disulf
        bond.asu = gemmi.Asu.Same
        bond.partner1, bond.partner2 = address(i, "SG"), address(j, "SG")
        structure.connections.append(bond)
    omegas = np.degrees(dihedral(backbone[:-1, CA], backbone[:-1, C], backbone[1:, N], backbone[1:, CA]))
    is_bonded = np.linalg.norm(backbone[:-1, C] - backbone[1:, N], axis=1) < BONDED_CA_DISTANCE / 2
    for index in np.flatnonzero(is_bonded & (np.abs(omegas) < 90)).tolist():
        peptide = gemmi.CisPep()
        peptide.partner_c = address(index)
        peptide.partner_n = address(index + 1)
        peptide.model_num = 1
        peptide.reported_angle = round(float(omegas[index]), 2)
        structure.cispeps.append(peptide)
