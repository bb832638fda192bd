"""`align`, `predict` and `fold`: each record in turn, going on past a bad one and resuming finished work."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from engine.cli.console import Console
from engine.cli.summaries import describe_step
from engine.formats.archive import Document
from engine.formats.fasta import BadRecord, read_sequences
from engine.formats.result_schema import encode_source
from engine.formats.secondary import read_secondary
from engine.model.fingerprint import UNKNOWN
from engine.model.homologs import AlignmentSource
from engine.model.project import Settings
from engine.model.record import Record
from engine.model.target import Target
from engine.pipeline.additions import import_contacts, with_free_name
from engine.pipeline.freshness import describe_out_of_date, out_of_date
from engine.pipeline.homologs import HomologFinder
from engine.pipeline.plan import ReplacementRefused, folded_span
from engine.pipeline.request import FoldRequest, Request
from engine.pipeline.run import run
from engine.runtime.errors import InputError, exit_status, explain
from engine.runtime.folders import exclusive
from engine.search.databases import locate
from engine.storage.result_folder import ResultFolder
from engine.storage.run_json import DamagedFolder

_REMEDY = "Choose another --out, or add --overwrite."


def _absolute(path: str) -> str:
    return path and str(Path(path).absolute())


def _source(options: Namespace) -> AlignmentSource:
    """Returns the source that the options name. Its paths are absolute, so that the folder can remember them."""
    database, hhblits_database = locate(options.database), locate(options.hhblits_database)
    for file in filter(None, (options.alignment, database)):
        if not Path(file).is_file():
            raise InputError(f"{file}: there is no such file. Check the path.")
    if hhblits_database and (options.alignment or options.server):
        raise InputError("--hhblits-database goes with --database or alone, not with --alignment or --server.")
    source = AlignmentSource(
        alignment=_absolute(options.alignment),
        database=_absolute(database),
        hhblits_database=_absolute(hhblits_database),
        hhblits=options.hhblits,
        server=options.server,
        ladder=options.ladder,
        include_weak_hits=options.include_weak_hits,
        min_coverage=options.min_coverage / 100,
        min_identity=options.min_identity / 100,
    )
    if options.command == "align" and not source.gives_homologs:
        raise InputError("align needs somewhere to search. Give --database, --hhblits-database or --server.")
    return source


def _shared_request(options: Namespace) -> Request:
    """Returns the part of the request that is the same for every record."""
    request = Request(source=_source(options), time_limit=options.time_limit, overwrite=options.overwrite)
    if options.command == "align":
        return request
    device = options.device
    if device != "auto":
        from engine.runtime.devices import choose_device  # loads torch

        device = str(choose_device(device))
    folds_a_file = options.command == "fold" and options.contacts
    methods = options.method or (() if folds_a_file else Settings.methods)
    return replace(request, methods=tuple(dict.fromkeys(methods)), device=device)


def _fold_request(target: Target, methods: tuple[str, ...], options: Namespace) -> FoldRequest:
    folded_span(options.residues, len(target))
    return FoldRequest(
        contacts=with_free_name(import_contacts(options.contacts, target)) if options.contacts else methods[0],
        residues=options.residues,
        secondary=read_secondary(options.secondary, target) if options.secondary else None,
        seed=options.seed,
    )


def _with_folder_source(request: Request, record: Record) -> Request:
    """Returns the request with the folder's own source, if `fold` was given none. Nothing is sent to a server."""
    assert request.source is not None and request.target is not None
    if not request.fold or request.source.gives_homologs or not request.target.has_same_residues(record.target):
        return request
    if not record.homologs or (record.homologs.source.server and record.homologs.fingerprint.digest == UNKNOWN):
        return request
    return replace(request, source=replace(record.homologs.source, hhblits=request.source.hhblits))


def _parameters(request: Request) -> Document:
    assert request.source is not None
    return {
        "search": encode_source(request.source),
        "methods": request.methods,
        "time_limit": request.time_limit,
        "device": request.device,
        "seed": request.fold.seed if request.fold else 0,
    }


def _run_in_folder(request: Request, path: Path, model_format: str, finder: HomologFinder) -> list[Exception]:
    """Brings one protein's folder up to the request. Returns the errors of the methods that failed."""
    assert request.target is not None
    console, errors = Console(request.target.id), []
    folder = ResultFolder(path, request.overwrite)
    folder.protect(folder.edited_files(request.results))
    record = folder.record or Record(request.target)
    request, worked = _with_folder_source(request, record), False
    for step in run(record, request, console.job, finder):
        if step.record is not record:
            folder.save(step.record, _parameters(request), model_format=model_format)
        errors += [step.error] if step.error else []
        for line in describe_step(step, path):
            console.say(line)
        record, worked = step.record, worked or bool(step.stage)
    if not errors:
        folder.save(record, _parameters(request), request.results, model_format)
    for line in describe_out_of_date(out_of_date(record)):
        console.say(line)
    if not worked:
        console.say(f"finished, in {path}")
    return errors


def _run_record(target: Target, shared: Request, options: Namespace, finder: HomologFinder) -> list[Exception]:
    folds, path = options.command == "fold", options.out / target.id
    request = replace(shared, target=target, fold=_fold_request(target, shared.methods, options) if folds else None)
    try:
        with exclusive(path):
            return _run_in_folder(request, path, options.format if folds else "pdb", finder)
    except ReplacementRefused as refusal:
        raise InputError(f"In {path}, {refusal}. {_REMEDY}") from refusal
    except DamagedFolder as error:
        raise InputError(f"{error} {_REMEDY}") from error


def run_batch(options: Namespace) -> int:
    """Runs the command on each record of the input. Returns the exit status."""
    entries, shared = read_sequences(options.sequences)[options.shard], _shared_request(options)
    assert shared.source is not None
    targets = [entry for entry in entries if isinstance(entry, Target)]
    unstarted = [target for target in targets if not (options.out / target.id / "alignment.a3m").exists()]
    finder, statuses = HomologFinder([(target, shared.source) for target in unstarted]), set()
    for entry in entries:
        try:
            if isinstance(entry, BadRecord):
                raise InputError(entry.problem)
            errors = _run_record(entry, shared, options, finder)
        except OSError:
            raise  # a full or read-only disk would fail every record
        except Exception as error:
            errors = [error]
        subject = f"{entry.id}: " if len(entries) > 1 and isinstance(entry, Target) else ""
        for failure in errors:
            if options.traceback:
                raise failure
            Console().error(subject + explain(failure))
            statuses.add(exit_status(failure))
    return min(statuses, default=0)
