"""Makes records of whatever a user starts from: sequences, a structure, an alignment, or a folder."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from contactscope.formats.alignments.reading import Query, read_queries
from contactscope.formats.kinds import Kind, identify, wrong_kind
from contactscope.formats.sequences.reading import MAX_RECORDS, BadRecord, read_sequences
from contactscope.formats.sequences.residue_text import checked
from contactscope.formats.structures.model_folders import ModelFiles, PredictionJob
from contactscope.formats.structures.predicted import read_predicted
from contactscope.inputs.folder_contents import folder_parts
from contactscope.inputs.structures import (
    MOST_MODELS,
    ChooseChains,
    Entry,
    chain_entries,
    each_protein,
    open_structure,
    whole_complex,
)
from contactscope.model import pairwise
from contactscope.model.homologs import AlignmentSource
from contactscope.model.names import UniqueNames
from contactscope.model.record import Record
from contactscope.model.structure import Structure
from contactscope.model.target import MAX_LENGTH, Target, TargetChain, numbering_from_name, safe_name
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import stem_of
from contactscope.runtime.job import Job
from contactscope.runtime.pipes import STANDARD_INPUT

_NAMELESS_QUERY = re.compile(r"(\d+|(query|row|seq|sequence|target|s|t)_?\d*)?", re.IGNORECASE)


def absolute(path: Path | str) -> str:
    """Returns a path as a source keeps it, so that it holds in any working folder."""
    return str(path) if path in ("", STANDARD_INPUT, str(STANDARD_INPUT)) else str(Path(path).absolute())


def _query_target(query: Query, name: str, header: str, job: Job) -> Target:
    """Returns a query's protein or complex. The error's message lacks its subject."""
    word = next(iter(query.name.split()), "")
    chains = [
        TargetChain("A", checked(sequence), numbering_from_name(word, len(sequence)))
        for sequence in query.sequence.split(":")
    ]
    distinct = Target.joined(name, header, chains)
    if max(query.copies, default=1) == 1:
        return distinct
    copies = [chain for chain, count in zip(chains, query.copies, strict=True) for _ in range(min(count, MAX_LENGTH))]
    try:
        return Target.joined(name, header, copies)
    except InputError as error:
        job.on_note(f"With its copies, {name} {str(error).partition('. ')[0]}. One of each chain is used.")
        return distinct


def _alignment_entries(path: Path, prefers_file_name: bool, job: Job) -> list[Entry]:
    queries = read_queries(path)
    entries = list[Entry]()
    stem = stem_of(path.absolute().parent if path.name == "msas" else path)
    for number, query in enumerate(queries, 1):
        header = query.name
        word = next(iter(header.split()), "")
        name = stem if len(queries) == 1 else f"{stem}_{number}"
        if not _NAMELESS_QUERY.fullmatch(word) and not (prefers_file_name and len(queries) == 1):
            name = word
        else:
            header = f"{safe_name(name)} {'' if _NAMELESS_QUERY.fullmatch(word) else header}".strip()
        try:
            target = _query_target(query, safe_name(name), header, job)
            entries.append(Record(target, AlignmentSource(alignment=absolute(path))))
        except InputError as error:
            entries.append(BadRecord(safe_name(name), f"{path}: its query {error}"))
    return entries


def _read_models(all_files: Sequence[ModelFiles], job: Job) -> list[Structure]:
    """Returns the models that can be read. AlphaFold 3 calls each sample model.cif, so its folder names it."""
    models, problems = [], []
    names_recur = len({files.structure.name for files in all_files}) < len(all_files)
    for files in all_files:
        try:
            model = read_predicted(files, job)
        except InputError as error:
            problems.append(error)
        else:
            models.append(replace(model, name=f"{files.structure.parent.name}/{model.name}") if names_recur else model)
    if not models:
        raise problems[0]
    for problem in problems:
        job.on_note(f"A model was left out: {problem}")
    return models


def _alignment_by_query(paths: Sequence[Path], job: Job) -> dict[str, Path]:
    by_query: dict[str, Path] = {}
    for path in paths:
        try:
            by_query = {chain: path for query in read_queries(path) for chain in query.sequence.split(":")} | by_query
        except InputError as error:
            if path.suffix != ".json":  # AlphaFold 3 writes this file with or without an alignment
                job.on_note(str(error))
    return by_query


def _files_for(target: Target, by_query: dict[str, Path]) -> list[Path]:
    """Returns the alignment of each of the target's chains that has one."""
    paths = []
    for chain in target.chains:
        queries = [query for query in by_query if pairwise.are_one_protein(chain.sequence, query)]
        if queries:
            paths.append(by_query[chain.sequence if chain.sequence in queries else queries[0]])
    return paths


