"""PyMOL and ChimeraX scripts that draw contacts on an open structure. No text of the user's goes into them."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Atom(NamedTuple):
    chain: str
    residue: str
    """Its number, with any insertion code."""
    name: str


class Link(NamedTuple):
    first: Atom
    second: Atom
    group: str
    """A key of `_COLOURS`."""


_COLOURS = {"predicted": "0072B2", "correct": "0072B2", "wrong": "D55E00"}
_OPENING = "# Contacts from ContactScope. Open {} first, then run this script."


def _plain(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]", "", text)


def format_pymol(links: Sequence[Link], structure: str) -> str:
    def select(atom: Atom) -> str:
        residue = _plain(atom.residue).replace("-", "\\-")
        return f'first (chain "{_plain(atom.chain)}" and resi {residue} and name {atom.name})'

    lines = [_OPENING.format(structure), "show cartoon"]
    lines += [f"distance contacts_{link.group}, {select(link.first)}, {select(link.second)}" for link in links]
    for group in sorted({link.group for link in links}):
        lines += [f"color 0x{_COLOURS[group]}, contacts_{group}", f"hide labels, contacts_{group}"]
    return "\n".join([*lines, "set dash_gap, 0", ""])


def format_chimerax(links: Sequence[Link], structure: str) -> str:
    def select(atom: Atom) -> str:
        chain = f"/{_plain(atom.chain)}" if _plain(atom.chain) else ""
        return f"#1{chain}:{_plain(atom.residue)}@{atom.name}"

    lines = [_OPENING.format(structure), "cartoon #1", "show #1@CA,CB atoms"]
    for link in links:
        lines.append(
            f"pbond {select(link.first)} {select(link.second)} name {link.group} color #{_COLOURS[link.group]} dashes 0"
        )
    return "\n".join([*lines, ""])
