"""Makes records of whatever a user starts from: sequences, a structure, an alignment, or a folder."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from engine.evaluation.chain_sequences import numbering_of, sequence_of
from engine.evaluation.mapping import matching_chains, named_chains
from engine.formats.alignments import read_queries
from engine.formats.contact_choices import Choices
from engine.formats.contacts import read_contacts
from engine.formats.files import stem_of
from engine.formats.kinds import Format, Kind, identify, kind_of, wrong_kind
from engine.formats.model_folders import PredictionJob, find_jobs, model_files_of
from engine.formats.pipes import STANDARD_INPUT
from engine.formats.predicted_structures import read_predicted
from engine.formats.residue_text import checked
from engine.formats.sequences import MAX_RECORDS, BadRecord, UniqueIds, read_sequences
from engine.formats.structures import read_structure
from engine.model import pairwise
from engine.model.homologs import AlignmentSource
from engine.model.record import Record
from engine.model.structure import Chain, Role, Structure
from engine.model.target import MIN_LENGTH, Target, TargetChain, numbering_from_name, safe_name
from engine.runtime.errors import InputError
from engine.runtime.job import Job

Entry = Record | BadRecord
ChooseChains = Callable[[Structure], Sequence[Chain]]
"""Returns the chains of a structure to make records of."""

_STARTING_KINDS = (Kind.ALIGNMENT, Kind.SEQUENCES, Kind.STRUCTURE)  # of a folder's files, the first kind found is used
_NAMELESS_QUERY = re.compile(r"(\d+|(query|row|seq|sequence|target|s|t)_?\d*)?", re.IGNORECASE)
_MOST_MODELS = 25


def absolute(path: Path | str) -> str:
    """Returns a path as a source keeps it, so that it holds in any working folder."""
    return str(path) if path in ("", STANDARD_INPUT, str(STANDARD_INPUT)) else str(Path(path).absolute())


def open_structure(path: Path, job: Job) -> Structure:
    """Returns the structure in a file. A model gets the confidences that its program wrote beside it."""
    files = model_files_of(path)
    return read_predicted(files, job) if files else read_structure(path)


def distinct_chains(structure: Structure) -> list[Chain]:
    """Returns the most complete copy of each protein in the structure. Peptides too short to predict are left out."""
    groups: list[list[Chain]] = []
    for chain in structure.chains:
        group = next((each for each in groups if _are_copies(each[0], chain)), None)
        if group is None:
            groups.append([chain])
        else:
            group.append(chain)
    chains = [max(group, key=lambda chain: len(chain.sequence)) for group in groups]
    return [chain for chain in chains if len(sequence_of(chain)) >= MIN_LENGTH] or chains


def _are_copies(first: Chain, second: Chain) -> bool:
    if first.full_sequence or second.full_sequence or first.sequence == second.sequence:
        return sequence_of(first) == sequence_of(second)
    positions = pairwise.align(first.sequence, second.sequence)
    same, different = pairwise.agreement(first.sequence, second.sequence, positions)
    return not different and same >= 0.7 * max(len(first.sequence), len(second.sequence))


def chains_named(names: Sequence[str]) -> ChooseChains:
    """Returns the choice of the chains with these names; with none, of one copy of each protein."""
    if not names:
        return distinct_chains
    return lambda structure: list(dict.fromkeys(chain for name in names for chain in named_chains(structure, name)))


def _chain_entries(name: str, structures: Sequence[Structure], choose: ChooseChains, job: Job) -> list[Entry]:
    """Returns a record for each chosen chain of the first structure. The others are further models of the same."""
    first, entries = structures[0], list[Entry]()
    chosen = choose(first)
    for chain in chosen:
        is_only_protein = len(chosen) == 1 and len(distinct_chains(first)) == 1
        label = safe_name(name) if is_only_protein else f"{safe_name(name)[:52]}_{safe_name(chain.id or 'unnamed')}"
        try:
            sequence = checked(sequence_of(chain))
        except InputError as error:
            entries.append(BadRecord(label, f"{first.name}: chain “{chain.id}” {error}"))
            continue
        if not chain.full_sequence and (missing := len(sequence) - len(chain.sequence)):
            job.on_note(
                f"{first.name} does not state the sequence of chain “{chain.id}”, so its {missing} unresolved residues "
                "count as unknown. The full sequence would predict better."
            )
        mapped = matching_chains(first, sequence, chain.id)
        if not mapped:
            entries.append(BadRecord(label, f"{first.name}: chain “{chain.id}” has too few known residues."))
            continue
        target_chain = TargetChain(chain.id or "A", sequence, numbering_of(mapped[0]))
        own = tuple(replace(structure, mapped_chains=(chain.id,)) for structure in structures)
        native = first.name if first.role == Role.EXPERIMENTAL else None
        entries.append(Record(Target(label, label, (target_chain,)), structures=own, native_name=native))
    return entries


def _alignment_entries(path: Path, prefers_file_name: bool) -> list[Entry]:
    queries, entries = read_queries(path), list[Entry]()
    for number, (header, sequence) in enumerate(queries, 1):
        word = next(iter(header.split()), "")
        name = stem_of(path) + (f"_{number}" if len(queries) > 1 else "")
        if not _NAMELESS_QUERY.fullmatch(word) and not (prefers_file_name and len(queries) == 1):
            name = word
        else:
            header = f"{safe_name(name)} {'' if _NAMELESS_QUERY.fullmatch(word) else header}".strip()
        try:
            target = Target.single(safe_name(name), header, checked(sequence), numbering_from_name(word, len(sequence)))
            entries.append(Record(target, AlignmentSource(alignment=absolute(path))))
        except InputError as error:
            entries.append(BadRecord(safe_name(name), f"{path}: its query {error}"))
    return entries


def _with_unique_names(models: Sequence[Structure], found: PredictionJob) -> list[Structure]:
    """AlphaFold 3 calls every sample model.cif, each in a folder of its own."""
    if len({model.name for model in models}) == len(models):
        return list(models)
    files = (each.structure for each in found.models)
    return [replace(model, name=f"{file.parent.name}/{file.name}") for model, file in zip(models, files, strict=False)]


def _alignment_by_query(paths: Sequence[Path], job: Job) -> dict[str, Path]:
    by_query: dict[str, Path] = {}
    for path in paths:
        try:
            by_query = {query.sequence: path for query in read_queries(path)} | by_query
        except InputError as error:
            if path.suffix != ".json":  # AlphaFold 3 writes this file with or without an alignment
                job.on_note(str(error))
    return by_query


def _job_entries(found: PredictionJob, choose: ChooseChains, job: Job) -> list[Entry]:
    if len(found.models) > _MOST_MODELS:
        job.on_note(f"{found.name} has {len(found.models)} models. The best {_MOST_MODELS} were read.")
    models = _with_unique_names([read_predicted(files, job) for files in found.models[:_MOST_MODELS]], found)
    entries, alignments = _chain_entries(found.name, models, choose, job), _alignment_by_query(found.alignments, job)
    for index, entry in enumerate(entries):
        if isinstance(entry, Record) and alignments:
            sequence = entry.target.sequence
            if queries := [query for query in alignments if pairwise.are_one_protein(sequence, query)]:
                path = alignments[sequence if sequence in queries else queries[0]]
                entries[index] = replace(entry, source=AlignmentSource(alignment=absolute(path)))
    return entries


def _file_entries(path: Path, choose: ChooseChains, job: Job, is_one_of_many: bool) -> list[Entry]:
    found = identify(path)
    if found.kind == Kind.SEQUENCES:
        return [Record(entry) if isinstance(entry, Target) else entry for entry in read_sequences(path)]
    if found.kind == Kind.ALIGNMENT:
        return _alignment_entries(path, is_one_of_many)
    if found.kind == Kind.STRUCTURE:
        return _chain_entries(stem_of(path), [open_structure(path, job)], choose, job)
    raise wrong_kind(path, found, "sequences, a structure, an alignment, or a folder of these")


def files_by_kind(folder: Path) -> dict[Kind, list[Path]]:
    """Returns the files directly in a folder, by what they hold. Hidden ones are left out."""
    found: dict[Kind, list[Path]] = {}
    for file in sorted(each for each in folder.iterdir() if each.is_file() and not each.name.startswith(".")):
        try:
            kind = kind_of(file)
        except InputError:  # reading it will say why
            kind = Kind.ALIGNMENT if ".a3m" in file.suffixes else Kind.OTHER
        found.setdefault(kind, []).append(file)
    return found


def _parts(path: Path) -> Sequence[Path | PredictionJob]:
    """Returns the files or the predictions that a path stands for."""
    if not path.is_dir():
        return [path]
    if kind_of(path) == Kind.RESULT_FOLDER:
        raise InputError(f"{path} is a result folder. Give the sequences again, with that folder as --out.")
    if jobs := find_jobs(path):
        return jobs
    found = files_by_kind(path)
    found[Kind.SEQUENCES] = [file for file in found.get(Kind.SEQUENCES, ()) if identify(file).format != Format.BARE]
    for kind in _STARTING_KINDS:
        if found.get(kind):
            return found[kind]
    raise InputError(f"{path} has no alignments, sequences, structures or results in it. Choose another folder.")


def _with_unique_ids(entries: Sequence[Entry]) -> list[Entry]:
    ids, unique = UniqueIds(), list[Entry]()
    for entry in entries:
        if isinstance(entry, BadRecord):
            unique.append(replace(entry, id=ids.make(entry.id)))
        else:
            unique.append(replace(entry, target=replace(entry.target, id=ids.make(entry.target.id))))
    return unique


def read_inputs(paths: Sequence[Path], job: Job, choose: ChooseChains = distinct_chains) -> list[Entry]:
    """Returns an entry for each protein in these files and folders. Of several files, a bad one stands alone."""
    parts, entries = [part for path in paths for part in _parts(path)], list[Entry]()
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
    return _with_unique_ids(entries)


def target_of_contacts(path: Path, choices: Choices | None = None) -> Target | None:
    """Returns the protein whose sequence a contact file gives, in its header or in its rows' letters."""
    file = read_contacts(path, choices=choices)
    name = file.target_id or file.prediction.method
    return Target.single(safe_name(name), name, file.sequence) if file.sequence else None


def read_one_target(path: Path) -> Target:
    """Returns the only protein in a file of sequences, an alignment or a structure."""
    first, *others = read_inputs([path], Job())
    if others:
        raise InputError(f"{path} has {len(others) + 1} proteins. Give a file with the one sequence meant.")
    if isinstance(first, BadRecord):
        raise InputError(first.problem)
    return first.target
