"""Runs requests. Every front end makes its results through `Batch.run`."""

import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from contactscope.formats.contacts.reading import ContactReader
from contactscope.formats.restraints.reading import RestraintChoices, RestraintFile
from contactscope.formats.sequences.secondary import read_secondary
from contactscope.model.contact_choices import Choices
from contactscope.model.contact_map import ContactMap
from contactscope.model.homologs import AlignmentSource
from contactscope.model.names import UniqueNames
from contactscope.model.record import Record
from contactscope.model.restraints import RestraintList
from contactscope.model.target import Target
from contactscope.pipeline.freshness import can_refilter
from contactscope.pipeline.imports import with_free_name
from contactscope.pipeline.plan import ReplacementRefused, folded_span, outlook
from contactscope.pipeline.request import FoldRequest, Request, Step
from contactscope.runtime.errors import InputError, require_within
from contactscope.runtime.job import Job
from contactscope.runtime.libraries import load_torch_libraries
from contactscope.tasks.read import noted_contacts

if TYPE_CHECKING:
    from contactscope.pipeline.homologs import HomologFinder

__all__ = ["FoldRequest", "ReplacementRefused", "Request", "outlook", "read_secondary"]
"""What a front end needs in order to put a request together."""

_STAGES = ("pipeline.run", "pipeline.predict", "predictors.fusion.predict")
_loading = threading.Lock()


def load_engine(job: Job) -> None:
    """Imports the stages, which takes seconds, while other threads go on. Two threads do not do so at once."""
    with _loading:
        load_torch_libraries()  # or its import would freeze the window
        for module in _STAGES:
            job.check()
            import_module(f"contactscope.{module}")


def missing_download() -> int:
    """Returns how many bytes `fusion` has yet to download; 0 if it has its language model."""
    from contactscope.predictors.fusion import download  # slow to import

    return 0 if download.downloaded_folder() else download.ESM2_650M.weights.size


def with_chosen_rows(record: Record, job: Job) -> Record:
    """Returns the record with the rows that its source's filter keeps, if its alignment lacks only that filter."""
    homologs = record.homologs
    if not (homologs and record.source and record.source != homologs.source and can_refilter(record)):
        return record
    from contactscope.pipeline.homologs import refilter  # loads numba

    return replace(record, homologs=refilter(homologs, record.target, record.source, job))


def usable_device(name: str, job: Job) -> str:
    """Returns the device's name; or "cpu", with a note, if torch cannot use it. Refuses an unknown name."""
    if name == "auto":
        return name
    from contactscope.pipeline.device_choice import choose_device  # loads torch

    return str(choose_device(name, job.on_note))


@dataclass(frozen=True)
class FoldChoice:
    """What a user has said about folding. It may serve several proteins."""

    contacts: Path | None = None
    """A file to fold in place of a method's prediction."""
    reading: Choices = field(default_factory=Choices)
    residues: str = ""
    secondary: Path | None = None
    seed: int = 0
    restraints: tuple[Path, ...] = ()
    bound: float | None = None
    """Of the cross-links among `restraints`, in ångströms."""
    assign: Mapping[str, str] = field(default_factory=dict)
    """The chain of each protein that those files name, where its residues do not tell."""

    def _restraints(self, target: Target, job: Job) -> Iterator[RestraintList]:
        files = [RestraintFile(path) for path in dict.fromkeys(self.restraints)]
        if self.bound and all(file.is_nmr for file in files):
            raise InputError("There are no cross-links.", "{bound} is for those in {restraints}.")
        names = UniqueNames([])
        offset = None if self.contacts else self.reading.offset
        for file in files:
            chains = {name: chain for name, chain in self.assign.items() if len(files) == 1 or not file.is_nmr}
            choices = RestraintChoices(bound=None if file.is_nmr else self.bound, chains=chains, offset=offset)
            placed = file.placed_on(target, choices, job)
            if placed.left_out:
                job.on_note(f"{placed.left_out:,} of the restraints in {placed.name} lie outside {target.id}.")
            yield replace(placed, name=names.make(placed.name))

    def request(self, target: Target, method: str, job: Job) -> FoldRequest:
        """Returns the request to fold the file's contacts, or else the named prediction."""
        require_within("seed", self.seed, 0, 2**31)
        folded_span(self.residues, len(target))
        contacts: str | ContactMap = method
        if self.contacts:
            contacts = with_free_name(noted_contacts(ContactReader(self.contacts, self.reading), target, job))
        secondary = read_secondary(self.secondary, target) if self.secondary else None
        restraints = tuple(self._restraints(target, job))
        return FoldRequest(
            contacts=contacts, residues=self.residues, secondary=secondary, seed=self.seed, restraints=restraints
        )


@dataclass(eq=False)
class Batch:
    """Proteins that are run one after another, and share the scans of a database."""

    searches: list[tuple[Target, AlignmentSource]] = field(default_factory=list)
    """The alignments that will be asked for, in order."""
    _finder: "HomologFinder | None" = None

    def preview(self, record: Record, request: Request, job: Job) -> ContactMap | None:
        """Returns a map to show until the protein's run has made one, if there is a quick way to it."""
        from contactscope.pipeline.preview import preliminary_map  # slow to import, like all the stages

        return preliminary_map(record, request, job)

    def run(self, record: Record, request: Request, job: Job) -> Iterator[Step]:
        """Yields the steps of one protein's run, as `pipeline.run.run` does."""
        from contactscope.pipeline.homologs import HomologFinder
        from contactscope.pipeline.run import run

        self._finder = self._finder or HomologFinder(self.searches)
        return run(record, request, job, self._finder)

    def close(self) -> None:
        """Stops any search for proteins whose turn has not come."""
        if self._finder:
            self._finder.close()
