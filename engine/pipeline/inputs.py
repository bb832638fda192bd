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
from engine.formats.kinds import Kind, identify, wrong_kind
from engine.formats.model_folders import ModelFiles, PredictionJob, model_files_of
from engine.formats.pipes import STANDARD_INPUT
from engine.formats.predicted_structures import read_predicted
from engine.formats.residue_text import checked
from engine.formats.sequences import MAX_RECORDS, BadRecord, UniqueIds, read_sequences
from engine.formats.structures import read_structure
from engine.model import pairwise
from engine.model.geometry import fewest_missing
from engine.model.homologs import AlignmentSource
from engine.model.record import Record
from engine.model.structure import Chain, Role, Structure
from engine.model.target import MIN_LENGTH, Target, TargetChain, numbering_from_name, safe_name
from engine.pipeline.folder_contents import folder_parts
from engine.runtime.errors import InputError
from engine.runtime.job import Job

Entry = Record | BadRecord
ChooseChains = Callable[[Structure], Sequence[Chain]]
"""Returns the chains of a structure to make records of."""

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
    if divided := [chain for chain in chosen if chain.id != chain.file_id and len(chosen) > 1]:
        job.on_note(
            f"In {first.name}, chain id “{divided[0].file_id}” is on several molecules, which are taken apart. If a "
            "periodic box has cut one molecule, make it whole first."
        )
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
        elif not chain.full_sequence and fewest_missing(chain.ca_steps.max()) > 1:
            job.on_note(
                f"{first.name} does not state the sequence of chain “{chain.id}”, whose backbone has a gap that its "
                "numbers do not show. Residues are missing there; the full sequence would predict better."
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
        name = stem_of(path.absolute().parent if path.name == "msas" else path) + (
            f"_{number}" if len(queries) > 1 else ""
        )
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
            by_query = {query.sequence: path for query in read_queries(path)} | by_query
        except InputError as error:
            if path.suffix != ".json":  # AlphaFold 3 writes this file with or without an alignment
                job.on_note(str(error))
    return by_query


def _job_entries(found: PredictionJob, choose: ChooseChains, job: Job) -> list[Entry]:
    if len(found.models) > _MOST_MODELS:
        job.on_note(f"{found.name} has {len(found.models)} models. The best {_MOST_MODELS} were read.")
    models = _read_models(found.models[:_MOST_MODELS], job)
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
    if found.kind == Kind.ALIGNMENT or path.is_dir():
        return _alignment_entries(path, is_one_of_many)
    if found.kind == Kind.STRUCTURE:
        return _chain_entries(stem_of(path), [open_structure(path, job)], choose, job)
    raise wrong_kind(path, found, "sequences, a structure, an alignment, or a folder of these")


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
    parts, entries = (
        [part for path in paths for part in (folder_parts(path, job) if path.is_dir() else [path])],
        list[Entry](),
    )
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
