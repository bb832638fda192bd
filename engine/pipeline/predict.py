"""Computes predictions and models from one alignment."""

import logging
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial

from contactscope.coevolution.statistics import Statistics
from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import STATES
from contactscope.model.contact_map import ContactMap
from contactscope.model.distogram import LocalStructure
from contactscope.model.fingerprint import FOLDING
from contactscope.model.homologs import Homologs
from contactscope.model.methods import COEVOLUTION, METHODS, PAPERS, Method
from contactscope.model.project import DEFAULT_TIME_LIMIT
from contactscope.model.restraints import CoarseRestraints
from contactscope.model.structure import Folding
from contactscope.pipeline.complexes import distinct_chains, with_copies
from contactscope.pipeline.device_choice import choose_device
from contactscope.runtime.devices import with_cpu_fallback
from contactscope.runtime.errors import Cancelled, InputError, explain
from contactscope.runtime.job import Job
from contactscope.runtime.memory import require_memory

_FEWEST_ROWS = 5


class Predictor:
    """Runs methods on one alignment, each at most once. A method that fails leaves the others running."""

    def __init__(
        self,
        homologs: Homologs,
        job: Job,
        *,
        known: Mapping[str, ContactMap] | None = None,
        device: str = "auto",
        time_limit: float = DEFAULT_TIME_LIMIT,
    ) -> None:
        """`known` holds results on this alignment that need not be computed again."""
        self._homologs = homologs
        self._job = job
        self._time_limit = time_limit
        self._results = dict(known or {})
        self._exact_statistics: Statistics | None = None
        self.device = choose_device(device, job.on_note)
        self.errors: dict[str, Exception] = {}
        self.seconds: dict[str, float] = {}

    def _statistics(self, job: Job) -> Statistics:
        """Returns the weighted rows. They serve every method, unless the time limit made the weights an estimate."""
        if self._exact_statistics:
            return self._exact_statistics
        alignment = self._coevolving
        step, estimated = job.stage("sequence weights", self._time_limit).watched()
        weigh = partial(Statistics.of, alignment.codes, step, alignment.chain_starts)
        statistics = with_cpu_fallback(weigh, self.device, step)
        if estimated.is_set():
            job.on_estimate()
        else:
            self._exact_statistics = statistics
        return statistics

    @cached_property
    def _distinct(self) -> Alignment:
        return distinct_chains(self._homologs.alignment)

    @cached_property
    def _coevolving(self) -> Alignment:
        """The rows that coevolution methods read: of a complex, the paired ones."""
        alignment = self._distinct
        return alignment.take(alignment.paired_rows) if len(alignment.chain_starts) > 1 else alignment

    def _run_coevolution(self, method: Method, job: Job) -> ContactMap:
        rows, length = self._coevolving.letters.shape
        chain_starts = self._coevolving.chain_starts
        if rows < _FEWEST_ROWS:
            needed = "paired homologs" if len(chain_starts) > 1 else "homologs"
            raise InputError(
                f"{method.name} needs {needed}, and the alignment has too few "
                f"rows to mean anything ({rows}). Give a deeper alignment or a database, or use fusion."
            )
        require_memory(method.name, length, lambda size: 4 * method.matrices * (STATES * size) ** 2 + 16 * rows * size)
        statistics = self._statistics(job)
        job = job.stage(method.name, self._time_limit)
        scores = with_cpu_fallback(lambda device: method.load()(statistics, device, job), self.device, job)
        is_homomer = len(chain_starts) < len(self._homologs.chain_m_effs) and len(chain_starts) == 1
        m_eff = self._homologs.chain_m_effs[0] if is_homomer else self._homologs.m_eff
        if m_eff < length / 2:
            job.on_note(
                f"The alignment is too shallow for {method.name}: M_eff is {m_eff:.0f} for {length} "
                "residues, so most of these contacts are noise."
            )
        return ContactMap.from_matrix(
            method.name, scores.matrix, chain_starts, parameters=scores.parameters, complete=scores.complete
        )

    def _run_learned(self, method: Method, job: Job) -> ContactMap:
        if "fusion-offline" in method.uses and "fusion-offline" in self.errors:
            raise self.errors["fusion-offline"]
        parts = {name: self._results[name] for name in method.uses if name in self._results}
        for name in method.uses:
            if name not in parts:
                job.on_note(f"{method.name} went without {name}: {explain(self.errors[name])}")
        unfinished = [name for name, part in parts.items() if not part.complete]
        for name in unfinished:
            job.on_note(f"{method.name} used the result that {name} had at the time limit.")
        job = job.stage(method.name, self._time_limit)
        alignment = self._distinct
        result = with_cpu_fallback(lambda device: method.load()(alignment, parts, device, job), self.device, job)
        return replace(result, complete=result.complete and not unfinished)

    def _is_refused(self, method: Method) -> bool:
        return method.group == PAPERS and len(self._homologs.alignment.chain_starts) > 1

    def _compute(self, method: Method) -> ContactMap:
        if self._is_refused(method):
            raise InputError(
                f"{method.name} is for one chain, and this is a complex. Use fusion, or a coevolution method."
            )
        notes: list[str] = []
        job, estimated = replace(self._job, on_note=notes.append).watched()
        result = self._run_coevolution(method, job) if method.group == COEVOLUTION else self._run_learned(method, job)
        is_complete = result.complete and not estimated.is_set()
        result = replace(with_copies(result, self._homologs.alignment), complete=is_complete)
        if not result.complete:
            notes.append(f"{method.name} reached the time limit: this is its best result so far.")
        return replace(result, notes=(*result.notes, *notes))

    def result(self, name: str) -> ContactMap | None:
        """Returns the method's prediction, or None if it failed; `errors` then says why."""
        if name not in self._results and name not in self.errors:
            if not self._is_refused(METHODS[name]):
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
            self.seconds[name] = time.perf_counter() - began
        return self._results.get(name)

    def required(self, name: str) -> ContactMap:
        """Returns the method's prediction, or raises the error that it failed with."""
        if (result := self.result(name)) is None:
            raise self.errors[name]
        return result

    def local_structure(self, contacts: ContactMap) -> tuple[str, LocalStructure]:
        """Returns the network whose secondary structure and torsions go with these contacts, and that prediction."""
        if contacts.local and not contacts.abridged:
            return contacts.method, contacts.local
        network = self._results.get("fusion") or self.required("fusion-offline")
        assert network.local is not None
        return network.method, network.local

    def fold(
        self,
        contacts: ContactMap,
        *,
        residues: slice,
        secondary: str | None = None,
        seed: int = 0,
        measured: CoarseRestraints | None = None,
    ) -> Folding:
        """Returns five models of these residues. `secondary` gives H, E or C for each residue of the sequence."""
        from contactscope.folding.fold import fold  # scipy's graph code is slow to import

        sequence = self._homologs.alignment.query
        (_, local) = self.local_structure(contacts)
        began = time.perf_counter()
        job = self._job.stage(FOLDING, self._time_limit)
        folding = fold(
            sequence, contacts, local, job, residues=residues, states=secondary, seed=seed, measured=measured
        )
        self.seconds[FOLDING] = time.perf_counter() - began
        return folding
