"""Opens whatever a user starts from. Its content decides how."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from contactscope.formats.contacts.reading import ContactReader
from contactscope.formats.kinds import Kind, is_stored, kind_of
from contactscope.formats.sequences.reading import BadRecord, parse_sequences
from contactscope.inputs.entries import read_inputs, read_one_target, with_unique_ids
from contactscope.inputs.records import renamed
from contactscope.inputs.structures import Entry, chain_entries, chains_named, distinct_chains, open_structure
from contactscope.model.contact_choices import Choices, Reading
from contactscope.model.contact_map import ContactMap
from contactscope.model.project import Project, Settings
from contactscope.model.record import Record
from contactscope.model.structure import Structure
from contactscope.model.target import Target
from contactscope.pipeline.imports import import_contacts, with_free_name
from contactscope.reports.status import describe_out_of_date, out_of_date
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import stem_of
from contactscope.runtime.job import Job
from contactscope.storage.opening import open_stored
from contactscope.tasks.paths import AnyPath, as_path, input_path
from contactscope.tasks.progress import shown

__all__ = ["BadRecord", "Entry", "Kind", "distinct_chains", "kind_of", "open_structure"]
"""What a front end needs in order to ask about a file before it is opened."""

_MOST_NAMED = 10  # proteins in one message


def _for_this_computer(project: Project, own: Settings) -> Project:
    """Returns the project with the user's own program and device. It may be someone else's, and may choose neither."""
    program = own.source.hhblits
    shared = project.settings.source
    records = []
    for record in project.records:
        source = record.source or (shared if shared.is_filtered else None)  # before 2.2, proteins shared a filter
        records.append(replace(record, source=source and replace(source, hhblits=program)))
    shared = replace(shared.with_filter_of(None), hhblits=program)
    settings = replace(project.settings, source=shared, device=own.device)
    return replace(project, records=tuple(records), settings=settings)


def open_project(path: Path, job: Job, own: Settings | None = None, protein: str | None = None) -> Project:
    """Returns what a project file or a result folder holds. `own` are this user's settings.

    If it has a protein with the id `protein`, the others need not be read.
    """
    project, notes = open_stored(path, job, protein)
    for note in notes:
        job.on_note(note)
    return _for_this_computer(project, own or Settings())


def starting_entries(paths: Sequence[Path], job: Job, chains: Sequence[str] = (), name: str = "") -> list[Entry]:
    """Returns an entry for each protein in files and folders of sequences, alignments or structures.

    `chains` chooses within a structure. `name` is for the only protein.
    """
    entries = read_inputs(paths, job, chains_named(chains) if chains else None)
    if chains and not any(isinstance(entry, BadRecord) or entry.structures for entry in entries):
        raise InputError(f"{paths[0]} is no structure.", "{chain} chooses within a structure. Leave it out.")
    if name and len(entries) > 1:
        raise InputError(f"{paths[0]} has {len(entries):,} proteins.", "{name} is for one protein. Leave it out.")
    if name and isinstance(entries[0], Record):
        return [renamed(entries[0], name)]
    return entries


def structure_entries(path: Path, structure: Structure, chains: Sequence[str], job: Job) -> list[Entry]:
    """Returns `starting_entries` for a file whose structure has been read already."""
    return with_unique_ids(chain_entries(stem_of(path), [structure], chains_named(chains), job))


def text_entries(text: str, source: str, job: Job) -> list[Entry]:
    """Returns an entry for each sequence in the text. `source` names the text in messages."""
    entries = parse_sequences(text.lstrip("\ufeff").splitlines(), source, on_note=job.on_note)
    return [Record(entry) if isinstance(entry, Target) else entry for entry in entries]


def named_target(files: Sequence[ContactReader]) -> Target:
    """Returns the protein of the first contact file that gives its sequence, in its header or in its rows' letters."""
    for file in files:
        if target := file.placed_on(None).target():
            return target
    raise InputError(f"{files[0].path} names no sequence.", "Give {sequence}.")


def noted_contacts(file: ContactReader, target: Target, job: Job) -> ContactMap:
    """Returns a contact file's prediction for the target, after passing on its notes."""
    prediction = import_contacts(file, target)
    for note in prediction.notes:
        job.on_note(note)
    return prediction


def _contacts_record(path: Path, sequence: Path | None, choices: Choices, job: Job) -> Record:
    file = ContactReader(path, choices)
    target = read_one_target(sequence) if sequence else named_target([file])
    return Record(target).with_prediction(with_free_name(noted_contacts(file, target, job)))


def open_files(
    paths: Sequence[Path],
    job: Job,
    *,
    chains: Sequence[str] = (),
    protein: str | None = None,
    sequence: Path | None = None,
    choices: Choices | None = None,
) -> list[Entry]:
    """Returns the proteins in one file or folder of any kind, or in several that a prediction can start from."""
    first, *others = paths
    choices = choices or Choices()
    is_said_to_be_contacts = sequence is not None or choices != Choices()
    if not others and (is_said_to_be_contacts or kind_of(first) == Kind.CONTACTS):
        return [_contacts_record(first, sequence, choices, job)]
    if not others and is_stored(first):
        return list(open_project(first, job, protein=protein).records)
    return starting_entries(paths, job, chains)


