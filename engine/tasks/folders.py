"""Brings result folders up to a request, saving each result as it is made. Finished work is not repeated."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from contactscope.formats.archive import Document
from contactscope.formats.result_schema import encode_source
from contactscope.formats.sequences.reading import BadRecord
from contactscope.inputs.structures import Entry
from contactscope.model.homologs import AlignmentSource
from contactscope.model.project import DEFAULT_TIME_LIMIT
from contactscope.model.record import Record
from contactscope.reports.steps import describe_step
from contactscope.runtime.checksums import UNKNOWN
from contactscope.runtime.errors import InputError
from contactscope.runtime.folders import exclusive
from contactscope.runtime.job import Job
from contactscope.storage.result_folder import ResultFolder
from contactscope.storage.run_json import DamagedFolder
from contactscope.tasks.mutations import export_mutations, listed_mutants
from contactscope.tasks.read import note_out_of_date
from contactscope.tasks.running import Batch, FoldChoice, ReplacementRefused, Request
from contactscope.tasks.sources import SourceChoice, SourceMatcher, nowhere_to_search, refiltered

REMEDY = "Choose another {out}, or add {overwrite:True}."


@dataclass(frozen=True, kw_only=True)
class Order:
    """What every protein's folder is to hold. With no methods and no folding, that is its alignment."""

    out: Path
    """Each protein gets a folder here."""
    homologs: SourceChoice
    methods: tuple[str, ...] = ()
    fold: FoldChoice | None = None
    mutants: tuple[str, ...] | None = None
    """Asks for the table of mutations, and for the scores of these mutants or of those in these files."""
    model_format: str = "pdb"
    time_limit: float = DEFAULT_TIME_LIMIT
    device: str = "auto"
    overwrite: bool = False

    @property
    def only_aligns(self) -> bool:
        """Whether nothing is to be made from the alignment."""
        return not self.methods and not self.fold

    def request(self, record: Record, source: AlignmentSource, job: Job) -> Request:
        """Returns the request for one protein."""
        first_method = next(iter(self.methods), "")
        return Request(
            methods=self.methods,
            with_mutations=self.mutants is not None,
            fold=self.fold.request(record.target, first_method, job) if self.fold else None,
            target=record.target,
            source=source,
            structures=record.structures,
            time_limit=self.time_limit,
            device=self.device,
            overwrite=self.overwrite,
        )


def run_parameters(request: Request) -> Document:
    """Returns a run's options, for `run.json`."""
    return {
        "search": encode_source(request.source or AlignmentSource()),
        "methods": request.methods,
        "time_limit": request.time_limit,
        "device": request.device,
        "seed": request.fold.seed if request.fold else 0,
    }


@contextmanager
def locked_folder(path: Path, overwrite: bool) -> Iterator[ResultFolder]:
    """Yields one protein's folder, locked. A refusal to replace its results becomes a message with the remedy."""
    try:
        with exclusive(path):
            folder = ResultFolder(path, overwrite)
            folder.require_readable()
            yield folder
    except ReplacementRefused as refusal:
        raise InputError(f"In {path}, {refusal}.", REMEDY) from refusal
    except DamagedFolder as error:
        raise InputError(str(error), REMEDY) from error


def _with_folder_source(request: Request, record: Record, choice: SourceChoice) -> Request:
    """Returns the request with the folder's own source, if it has none. Nothing is sent to a server."""
    assert request.source is not None
    assert request.target is not None
    if request.source.gives_homologs or not request.target.has_same_residues(record.target):
        return request
    if not record.homologs or (record.homologs.source.server and record.homologs.fingerprint.digest == UNKNOWN):
        return request
    return replace(request, source=refiltered(record, record.homologs.source, choice))


def run_in_folder(request: Request, folder: ResultFolder, order: Order, batch: Batch, job: Job) -> list[Exception]:
    """Brings one protein's folder up to the request, with a note on each step. Returns the failed methods' errors."""
    assert request.target is not None
    folder.protect(folder.edited_files(request.results))
    record = folder.record or Record(request.target)
    request = _with_folder_source(request, record, order.homologs)
    errors = []
    last_lines: list[str] = []
    has_worked = False
    for step in batch.run(record, request, job):
        if step.record is not record:
            folder.save(step.record, run_parameters(request), model_format=order.model_format)
        if step.error:
            errors.append(step.error)
        lines = describe_step(step, folder.path)
        for line in lines:
            if line not in last_lines:
                job.on_note(line)
        last_lines = lines
        record = step.record
        has_worked = has_worked or bool(step.stage)
    if not errors:
        folder.save(record, run_parameters(request), request.results, order.model_format)
    note_out_of_date(record, job)
    if not has_worked:
        job.on_note(f"finished, in {folder.path}")
    return errors


def _run_entry(entry: Entry, order: Order, sources: SourceMatcher, batch: Batch, job: Job) -> list[Exception]:
    if isinstance(entry, BadRecord):
        raise InputError(entry.problem)
    source = sources.source_of(entry)
    if order.only_aligns and not source.gives_homologs:
        raise nowhere_to_search()
    request = order.request(entry, source, job)
    listed = listed_mutants(order.mutants or (), entry.target, job)
    with locked_folder(order.out / entry.target.id, order.overwrite) as folder:
        errors = run_in_folder(request, folder, order, batch, job)
        if order.mutants is not None and not errors:
            for line in export_mutations(folder, order.methods[0], listed):
                job.on_note(line)
        return errors


def run_batch(
    entries: Sequence[Entry], order: Order, job_for: Callable[[str], Job]
) -> Iterator[tuple[Entry, list[Exception]]]:
    """Runs each protein in turn, and yields it with its errors. `job_for` gives the job for a protein's id."""
    shared = order.homologs.source
    records = [entry for entry in entries if isinstance(entry, Record)]
    has_source = shared.gives_homologs or any(record.source for record in records)
    if order.only_aligns and records and not has_source:
        raise nowhere_to_search()
    sources = SourceMatcher(shared)
    unstarted = [record.target for record in records if not (order.out / record.target.id / "alignment.a3m").exists()]
    with closing(Batch([(target, shared) for target in unstarted])) as batch:
        for entry in entries:
            job = job_for(entry.target.id if isinstance(entry, Record) else entry.id)
            try:
                errors = _run_entry(entry, order, sources, batch, job)
            except OSError:
                raise  # a full or read-only disk would fail every record
            except Exception as error:
                errors = [error]
            yield entry, errors
