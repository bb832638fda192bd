"""Restraints as a file lists them, before they are placed on a protein."""

from typing import NamedTuple

import gemmi

from contactscope.model.alphabet import OTHER_RESIDUE_NAMES


class Site(NamedTuple):
    """One end of a restraint."""

    molecule: str
    """The file's name for the protein, the chain or the segment. It may be empty."""
    number: str
    """With any insertion code."""
    letter: str
    """The amino acid; empty if the file does not say."""
    atom: str
    """As `atoms_named` takes it."""


class Listed(NamedTuple):
    """A restraint. Any of its pairs of sites may meet it."""

    pairs: list[tuple[Site, Site]]
    lower: float = 0.0
    upper: float | None = None
    """Ångströms. None for a cross-link whose file does not say."""


def letter_of(residue_name: str) -> str:
    """Returns the amino acid of a name such as "LYS+", "HIST" or "cPRO"; "X" for anything else; or "" for no name."""
    if not residue_name:
        return ""
    name = residue_name.removeprefix("c").upper()[:3]
    known = gemmi.find_tabulated_residue(name)
    letter = known.one_letter_code.upper().strip() if known and known.is_amino_acid() else ""
    return OTHER_RESIDUE_NAMES.get(name, letter or "X")
