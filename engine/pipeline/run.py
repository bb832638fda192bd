"""The one way in which results are made. The window and the commands differ only in how they ask and show."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from contactscope.evaluation.complexes import map_target
from contactscope.formats.alignments.reading import forget_blocks
from contactscope.model.contact_map import ContactMap
from contactscope.model.fingerprint import ALIGNMENT, FOLDING, Fingerprint
from contactscope.model.homologs import Homologs
from contactscope.model.record import Record
from contactscope.model.restraints import coarse
from contactscope.model.target import parse_residues
from contactscope.pipeline import plan
from contactscope.pipeline.complexes import interface_notes
from contactscope.pipeline.fingerprints import DATABASE, fold_inputs, folding_fingerprint, prediction_fingerprint
from contactscope.pipeline.freshness import can_refilter, needs_aligning, out_of_date, superseded
from contactscope.pipeline.given_up import notes_on_copies, with_given_up
from contactscope.pipeline.homologs import HomologFinder, refilter
from contactscope.pipeline.request import FoldRequest, Request, Step
from contactscope.runtime.checksums import UNKNOWN
from contactscope.runtime.errors import InputError, explain
from contactscope.runtime.job import Job

if TYPE_CHECKING:
    from contactscope.pipeline.predict import Predictor

_SAME_SEQUENCES = 0.97  # the share that two searches of one database have in common


def run(record: Record, request: Request, job: Job, finder: HomologFinder | None = None) -> Iterator[Step]:
    """Yields a step for each result that the request needed. What is up to date is not made again.

    Raises `ReplacementRefused` rather than lose a result without `request.overwrite`. An old result is replaced only
    once the new one exists, and an old alignment only once something has been made from the new one.
    """
    return _Run(record, request, job, finder or HomologFinder()).steps()


def _repeats_unchecked_search(old: Homologs, new: Homologs) -> bool:
    """Returns whether a search has found the sequences of an old one, whose database's checksum was not recorded.

    Their rows cannot be compared, since the search no longer aligns their ends exactly as it did.
    """
    then, now = old.fingerprint.inputs, new.fingerprint.inputs
    if not (old.rungs and new.complete and then.get(DATABASE) == UNKNOWN != old.fingerprint.digest):
        return False
    before, after = ({name.rpartition("/")[0] for name in own.alignment.names[1:]} for own in (old, new))
    has_same_options = then == now | {DATABASE: UNKNOWN}
    return has_same_options and len(before & after) >= _SAME_SEQUENCES * len(before | after)


def _merged_alignment(old: Homologs | None, new: Homologs) -> Homologs:
    """Returns the new alignment. If its rows are the old ones, it keeps their version and their search's report."""
    if old is None or not old.complete:
        return new
    if old.fingerprint.digest != new.fingerprint.digest:
        if not _repeats_unchecked_search(old, new):
            return new
        new = replace(old, source=new.source, fingerprint=new.fingerprint)
    fingerprint = replace(old.fingerprint, inputs=new.fingerprint.inputs, revisions=new.fingerprint.revisions)
    kept = old if old.rungs and not new.rungs else new
    return replace(
        kept, source=new.source, unfiltered=new.unfiltered, complete=True, fingerprint=fingerprint, title=old.title
    )


def _with_fitting_native(record: Record) -> Record:
    """Returns the record, judged against no structure if its native one does not fit its new sequence."""
    if record.native is None:
        return record
    domain = parse_residues(record.domain, len(record.target))
    with suppress(InputError):
        if (map_target(record.native, record.target).resolved & domain).any():
            return record
    return replace(record, native_name=None)


