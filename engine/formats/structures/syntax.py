"""Parses PDB and mmCIF with gemmi, without letting it merge molecules.

gemmi takes atoms with one chain id and one residue number for one residue, whichever molecule they belong to. So the
atoms are first divided into pieces, within which no atom comes twice, and each residue keeps its piece's number.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gemmi
import numpy as np

from contactscope.formats.kinds import Format, Kind, identify, wrong_kind
from contactscope.model.structure import Assembly, Placement
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import quoted, read_lines

_PREDICTED = re.compile(r"(?im)^(TITLE .*(ALPHAFOLD|ESMFOLD).* PREDICTION|_ma_qa_metric)")
_NMR = re.compile(r"(EXPDTA|_exptl\.method) .*NMR")
_WANTED = "a structure in PDB or mmCIF format"
MODEL_TITLE = "CONTACTSCOPE MODEL"
_AMINO_ACIDS = "ALA|ARG|ASN|ASP|CYS|CYX|GLN|GLU|GLY|HIS|HID|HIE|HIP|ILE|LEU|LYS|MET|PHE|PRO|SER|THR|TRP|TYR|VAL"
_FOUR_LETTER_NAME = re.compile(
    rf"(HIS(?=[ABDEH1])|LYS(?=[HN])|CYS(?=[H12])|ASP(?=H)|GLU(?=H)|ARG(?=N)).|[NC]({_AMINO_ACIDS})"
)
"""GROMACS' names for protonation states, and Amber's for the ends of a chain."""
_NEEDED_COLUMNS = ("Cartn_x", "Cartn_y", "Cartn_z")
_TWIN_COLUMNS = ("atom_id", "comp_id", "asym_id", "seq_id")  # each has a label_ and an auth_ form


class Residue(NamedTuple):
    """A residue of any kind, with its place in the file."""

    atoms: gemmi.Residue
    chain_id: str
    piece: int
    """It changes at TER, at a new segment or `label_asym_id`, and where the numbering starts again."""
    segment: str


class Parsed(NamedTuple):
    """One model of a structure file."""

    residues: list[Residue]
    full_sequences: dict[str, list[list[str]]]
    """By chain id, the residue names of each polymer that SEQRES or `entity_poly_seq` gives it."""
    is_predicted: bool
    assemblies: tuple[Assembly, ...]
    is_folded_here: bool
    crystal: str
    """The cell and the space group, as a PDB file's CRYST1 line; or empty."""


class AtomList(NamedTuple):
    """One model's atoms in the file's order, not yet parsed."""

    names: object
    """Equal for two models that list the same atoms."""
    coordinates: np.ndarray
    """(n, 3) as text."""


class _Parser(NamedTuple):
    """Two ways to read one model."""

    parse: Callable[[], tuple[gemmi.Structure, list[Residue]]]
    list_atoms: Callable[[], AtomList]


class _PieceCounter:
    """Numbers the pieces, given each atom in the file's order."""

    def __init__(self) -> None:
        self.piece = 0
        self._seen: set[Hashable] = set()
        self._residue: Hashable = None
        self._group: Hashable = None

    def end_piece(self) -> None:
        self.piece += 1
        self._seen.clear()

    def add(self, group: Hashable, residue: Hashable, atom: Hashable) -> int:
        if group != self._group or (residue != self._residue and (residue, atom) in self._seen):
            self.end_piece()
        self._group = group
        self._residue = residue
        self._seen.add((residue, atom))
        return self.piece


def _pdb_models(lines: Sequence[str]) -> list[list[str]]:
    """Returns the atom and TER lines of each model. Trajectories may part their frames by END alone.

    A ligand that has been appended to a finished file is no model.
    """
    models: list[list[str]] = [[]]
    for line in lines:
        if line.startswith(("ATOM", "HETATM")) or (line.startswith("TER") and models[-1]):
            models[-1].append(line)
        elif models[-1] and line.startswith(("END", "MODEL")):
            models.append([])
    with_protein = [model for model in models if any(line.startswith("ATOM") and " CA " in line for line in model)]
    return with_protein or models[:1]


def _long_chain_ids(lines: Sequence[str]) -> set[str]:
    """Returns the chain ids of two letters. Their first is in the column that a residue name of four would end in."""
    amino_acids = {line[17:22] for line in lines if re.fullmatch(rf"({_AMINO_ACIDS})\S\S", line[17:22])}
    return {acid[3:] for acid in amino_acids if not _FOUR_LETTER_NAME.fullmatch(acid[:4])}


