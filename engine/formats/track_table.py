"""A user's table of values for each residue, whose other columns become tracks."""

import re
from pathlib import Path

import numpy as np

from contactscope.formats.tables import parse_number, plain_title, titled_lines
from contactscope.model.residue_search import OutsideProtein, find_residues
from contactscope.model.target import Target
from contactscope.model.track import Track
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import quoted
from contactscope.runtime.job import Job

_NUMBERS = ("number", "position", "pos", "site", "resi", "resid", "resnum", "residue number", "residues", "residue")
_LETTERS = ("amino acid", "aa", "resn", "resname", "wt", "wild type", "wildtype", "letter", "residue")
_MOST_TRACKS = 12
_MOST_CLASSES = 12


def _place(titles: list[str], names: tuple[str, ...]) -> int | None:
    return next((titles.index(name) for name in names if name in titles), None)


def _residues(chain: str, letter: str, number: str, target: Target) -> np.ndarray:
    """Returns the (L,) mask that one line stands for. Without a chain, copies of one protein share it.

    It is empty for a number that the protein lacks, since a table of the whole protein also serves a domain.
    """
    number = number.removesuffix(".0")  # as pandas writes it
    if not re.search(r"\d", number):
        raise InputError(f"{quoted(number)} is no residue's number.")
    named = f"{letter}{number}" if re.fullmatch(r"-?\d+[A-Za-z]?", number) else number
    try:
        mask = find_residues(f"{chain}:{named}" if chain and target.is_complex else named, target, clips=True)
    except OutsideProtein:
        return np.zeros(len(target), bool)
    proteins = {own.sequence for own, span in zip(target.chains, target.chain_spans, strict=True) if mask[span].any()}
    if len(proteins) > 1:
        raise InputError(f"Several chains have a residue {number}. Add a column “chain”.")
    return mask


def _track(name: str, cells: list[str], masks: list[np.ndarray]) -> Track | None:
    """Returns a column as numbers, or else as classes. None if it is empty, or has too many texts to colour."""
    numbers = [parse_number(cell) for cell in cells]
    classes: tuple[str, ...] = ()
    if None in numbers:
        strays = [cell for cell, number in zip(cells, numbers, strict=True) if number is None]
        if len(strays) < np.isfinite(np.array(numbers, float)).sum():
            raise InputError(
                f"has {quoted(strays[0])} among the numbers of {quoted(name)}. Correct it, or empty its cell."
            )
        is_given = [number is None or not np.isnan(number) for number in numbers]
        classes = tuple(dict.fromkeys(cell for cell, given in zip(cells, is_given, strict=True) if given))
        numbers = [classes.index(cell) if cell in classes else np.nan for cell in cells]
    values = np.full(len(masks[0]), np.nan)
    for mask, number in zip(masks, np.array(numbers, float), strict=True):
        if np.isnan(number):
            continue
        if (np.isfinite(values[mask]) & (values[mask] != number)).any():
            raise InputError(f"gives a residue several values of {quoted(name)}. Give one line for each residue.")
        values[mask] = number
    return Track(name, values, classes) if np.isfinite(values).any() and len(classes) <= _MOST_CLASSES else None


def read_tracks(path: Path, target: Target, job: Job) -> list[Track]:
    """Returns a track for each column of values. The residues are in the target's numbering."""
    table = titled_lines(path, _NUMBERS)
    if len(table) < 2:
        raise InputError(f"{path} needs a column with the title “position”, and one or more columns of values.")
    (_, titles), *lines = table
    plain = list(map(plain_title, titles))
    number_place = _place(plain, _NUMBERS)
    letter_place = _place(["" if place == number_place else title for place, title in enumerate(plain)], _LETTERS)
    key_places = _place(plain, ("chain",)), letter_place, number_place
    masks = []
    for line, cells in lines:
        if any(cells[len(titles) :]):
            raise InputError(f"{path}, line {line} has more cells than there are titles. Save it again as CSV.")
        cells += [""] * (len(titles) - len(cells))
        chain, letter, number = ("" if place is None else cells[place] for place in key_places)
        try:
            masks.append(_residues(chain, letter, number, target))
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    outside = sum(not mask.any() for mask in masks)
    if outside == len(masks):
        raise InputError(f"{path} has no residue of {target.id}. Check its chains and its numbering.")
    if outside:
        job.on_note(f"{outside:,} of the lines in {path.name} are for residues that {target.id} lacks.")
    columns = {title: place for place, title in enumerate(titles) if title and place not in key_places}
    try:
        found = [_track(title, [cells[place] for _, cells in lines], masks) for title, place in columns.items()]
    except InputError as error:
        raise InputError(f"{path} {error}") from error
    tracks = [track for track in found if track]
    if not tracks:
        raise InputError(f"{path} has no column of numbers, or of up to {_MOST_CLASSES} classes. Add one.")
    if len(tracks) > _MOST_TRACKS:
        raise InputError(f"{path} has {len(tracks)} columns of values. Keep at most {_MOST_TRACKS}.")
    return tracks
