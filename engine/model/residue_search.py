"""Reads and writes sets of residues in the user's own numbering, such as "R123, 140-150, GDSGG"."""

import re

import numpy as np
from Bio.Data.IUPACData import protein_letters_3to1

from contactscope.model.target import Target, chain_indices, runs
from contactscope.runtime.errors import InputError

_NAME = "|".join(protein_letters_3to1)
_RESIDUE = rf"({_NAME}|[A-Z])?(-?\d{{1,7}})({_NAME}|[A-Z])?"
_RANGE = re.compile(rf"(?:(\w+):)?{_RESIDUE}(?:[-–](?:\1:)?{_RESIDUE})?", re.IGNORECASE | re.ASCII)
_MOTIF = re.compile(r"(?:(\w+):)?((?:[A-Z.]|\[[A-Z]+\])+)", re.IGNORECASE | re.ASCII)
_INNER_SPACE = re.compile(rf"\s*([-–:])\s+|\b({_NAME})\s+(?=\d)", re.IGNORECASE)


class OutsideProtein(InputError):
    """The protein has no residue with this number."""


def _whole_numbers(target: Target) -> np.ndarray:
    """Returns (L,) the user's numbers without their insertion codes."""
    return np.array([int(re.split(r"(?<=\d)\D", label)[0]) for label in target.numbering])


def _positions(target: Target, span: slice, name: str | None, number: str, suffix: str | None) -> list[int]:
    """Returns where a chain has this number. A suffix is an insertion code, or else a mutation's new residue."""
    labels = target.numbering
    numbered = list[int]()
    for label in (f"{int(number)}{suffix or ''}", *([str(int(number))] if name else [])):
        numbered = numbered or [
            position for position in range(span.start, span.stop) if labels[position].upper() == label.upper()
        ]
    letter = name and protein_letters_3to1.get(name.title(), name.upper())
    matching = [each for each in numbered if letter in (None, target.sequence[each])]
    if numbered and not matching:
        found = target.residue_name(numbered[0])
        raise InputError(f"Residue {labels[numbered[0]]} is {found}, not {letter}. Check the numbering.")
    return matching


def _in_chain(target: Target, span: slice, match: re.Match[str], clips: bool) -> list[int]:
    """Returns the positions of a residue or a range. An end may be a number that the chain skips."""
    first = _positions(target, span, match[2], match[3], match[4])
    if not match[6]:
        return first
    last = _positions(target, span, match[5], match[6], match[7])
    numbers = _whole_numbers(target)[span]
    if not clips and (int(match[3]) < numbers.min() or int(match[6]) > numbers.max()):
        return []
    inside = (span.start + np.flatnonzero((numbers >= int(match[3])) & (numbers <= int(match[6])))).tolist()
    return list(range((first or inside)[0], (last or inside)[-1] + 1)) if inside or (first and last) else []


def _in_range(target: Target, match: re.Match[str], clips: bool) -> list[int]:
    """Returns the positions in the named chain, or in every chain that has them."""
    positions, refusals = list[int](), list[InputError]()
    for chain, span in zip(target.chains, target.chain_spans, strict=True):
        try:
            positions += _in_chain(target, span, match, clips) if match[1] in (None, chain.name) else []
        except InputError as refusal:
            refusals.append(refusal)
    if not positions:
        whole = describe_residues(np.ones(len(target), bool), target)
        raise refusals[0] if refusals else OutsideProtein(f"“{match[0]}” is not within residues {whole}.")
    return positions


def _in_motif(target: Target, chain_name: str | None, motif: str) -> list[int]:
    pattern = re.compile(f"(?=({motif.upper().replace('X', '.')}))")
    positions = list[int]()
    for chain, span in zip(target.chains, target.chain_spans, strict=True):
        if chain_name in (None, chain.name):
            for match in pattern.finditer(target.sequence, span.start, span.stop):
                positions += range(*match.span(1))
    if not positions:
        raise InputError(f"The sequence has no {motif}.")
    return positions


def find_residues(text: str, target: Target, *, clips: bool = False) -> np.ndarray:
    """Returns the (L,) mask of the residues, ranges and motifs that the text lists. In a motif, x is any residue.

    A range that runs past a chain's end is refused, unless `clips`.
    """
    mask = np.zeros(len(target), bool)
    for word in re.findall(r"[^,;\s]+", _INNER_SPACE.sub(r"\1\2", text)):
        if match := _RANGE.fullmatch(word):
            mask[_in_range(target, match, clips)] = True
        elif match := _MOTIF.fullmatch(word):
            mask[_in_motif(target, match[1], match[2])] = True
        else:
            raise InputError(
                f"“{word[:30]}” is no residue, motif or range within one chain. Write them as R123, 120-135 or GxSxG."
            )
    return mask


def describe_residues(mask: np.ndarray, target: Target) -> str:
    """Returns an (L,) mask as ranges in the user's numbering, such as "21-44,172-216", or "B:5-40" in a complex."""
    chains = chain_indices(target.chain_starts, np.arange(len(target)))
    parts = []
    for index, chain in enumerate(target.chains):
        for start, stop in runs(mask & (chains == index)):
            ends = [target.numbering[start], *([target.numbering[stop - 1]] if stop - start > 1 else [])]
            parts.append((f"{chain.name}:" if target.is_complex else "") + "-".join(ends))
    return ",".join(parts)
