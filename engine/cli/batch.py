"""`align`, `predict` and `fold`: each record in turn, going on past a bad one and resuming finished work."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from contactscope.cli.arguments import reading_choices
from contactscope.cli.console import Console
from contactscope.cli.summaries import describe_step
from contactscope.formats.archive import Document
from contactscope.formats.result_schema import encode_source
from contactscope.formats.sequences.reading import BadRecord
from contactscope.formats.sequences.secondary import read_secondary
from contactscope.inputs.alignment_folder import AlignmentFolder
from contactscope.inputs.entries import absolute, read_inputs
from contactscope.inputs.records import renamed
from contactscope.inputs.structures import Entry, chains_named
from contactscope.model.homologs import AlignmentSource
from contactscope.model.project import Settings
from contactscope.model.record import Record
from contactscope.model.target import Target
from contactscope.pipeline.freshness import describe_out_of_date, out_of_date
from contactscope.pipeline.homologs import HomologFinder
from contactscope.pipeline.imports import import_contacts, with_free_name
from contactscope.pipeline.plan import ReplacementRefused, folded_span
from contactscope.pipeline.request import FoldRequest, Request
from contactscope.pipeline.run import run
from contactscope.runtime.checksums import UNKNOWN
from contactscope.runtime.errors import InputError, exit_status, explain
from contactscope.runtime.folders import exclusive
from contactscope.runtime.job import Job
from contactscope.runtime.pipes import is_pipe, rereadable
from contactscope.search.databases import locate
from contactscope.storage.result_folder import ResultFolder
from contactscope.storage.run_json import DamagedFolder

_REMEDY = "Choose another --out, or add --overwrite."
_NOWHERE_TO_SEARCH = "align needs somewhere to search. Give --database, --hhblits-database or --server."


def row_filter(options: Namespace) -> dict[str, Any]:
    """Returns the fields of `AlignmentSource` that filter rows, as far as the options give them."""
    percents = {"min_coverage": options.min_coverage, "min_identity": options.min_identity}
    return {name: percent / 100 for name, percent in percents.items() if percent is not None}


def _source(options: Namespace) -> AlignmentSource:
    """Returns the source that the options name. Its paths are absolute, so that the folder can remember them."""
    database, hhblits_database = locate(options.database), locate(options.hhblits_database)
    if database and is_pipe(Path(database)):
        raise InputError(f"{database} is a pipe, but a database is read several times. Give a file.")
    if database and not Path(database).is_file():
        raise InputError(f"{database}: there is no such file. Check the path.")
    for path in options.alignment:
        if not rereadable(Path(path)).exists():
            raise InputError(f"{path}: there is no such file. Check the path.")
    alignment, *more_alignments = [*map(absolute, options.alignment)] or [""]
    if hhblits_database and (options.alignment or options.server):
        raise InputError("--hhblits-database goes with --database or alone, not with --alignment or --server.")
    return AlignmentSource(
        alignment=alignment,
        more_alignments=tuple(more_alignments),
        database=absolute(database),
        hhblits_database=absolute(hhblits_database),
        hhblits=options.hhblits,
        server=options.server,
        ladder=options.ladder,
        include_weak_hits=options.include_weak_hits,
        **row_filter(options),
    )


def own_sources(records: Sequence[Record], shared: AlignmentSource) -> dict[str, AlignmentSource | InputError]:
    """Returns, by id, each record's source: the options', its file in their folder, or the one that it came with."""
    is_folder = len(shared.alignments) == 1 and Path(shared.alignment).is_dir()
    folder = AlignmentFolder(Path(shared.alignment)) if is_folder else None
    sources: dict[str, AlignmentSource | InputError] = {}
    for record in records:
        name = record.target.id
        sources[name] = shared
        if folder:
            try:
                sources[name] = shared.with_alignments([*map(absolute, folder.find(record.target))])
            except InputError as error:
                sources[name] = error
        elif record.source and not shared.gives_homologs:
            sources[name] = shared.with_alignments(record.source.alignments)
    return sources


def shared_request(options: Namespace) -> Request:
    """Returns the part of the request that is the same for every record."""
    request = Request(source=_source(options), time_limit=options.time_limit, overwrite=options.overwrite)
    if options.command == "align":
        return request
    device = options.device
    if device != "auto":
        from contactscope.runtime.devices import choose_device  # loads torch

        device = str(choose_device(device, Console().say))
    folds_a_file = options.command == "fold" and options.contacts
    chosen = [options.method] if isinstance(options.method, str) else options.method
    methods = chosen or (() if folds_a_file else Settings.methods)
    return replace(request, methods=tuple(dict.fromkeys(methods)), device=device)


def _fold_request(target: Target, methods: tuple[str, ...], options: Namespace) -> FoldRequest:
    folded_span(options.residues, len(target))
    imported = options.contacts and with_free_name(import_contacts(options.contacts, target, reading_choices(options)))
    for note in imported.notes if imported else ():
        Console().say(note)
    return FoldRequest(
        contacts=imported or methods[0],
        residues=options.residues,
        secondary=read_secondary(options.secondary, target) if options.secondary else None,
        seed=options.seed,
    )


def _with_folder_source(request: Request, record: Record, chosen_filter: dict[str, Any]) -> Request:
    """Returns the request with the folder's own source, if it has none. Nothing is sent to a server."""
    assert request.source is not None and request.target is not None
    if request.source.gives_homologs or not request.target.has_same_residues(record.target):
        return request
    if not record.homologs or (record.homologs.source.server and record.homologs.fingerprint.digest == UNKNOWN):
        return request
    own = replace(record.homologs.source, hhblits=request.source.hhblits)
    source = replace(own, **chosen_filter)
    if source.server and source != own:
        raise InputError(f"The alignment of {record.target.id} came from a server. To filter it anew, add --server.")
    return replace(request, source=source)


