"""Places a structure's residues on the sequence."""

from dataclasses import replace
from functools import reduce
from itertools import pairwise as consecutive
from typing import NamedTuple

import numpy as np

from contactscope.model import pairwise
from contactscope.model.geometry import BONDED_CA_DISTANCE, CA, fewest_missing
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.side_chains import BACKBONE_ATOMS
from contactscope.model.structure import Chain, Role, Structure, split_copy_name
from contactscope.runtime.errors import InputError

BY_NUMBERS = "residue numbers"
_FEWEST_TO_PLACE = 3  # residues of an unbroken piece; fewer fit anywhere
_JOINED_SHARE = 0.8  # of each molecule's residues that must find a place, for molecules to be one
_NOTABLE_SHARE = 0.1
_SMALLEST_PART = 12  # residues


class OtherStructure(InputError):
    """A structure has no chain of this protein."""


class Fit(NamedTuple):
    """One way to place a chain."""

    chain: Chain
    positions: np.ndarray
    """(n,) each residue's position in the sequence, or -1."""
    mapped_by: str
    identical: int


def has_plain_numbers(chain: Chain) -> bool:
    """Returns whether each residue has a number of its own, with no insertion code."""
    return not chain.insertions.strip() and len(set(chain.numbers.tolist())) == len(chain.numbers)


def _by_numbers(chain: Chain, length: int, offset: int = 0) -> np.ndarray:
    positions = chain.numbers + offset - 1
    return np.where((positions >= 0) & (positions < length), positions, -1)


def _unbroken_pieces(chain: Chain) -> list[tuple[int, int]]:
    """Returns the (start, stop) of each stretch of bonded residues."""
    breaks = np.flatnonzero(chain.ca_steps > BONDED_CA_DISTANCE) + 1
    return list(consecutive([0, *breaks.tolist(), len(chain.sequence)]))


def _by_alignment(sequence: str, chain: Chain) -> np.ndarray:
    """Letters alone can put a gap one residue off, so each unbroken piece is then placed whole where it fits."""
    positions = pairwise.align(sequence, chain.sequence)
    free_from = 0
    for start, stop in _unbroken_pieces(chain):
        piece = chain.sequence[start:stop]
        placed = np.flatnonzero(positions[start:stop] >= 0)
        voted, votes = np.unique(positions[start:stop][placed] - placed, return_counts=True)
        nearby = [sequence.find(piece, free_from)] if len(piece) >= _FEWEST_TO_PLACE else []
        following = positions[stop:][positions[stop:] >= 0]
        for first in [*voted[np.argsort(-votes)].tolist(), *nearby]:
            in_order = first >= free_from and (len(following) < 4 or first + len(piece) <= following[3])
            if in_order and sequence.startswith(piece, first):
                positions[start:stop] = first + np.arange(len(piece))
                break
        positions[start:stop][positions[start:stop] < free_from] = -1
        free_from = max(free_from, positions[start:stop].max() + 1)
    return positions


def _earliest_fit(sequence: str, chain: Chain) -> np.ndarray:
    """Returns each unbroken piece at the first place where it fits exactly and its gap can be bridged.

    An alignment closes a gap that spans whole repeats, which this keeps open.
    """
    positions = np.full(len(chain.sequence), -1)
    steps = chain.ca_steps
    free_from = 0
    for start, stop in _unbroken_pieces(chain):
        first = sequence.find(
            chain.sequence[start:stop], free_from + (fewest_missing(steps[start - 1]) if start else 0)
        )
        if first >= 0:
            positions[start:stop] = first + np.arange(stop - start)
            free_from = first + stop - start
    return positions


def _without_strangers(sequence: str, chain: Chain, positions: np.ndarray) -> np.ndarray:
    """Returns the positions without the unbroken pieces that mostly differ: those are some other molecule."""
    for start, stop in _unbroken_pieces(chain):
        same, different = pairwise.agreement(sequence, chain.sequence[start:stop], positions[start:stop])
        if different >= max(same + 1, _FEWEST_TO_PLACE):
            positions[start:stop] = -1
    return positions