class _Run:
    def __init__(self, record: Record, request: Request, job: Job, finder: HomologFinder) -> None:
        self._request = request
        self._job = job
        self._finder = finder
        self._original = record
        self._record = plan.with_choices(record, request)
        self._keeps_old_results = False
        """Whether the alignment has changed, and no method has succeeded on the new one yet.

        Until one does, the steps carry the old record. A run that fails thus loses nothing.
        """

    def steps(self) -> Iterator[Step]:
        request = self._request
        if request.fold:
            plan.folded_span(request.fold.residues, len(self._record.target))
        if not self._record.target.has_same_residues(self._original.target):
            self._results_to_lose()
            self._record = _with_fitting_native(self._record)
        aligned = not request.as_it_is and self._align()
        if self._record.source:
            for path in self._record.source.alignments:
                forget_blocks(Path(path))
        losses = self._results_to_lose()

        self._keeps_old_results = ALIGNMENT in losses and bool(request.methods or request.fold)
        if self._record is not self._original and not self._keeps_old_results:
            yield Step(ALIGNMENT if aligned else "", self._record)
        failed = set()
        for name in plan.methods_to_run(self._record, request):
            error = self._predict(name)
            if error:
                failed.add(name)
            yield from self._announce(name, error)
        if request.fold and request.fold.contacts not in failed and plan.needs_folding(self._record, request):
            self._fold(request.fold)
            yield from self._announce(FOLDING)

        leftovers = (superseded(self._record).keys() & losses.keys()) - set(request.results)
        if not failed and (leftovers or self._keeps_old_results):
            yield Step("", self._record.without(leftovers))

    def _results_to_lose(self) -> dict[str, str]:
        """Returns the results that this run replaces or drops. Raises if it lacks the user's word for that."""
        losses = plan.results_to_lose(self._original, self._record, self._request)
        if losses and not self._request.overwrite:
            raise plan.ReplacementRefused(losses)
        return losses

    def _announce(self, stage: str, error: Exception | None = None) -> Iterator[Step]:
        if self._keeps_old_results and not error:
            self._keeps_old_results = False
            yield Step(ALIGNMENT, self._record)
        yield Step(stage, self._original if self._keeps_old_results else self._record, error)

    def _align(self) -> bool:
        """Brings the alignment up to date. Returns whether its source had to be read or searched."""
        record = self._record
        began = time.perf_counter()
        assert record.source is not None
        if not needs_aligning(record):
            assert record.homologs is not None
            if record.homologs.source != record.source:  # the same file, in another place
                self._record = replace(record, homologs=replace(record.homologs, source=record.source))
            return False
        job = self._job.stage(ALIGNMENT, self._request.time_limit)
        if record.homologs and can_refilter(record):
            found = refilter(record.homologs, record.target, record.source, job)
        else:
            found = self._finder.find(record.target, record.source, job)
        homologs = replace(found, fingerprint=replace(found.fingerprint, time_limit=self._request.time_limit))
        is_same = record.homologs and record.homologs.fingerprint.digest == homologs.fingerprint.digest
        self._record = replace(
            record,
            homologs=_merged_alignment(record.homologs, homologs),
            failures=record.failures if is_same else {},
            seconds=record.seconds | {ALIGNMENT: time.perf_counter() - began},
        )
        return True

    @cached_property
    def _predictor(self) -> "Predictor":
        from contactscope.pipeline.predict import Predictor  # loads torch

        known = plan.reusable_predictions(self._record)
        to_run = plan.methods_to_run(self._record, self._request)
        return Predictor(
            self._record.homologs or Homologs.none_for(self._record.target),
            self._job,
            known={name: prediction for name, prediction in known.items() if name not in to_run},
            device=self._request.device,
            time_limit=self._request.time_limit,
        )

    def _with_conditions(self, fingerprint: Fingerprint) -> Fingerprint:
        return replace(fingerprint, device=str(self._predictor.device), time_limit=self._request.time_limit)

    def _predict(self, name: str) -> Exception | None:
        """Puts the method's result, or its failure, into the record. Returns the error, if any."""
        record = self._record
        homologs = self._record.homologs
        assert homologs is not None
        prediction = self._predictor.result(name)
        error = self._predictor.errors.get(name)
        failures = {stage: text for stage, text in record.failures.items() if stage != name}
        if prediction:
            fingerprint = self._with_conditions(prediction_fingerprint(prediction, homologs))
            notes = prediction.notes + interface_notes(prediction, record.target, homologs.alignment)
            prediction = replace(prediction, fingerprint=fingerprint, notes=tuple(dict.fromkeys(notes)))
            if not homologs.complete:
                note = f"{name} used the alignment as it stood at the time limit, or when its search failed."
                prediction = replace(prediction, complete=False, notes=(*prediction.notes, note))
            record = record.with_prediction(prediction)
        elif error:
            failures[name] = explain(error).cause
        self._record = replace(record, failures=failures, seconds=self._seconds(name if prediction else ""))
        return error

    def _seconds(self, made: str) -> dict[str, float]:
        """Returns the record's times with the new ones. A result that is kept keeps its own time."""
        kept = self._record.results.keys() - {made}
        return self._record.seconds | {
            name: seconds for name, seconds in self._predictor.seconds.items() if name not in kept
        }

    def _with_distances(self, contacts: ContactMap) -> ContactMap:
        """Returns the contacts to fold. A network's result that has lost its distances is computed again for this."""
        is_current = contacts.method not in out_of_date(self._record, check_source=False)
        if contacts.abridged and plan.is_network(contacts.method) and is_current and self._record.homologs:
            return self._predictor.required(contacts.method)
        return contacts

    def _fold(self, request: FoldRequest) -> None:
        """Puts new models into the record."""
        self._results_to_lose()  # a prediction that was missing at the start may have come out differently
        record = self._record
        length = len(self._record.target)
        if isinstance(request.contacts, ContactMap):
            record = record.with_prediction(contacts := request.contacts)
        else:
            contacts = record.predictions[request.contacts]
        whole = self._with_distances(contacts)
        span = plan.folded_span(request.residues, length)
        measured = coarse(request.restraints, record.target) if request.restraints else None
        folding = self._predictor.fold(
            whole, residues=span, secondary=request.secondary, seed=request.seed, measured=measured
        )

        if measured:
            folding = with_given_up(folding, measured, record.target)
            folding = replace(folding, notes=folding.notes + notes_on_copies(request.restraints, record.target))
            record = record.with_restraints(request.restraints)
        network, _ = self._predictor.local_structure(whole)
        fingerprint = folding_fingerprint(fold_inputs(request, contacts, length), contacts, network, record.homologs)
        folding = replace(folding, fingerprint=self._with_conditions(fingerprint))
        if not contacts.complete:
            note = f"These models were folded from the result that {contacts.method} had at the time limit."
            folding = replace(folding, complete=False, notes=(*folding.notes, note))
        self._record = replace(record, folding=folding, seconds=self._seconds(FOLDING))
