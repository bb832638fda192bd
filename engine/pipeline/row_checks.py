"""Takes out of an alignment what would give a confident wrong map, and says so."""

from dataclasses import replace

import numpy as np

from contactscope.model.alignment import DASH, Alignment
from contactscope.model.homologs import Homologs
from contactscope.model.relatedness import Strangers, find_misfits
from contactscope.model.target import Target, format_residues
from contactscope.model.twins import without_twin_pairs


def _stranger_note(strangers: Strangers, homologs: int) -> str:
    size = abs(strangers.shift)
    columns = "1 column" if size == 1 else f"{size} columns"
    cause = f"lie {columns} out of register with the protein" if size else "are of another family"
    return (
        f"{strangers.rows.sum():,} of the {homologs:,} aligned sequences {cause}, and were dropped. Check that the "
        "alignment was made for this sequence."
    )


def without_misfits(homologs: Homologs, target: Target) -> Homologs:
    """Returns the homologs without the rows and stretches that do not belong to their chain's query."""
    alignment = homologs.alignment
    notes = []
    letters = alignment.letters
    for chain in sorted(set(alignment.first_copies)):
        span = alignment.chain_spans[chain]
        rows = np.flatnonzero(alignment.has_chain[:, chain])
        strangers, slipped = find_misfits(alignment.codes[rows, span])
        found = [_stranger_note(group, len(rows) - 1) for group in strangers]
        if slipped.any():
            found.append(
                f"At residues {format_residues(slipped)} the rows are out of register with the protein, so they were "
                "not used there. Make the alignment again for this sequence."
            )
        notes += [f"Chain {target.chains[chain].name}: {note}" if target.is_complex else note for note in found]
        if found:
            letters = letters.copy()
            columns = np.flatnonzero(alignment.columns_of_protein(chain))
            letters[1:, columns[np.resize(slipped, len(columns))]] = DASH
            for group in strangers:
                letters[np.ix_(rows[group.rows], columns)] = DASH
    if not notes:
        return homologs
    kept = Alignment(letters, alignment.names, alignment.chain_starts).take(np.flatnonzero((letters != DASH).any(1)))
    return replace(homologs, alignment=kept, notes=(*homologs.notes, *notes))


def without_false_pairs(homologs: Homologs, target: Target) -> Homologs:
    """Returns a complex's homologs, with the rows parted that pair a protein with itself or with a duplicate."""
    alignment, counts = without_twin_pairs(homologs.alignment)
    notes = [
        f"Chains {target.chains[first].name} and {target.chains[second].name} are homologs of each other. {count:,} "
        "rows paired a protein with itself, with a recent duplicate or the wrong way round, and were unpaired."
        for (first, second), count in counts.items()
    ]
    return replace(homologs, alignment=alignment, notes=(*homologs.notes, *notes))
