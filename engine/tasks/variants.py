"""Variants of a protein: the same one from another alignment, or a mutant. Their results can be set side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from contactscope.inputs.records import with_id
from contactscope.model.names import UniqueNames
from contactscope.model.record import Record
from contactscope.model.target import Target, first_copies_among, safe_name
from contactscope.pipeline.request import Request

_MOST_NAMED = 3  # substitutions in a mutant's name
_MOST_RELATIVES = 12


def _what_differs(record: Record, request: Request) -> str:
    """Returns a word for a variant's name, such as "D10N" or "filtered"; or nothing."""
    old = record.target
    new = request.target or old
    if not new.has_same_residues(old):
        is_as_long = (len(new), new.chain_starts) == (len(old), old.chain_starts)
        changed = [place for place in range(len(old)) if is_as_long and old.sequence[place] != new.sequence[place]]
        names = [safe_name(old.residue_name(place) + new.sequence[place]) for place in changed]
        return "-".join(names) if 0 < len(names) <= _MOST_NAMED else "edited"
    if request.source and record.homologs and request.source != record.homologs.source:
        has_only_new_filter = request.source == record.homologs.source.with_filter_of(request.source)
        if has_only_new_filter:
            return "filtered" if request.source.is_filtered else "unfiltered"
    return ""


def split_off(record: Record, request: Request, taken: Iterable[str]) -> tuple[Record, Record, Request]:
    """Returns the protein as its results were made, a copy of it, and the request to run on that copy.

    `taken` are the project's ids.
    """
    name = "-".join(filter(None, (record.target.id, _what_differs(record, request))))
    copy = with_id(record, UniqueNames(taken).make(name))
    target = request.target and replace(request.target, id=copy.target.id, header=copy.target.header)
    original = replace(record, source=record.homologs.source) if record.homologs else record
    return original, copy, replace(request, target=target, overwrite=True)


def _are_variants(one: Target, other: Target) -> bool:
    is_as_long = (len(one), one.chain_starts) == (len(other), other.chain_starts)
    return is_as_long and first_copies_among([one.sequence, other.sequence]) == [0, 0]


def relatives_of(record: Record, records: Sequence[Record]) -> list[Record]:
    """Returns the first few other predicted proteins whose residues match the record's one for one."""
    others = (other for other in records if other is not record and other.predictions)
    return list(islice((other for other in others if _are_variants(record.target, other.target)), _MOST_RELATIVES))
