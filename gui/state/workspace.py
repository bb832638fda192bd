"""The open project, what of it is shown, and the one selection that all views share."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from contactscope.gui.state.history import Contents, Edit
from contactscope.model.contact_map import COPIES, INTERFACE, RANGES, ContactMap, in_range, separations
from contactscope.model.domain_words import domains_of
from contactscope.model.domains import Domain
from contactscope.model.homologs import AlignmentSource
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.project import Display, Project, Settings, View, Viewpoint
from contactscope.model.record import Record
from contactscope.reports.analysis import Analysis
from contactscope.reports.comparison import Comparison
from contactscope.reports.conformations import likely_pairs
from contactscope.reports.measures import Evaluator, ModelScores
from contactscope.reports.mutations import MutationEffects, effects_of
from contactscope.reports.restraints import RestraintCheck
from contactscope.reports.status import Reasons, out_of_date
from contactscope.reports.validation import Validation
from contactscope.tasks.parts import with_free_ids
from contactscope.tasks.variants import relatives_of

NATIVE, MODEL = "native structure", "model in the 3D view"
NO_PAIRS, NO_RESIDUES = np.zeros((0, 2), int), np.zeros(0, int)
INTERFACE_UNIT = 50
"""The pairs between chains that are shown for each L within them."""
BETWEEN = (INTERFACE, COPIES)
"""The ranges that are counted in `INTERFACE_UNIT`."""
_LIKELY_BETWEEN_COPIES = 0.3  # probability
_MOST_SHOWN = 15_000
_NEAREST_PARTNER = 3  # residues apart; nearer ones always touch


def variant_key(record: Record, name: str) -> str:
    """Returns what a protein's prediction is called while one of its variants is shown."""
    return f"{record.target.id}: {name}"


class Preview(NamedTuple):
    """A preliminary map, which lasts only while its protein runs."""

    protein: int
    contacts: ContactMap