def only_protein(entries: Sequence[Entry], source: object, protein: str | None = None) -> Record:
    """Returns the one protein among the entries, or the one whose id is `protein`."""
    if not entries:
        raise InputError(f"{source} holds a comparison, and no protein. Open it in the window.")
    ids = [entry.id if isinstance(entry, BadRecord) else entry.target.id for entry in entries]
    chosen = [entry for entry, own_id in zip(entries, ids, strict=True) if protein in (None, own_id)]
    if len(chosen) != 1:
        listed = ", ".join(ids[:_MOST_NAMED]) + (", …" if len(ids) > _MOST_NAMED else "")
        raise InputError(f"{source} holds {listed}.", "Choose one of them with {protein}.")
    if isinstance(chosen[0], BadRecord):
        raise InputError(chosen[0].problem)
    return chosen[0]


def note_out_of_date(record: Record, job: Job) -> None:
    """Tells the user which of the record's results are out of date."""
    for line in describe_out_of_date(out_of_date(record)):
        job.on_note(line)


def stored_record(path: Path, job: Job, protein: str | None = None, sequence: Path | None = None) -> Record:
    """Returns the one predicted protein in a project or a result folder, or the one whose id is `protein`."""
    records = open_project(path, job, protein=protein).records
    predicted = [record for record in records if record.predictions or record.folding]
    if not predicted:
        raise InputError(f"{path} holds no prediction. Predict contacts first.")
    record = only_protein(predicted, path, protein)
    if sequence and not read_one_target(sequence).has_same_residues(record.target):
        raise InputError(f"{path} predicts another sequence than that in {sequence}.", "Leave {sequence} out.")
    note_out_of_date(record, job)
    return record


def chain_names(chain: str | Iterable[str] | None) -> list[str]:
    """Returns the names in "A,C" or in several such texts. "A:C" is one name, of a complex."""
    lists = [chain] if isinstance(chain, str) else chain or ()
    return [name for listed in lists for name in listed.split(",")]


def read(
    path: AnyPath,
    *,
    chain: str | None = None,
    protein: str | None = None,
    name: str = "",
    sequence: AnyPath | None = None,
    job: Job | None = None,
    **reading: Unpack[Reading],
) -> Record:
    """Returns the protein in a file or folder: sequences, an alignment, a structure, contacts, or saved results.

    A zip is read as a folder. An id such as "P00760", "1F0T" or "AF-P00760-F1" is fetched, if no file has that name.
    `chain` chooses within a structure, and "A:B" makes a complex. `protein` chooses among several by its id. `name`
    renames it. For a contact file, `sequence` is a file with the protein, and `reading` settles how it is read.

    >>> cs.read("trypsin.fasta")
    <Record trypsin: 223 residues>
    >>> cs.read("1F0T_A.pdb.gz", chain="A")
    <Record 1F0T_A: 223 residues; structure 1F0T_A.pdb.gz>
    """
    with shown(job) as job:
        entries = open_files(
            [input_path(path, job)],
            job,
            chains=chain_names(chain),
            protein=protein,
            sequence=as_path(sequence) if sequence else None,
            choices=Choices(**reading),
        )
        record = only_protein(entries, path, protein)
        note_out_of_date(record, job)
    return renamed(record, name) if name else record


def read_all(*paths: AnyPath, chain: str | None = None, job: Job | None = None) -> list[Record]:
    """Returns every protein in these files and folders. A record that is no protein is left out, with a note.

    >>> [protein.target.id for protein in cs.read_all("trypsin.fasta", "1F0T_A.pdb.gz")]
    ['trypsin', '1F0T_A']
    """
    with shown(job) as job:
        entries = open_files([input_path(path, job) for path in paths], job, chains=chain_names(chain))
        records = [entry for entry in entries if isinstance(entry, Record)]
        problems = [entry.problem for entry in entries if isinstance(entry, BadRecord)]
        if not records:
            raise InputError(problems[0] if problems else f"{paths[0]} holds no protein.")
        for problem in problems:
            job.on_note(f"Left out: {problem}")
    return records


def from_sequence(sequence: str, name: str = "") -> Record:
    """Returns the protein with these residues. Join a complex's chains with ":".

    >>> cs.from_sequence("MQIFVKTLTGKTITLEVEPS:GSHMKELAEAL", name="pair")
    <Record pair: 31 residues; 2 chains>
    """
    first, *others = text_entries(sequence, "The sequence", Job())
    if others:
        raise InputError("The text holds several records. Give one sequence.")
    record = only_protein([first], "The text")
    return renamed(record, name) if name else record
