"""Scores a protein's mutations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from contactscope.formats.mutant_table import read_scan
from contactscope.formats.tables import format_columns
from contactscope.model.methods import METHODS, NETWORKS
from contactscope.model.mutants import Scan, parse_mutant
from contactscope.model.names import UniqueNames
from contactscope.model.project import DEFAULT_TIME_LIMIT
from contactscope.model.record import Record
from contactscope.model.target import Target
from contactscope.reports.mutations import CAVEAT, MutationEffects, effects_of
from contactscope.runtime.errors import InputError, require_one_of
from contactscope.runtime.job import Job
from contactscope.storage.result_folder import MUTANTS_FILE, MUTATIONS_FILE, ResultFolder
from contactscope.tasks.compute import completed, require_protein
from contactscope.tasks.paths import AnyPath, as_path
from contactscope.tasks.progress import shown
from contactscope.tasks.running import Request

SCORING_METHODS = tuple(name for name, method in METHODS.items() if method.group == NETWORKS)
_MOST_DESCRIBED = 20  # mutants


def mutations(
    protein: Record,
    method: str | None = None,
    *,
    device: str = "auto",
    time_limit: float = DEFAULT_TIME_LIMIT,
    overwrite: bool = False,
    job: Job | None = None,
) -> MutationEffects:
    """Returns how well each substitution is tolerated: a ranking, not a ΔΔG, and not for clinical use.

    The scores are part of a "fusion" or a "fusion-offline" result. If the protein has neither, "fusion" is predicted.

    >>> protein = cs.align(cs.read("trypsin.fasta"), database="database.fasta.gz")
    >>> effects = cs.mutations(protein, "fusion-offline")
    >>> len(effects.table()["mutant"])
    4237
    >>> effects.score("S177W") < effects.score("K43R")
    True
    """
    require_protein(protein)
    method = method or min(SCORING_METHODS, key=lambda name: name not in protein.predictions)
    require_one_of("method", method, SCORING_METHODS)
    request = Request(methods=(method,), with_mutations=True, device=device, time_limit=time_limit, overwrite=overwrite)
    with shown(job, protein.target.id) as job:
        return MutationEffects(completed(protein, request, job), method)


def read_mutants(path: AnyPath, protein: Record, job: Job | None = None) -> Scan:
    """Returns the mutants in a CSV file with a column "mutant", and any measured values beside them.

    >>> from pathlib import Path
    >>> _ = Path("scan.csv").write_text("mutant,score\\nK43R,0.9\\nS177W,0.1", "utf-8")
    >>> cs.read_mutants("scan.csv", cs.read("trypsin.fasta"))
    <Scan scan.csv: 2 mutants>
    """
    require_protein(protein)
    with shown(job) as job:
        return read_scan(as_path(path), protein.target, job)


def with_scan_from(record: Record, path: Path, job: Job) -> Record:
    """Returns the record with the measured scan in a table, under a name that it does not have yet."""
    scan = read_scan(path, record.target, job)
    if not np.isfinite(scan.values).any():
        raise InputError(f"{path} has no measured values. Add a column “score”.")
    name = UniqueNames(own.name for own in record.scans).make(scan.name)
    return replace(record, scans=(*record.scans, replace(scan, name=name)))


def listed_mutants(texts: Sequence[str], target: Target, job: Job) -> Scan | None:
    """Returns the mutants that are named, or listed in files of these names."""
    scans = [
        read_scan(Path(text), target, job)
        if "." in Path(text).name.replace("p.", "") or Path(text).exists()
        else Scan(text, (parse_mutant(text, target),), np.full(1, np.nan))
        for text in texts
    ]
    if not scans:
        return None
    mutants = tuple(mutant for scan in scans for mutant in scan.mutants)
    return Scan(", ".join(scan.name for scan in scans), mutants, np.concatenate([scan.values for scan in scans]))


def export_mutations(folder: ResultFolder, method: str, listed: Scan | None) -> Iterator[str]:
    """Writes the tables into a protein's folder, and yields what to tell the user."""
    effects = effects_of(folder.record, [method]) if folder.record else None
    assert effects is not None
    tables = {MUTATIONS_FILE: effects.table()} | ({MUTANTS_FILE: effects.scan_table(listed)} if listed else {})
    folder.save_exports({name: format_columns(table) for name, table in tables.items()})
    yield f"wrote {' and '.join(str(folder.path / name) for name in tables)}. {CAVEAT}"
    if listed and len(listed.mutants) <= _MOST_DESCRIBED:
        yield from map(effects.describe, listed.mutants)
    if listed and np.isfinite(listed.values).any():
        yield effects.describe_scan(listed)