def _parse_pdb(header: Sequence[str], lines: Sequence[str]) -> tuple[gemmi.Structure, list[Residue]]:
    counter = _PieceCounter()
    long_ids = _long_chain_ids(lines)
    kept = list(header)
    segments = dict[str, tuple[int, str]]()
    for line in lines:
        if line.startswith("TER"):
            counter.end_piece()
            continue
        long_name = line[20:22] not in long_ids and _FOUR_LETTER_NAME.fullmatch(line[17:21])
        if long_name:  # gemmi would take its last letter for the chain id's first
            line = f"{line[:17]}{long_name[1] or long_name[2]} {line[21:]}"
        segment = line[72:76].strip()
        piece = counter.add(segment, (line[20:27], line[17:20]), line[12:17])
        tag = f"{piece % 0x10000:04X}"
        segments[tag] = piece, segment
        # Old files have free text past column 72, so elements and charges are not read.
        kept.append(f"{line[:72].encode('ascii', 'replace').decode():<72}{tag}")
    structure = gemmi.read_pdb_string("\n".join([*kept, ""]))
    chains = structure[0] if len(structure) else ()
    return structure, [
        Residue(residue, chain.name, *segments[residue.segment]) for chain in chains for residue in chain
    ]


def _pdb_atoms(lines: Sequence[str]) -> AtomList:
    text = "".join([line[12:54].ljust(42) for line in lines if line[0] != "T"]).encode("ascii", "replace")
    columns = np.frombuffer(text, [("name", "S15"), ("gap", "S3"), ("point", "S8", 3)])
    return AtomList(columns["name"].tobytes(), columns["point"])


def _pdb_parsers(lines: Sequence[str]) -> list[_Parser]:
    # A file of joined models repeats its header, and a second SEQRES would double the sequence.
    models = _pdb_models(lines)
    opening = lines[: lines.index(models[0][0])] if len(models) > 1 else lines
    header = [line[:72] for line in opening if line.startswith(("SEQRES", "REMARK 350"))]
    return [_Parser(partial(_parse_pdb, header, model), partial(_pdb_atoms, model)) for model in models]


def _atom_columns(all_columns: dict[str, list], rows: Sequence[int]) -> dict[str, list]:
    """Returns these rows of `_atom_site`, with the columns that gemmi needs and small programs leave out."""
    count = len(rows)
    columns = {name: [values[row] for row in rows] for name, values in all_columns.items()}
    for name in _TWIN_COLUMNS:
        either = columns.get(f"label_{name}") or columns.get(f"auth_{name}")
        if not either and name != "asym_id":
            raise ValueError(f"_atom_site has no label_{name}")
        for form in ("label", "auth"):
            columns.setdefault(f"{form}_{name}", either or ["A"] * count)
    if set(columns["auth_seq_id"]) <= {".", "?"}:
        columns["auth_seq_id"] = columns["label_seq_id"]
    if set(columns["auth_seq_id"]) <= {".", "?"}:
        raise ValueError("_atom_site has no residue numbers in label_seq_id or auth_seq_id")
    for name in _NEEDED_COLUMNS:
        if name not in columns:
            raise ValueError(f"_atom_site has no {name}")
    defaults = {"id": "0", "type_symbol": "X", "label_alt_id": ".", "occupancy": "1", "B_iso_or_equiv": "0"}
    return {name: [value] * count for name, value in defaults.items()} | columns


def _mmcif_parsers(lines: Sequence[str]) -> list[_Parser]:
    document = gemmi.cif.read_string("\n".join([*lines, ""]))
    block = next((block for block in document if block.find_mmcif_category("_atom_site.")), document[0])
    columns = block.get_mmcif_category("_atom_site.", raw=True)
    if not columns:
        return [_Parser(lambda: (gemmi.Structure(), []), partial(_pdb_atoms, []))]
    rows_by_model = defaultdict(list)
    for row, model in enumerate(columns.get("pdbx_PDB_model_num") or ["1"] * len(next(iter(columns.values())))):
        rows_by_model[model].append(row)
    return [
        _Parser(partial(_parse_mmcif, block, columns, rows), partial(_mmcif_atoms, columns, rows))
        for rows in rows_by_model.values()
    ]


def _mmcif_atoms(all_columns: dict[str, list], rows: Sequence[int]) -> AtomList:
    needed = {name: values for name, values in all_columns.items() if name.endswith(_TWIN_COLUMNS + _NEEDED_COLUMNS)}
    columns = _atom_columns(needed, rows)
    names = [columns[f"auth_{name}"] for name in _TWIN_COLUMNS]
    return AtomList(names, np.array([columns[name] for name in _NEEDED_COLUMNS], "S").T)


def _parse_mmcif(
    block: gemmi.cif.Block, all_columns: dict[str, list], rows: Sequence[int]
) -> tuple[gemmi.Structure, list[Residue]]:
    columns = _atom_columns(all_columns, rows)
    counter = _PieceCounter()
    chain_ids = ["" if chain_id in ".?" else gemmi.cif.as_string(chain_id) for chain_id in columns["auth_asym_id"]]
    insertions = columns.get("pdbx_PDB_ins_code", ["?"] * len(chain_ids))
    residues = zip(chain_ids, columns["auth_seq_id"], insertions, columns["label_comp_id"], strict=True)
    atoms = zip(columns["label_atom_id"], columns["label_alt_id"], strict=True)
    pieces = map(counter.add, zip(chain_ids, columns["label_asym_id"], strict=True), residues, atoms)
    columns["auth_asym_id"] = [str(piece) for piece in pieces]
    chain_of_piece = dict(zip(columns["auth_asym_id"], chain_ids, strict=True))
    block.set_mmcif_category("_atom_site.", columns, raw=True)
    structure = gemmi.make_structure_from_block(block)
    _fill_sequences(structure, block)
    chains = structure[0] if len(structure) else ()
    return structure, [
        Residue(residue, chain_of_piece[chain.name], int(chain.name), "") for chain in chains for residue in chain
    ]


