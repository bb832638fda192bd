"""Aligns, predicts and folds one protein, in memory."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Unpack

from contactscope.model.contact_choices import Choices, Reading
from contactscope.model.homologs import AlignmentSource
from contactscope.model.methods import METHODS
from contactscope.model.project import DEFAULT_TIME_LIMIT, Settings
from contactscope.model.record import Record
from contactscope.runtime.errors import InputError, explain, require_one_of
from contactscope.runtime.job import Job
from contactscope.tasks.paths import AnyPath, as_path, as_paths
from contactscope.tasks.progress import shown
from contactscope.tasks.running import Batch, FoldChoice, ReplacementRefused, Request, outlook, usable_device
from contactscope.tasks.sources import SourceMatcher, choose_source, nowhere_to_search, refiltered


def require_protein(protein: object) -> None:
    """Refuses a path or a sequence in a protein's place."""
    if not isinstance(protein, Record):
        raise TypeError(f"Give a protein, as read() and from_sequence() return it, not a {type(protein).__name__}.")


def completed(record: Record, request: Request, job: Job, may_send: bool = False) -> Record:
    """Returns the record with the requested results. A failed method is noted, and raised if nothing else is left."""
    source = outlook(record, request).source
    if source and source.server and not may_send:
        raise InputError(
            f"The alignment of {record.target.id} would have to come from {source.server}.",
            "To send the sequence there, align it with {server:True}.",
        )
    errors = {}
    try:
        for step in Batch().run(record, replace(request, device=usable_device(request.device, job)), job):
            record = step.record
            if step.error:
                errors[step.stage] = step.error
            elif result := record.results.get(step.stage):
                for note in result.notes:
                    job.on_note(note)
    except ReplacementRefused as refusal:
        raise InputError(f"For {record.target.id}, {refusal}.", "Add {overwrite:True}.") from refusal
    if errors and errors.keys() == set(request.methods):
        raise errors[request.methods[0]]
    for method, error in errors.items():
        job.on_note(f"{method} failed: {explain(error)}")
    return record


def align(
    protein: Record,
    *,
    alignment: AnyPath | Iterable[AnyPath] | None = None,
    database: AnyPath = "",
    server: str | bool = False,
    hhblits_database: AnyPath = "",
    hhblits: str = AlignmentSource.hhblits,
    ladder: str = AlignmentSource.ladder,
    include_weak_hits: bool = False,
    min_coverage: float | None = None,
    min_identity: float | None = None,
    max_rows: int | None = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
    overwrite: bool = False,
    job: Job | None = None,
) -> Record:
    """Returns the protein with its `homologs`, from one source; by default, the one that it came with.

    `alignment` is a file, a folder of them, or a file for each chain. `database` is a FASTA file, or a listed
    database's name. `server=True` SENDS THE SEQUENCE to ColabFold's server. The two bounds are in percent.
    `max_rows` keeps a random sample of the rows that pass them.

    >>> protein = cs.align(cs.read("trypsin.fasta"), database="database.fasta.gz")
    >>> protein.homologs.alignment.codes.shape
    (704, 223)
    """
    require_protein(protein)
    choice = choose_source(
        alignments=as_paths(alignment),
        database=str(as_path(database)) if database else "",
        server=server,
        hhblits_database=str(as_path(hhblits_database)) if hhblits_database else "",
        hhblits=hhblits,
        ladder=ladder,
        include_weak_hits=include_weak_hits,
        min_coverage=min_coverage,
        min_identity=min_identity,
        max_rows=max_rows,
    )
    if choice.source.gives_homologs:
        source = SourceMatcher(choice.source).source_of(protein)
    elif protein.source and protein.source.gives_homologs:
        source = refiltered(protein, protein.source, choice)
    else:
        raise nowhere_to_search()
    with shown(job, protein.target.id) as job:
        request = Request(source=source, time_limit=time_limit, overwrite=overwrite)
        return completed(protein, request, job, may_send=bool(server))


def predict(
    protein: Record,
    *methods: str,
    device: str = "auto",
    time_limit: float = DEFAULT_TIME_LIMIT,
    overwrite: bool = False,
    job: Job | None = None,
) -> Record:
    """Returns the protein with each method's result in `predictions`; by default, that of "fusion".

    Without an alignment, the sequence alone is used. If only some methods fail, their messages are in `failures`.

    >>> protein = cs.align(cs.read("trypsin.fasta"), database="database.fasta.gz")
    >>> protein = cs.predict(protein, "fusion-offline", "mfdca")
    >>> protein.predictions["mfdca"].matrix().shape
    (223, 223)
    """
    require_protein(protein)
    for method in methods:
        require_one_of("method", method, METHODS)
    chosen = tuple(dict.fromkeys(methods or Settings.methods))
    with shown(job, protein.target.id) as job:
        request = Request(methods=chosen, device=device, time_limit=time_limit, overwrite=overwrite)
        return completed(protein, request, job)


def fold(
    protein: Record,
    method: str | None = None,
    *,
    contacts: AnyPath | None = None,
    residues: str = "",
    secondary: AnyPath | None = None,
    restraints: AnyPath | Iterable[AnyPath] | None = None,
    bound: float | None = None,
    assign: Mapping[str, str] | None = None,
    seed: int = 0,
    device: str = "auto",
    time_limit: float = DEFAULT_TIME_LIMIT,
    overwrite: bool = False,
    job: Job | None = None,
    **reading: Unpack[Reading],
) -> Record:
    """Returns the protein with five models in `folding.models`, best first.

    They are folded from the file `contacts`, the named prediction, or the protein's first. One that is missing is
    predicted. `residues` is one range, such as "21-144". `secondary` is a PSIPRED or three-state file. `restraints` are
    files of cross-links or NMR restraints, in place of any that the protein has. `bound` and `assign` are as in
    `restraints`.

    >>> protein = cs.align(cs.read("trypsin.fasta"), database="database.fasta.gz")
    >>> protein = cs.fold(protein, "fusion-offline", residues="1-60")
    >>> protein.folding.models[0].backbone.shape
    (60, 5, 3)
    """
    require_protein(protein)
    method = method or next(iter(protein.predictions), Settings.methods[0])
    require_one_of("method", method, dict.fromkeys([*protein.predictions, *METHODS]))
    choice = FoldChoice(
        contacts=as_path(contacts) if contacts else None,
        reading=Choices(**reading),
        residues=residues,
        secondary=as_path(secondary) if secondary else None,
        seed=seed,
        restraints=tuple(as_paths(restraints)),
        bound=bound,
        assign=assign or {},
    )
    with shown(job, protein.target.id) as job:
        folding = choice.request(protein.target, method, job)
        request = Request(
            methods=(method,) if method in METHODS and not contacts else (),
            fold=replace(folding, restraints=protein.guiding_restraints) if restraints is None else folding,
            device=device,
            time_limit=time_limit,
            overwrite=overwrite,
        )
        return completed(protein, request, job)