class Workspace(QObject):
    """The window's state. Views read it, and redraw on its signals."""

    replaced = Signal()
    """Another project is open."""
    edited = Signal()
    saved = Signal()
    reordered = Signal(object)
    """Proteins have come or gone. It carries the new index of each that stays, by its old one."""
    record_changed = Signal()
    """The current record is another one, or has changed."""
    display_changed = Signal()
    selection_changed = Signal()
    settings_changed = Signal()
    found_changed = Signal()
    """The user has searched for other residues."""
    preview_changed = Signal()
    loaded = Signal(object)
    """Restraints or a scan have been added. It carries their `Part`."""
    comparison_changed = Signal()
    compared = Signal()
    """A new comparison has been made."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.display = Display()
        self.viewpoint = Viewpoint()
        self.own_settings = settings
        """What the user has chosen on this computer. Opening a project changes `settings`, but never these."""
        self.records: list[Record] = []
        self.keys: list[int] = []
        """For each record, a number that stays with the protein through every edit."""
        self.index = 0
        self.history = QUndoStack(self)
        self.path: Path | None = None
        self.analysis: Analysis | None = None
        self.comparison: Comparison | None = None
        self.out_of_date: Reasons = {}
        """Of the current record."""
        self.selected_pairs = NO_PAIRS
        self.selected_residues = NO_RESIDUES
        self.found = NO_RESIDUES
        """The positions that the user has searched for."""
        self._ranks: dict[tuple[str, str], np.ndarray] = {}
        self.predictions: dict[str, ContactMap] = {}
        """The shown protein's, and then those of its variants, by names such as "wild-type: fusion"."""
        self._preview: Preview | None = None
        self._recent = deque[Analysis](maxlen=3)
        self._new_keys = count()
        self._is_editing = False

    @property
    def unsaved(self) -> bool:
        """Whether the project differs from its file."""
        return not self.history.isClean()

    @property
    def record(self) -> Record | None:
        """The protein that is shown."""
        return self.analysis.record if self.analysis else None

    @property
    def evaluator(self) -> Evaluator | None:
        """For the shown protein's native structure."""
        return self.analysis.evaluator if self.analysis else None

    @property
    def prediction(self) -> ContactMap | None:
        """The one above the map's diagonal."""
        return self.record.predictions.get(self.display.upper) if self.record else None

    @property
    def preliminary(self) -> ContactMap | None:
        """The shown protein's preliminary map, until it has a prediction."""
        is_wanted = self.record is not None and not self.record.predictions
        return self._preview.contacts if is_wanted and self._preview and self._preview.protein == self.index else None

    def show_preview(self, preview: Preview | None) -> None:
        """Sets or drops the preliminary map."""
        if preview is not self._preview:
            self._preview = preview
            self.preview_changed.emit()

    @property
    def structure(self) -> MappedChain | None:
        """The one in the 3D view."""
        structures = list(self.analysis.structures.values()) if self.analysis else []
        return structures[self.display.model] if structures else None

    @property
    def validation(self) -> Validation | None:
        """Of the structure in the 3D view, if a prediction has distances."""
        structure = self.structure
        return self.analysis.validation(structure, self.display.upper) if self.analysis and structure else None

    @property
    def restraint_checks(self) -> list[RestraintCheck]:
        """Each list of restraints, judged against the structure in the 3D view."""
        return self.analysis.restraint_checks(self.structure) if self.analysis else []

    @property
    def effects(self) -> MutationEffects | None:
        """Of mutations, by the shown prediction or by another that has scored them."""
        return effects_of(self.record, [self.display.upper]) if self.record else None

    @property
    def domains(self) -> tuple[Domain, ...]:
        """Those in the shown prediction, or in another that has probabilities."""
        return domains_of(self.record, self.display.upper) if self.record else ()

    @property
    def triangles(self) -> tuple[str, str]:
        """What is drawn above and below the diagonal. Until there is a prediction, a structure may fill both."""
        display = self.display
        return display.upper_structure or display.upper or display.lower, display.lower

    @property
    def superposed(self) -> list[tuple[MappedChain, ModelScores]]:
        """The structures that are drawn on the one in 3D, the native first, each with how that one lies on it."""
        return self.analysis.superposed(self.structure, self.display) if self.analysis and self.structure else []

    def structure_at(self, key: str) -> MappedChain | None:
        """Returns the structure that a triangle's key names, or None for a prediction."""
        if key == NATIVE:
            return self.evaluator.native if self.evaluator else None
        return self.structure if key == MODEL else self.analysis.structures.get(key) if self.analysis else None

    @property
    def conformations(self) -> tuple[MappedChain, MappedChain] | None:
        """The structures above and below the diagonal, if they are two different ones."""
        upper, lower = map(self.structure_at, self.triangles)
        return (upper, lower) if upper and lower and upper.structure is not lower.structure else None

    @property
    def _view(self) -> View:
        pairs = tuple((i, j) for i, j in self.selected_pairs.tolist())
        return View(self.index, self.display, self.viewpoint, pairs, tuple(self.selected_residues.tolist()))

    @property
    def _contents(self) -> Contents:
        return Contents(dict(zip(self.keys, self.records, strict=True)), self.comparison, self.settings.source)

    @property
    def project(self) -> Project:
        """Everything that Save writes."""
        project = Project(tuple(self.records), self.settings, self._view)
        comparison = self.comparison
        return replace(project, scorecard=comparison.scorecard, measure=comparison.measure) if comparison else project

    @property
    def is_open(self) -> bool:
        """Whether there is a protein or a comparison."""
        return bool(self.records or self.comparison)

    def source_of(self, record: Record) -> AlignmentSource:
        """Returns the record's own alignment source, or else the project's."""
        return record.source or self.settings.source

    def title_of(self, name: str) -> str:
        """Returns a prediction's name, marked if it is out of date or unfinished."""
        prediction = self.predictions[name]
        title = prediction.title or name
        if name in self.out_of_date:
            return f"{title} (out of date)"
        return title if prediction.complete else f"{title} (unfinished)"

    def open(self, project: Project, path: Path | None = None, unsaved: bool = False) -> None:
        """Shows another project, as it looked when it was saved."""
        self.records = list(project.records)
        self.keys = [next(self._new_keys) for _ in self.records]
        self.settings = project.settings
        self.path = path
        self.comparison = Comparison(project.scorecard, project.measure) if project.scorecard else None
        self.history.clear()
        if unsaved:
            self.history.resetClean()
        self._show_view(project.view)
        self.replaced.emit()
        self.settings_changed.emit()

    def _show_view(self, view: View) -> None:
        self.index = view.protein
        self.display = view.display
        self.viewpoint = view.viewpoint
        self.selected_pairs = np.array(view.selected_pairs, int).reshape(-1, 2)
        self.selected_residues = np.array(view.selected_residues, int)
        self.found = NO_RESIDUES
        self._refresh(keeps_lower=True)
        self.selection_changed.emit()
        self.found_changed.emit()

    def show_record(self, index: int, analysis: Analysis | None = None) -> None:
        """Shows a protein whole, with nothing selected."""
        if not self.records or self.record is not self.records[index]:
            self.display = replace(self.display, model=0, upper_structure="", superposed=(), shows_native=True)
        self.index = index
        self.selected_pairs = NO_PAIRS
        self.selected_residues = NO_RESIDUES
        self.found = NO_RESIDUES
        self.look_at(map_region=())
        self._refresh(analysis)
        self.found_changed.emit()
        self.selection_changed.emit()

    def analysis_of(self, record: Record) -> Analysis:
        """Returns a record's scores. The last few are kept, so they can be prepared before it is shown."""
        rounding = self.settings.rounding
        for analysis in filter(None, (*reversed(self._recent), self.analysis)):
            if analysis.record is record and analysis.rounding == rounding:
                return analysis
        self._recent.append(self.analysis.carried_to(record, rounding) if self.analysis else Analysis(record, rounding))
        return self._recent[-1]

    def _comparable_predictions(self, record: Record) -> dict[str, ContactMap]:
        predictions = dict(record.predictions)
        for other in relatives_of(record, self.records):
            for name, prediction in other.predictions.items():
                key = variant_key(other, name)
                predictions[key] = replace(prediction, method=key, title=variant_key(other, prediction.title or name))
        return predictions

    def _refresh(self, analysis: Analysis | None = None, keeps_lower: bool = False) -> None:
        """Takes up the current record. A native structure that has just appeared goes below the diagonal."""
        keeps_lower = keeps_lower or bool(self.record and self.record.native)
        record = self.records[self.index] if self.records else None
        if analysis:
            self._recent.append(analysis)
        self.analysis = self.analysis_of(record) if record else None
        self.out_of_date = out_of_date(record) if record else {}
        self._ranks.clear()
        names = list(record.predictions) if record else []
        self.predictions = self._comparable_predictions(record) if record else {}
        upper = self.display.upper
        lower = self.display.lower
        upper = upper if upper in names else next(iter(names), "")
        structures = self.analysis.structures if self.analysis else {}
        is_offered = lower in self.predictions or lower in structures or (lower == MODEL and bool(structures))
        if record and record.native and not (keeps_lower and is_offered):
            lower = NATIVE
        elif not is_offered:
            lower = MODEL if record and len(structures) > len(record.models) else upper
        has_errors = any(structure.structure.aligned_error is not None for structure in structures.values())
        self.display = replace(
            self.display,
            upper=upper,
            lower=lower,
            upper_structure=self.display.upper_structure if self.display.upper_structure in structures else "",
            model=self.display.model if self.display.model < len(structures) else 0,
            superposed=tuple(key for key in self.display.superposed if key in structures),
            style="dots" if self.display.style == "error" and not has_errors else self.display.style,
        )
        if self.display.range not in self.ranges:
            self.display = replace(self.display, range="all")
        self.record_changed.emit()
        self._reselect_found()

    def recheck(self) -> None:
        """Looks again at whether the shown results are out of date: their files may have changed on disk."""
        if self.record and out_of_date(self.record) != self.out_of_date:
            self._refresh()

    @contextmanager
    def editing(self, text: str, series: object = None) -> Iterator[None]:
        """Makes all that the block changes one step to undo, under this text. Successive ones of a series merge."""
        if self._is_editing:
            yield
            return
        before = self._contents
        view = self._view
        was_open = self.is_open
        self._is_editing = True
        try:
            yield
        finally:
            self._is_editing = False
            if (after := self._contents) != before and (was_open or self.is_open):
                self.history.push(Edit(text, (before, view), after, self._exchange, series))
                self.edited.emit()

    def _take_records(self, records: dict[int, Record]) -> None:
        """Makes these the project's proteins, by their keys."""
        old_keys = self.keys
        self.keys = list(records)
        self.records = list(records.values())
        places = {key: index for index, key in enumerate(self.keys)}
        self.reordered.emit({index: places[key] for index, key in enumerate(old_keys) if key in places})

    def _exchange(self, contents: Contents, view: View) -> View:
        """Puts an earlier or later state in place, and returns the view that it replaces. The camera stays."""
        replaced_view = self._view
        scorecards = [comparison and comparison.scorecard for comparison in (self.comparison, contents.comparison)]
        if scorecards[0] is not scorecards[1]:
            self.comparison = contents.comparison
        self.settings = replace(self.settings, source=contents.source)
        self._take_records(contents.records)
        self._show_view(replace(view, viewpoint=replace(self.viewpoint, map_region=view.viewpoint.map_region)))
        for signal in (self.comparison_changed, self.settings_changed, self.edited):
            signal.emit()
        return replaced_view

    def update(self, text: str, **changes: Any) -> None:
        """Changes fields of the shown record. `text` names the edit, here and below."""
        self.put_many(text, {self.index: replace(self.records[self.index], **changes)})

    def put_many(self, text: str, records: dict[int, Record]) -> None:
        """Puts changed records, of the same sequences, in the place of those with these indices."""
        with self.editing(text):
            for index, record in records.items():
                self.records[index] = record
            self._refresh()

    def add(self, text: str, records: Sequence[Record]) -> None:
        """Adds proteins to the project, under ids that it does not have yet, and shows the first."""
        added = with_free_ids(records, (record.target.id for record in self.records))
        with self.editing(text):
            self._take_records(self._contents.records | {next(self._new_keys): record for record in added})
            self.show_record(len(self.records) - len(added))

    def survivor(self, removed: Collection[int]) -> int | None:
        """Returns the index of the protein that is shown once these are gone: the same one, or else a neighbour."""
        nearest_first = *range(self.index, len(self.records)), *reversed(range(self.index))
        return next((index for index in nearest_first if index not in removed), None)

    def remove(self, text: str, indices: Collection[int]) -> None:
        """Takes proteins out of the project."""
        kept = [index for index in range(len(self.records)) if index not in indices]
        shown = self.survivor(indices)
        with self.editing(text):
            self._take_records({self.keys[index]: self.records[index] for index in kept})
            if shown == self.index:
                self.index = kept.index(shown)
                self._refresh()
            else:
                self.show_record(0 if shown is None else kept.index(shown))

    def put(self, text: str, index: int, analysis: Analysis, series: object = None) -> None:
        """Puts a changed record in its place, with the scores already worked out for it."""
        is_same_sequence = analysis.record.target.has_same_residues(self.records[index].target)
        with self.editing(text, series):
            if index == self.index and analysis.record.folding and not self.records[index].folding:
                self.display = replace(self.display, model=0)  # the new models come before any loaded ones
            self.records[index] = analysis.record
            if index == self.index and is_same_sequence:
                self._refresh(analysis)
            elif index == self.index:
                self.show_record(index, analysis)
            elif self.record and relatives_of(self.record, [analysis.record]):
                self._refresh()

    def show_comparison(self, comparison: Comparison) -> None:
        """Shows the same scores by another measure."""
        self.comparison = comparison
        self.comparison_changed.emit()

    def put_comparison(self, comparison: Comparison) -> None:
        """Takes a new comparison in the place of any other."""
        with self.editing("Compare methods"):
            self.show_comparison(comparison)
            self.compared.emit()

    def mark_saved(self, project: Project, path: Path) -> None:
        """Notes that this state is in the file. A result may have arrived while it was being written."""
        self.path = path
        if list(project.records) == self.records:
            self.history.setClean()
        else:
            self.history.resetClean()
        self.saved.emit()

    def configure(self, **changes: Any) -> None:
        """Changes fields of the settings, for this project and for those to come."""
        before = self.settings
        self.settings = replace(self.settings, **changes)
        self.own_settings = replace(self.own_settings, **changes)
        if self.settings.rounding != before.rounding:
            self._refresh()
        self.settings_changed.emit()

    def configure_source(self, changed: Callable[[AlignmentSource], AlignmentSource]) -> None:
        """Applies a change to the source of the proteins that have none, for this project and for those to come."""
        with self.editing("Choose the homologs"):
            self.settings = replace(self.settings, source=changed(self.settings.source))
        self.own_settings = replace(self.own_settings, source=changed(self.own_settings.source))
        self.settings_changed.emit()

    def show(self, **changes: Any) -> None:
        """Changes fields of the display. A prediction that fills both triangles is replaced in both."""
        if "upper" in changes:
            changes.setdefault("upper_structure", "")
            changes.setdefault(
                "lower", changes["upper"] if self.display.lower == self.display.upper else self.display.lower
            )
        self.display = replace(self.display, **changes)
        self.display_changed.emit()
        self._reselect_found()

    def look_at(self, **changes: Any) -> None:
        """Notes where the user has moved a view, so that Save keeps it."""
        self.viewpoint = replace(self.viewpoint, **changes)

    @property
    def ranges(self) -> list[str]:
        """The ranges that can be shown for this protein."""
        if self.analysis is None:
            return list(RANGES)
        record = self.analysis.record
        chains = sum(self.analysis.domain[span].any() for span in record.target.chain_spans)
        has_copies = any(prediction.copies for prediction in record.predictions.values())
        return [*RANGES, *([INTERFACE] if chains > 1 else []), *([COPIES] if has_copies else [])]

    def _passing(self, contacts: ContactMap, range_name: str) -> np.ndarray:
        assert self.analysis is not None
        key = (contacts.method, range_name)
        display = self.display
        domain = self.analysis.domain
        contacts = contacts.listed_in(range_name)
        if key not in self._ranks:
            self._ranks[key] = contacts.ranks(range_name, domain)[:_MOST_SHOWN]
        ranks = self._ranks[key]
        if display.by_probability:
            return ranks[contacts.confidence[ranks] >= display.threshold]
        return ranks[: round(display.top * (INTERFACE_UNIT if range_name in BETWEEN else int(domain.sum())))]

    def shown_ranks(self, contacts: ContactMap) -> np.ndarray:
        """Returns the ranks of a prediction's pairs that pass the display's range and cut-off, within the domain.

        They are ranks in the range's list. All ranges include a complex's interface, unless it has no evidence.
        """
        ranks = self._passing(contacts, self.display.range)
        if (
            self.display.range == "all"
            and len(contacts.chain_starts) > 1
            and contacts.has_interface_evidence is not False
        ):
            return np.union1d(ranks, self._passing(contacts, INTERFACE))
        return ranks

    def pairs_shown_of(self, contacts: ContactMap) -> np.ndarray:
        """Returns (count, 2) the pairs of `shown_ranks`."""
        return contacts.listed_in(self.display.range).pairs[self.shown_ranks(contacts)]

    def likely_between_copies(self, contacts: ContactMap) -> np.ndarray:
        """Returns (count, 2) the pairs between copies that all ranges add for one chain, if it binds itself."""
        if self.display.range != "all" or len(contacts.chain_starts) > 1 or not contacts.binds_itself:
            return NO_PAIRS
        ranks = self._passing(contacts, COPIES)
        return contacts.between_copies.pairs[ranks[contacts.between_copies.scores[ranks] >= _LIKELY_BETWEEN_COPIES]]

    def is_in_range(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Returns which of these pairs of positions lie in the display's range."""
        assert self.record is not None
        separation = separations(i, j, self.record.target.chain_starts)
        name = self.display.range
        return (
            in_range(separation, "all") | in_range(separation, INTERFACE)
            if name == "all"
            else in_range(separation, name)
        )

    def interface_residues(self) -> np.ndarray:
        """Returns the positions in the shown pairs between chains: the prediction's, or else the structure's."""
        assert self.record is not None
        if contacts := self.prediction:
            has_evidence = contacts.has_interface_evidence is not False
            return np.unique(contacts.pairs[self._passing(contacts, INTERFACE)]) if has_evidence else NO_RESIDUES
        pairs = self.structure.contacts if self.structure else NO_PAIRS
        return np.unique(
            pairs[in_range(separations(pairs[:, 0], pairs[:, 1], self.record.target.chain_starts), INTERFACE)]
        )

    def shown_pairs(self) -> np.ndarray:
        """Returns the pairs above the diagonal that pass the cut-off, (count, 2)."""
        return self.pairs_shown_of(self.prediction) if self.prediction else NO_PAIRS

    def select_pairs(self, pairs: np.ndarray) -> None:
        """Selects these pairs, (count, 2), and their residues."""
        self.selected_pairs = np.unique(np.sort(pairs, 1), axis=0)
        self.selected_residues = np.unique(pairs)
        self.selection_changed.emit()

    def select_residues(self, residues: np.ndarray, with_contacts: bool = True) -> None:
        """Selects these residues, by default with the shown contacts that they take part in."""
        pairs = self.shown_pairs() if with_contacts else NO_PAIRS
        self.selected_pairs = np.unique(pairs[np.isin(pairs, residues).any(1)], axis=0)
        self.selected_residues = np.union1d(self.selected_pairs, residues)
        self.selection_changed.emit()

    def find(self, residues: np.ndarray) -> None:
        """Narrows the views to these positions, and selects them with their partners. With none, all is shown again."""
        self.found = residues
        self.select_pairs(NO_PAIRS)
        self._reselect_found()
        self.found_changed.emit()

    def _reselect_found(self) -> None:
        """Their partners change with the prediction, the cut-off and the structures on view."""
        if len(self.found):
            self.selected_pairs = np.unique(np.sort(self.found_pairs(), 1), axis=0)
            self.selected_residues = np.union1d(self.selected_pairs, self.found)
            self.selection_changed.emit()

    def structures_on_view(self) -> list[MappedChain]:
        """Returns the structures that are on view: the native, those on the map, and the one in 3D."""
        shown = filter(None, map(self.structure_at, (NATIVE, *self.triangles, MODEL)))
        return list({id(structure.structure): structure for structure in shown}.values())

    def found_pairs(self) -> np.ndarray:
        """Returns (count, 2) each found residue with its partners: those likely, and those in a loaded structure."""
        assert self.record is not None
        predicted = [likely_pairs(self.prediction), self.shown_pairs()] if self.prediction else []
        observed = [
            structure.contacts for structure in self.structures_on_view() if not structure.structure.is_folded_here
        ]
        pairs = np.concatenate([NO_PAIRS, *predicted, *observed])
        pairs = np.unique(pairs[np.isin(pairs, self.found).any(1)], axis=0)
        separation = separations(pairs[:, 0], pairs[:, 1], self.record.target.chain_starts)
        pairs = pairs[(separation >= _NEAREST_PARTNER) | in_range(separation, INTERFACE)]
        return np.where(np.isin(pairs[:, :1], self.found), pairs, pairs[:, ::-1])

    def residue_name(self, position: int) -> str:
        """Returns a name such as "W121 (A:141)": in the user's numbering, then in the native's if that differs."""
        assert self.record is not None
        name = self.record.target.residue_name(position)
        theirs = self.evaluator.native.label(position) if self.evaluator else ""
        is_same = (
            theirs.partition(":")[2] == self.record.target.numbering[position] and not self.record.target.is_complex
        )
        return f"{name} ({theirs})" if theirs and not is_same else name
