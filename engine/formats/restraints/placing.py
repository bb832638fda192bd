"""Finds the chain and the numbering that each of a file's molecules has in a protein.

A file seldom names its molecules as a structure does. Their residues tell: those that it spells, those that have the
atoms that it names, or the lysines that cross-linkers bind.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from contactscope.formats.restraints.listed import Site
from contactscope.model.alphabet import AMINO_ACIDS
from contactscope.model.hydrogens import atoms_named
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError

_FITTING_SHARE = 0.9  # of the sites, where the chain and the numbering are right
# Log odds against chance that the residues must give,
_TO_CHOOSE_A_CHAIN = 7.0
_TO_SHIFT = 14.0  # and to change the numbers, of which there are a thousand ways
_FOR_BEING_THERE = 0.01  # settles ties


class Place(NamedTuple):
    """Where a file's molecule lies."""

    chain: int | None
    """None if its numbers run through all the chains."""
    positions: dict[str, int]
    """By the target's number."""
    offset: int = 0
    """What is added to the file's numbers."""

    def position(self, site: Site) -> int | None:
        """Returns the site's position in the target, if that has it."""
        is_plain = re.fullmatch(r"-?\d+", site.number)
        return self.positions.get(str(int(site.number) + self.offset) if is_plain else site.number.upper())


@cache
def _letters_with(atom: str) -> frozenset[str]:
    return frozenset(letter for letter in AMINO_ACIDS if atoms_named(letter, atom))


def _expected_letters(sites: Sequence[Site], is_nmr: bool) -> dict[int, frozenset[str]]:
    """Returns, by number, the amino acids that each residue may be."""
    expected: dict[int, frozenset[str]] = {}
    for site in sites:
        letters = frozenset(site.letter) or (_letters_with(site.atom) if is_nmr else frozenset("K"))
        if letters and re.fullmatch(r"-?\d+", site.number):
            expected[int(site.number)] = expected.get(int(site.number), letters) & letters or letters
    return expected


def _log_odds(expected: dict[int, frozenset[str]], place: Place, sequence: str) -> dict[int, float]:
    """Returns, by offset, how much better than chance the residues fit."""
    own = {int(number): sequence[at] for number, at in place.positions.items() if re.fullmatch(r"-?\d+", number)}
    if not own or not expected:
        return {0: 0.0}
    letters = np.array(list(own.values()))
    weights = {}
    for allowed in set(expected.values()):
        fits = np.isin(letters, list(allowed))
        chance = float(np.clip(fits.mean(), 0.02, _FITTING_SHARE))
        odds = np.where(fits, math.log(_FITTING_SHARE / chance), math.log((1 - _FITTING_SHARE) / (1 - chance)))
        weights[allowed] = np.where(letters == "X", 0, odds) + _FOR_BEING_THERE
    offsets, index = np.unique(np.array(list(own)) - np.array(list(expected))[:, None], return_inverse=True)
    totals = np.bincount(index.ravel(), np.concatenate([weights[allowed] for allowed in expected.values()]))
    return {0: 0.0} | dict(zip(offsets.tolist(), totals.tolist(), strict=True))


def _chain_places(target: Target) -> list[Place]:
    return [
        Place(index, {target.numbering[position].upper(): position for position in range(span.start, span.stop)})
        for index, span in enumerate(target.chain_spans)
    ]


def _through_all_chains(target: Target) -> Place:
    """Returns the target's numbers if none recurs; or else its residues counted end to end, as in an RR file."""
    numbers = target.numbering if len(set(target.numbering)) == len(target) else map(str, range(1, len(target) + 1))
    return Place(None, {number: position for position, number in enumerate(numbers)})


def _best_fit(
    expected: dict[int, frozenset[str]], places: Sequence[Place], target: Target, offset: int | None
) -> tuple[Place, float]:
    """Returns the first place that fits best, with its log odds. The numbers change only on strong evidence."""
    fits = []
    for place in places:
        odds = _log_odds(expected, place, target.sequence)
        fits.append((place._replace(offset=offset or 0), odds.get(offset or 0, 0.0)))
        best = max(odds, key=odds.__getitem__)
        if offset is None and odds[best] > _TO_SHIFT:
            fits.append((place._replace(offset=best), odds[best] - (_TO_SHIFT - _TO_CHOOSE_A_CHAIN)))
    return max(fits, key=lambda fit: round(fit[1], 3))


def _names_of(molecule: str) -> set[str]:
    """Returns the names in one such as "sp|P08518|RPB2_YEAST"."""
    return {molecule, *molecule.split("|")[1:]}


def find_places(
    sites: Mapping[str, Sequence[Site]], target: Target, is_nmr: bool, chains: Mapping[str, str], offset: int | None
) -> dict[str, Place]:
    """Returns the place of each molecule that is found, given its sites. `chains` is the user's word, by molecule."""
    places = _chain_places(target)
    by_name = {chain.name: place for chain, place in zip(target.chains, places, strict=True)}
    for molecule, chain in chains.items():
        if chain not in by_name or not any(molecule in _names_of(own) for own in sites):
            raise InputError(
                f"“{molecule}={chain}” does not name a protein of the file ({', '.join(list(sites)[:12])}) and then a "
                f"chain ({', '.join(list(by_name)[:30])}). Check both."
            )
    is_one_protein = len({chain.sequence for chain in target.chains}) == 1
    target_names = {target.id, *_names_of(next(iter(target.header.split()), target.id))}
    found: dict[str, Place] = {}
    for molecule in sorted(sites, key=lambda name: name not in by_name):
        taken = {place.chain for place in found.values()}
        free_first = sorted(places, key=lambda place: place.chain in taken)
        if told := _names_of(molecule) & chains.keys():
            candidates = [by_name[chains[min(told)]]]
        elif not molecule and target.is_complex:
            candidates = [*places, _through_all_chains(target)]
            candidates = candidates if is_one_protein else candidates[::-1]
        else:
            candidates = sorted(free_first, key=lambda place: place is not by_name.get(molecule))
        place, odds = _best_fit(_expected_letters(sites[molecule], is_nmr), candidates, target, offset)
        if molecule in by_name and not told and odds < _TO_CHOOSE_A_CHAIN:
            place = by_name[molecule]._replace(offset=offset or 0)
        is_the_one = is_one_protein and (len(sites) == 1 or bool(_names_of(molecule) & target_names))
        if told or not molecule or molecule in by_name or is_the_one or odds >= _TO_CHOOSE_A_CHAIN:
            found[molecule] = place
    return found