def _parameters(request: Request) -> Document:
    assert request.source is not None
    return {
        "search": encode_source(request.source),
        "methods": request.methods,
        "time_limit": request.time_limit,
        "device": request.device,
        "seed": request.fold.seed if request.fold else 0,
    }


@contextmanager
def results_folder(path: Path, overwrite: bool) -> Iterator[ResultFolder]:
    """Yields one protein's folder, locked. A refusal to replace its results becomes a message with the remedy."""
    try:
        with exclusive(path):
            folder = ResultFolder(path, overwrite)
            folder.require_readable()
            yield folder
    except ReplacementRefused as refusal:
        raise InputError(f"In {path}, {refusal}. {_REMEDY}") from refusal
    except DamagedFolder as error:
        raise InputError(f"{error} {_REMEDY}") from error


def run_in_folder(
    request: Request, folder: ResultFolder, model_format: str, finder: HomologFinder, chosen_filter: dict[str, Any]
) -> list[Exception]:
    """Brings one protein's folder up to the request. Returns the errors of the methods that failed.

    A request that names no source of homologs takes the folder's, with `chosen_filter` in place of its own.
    """
    assert request.target is not None
    console, errors, path = Console(request.target.id), [], folder.path
    folder.protect(folder.edited_files(request.results))
    said: list[str] = []
    record = folder.record or Record(request.target)
    request, worked = _with_folder_source(request, record, chosen_filter), False
    for step in run(record, request, console.job, finder):
        if step.record is not record:
            folder.save(step.record, _parameters(request), model_format=model_format)
        errors += [step.error] if step.error else []
        lines = describe_step(step, path)
        for line in (each for each in lines if each not in said):
            console.say(line)
        said = lines
        record, worked = step.record, worked or bool(step.stage)
    if not errors:
        folder.save(record, _parameters(request), request.results, model_format)
    for line in describe_out_of_date(out_of_date(record)):
        console.say(line)
    if not worked:
        console.say(f"finished, in {path}")
    return errors


def _run_record(record: Record, shared: Request, options: Namespace, finder: HomologFinder) -> list[Exception]:
    target, folds, path = record.target, options.command == "fold", options.out / record.target.id
    assert shared.source is not None
    if options.command == "align" and not shared.source.gives_homologs:
        raise InputError(_NOWHERE_TO_SEARCH)
    fold = _fold_request(target, shared.methods, options) if folds else None
    request = replace(shared, target=target, structures=record.structures, fold=fold)
    with results_folder(path, request.overwrite) as folder:
        return run_in_folder(request, folder, options.format if folds else "pdb", finder, row_filter(options))


def _entries(options: Namespace) -> list[Entry]:
    """Returns this shard's part of the input."""
    chains = [name for listed in options.chain for name in listed.split(",")]
    entries = read_inputs([options.input], Job(on_note=Console().say), chains_named(chains) if chains else None)
    if chains and not any(isinstance(entry, BadRecord) or entry.structures for entry in entries):
        raise InputError(f"--chain chooses within a structure, and {options.input} is none. Leave it out.")
    if options.name and len(entries) > 1:
        raise InputError(f"--name is for one protein, and {options.input} has {len(entries):,}. Leave it out.")
    if options.name and isinstance(entries[0], Record):
        entries = [renamed(entries[0], options.name)]
    return entries[options.shard]


def run_batch(options: Namespace) -> int:
    """Runs the command on each record of the input. Returns the exit status."""
    entries, shared = _entries(options), shared_request(options)
    assert shared.source is not None
    records = [entry for entry in entries if isinstance(entry, Record)]
    has_source = shared.source.gives_homologs or any(each.source for each in records)
    if options.command == "align" and records and not has_source:
        raise InputError(_NOWHERE_TO_SEARCH)
    sources = own_sources(records, shared.source)
    unstarted = [each.target for each in records if not (options.out / each.target.id / "alignment.a3m").exists()]
    finder, statuses = HomologFinder([(target, shared.source) for target in unstarted]), set()
    for entry in entries:
        try:
            if isinstance(entry, BadRecord):
                raise InputError(entry.problem)
            if isinstance(source := sources[entry.target.id], InputError):
                raise source
            errors = _run_record(entry, replace(shared, source=source), options, finder)
        except OSError:
            raise  # a full or read-only disk would fail every record
        except Exception as error:
            errors = [error]
        subject = f"{entry.target.id}: " if len(entries) > 1 and isinstance(entry, Record) else ""
        for failure in errors:
            if options.traceback:
                raise failure
            Console().error(subject + explain(failure))
            statuses.add(exit_status(failure))
    return min(statuses, default=0)