def _has_same_proteins(first: Structure, second: Structure) -> bool:
    return "".join(chain.sequence for chain in first.chains) == "".join(chain.sequence for chain in second.chains)


def _job_entries(found: PredictionJob, choose: ChooseChains | None, job: Job) -> list[Entry]:
    if len(found.models) > MOST_MODELS:
        job.on_note(f"{found.name} has {len(found.models)} models. The best {MOST_MODELS} were read.")
    models = _read_models(found.models[:MOST_MODELS], job)
    if not all(_has_same_proteins(model, models[0]) for model in models[1:]):  # such as ranked designs
        return [entry for files in found.models for entry in _file_entries(files.structure, choose, job, True)]
    entries = chain_entries(found.name, models, choose or whole_complex, job)
    own_searches = _alignment_by_query(found.alignments, job)
    has_complex = any(isinstance(entry, Record) and entry.target.is_complex for entry in entries)
    pairing_searches = _alignment_by_query(found.pairing_searches if has_complex else (), job)

    def with_alignments(record: Record) -> Record:
        paths = _files_for(record.target, own_searches)
        paths += _files_for(record.target, pairing_searches) if record.target.is_complex else []
        files = list(dict.fromkeys(map(absolute, paths)))
        return replace(record, source=AlignmentSource().with_alignments(files)) if files else record

    return [with_alignments(entry) if isinstance(entry, Record) else entry for entry in entries]


def _file_entries(path: Path, choose: ChooseChains | None, job: Job, is_one_of_many: bool) -> list[Entry]:
    found = identify(path)
    if found.kind == Kind.SEQUENCES:
        return [Record(entry) if isinstance(entry, Target) else entry for entry in read_sequences(path, job.on_note)]
    if found.kind == Kind.ALIGNMENT or path.is_dir():
        return _alignment_entries(path, is_one_of_many, job)
    if found.kind == Kind.STRUCTURE:
        return chain_entries(stem_of(path), [open_structure(path, job)], choose or each_protein, job)
    raise wrong_kind(path, found, "sequences, a structure, an alignment, or a folder of these")


def with_unique_ids(entries: Sequence[Entry]) -> list[Entry]:
    """Returns the entries under ids that can be the names of folders side by side."""
    ids = UniqueNames(separator="_")
    unique = list[Entry]()
    for entry in entries:
        if isinstance(entry, BadRecord):
            unique.append(replace(entry, id=ids.make(safe_name(entry.id))))
        else:
            unique.append(replace(entry, target=replace(entry.target, id=ids.make(safe_name(entry.target.id)))))
    return unique


def read_inputs(paths: Sequence[Path], job: Job, choose: ChooseChains | None = None) -> list[Entry]:
    """Returns an entry for each protein in these files and folders. Of several files, a bad one stands alone."""
    parts = [part for path in paths for part in (folder_parts(path, job) if path.is_dir() else [path])]
    entries: list[Entry] = []
    for done, part in enumerate(parts):
        job.progress(done / len(parts))
        try:
            if isinstance(part, PredictionJob):
                entries += _job_entries(part, choose, job)
            else:
                entries += _file_entries(part, choose, job, is_one_of_many=len(parts) > 1 or part not in paths)
        except InputError as error:
            if len(parts) == 1:
                raise
            entries.append(BadRecord(safe_name(part.name), str(error)))
        if len(entries) > MAX_RECORDS:
            raise InputError(f"{paths[0]} has over {MAX_RECORDS:,} proteins, which is the limit. Split it.")
    return with_unique_ids(entries)


def read_one_target(path: Path) -> Target:
    """Returns the only protein in a file of sequences, an alignment or a structure."""
    first, *others = read_inputs([path], Job())
    if others:
        raise InputError(f"{path} has {len(others) + 1} proteins. Give a file with the one sequence meant.")
    if isinstance(first, BadRecord):
        raise InputError(first.problem)
    return first.target
