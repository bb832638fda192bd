"""The distance restraints in NEF and NMR-STAR files, through gemmi."""

import re
from collections.abc import Iterator
from pathlib import Path

import gemmi

from contactscope.formats.restraints.listed import Listed, Site, letter_of
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import quoted, read_lines

_NEF = {
    "id": ("restraint_id",),
    "lower": ("lower_limit",),
    "upper": ("upper_limit", "target_value"),
    "molecule": ("chain_code_{}",),
    "number": ("sequence_code_{}",),
    "residue": ("residue_name_{}",),
    "atom": ("atom_name_{}",),
}
_NMR_STAR = {
    "id": ("ID",),
    "lower": ("Distance_lower_bound_val",),
    "upper": ("Distance_upper_bound_val",),
    "molecule": ("PDB_strand_ID_{}", "Auth_asym_ID_{}", "Entity_assembly_ID_{}"),
    "number": ("PDB_residue_no_{}", "Auth_seq_ID_{}", "Comp_index_ID_{}", "Seq_ID_{}"),
    "residue": ("Comp_ID_{}", "Auth_comp_ID_{}"),
    "atom": ("Atom_ID_{}", "Auth_atom_ID_{}"),
}
_CATEGORIES = {"_nef_distance_restraint.": _NEF, "_Gen_dist_constraint.": _NMR_STAR}
"""For each field, its columns, the most trusted first. {} is the end, 1 or 2."""


def _restraints(table: dict[str, list], fields: dict[str, tuple[str, ...]]) -> Iterator[Listed]:
    """Yields one list's restraints. The rows that share an id are the assignments of one."""

    def column(field: str, end: int = 1) -> list[str]:
        columns = [table[name.format(end)] for name in fields[field] if name.format(end) in table]
        fullest = max(
            columns, key=lambda values: sum(map(bool, values)), default=[""] * len(next(iter(table.values())))
        )
        return [value or "" for value in fullest]

    def sites(end: int) -> Iterator[Site]:
        letters = map(letter_of, column("residue", end))
        return map(Site, column("molecule", end), column("number", end), letters, column("atom", end))

    restraints: dict[str, Listed] = {}
    rows = zip(column("id"), column("lower"), column("upper"), sites(1), sites(2), strict=True)
    for name, lower, upper, first, second in rows:
        restraint = restraints.setdefault(name, Listed([], float(lower or 0), float(upper) if upper else None))
        restraint.pairs.append((first, second))
    return (restraint for restraint in restraints.values() if restraint.upper)


def read_star(path: Path) -> list[Listed]:
    """Returns the restraints of every list that have an upper limit."""
    text = re.sub(r"(?<=\s)\$(?=\S)", "", "\n".join([*read_lines(path, 200), ""]))  # CIF lacks STAR's $references
    try:
        document = gemmi.cif.read_string(text, check_level=0)
        frames = [
            frame for block in document for frame in (block, *(item.frame for item in block)) if frame is not None
        ]
        return [
            restraint
            for frame in frames
            for category, fields in _CATEGORIES.items()
            if (table := frame.get_mmcif_category(category))
            for restraint in _restraints(table, fields)
        ]
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{path} cannot be read: {quoted(str(error), 120)}. Download or export it again.") from error
