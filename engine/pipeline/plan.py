"""What a request has left to do for a record, and which of the record's results it would cost."""

from dataclasses import replace
from typing import NamedTuple

from contactscope.inputs.records import with_structures
from contactscope.model.contact_map import ContactMap
from contactscope.model.fingerprint import ALIGNMENT, FOLDING
from contactscope.model.homologs import AlignmentSource
from contactscope.model.methods import METHODS, NETWORKS
from contactscope.model.record import Record
from contactscope.model.target import MIN_LENGTH, parse_residues, runs
from contactscope.pipeline.fingerprints import fold_inputs
from contactscope.pipeline.freshness import (
    Reasons,
    can_refilter,
    list_results,
    needs_aligning,
    out_of_date,
    superseded,
    with_dependents,
)
from contactscope.pipeline.request import Request
from contactscope.runtime.errors import InputError


class ReplacementRefused(InputError):
    """The request would replace results, and does not carry the user's word for that."""

    def __init__(self, reasons: Reasons) -> None:
        self.reasons = reasons
        super().__init__(f"this run would replace {list_results(reasons)}, because {next(iter(reasons.values()))}")


class Outlook(NamedTuple):
    """What a run may have to do, for a front end that asks before it sends or downloads anything."""

    source: AlignmentSource | None
    """Where it will get an alignment from, if it needs one."""
    methods: tuple[str, ...]
    """Those that it may have to compute."""


def folded_span(residues: str, length: int) -> slice:
    """Returns the positions in a range such as "21-144". Refuses what cannot be folded."""
    (start, stop), *others = runs(parse_residues(residues, length)) or [(0, 0)]
    if others:
        raise InputError(f"Residues {residues} are not one stretch, so they cannot be folded alone. Give one range.")
    if stop - start < MIN_LENGTH:
        raise InputError(f"{stop - start} residues are too few to fold. Choose at least {MIN_LENGTH}.")
    return slice(start, stop)


def with_choices(record: Record, request: Request) -> Record:
    """Returns the record with the request's target, source and structures. Another sequence keeps no results."""
    target = request.target or record.target
    source = request.source or record.source or (None if request.as_it_is else AlignmentSource())
    if not target.has_same_residues(record.target):
        fresh = Record(target, source, structures=record.structures, native_name=record.native_name)
        is_as_long = len(target) == len(record.target)
        kept = tuple(filter(None, (own.carried_to(target) for own in record.restraints))) if is_as_long else ()
        record = replace(fresh, domain=record.domain, tracks=record.tracks, restraints=kept) if is_as_long else fresh
    elif (target, source) != (record.target, record.source):
        record = replace(record, target=target, source=source)
    return with_structures(record, request.structures)


def is_network(name: str) -> bool:
    """Returns whether the named prediction is that of a method which predicts distances."""
    return name in METHODS and METHODS[name].group == NETWORKS


def reusable_predictions(record: Record) -> dict[str, ContactMap]:
    """Returns the methods' results that other stages may read: finished, whole and from the record's alignment."""
    stale = out_of_date(record, check_source=False)
    return {
        name: prediction
        for name, prediction in record.predictions.items()
        if name in METHODS and name not in stale and prediction.complete and not prediction.abridged
    }


def methods_to_run(record: Record, request: Request) -> list[str]:
    """Returns the requested methods whose results are missing, unfinished or out of date.

    With `overwrite`, so is a network's result that has lost its distances.
    """
    stale = out_of_date(record, check_source=False)

    def is_needed(name: str) -> bool:
        prediction = record.predictions.get(name)
        if prediction is None or not prediction.complete or name in stale:
            return True
        if request.with_mutations and prediction.mutations is None and is_network(name):
            return True
        return request.overwrite and prediction.abridged and is_network(name)

    return list(filter(is_needed, request.methods))


def _fold_change(record: Record, request: Request) -> str:
    """Returns the choice in which the request differs from the record's models, or nothing."""
    if not request.fold or not record.folding:
        return ""
    contacts = request.fold.contacts
    if isinstance(contacts, str):
        contacts = record.predictions.get(contacts, contacts)
    wanted = fold_inputs(request.fold, contacts, len(record.target))
    used = record.folding.fingerprint.inputs
    return next((f"the {name} has changed" for name in {**wanted, **used} if used.get(name) != wanted.get(name)), "")


def needs_folding(record: Record, request: Request) -> bool:
    """Returns whether models are asked for, and are missing, unfinished, out of date or folded otherwise."""
    if not request.fold:
        return False
    if not record.folding or not record.folding.complete:
        return True
    return FOLDING in out_of_date(record, check_source=False) or bool(_fold_change(record, request))


def _alignment_loss(before: Record, after: Record) -> str:
    """Returns why the new alignment is no mere repeat or completion of the old one, or nothing."""
    old = before.homologs
    new = after.homologs
    if not old or not new or old.fingerprint.digest == new.fingerprint.digest:
        return ""
    if not old.complete and old.fingerprint.inputs == new.fingerprint.inputs:
        return ""
    return out_of_date(replace(before, source=after.source)).get(ALIGNMENT, "the alignment has changed")


def results_to_lose(before: Record, after: Record, request: Request) -> Reasons:
    """Returns the results of `before` that the request would replace or drop, given the progress made in `after`.

    Finishing an unfinished result loses nothing, and so needs nobody's word.
    """
    if not after.target.has_same_residues(before.target):
        return dict.fromkeys(before.results, "the sequence has changed")
    stale = out_of_date(after, check_source=False)
    results = after.results
    reasons = {ALIGNMENT: _alignment_loss(before, after)}
    reasons |= {name: stale[name] for name in request.results if name in stale and results[name].complete}
    reasons[FOLDING] = _fold_change(after, request) or reasons.get(FOLDING, "")
    reasons = with_dependents(after, {name: reason for name, reason in reasons.items() if reason})
    if (reasons or request.overwrite) and not request.as_it_is:
        reasons |= {name: reason for name, reason in superseded(after).items() if name not in reasons}
    return reasons


def outlook(record: Record, request: Request) -> Outlook:
    """Returns what the request may have to do. Nothing is computed, and no file is parsed."""
    record = with_choices(record, request)
    aligns = not request.as_it_is and needs_aligning(record)
    methods = list(request.methods if aligns else methods_to_run(record, request))
    if request.fold and isinstance(name := request.fold.contacts, str) and needs_folding(record, request):
        prediction = record.predictions.get(name)
        if prediction and prediction.abridged and is_network(name):
            methods.append(name)
    return Outlook(record.source if aligns and not can_refilter(record) else None, tuple(dict.fromkeys(methods)))
