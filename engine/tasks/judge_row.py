"""Judges every method on one target or domain, all on one sequence and by the same residues."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from contactscope.evaluation.contacts import Evaluator
from contactscope.evaluation.mapping import map_own_model, unscored_parts
from contactscope.formats.contacts.reading import ContactReader
from contactscope.inputs.target_names import pdb_chain
from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.scorecard import MODEL_MEASURES, Cell, Depth, Subject
from contactscope.model.structure import Structure
from contactscope.model.target import Target, parse_residues
from contactscope.reports.alignments import depth_of
from contactscope.reports.scores import Scores, score
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks.entrants import Entrant
from contactscope.tasks.matching import Matched, Matcher


def cause_of(error: InputError, file: str) -> str:
    """Returns the cause with the file's name alone. A report is passed on, and should not show the user's folders."""
    return error.message.cause.replace(file, Path(file).name) if file else error.message.cause


def candidate_targets(entrants: Sequence[Entrant], nearby: Iterable[Target]) -> Iterator[Target]:
    """Yields the sequences that the predictions give, longest first; then those nearby; and then the models'."""
    yield from sorted(filter(None, (entrant.stated_target() for entrant in entrants)), key=len, reverse=True)
    yield from nearby
    yield from sorted(filter(None, (entrant.modelled_target() for entrant in entrants)), key=len, reverse=True)


def _chain_choices(subject: Subject, native: Structure) -> list[str | None]:
    """Returns the chains to try. A name such as 1abcA suggests one, and None takes those that match best."""
    if subject.chain:
        return [subject.chain]
    _, suggested = pdb_chain(subject.target_name)
    return [suggested, None] if any(chain.id == suggested for chain in native.chains) else [None]


class RowJudge:
    """`target` is the sequence that all the methods are judged on, or None if nothing gives one."""

    def __init__(self, subject: Subject, native: Structure, job: Job) -> None:
        self._subject = subject
        self._job = job
        self._matchers = [Matcher(native, chain, job) for chain in _chain_choices(subject, native)]
        self._matcher = self._matchers[0]
        self._evaluators: dict[MappedChain, Evaluator] = {}
        self._depths: dict[Alignment, Depth] = {}
        self.target: Target | None = None

    @property
    def chain(self) -> str:
        """The native's chain that was chosen by name, or nothing."""
        return self._matcher.chain or ""

    def _fitting_matcher(self, target: Target) -> Matcher | None:
        for matcher in self._matchers:
            with suppress(InputError):
                matcher.placed(target)
                return matcher
        return None

    def choose_target(self, given: Target | None, candidates: Iterable[Target]) -> None:
        """Takes the user's sequence, or else the first candidate that the native has.

        Raises `InputError` if the native lacks the user's, or if the subject's residues do not fit.
        """
        self.target = given or next(filter(self._fitting_matcher, candidates), None)
        if self.target:
            self._matcher = self._fitting_matcher(self.target) or self._matchers[-1]
            native, pools = self._matcher.placed(self.target)
            self._evaluator(Matched(native, native, self.target.sequence, pools))
            for warning in unscored_parts(native, self.target.sequence):
                self._job.on_note(warning)

    def _evaluator(self, matched: Matched) -> Evaluator:
        if matched.native not in self._evaluators:
            domain = parse_residues(self._subject.residues, len(matched.native.residues))
            self._evaluators[matched.native] = Evaluator(matched.native, domain, pools=matched.pools)
        return self._evaluators[matched.native]

    def _scores(self, matched: Matched) -> Scores:
        return score(self._evaluator(matched), matched.subject)

    def _contact_scores(self, entrant: Entrant, matcher: Matcher) -> Scores | None:
        if isinstance(entrant.contacts, InputError):
            raise entrant.contacts
        if isinstance(entrant.contacts, ContactReader):
            return self._scores(matcher.of_contacts(entrant.contacts, self.target))
        if isinstance(entrant.contacts, ContactMap):
            assert entrant.record is not None
            target = self.target or entrant.record.target
            return self._scores(matcher.on_target(entrant.own_contacts_on(target), target))
        return None

    def _model_scores(self, entrant: Entrant, matcher: Matcher) -> Scores | None:
        if isinstance(entrant.model, InputError):
            raise entrant.model
        if entrant.model is None:
            return None
        if self.target and entrant.is_on(self.target):
            return self._scores(matcher.on_target(map_own_model(entrant.model, len(self.target)), self.target))
        return self._scores(matcher.of_model(entrant.model, self.target, keeps_numbers=bool(self._subject.residues)))

    def depth(self, alignment: Alignment, m_eff: float | None = None) -> Depth:
        """Returns the depth of an alignment of `target`, in the domain. `m_eff` is the whole's, if that is known."""
        if alignment not in self._depths:
            domain = parse_residues(self._subject.residues, alignment.length)
            self._depths[alignment] = depth_of(alignment, domain, m_eff, self._job)
        return self._depths[alignment]

    def cell(self, entrant: Entrant, job: Job, on_error: Callable[[InputError], None]) -> Cell:
        """Returns the method's scores, or why it has none. With only a model, its nearest pairs are its contacts."""
        matcher = replace(self._matcher, job=job)
        cell = Cell(entrant.origin)
        contacts = model = None
        try:
            contacts = self._contact_scores(entrant, matcher)
        except InputError as error:
            cell = replace(cell, contacts_problem=cause_of(error, entrant.origin.contacts))
            on_error(error)
        try:
            model = self._model_scores(entrant, matcher)
        except InputError as error:
            cell = replace(cell, model_problem=cause_of(error, entrant.origin.model))
        if model and model.superposition:
            summary = model.superposition.summary()
            cell = replace(cell, model_scores={name: summary[name] for name in MODEL_MEASURES if name in summary})
        if ranking := contacts if entrant.contacts else model:
            cell = replace(cell, contacts=ranking.judged_contacts())
        homologs = entrant.record.homologs if entrant.record else None
        if homologs and self.target and entrant.is_on(self.target):
            cell = replace(cell, depth=self.depth(homologs.alignment, homologs.m_eff))
        return cell