def _fill_sequences(structure: gemmi.Structure, block: gemmi.cif.Block) -> None:
    """Gives each entity that has no `entity_poly_seq` the one-letter sequence of its `entity_poly`."""
    for name, letters in block.find("_entity_poly.", ["entity_id", "pdbx_seq_one_letter_code_can"]):
        entity = structure.get_entity(name)
        if entity and not entity.full_sequence:
            codes = re.sub(r"[^A-Z]", "", gemmi.cif.as_string(letters))
            entity.full_sequence = [gemmi.expand_one_letter(code, gemmi.ResidueKind.AA) or "UNK" for code in codes]


def _full_sequences(structure: gemmi.Structure, residues: Sequence[Residue]) -> dict[str, list[list[str]]]:
    """gemmi names an entity of a PDB file after its chain. One of an mmCIF file lists its subchains."""
    sequences: dict[str, list[list[str]]] = {}
    for chain_id, subchain in dict.fromkeys((residue.chain_id, residue.atoms.subchain) for residue in residues):
        for entity in structure.entities:
            if entity.full_sequence and (subchain in entity.subchains if subchain else entity.name == chain_id):
                sequences.setdefault(chain_id, []).append(list(map(gemmi.Entity.first_mon, entity.full_sequence)))
    return sequences


def _assemblies(structure: gemmi.Structure, residues: Sequence[Residue]) -> tuple[Assembly, ...]:
    """Returns the stated assemblies. A PDB file's name chains, and an mmCIF file's name subchains."""
    chain_ids = {residue.atoms.subchain: residue.chain_id for residue in residues if residue.atoms.find_atom("CA", "*")}
    assemblies = []
    for assembly in structure.assemblies:
        placements = []
        for generator in assembly.generators:
            names = [
                *generator.chains,
                *(chain_ids[subchain] for subchain in generator.subchains if subchain in chain_ids),
            ]
            for operator in generator.operators:
                matrix = np.column_stack([operator.transform.mat.tolist(), operator.transform.vec.tolist()])
                placements += [Placement(name, tuple(matrix.ravel().tolist())) for name in names]
        assemblies.append(tuple(dict.fromkeys(placements)))
    return tuple(assemblies)


def _crystal_record(structure: gemmi.Structure) -> str:
    empty = gemmi.Structure()
    empty.cell = structure.cell
    empty.spacegroup_hm = structure.spacegroup_hm
    return empty.make_pdb_string()


def _cell_line(lines: Sequence[str]) -> str:
    return next((line[:70] for line in lines if line.startswith("CRYST1")), "")


class StructureFile:
    """A PDB or mmCIF file. Each of its models is parsed when it is asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._type = identify(path)
        if self._type.kind != Kind.STRUCTURE and self._type.format not in (Format.BARE, Format.TABLE):
            raise wrong_kind(path, self._type, _WANTED)
        lines = [line for line in read_lines(path, 400) if line]
        with self._reporting():
            self._parsers = (_mmcif_parsers if self._type.format == Format.MMCIF else _pdb_parsers)(lines)
        header = [line for line in lines if not line.startswith(("ATOM", "HETATM"))]
        self._is_empty = not lines
        self._is_predicted = any(map(_PREDICTED.match, header))
        self._is_folded_here = any(
            MODEL_TITLE in line for line in header if line.startswith(("TITLE", "_struct.title"))
        )
        self._crystal = _cell_line(header)
        self.is_nmr = any(map(_NMR.match, header))
        """Whether it says that it was solved by NMR."""

    def __len__(self) -> int:
        return len(self._parsers)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, RuntimeError) as error:
            cause = quoted(str(error), 120)
            raise InputError(
                f"{self.path} cannot be read as {self._type.format}: {cause}. Download or export it again."
            ) from error

    def atom_list(self, index: int) -> AtomList:
        """Returns one model's atoms, many times faster than `model`."""
        with self._reporting():
            return self._parsers[index].list_atoms()

    def model(self, index: int = 0) -> Parsed:
        """Returns one model, counted from 0 in the file's order."""
        with self._reporting():
            structure, residues = self._parsers[index].parse()
        if not residues and self._type.kind != Kind.STRUCTURE and not self._is_empty:
            raise wrong_kind(self.path, self._type, _WANTED)
        has_cell = self._type.format == Format.MMCIF and structure.cell.is_crystal()
        return Parsed(
            residues,
            _full_sequences(structure, residues),
            self._is_predicted,
            _assemblies(structure, residues),
            self._is_folded_here,
            _cell_line(_crystal_record(structure).splitlines()) if has_cell else self._crystal,
        )
