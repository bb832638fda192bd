"""Restraints as a file lists them, before they are placed on a protein."""

from typing import NamedTuple

from contactscope.formats.structures.molecules import standard_letter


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
    return standard_letter(residue_name.removeprefix("c").upper()[:3]) or "X"
