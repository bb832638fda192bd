"""The measured restraints that folding let go, because the rest of the evidence was against them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from contactscope.model.restraints import Assignment, CoarseRestraints, Copies, RestraintList
from contactscope.model.structure import Folding
from contactscope.model.target import Target

_GIVEN_UP = 2.0  # ångströms past the limit
_MOST_NAMED = 12


def _note(count: int, given_up: list[str]) -> str:
    if not count:
        return "None of the restraints joins two of the folded residues, so they had no effect."
    distinct = list(dict.fromkeys(given_up))
    listed = ", ".join(distinct[:_MOST_NAMED]) + (" and more" if len(distinct) > _MOST_NAMED else "")
    outcome = f"{len(given_up):,}: {listed}" if given_up else "none of them"
    return (
        f"Folded with {count:,} restraints. Model 1 gave up {outcome}. "
        "The models' confidence rests on the prediction alone, and gives the restraints no credit."
    )


def notes_on_copies(lists: Sequence[RestraintList], target: Target) -> tuple[str, ...]:
    """Returns a warning if some restraints can only join copies of a chain, and the target is one chain."""

    def needs_a_copy(pair: Assignment) -> bool:
        is_to_itself = (pair.first, pair.first_atom) == (pair.second, pair.second_atom)
        return pair.copies == Copies.DIFFERENT or is_to_itself

    count = sum(all(map(needs_a_copy, own.assignments)) for listed in lists for own in listed.restraints)
    if target.is_complex or not count:
        return ()
    return (f"{count:,} of the restraints join copies of the chain. Fold two or more copies to use them.",)


def with_given_up(folding: Folding, rows: CoarseRestraints, target: Target) -> Folding:
    """Returns the folding with a note on the restraints that the first model is far from meeting.

    Its parameters list them by number, counted from 1 through the lists, and by their residues.
    """
    excesses = rows.excesses(folding.models[0].on_sequence(len(target)))
    nearest_first = np.lexsort([excesses, rows.owners])
    nearest = nearest_first[np.diff(rows.owners[nearest_first], prepend=-1) > 0]
    used = nearest[np.isfinite(excesses[nearest])]
    given_up = used[excesses[used] > _GIVEN_UP]
    given_up = given_up[np.argsort(-excesses[given_up], kind="stable")]
    names = ["–".join(map(target.residue_name, pair)) for pair in rows.pairs[given_up]]
    entries = [
        {"restraint": int(rows.owners[row]) + 1, "residues": name, "excess": round(float(excesses[row]), 1)}
        for row, name in zip(given_up, names, strict=True)
    ]
    parameters = folding.parameters | {"restraints": len(used), "given_up": entries}
    return replace(folding, parameters=parameters, notes=(*folding.notes, _note(len(used), names)))
