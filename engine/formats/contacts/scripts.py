"""PyMOL and ChimeraX scripts that draw contacts on an open structure. No text of the user's goes into them."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Atom(NamedTuple):
    """An atom, as the structure's file names it."""

    chain: str
    residue: str
    """Its number, with any insertion code."""
    name: str
    segment: str = ""
    """Where the chain id alone does not tell the molecule."""


class Link(NamedTuple):
    """A line to draw between two atoms."""

    first: Atom
    second: Atom
    group: str
    """A key of `_COLOURS`."""


_COLOURS = {"predicted": "0072B2", "correct": "0072B2", "wrong": "D55E00"}
_OPENING = "# Contacts from ContactScope. Open {} first, then run this script."


def _sanitised(text: str) -> str:
    """Returns only the letters, digits, hyphens, underscores and dots, so that a name cannot become a command."""
    return re.sub(r"[^A-Za-z0-9_.-]", "", text)


def format_pymol(links: Sequence[Link], structure: str) -> str:
    """Returns a PyMOL script that draws the links. Its first line tells the user to open `structure`."""

    def select(atom: Atom) -> str:
        residue = _sanitised(atom.residue).replace("-", "\\-")
        segment = f'segi "{_sanitised(atom.segment)}" and ' if atom.segment else ""
        return f'first ({segment}chain "{_sanitised(atom.chain)}" and resi {residue} and name {atom.name})'

    lines = [_OPENING.format(structure), "show cartoon"]
    lines += [f"distance contacts_{link.group}, {select(link.first)}, {select(link.second)}" for link in links]
    for group in sorted({link.group for link in links}):
        lines += [f"color 0x{_COLOURS[group]}, contacts_{group}", f"hide labels, contacts_{group}"]
    return "\n".join([*lines, "set dash_gap, 0", ""])


def format_chimerax(links: Sequence[Link], structure: str) -> str:
    """Returns a ChimeraX script that draws the links. Its first line tells the user to open `structure`."""

    def select(atom: Atom) -> str:
        chain = _sanitised(atom.chain)
        residue_and_name = f":{_sanitised(atom.residue)}@{atom.name}"
        if chain and not chain.isalnum():  # "/A-2" would be a range of chains
            return f'(#1{residue_and_name} & ::chain_id=="{chain}")'
        return f"#1/{chain}{residue_and_name}" if chain else f"#1{residue_and_name}"

    lines = [_OPENING.format(structure), "cartoon #1", "show #1@CA,CB atoms"]
    for link in links:
        first, second = select(link.first), select(link.second)
        atoms = f"{first} | {second}" if "(" in first + second else f"{first} {second}"
        lines.append(f"pbond {atoms} name {link.group} color #{_COLOURS[link.group]} dashes 0")
    return "\n".join([*lines, ""])
