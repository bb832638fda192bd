"""Compares results' fingerprints with the files, options, weights and other results as they are now."""

from collections.abc import Collection
from dataclasses import replace

from contactscope.model.fingerprint import ALIGNMENT, FOLDING, Fingerprint
from contactscope.model.homologs import AlignmentSource, Homologs
from contactscope.model.record import Record
from contactscope.pipeline.fingerprints import (
    ALIGNMENT_FILE,
    ALIGNMENT_REVISION,
    INTERFACES,
    REVISIONS,
    predicts_interfaces,
    source_inputs,
)
from contactscope.runtime.checksums import UNKNOWN
from contactscope.runtime.weights import weights_digest

Reasons = dict[str, str]
"""By a result's name, a clause that says why, such as "the database has changed"."""
_UNCHECKED = ("1.", "2.0.", "2.1.", "2.2.")  # the releases that trusted any GPU
_COMPUTED_DIFFERENTLY = "this version of ContactScope computes it differently"


def title_of(name: str) -> str:
    """Returns what a message calls the named result."""
    return {ALIGNMENT: "the alignment", FOLDING: "the models"}.get(name, name)


def list_results(names: Collection[str]) -> str:
    """Returns the results in words, such as "the alignment, fusion and the models"."""
    *others, last = map(title_of, names)
    return f"{', '.join(others)} and {last}" if others else last


def _source_change(homologs: Homologs, source: AlignmentSource) -> str:
    """Returns what has changed, or nothing. A file that has gone, as on another computer, has not changed."""
    then = homologs.fingerprint.inputs
    now = source_inputs(source)
    if then.keys() != now.keys():
        return "another alignment source was chosen"
    is_same_choice = replace(source, hhblits="") == replace(homologs.source, hhblits="")
    for name in now:
        is_same = is_same_choice if UNKNOWN in (then[name], now[name]) else then[name] == now[name]
        if not is_same:
            return f"the {name} has changed"
    return ""


def needs_aligning(record: Record) -> bool:
    """Returns whether the alignment is missing, unfinished, out of date, or not yet checked against its file."""
    homologs = record.homologs
    if homologs is None or not homologs.complete or homologs.fingerprint.digest == UNKNOWN:
        return True
    source = record.source or homologs.source
    then = homologs.fingerprint.inputs
    now = source_inputs(source)
    unchecked = any(then.get(name) == UNKNOWN != value for name, value in now.items())
    is_readable = now.get(ALIGNMENT_FILE, UNKNOWN) != UNKNOWN
    was_read_otherwise = is_readable and homologs.fingerprint.revisions.get(ALIGNMENT) != ALIGNMENT_REVISION
    return unchecked or was_read_otherwise or bool(_source_change(homologs, source))


def can_refilter(record: Record) -> bool:
    """Returns whether the alignment lacks at most another filter, and still has the rows to apply that to."""
    if not (record.source and record.homologs and record.homologs.all_rows):
        return False
    return not needs_aligning(replace(record, source=record.source.with_filter_of(record.homologs.source)))


def _program_change(fingerprint: Fingerprint) -> str:
    if any(weights_digest(name) != digest for name, digest in fingerprint.weights.items()):
        return "the networks' weights have changed"
    if any(REVISIONS.get(name) != revision for name, revision in fingerprint.revisions.items()):
        return _COMPUTED_DIFFERENTLY
    if fingerprint.device.startswith("mps") and fingerprint.versions.get("contactscope", "").startswith(_UNCHECKED):
        return "an earlier release could get wrong results on a Mac's GPU"
    return ""


def with_dependents(record: Record, reasons: Reasons) -> Reasons:
    """Returns the reasons, with the same ones for every result that was made from those results, directly or not."""
    reasons, waiting = dict(reasons), list(reasons)
    while waiting:
        upstream = waiting.pop(0)
        for name, result in record.results.items():
            if upstream in result.fingerprint.upstream and name not in reasons:
                reasons[name] = reasons[upstream]
                waiting.append(name)
    return {name: reasons[name] for name in record.results if name in reasons}


def superseded(record: Record) -> Reasons:
    """Returns the results that were made from another result which has since been replaced."""
    results = record.results
    reasons = dict[str, str]()
    for name, result in results.items():
        for upstream, digest in result.fingerprint.upstream.items():
            if upstream in results and results[upstream].fingerprint.digest != digest:
                reasons.setdefault(name, f"{title_of(upstream)} has changed")
    return with_dependents(record, reasons)


def out_of_date(record: Record, *, check_source: bool = True) -> Reasons:
    """Returns the results whose fingerprints no longer match, each with the reason."""
    reasons = {}
    if check_source and record.homologs and record.source:
        reasons[ALIGNMENT] = _source_change(record.homologs, record.source)
    for name, result in record.results.items():
        if result.fingerprint.digest == UNKNOWN:
            reasons[name] = f"the file of {title_of(name)} was edited"
        elif name != ALIGNMENT and (change := _program_change(result.fingerprint)):
            reasons[name] = change
    for name, prediction in record.predictions.items():
        revisions = prediction.fingerprint.revisions
        if predicts_interfaces(prediction) and name in revisions and INTERFACES not in revisions:  # before 2.2
            reasons.setdefault(name, _COMPUTED_DIFFERENTLY)
    known = {name: reason for name, reason in reasons.items() if reason}
    return superseded(record) | with_dependents(record, known)