def _impossible_steps(chain: Chain, positions: np.ndarray) -> np.ndarray:
    """Returns the placed residues that are too far from the placed one before, for the residues between them."""
    placed = np.flatnonzero(positions >= 0)
    distances = np.linalg.norm(np.diff(chain.backbone[placed, CA], axis=0), axis=1)
    return placed[1:][np.abs(np.diff(positions[placed])) - 1 < list(map(fewest_missing, distances))]


def fit_chain(chain: Chain, sequence: str, by_numbers_only: bool = False) -> Fit | None:
    """Returns the placement that matches the most residues, or None for another protein. Numbers win a tie."""
    ways: list[tuple[str, np.ndarray]] = []
    if has_plain_numbers(chain):
        positions = _by_numbers(chain, len(sequence))
        ways.append((BY_NUMBERS, positions))
        identical, _ = pairwise.agreement(sequence, chain.sequence, positions)
        is_exact = identical == len(chain.sequence) and pairwise.same_protein(sequence, chain.sequence, positions)
        if is_exact and not len(_impossible_steps(chain, positions)):
            return Fit(chain, positions, BY_NUMBERS, identical)
        for offset in pairwise.best_offsets(sequence, chain.sequence, chain.numbers)[:1]:
            ways.append((f"shifted {BY_NUMBERS}", _by_numbers(chain, len(sequence), offset)))
    if not by_numbers_only:
        ways += [("alignment", place(sequence, chain)) for place in (_by_alignment, _earliest_fit)]
    fits = []
    for way, found in ways:
        positions = _without_strangers(sequence, chain, found)
        if pairwise.same_protein(sequence, chain.sequence, positions):
            fits.append(Fit(chain, positions, way, pairwise.agreement(sequence, chain.sequence, positions)[0]))
    return max(fits, key=lambda fit: (fit.identical, -len(_impossible_steps(chain, fit.positions))), default=None)


def joined_chains(first: Chain, second: Chain) -> Chain:
    """Returns two chains' residues end to end, under the first one's id."""
    known = first.b_factors is not None and second.b_factors is not None
    return replace(
        first,
        sequence=first.sequence + second.sequence,
        numbers=np.concatenate([first.numbers, second.numbers]),
        insertions=first.insertions + second.insertions,
        backbone=np.concatenate([first.backbone, second.backbone]),
        side_chains=np.concatenate([first.atoms, second.atoms])[:, BACKBONE_ATOMS:],
        b_factors=np.append(np.asarray(first.b_factors), np.asarray(second.b_factors)) if known else None,
        ensemble=None if first.ensemble is None else np.concatenate([first.models, second.models], 1),
    )


def _are_one_molecule(first: Chain, second: Chain, sequence: str) -> bool:
    """Returns whether the sequence shows two pieces of a file to be one molecule, with a gap that can be bridged."""
    if first.file_id != second.file_id or len(first.sequence + second.sequence) > len(sequence) / _JOINED_SHARE:
        return False
    joined = joined_chains(first, second)
    start = len(first.sequence)
    positions = _without_strangers(sequence, joined, _by_alignment(sequence, joined))
    for chain, placed in ((first, positions[:start]), (second, positions[start:])):
        if pairwise.agreement(sequence, chain.sequence, placed)[0] < _JOINED_SHARE * len(placed):
            return False
    return start + int(np.argmax(positions[start:] >= 0)) not in _impossible_steps(joined, positions)


def _mended(model: Structure, file_id: str, fits: list[Fit], sequence: str) -> list[Fit]:
    """Returns the fits, with one chain id's pieces as one molecule if their numbers place them so.

    A poor model has tears.
    """
    pieces = [chain for chain in model.chains if chain.file_id == file_id]
    whole = fit_chain(reduce(joined_chains, pieces), sequence, by_numbers_only=True) if len(pieces) > 1 else None
    if whole is None or any(fit.identical >= whole.identical for fit in fits if fit.chain.file_id == file_id):
        return fits
    return [*(fit for fit in fits if fit.chain.file_id != file_id), whole]


