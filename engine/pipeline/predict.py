"""The prediction and folding stages of one protein."""

import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from engine.coevolution.statistics import Statistics
from engine.model.alignment import Alignment
from engine.model.alphabet import STATES
from engine.model.contact_map import ContactMap
from engine.model.project import Homologs, Record, Settings
from engine.model.target import parse_residues, runs
from engine.pipeline.methods import COEVOLUTION, METHODS, Method
from engine.runtime.devices import choose_device, with_cpu_fallback
from engine.runtime.errors import Cancelled, InputError, explain
from engine.runtime.job import Job
from engine.runtime.memory import require_memory

_FEWEST_ROWS = 5


class Predictor:
    """Runs methods on one alignment, each at most once. A method that fails leaves the others running."""

    def __init__(self, record: Record, settings: Settings, job: Job) -> None:
        self.record, self._settings, self._job = record, settings, job
        self.errors: dict[str, Exception] = {}
        self._homologs = record.homologs or Homologs(Alignment.from_rows([record.target.sequence]), 1, "")
        self._device = choose_device(settings.device)
        self._results = {name: each for name, each in record.contacts.items() if each.complete}

    @cached_property
    def _statistics(self) -> Statistics:
        return Statistics.of(
            self._homologs.alignment.codes, self._job.stage("sequence weights", self._settings.time_limit)
        )

    def _coevolution(self, method: Method, job: Job) -> ContactMap:
        rows, length = self._homologs.alignment.letters.shape
        if rows < _FEWEST_ROWS:
            raise InputError(
                f"{method.name} needs homologs, and the alignment has too few rows to mean anything ({rows}). "
                "Give a deeper alignment or a database, or use fusion."
            )
        require_memory(method.name, length, lambda size: 4 * method.matrices * (STATES * size) ** 2 + 16 * rows * size)
        statistics, job = self._statistics, job.stage(method.name, self._settings.time_limit)
        scores = with_cpu_fallback(lambda device: method.load()(statistics, device, job), self._device, job)
        if self._homologs.m_eff < length / 2:
            job.on_note(
                f"The alignment is too shallow for {method.name}: M_eff is {self._homologs.m_eff:.0f} for {length} "
                "residues, so most of these contacts are noise."
            )
        return ContactMap.from_matrix(
            method.name, scores.matrix, parameters=scores.parameters, complete=scores.complete
        )

    def _compute(self, method: Method) -> ContactMap:
        notes: list[str] = []
        job = replace(self._job, on_note=notes.append)
        if method.group == COEVOLUTION:
            result = self._coevolution(method, job)
        else:
            if "fusion-offline" in method.uses and "fusion-offline" in self.errors:
                raise self.errors["fusion-offline"]
            parts = {name: self._results[name] for name in method.uses if name in self._results}
            notes += [
                f"{method.name} went without {name}: {explain(self.errors[name])}"
                for name in method.uses
                if name not in parts
            ]
            unfinished = [name for name, part in parts.items() if not part.complete]
            notes += [f"{method.name} used the result that {name} had at the time limit." for name in unfinished]
            job, alignment = job.stage(method.name, self._settings.time_limit), self._homologs.alignment
            result = with_cpu_fallback(lambda device: method.load()(alignment, parts, device, job), self._device, job)
            result = replace(result, complete=result.complete and not unfinished)
        if not result.complete:
            notes.append(f"{method.name} reached the time limit: this is its best result so far.")
        return replace(result, notes=(*result.notes, *notes))

    def result(self, name: str) -> ContactMap | None:
        """None if the method failed; `errors` then says why."""
        if name not in self._results and name not in self.errors:
            for needed in METHODS[name].uses:
                self.result(needed)
            began = time.perf_counter()
            try:
                self._results[name] = self._compute(METHODS[name])
            except Cancelled:
                raise
            except Exception as error:
                logging.getLogger(__name__).debug("%s failed", name, exc_info=True)
                self.errors[name] = error.with_traceback(None)  # a traceback would keep the method's matrices alive
            self.record = replace(self.record, seconds=self.record.seconds | {name: time.perf_counter() - began})
        return self._results.get(name)

    def required(self, name: str) -> ContactMap:
        if (result := self.result(name)) is None:
            raise self.errors[name]
        return result

    def run(self, names: Iterable[str]) -> Iterator[str]:
        """Yields each name once `record` has its result or its failure."""
        for name in names:
            result = self.result(name)
            failures = {stage: text for stage, text in self.record.failures.items() if stage != name}
            if result is None:
                self.record = replace(self.record, failures=failures | {name: explain(self.errors[name])})
            else:
                self.record = replace(self.record, contacts=self.record.contacts | {name: result}, failures=failures)
            yield name

    def fold(self, contacts: ContactMap, residues: str = "", states: str | None = None) -> None:
        """Secondary structure is the prediction's own, or that of a network's result."""
        from engine.folding.fold import fold  # scipy's graph code is slow to import

        sequence, job, seed = self.record.target.sequence, self._job, self._settings.seed
        span = folded_span(residues, len(sequence))
        local = contacts.local or (self._results.get("fusion") or self.required("fusion-offline")).local
        assert local is not None
        began, job = time.perf_counter(), job.stage("folding", self._settings.time_limit)
        folding = with_cpu_fallback(
            lambda device: fold(sequence, contacts, local, device, job, span, states, seed), self._device, job
        )
        seconds = self.record.seconds | {"folding": time.perf_counter() - began}
        self.record = replace(self.record, folding=folding, seconds=seconds)


def folded_span(residues: str, length: int) -> slice:
    first, *others = runs(parse_residues(residues, length)) or [(0, 0)]
    if others:
        raise InputError(f"Residues {residues} are not one stretch, so they cannot be folded alone. Give one range.")
    return slice(*first)