def placed_chain(structure: Structure, chain: Chain, positions: np.ndarray, length: int, mapped_by: str) -> MappedChain:
    """Returns the chain with its residues at these (n,) positions of a sequence of this length; -1 is nowhere."""
    residues = np.full(length, -1)
    residues[positions[positions >= 0]] = np.flatnonzero(positions >= 0)
    return MappedChain(structure, chain, residues, mapped_by)


def named_chains(structure: Structure, name: str | None) -> list[Chain]:
    """Returns the molecules that a user means by this name; with None, all.

    A copy that only an assembly's operator makes, such as A*2, stands for its original.
    """
    chains = [chain for chain in structure.chains if name is None or chain.is_named(name)]
    if not chains and name and structure.assemblies:
        chains = [chain for chain in structure.chains if chain.is_named(split_copy_name(name)[0])]
    if not chains:
        names = ", ".join(f"“{chain.id}”" for chain in structure.chains[:30])
        raise InputError(f"{structure.name} has no protein chain “{name}”. It has {names}.")
    return chains


def matching_chains(structure: Structure, sequence: str, chain_id: str | None = None) -> list[MappedChain]:
    """Returns every molecule that is this protein, the most complete first."""
    named = named_chains(structure, chain_id)
    file_ids = {chain.file_id for chain in named}
    molecules: list[tuple[Chain, bool]] = []  # each with whether it was named
    for chain in (chain for chain in structure.chains if chain.file_id in file_ids):
        if molecules and _are_one_molecule(molecules[-1][0], chain, sequence):
            molecules[-1] = joined_chains(molecules[-1][0], chain), molecules[-1][1] or chain in named
        else:
            molecules.append((chain, chain in named))
    fits = [fit for chain, is_named in molecules if is_named and (fit := fit_chain(chain, sequence))]
    if structure.role == Role.PREDICTED:
        for file_id in sorted(file_ids):
            fits = _mended(structure, file_id, fits, sequence)
    fits.sort(key=lambda fit: -fit.identical)
    return [placed_chain(structure, fit.chain, fit.positions, len(sequence), fit.mapped_by) for fit in fits]


def map_structure(structure: Structure, sequence: str, chain_id: str | None = None) -> MappedChain:
    """Returns the chosen chain, or the one that matches best, placed on the sequence. Refuses another protein."""
    chain_id = next(iter(structure.mapped_chains), None) if chain_id is None else chain_id
    found = matching_chains(structure, sequence, chain_id)
    if not found:
        which = "no chain matches" if chain_id is None else f"chain {chain_id} does not match"
        raise OtherStructure(
            f"{structure.name} is a structure of another protein: {which} the sequence. Check the file."
        )
    return found[0]


def unscored_parts(native: MappedChain, sequence: str) -> list[str]:
    """Returns a sentence for each notable part of a structure that is left out of the scores."""
    if native.parts:
        return [f"Chain {part.chain.id}: {warning}" for part in native.parts for warning in unscored_parts(part, "")]
    warnings = []
    chain = native.chain
    outside = len(chain.sequence) - int(native.resolved.sum())
    if outside > _NOTABLE_SHARE * len(chain.sequence):
        warnings.append(f"{outside} residues of the native chain lie outside the sequence, and are not scored.")
    may_have_parts = sequence and len(native.structure.chains) > 1 and (~native.resolved).sum() >= _SMALLEST_PART
    pieces = matching_chains(native.structure, sequence) if may_have_parts else []
    if apart := [piece.chain for piece in pieces if not (piece.resolved & native.resolved).any()]:
        names = ", ".join(f"“{piece.id}”" for piece in apart[:10])
        warnings.append(f"Other parts of the sequence are in other molecules, {names}, and are not scored.")
        if any(piece.file_id == chain.file_id for piece in apart):
            warnings.append("If a periodic box has cut one molecule, make it whole first.")
    return warnings


def map_own_model(model: Structure, length: int) -> MappedChain:
    """Returns one of a record's own models, placed on its sequence of this length."""
    (chain,) = model.chains
    return placed_chain(model, chain, chain.numbers - 1, length, BY_NUMBERS)
