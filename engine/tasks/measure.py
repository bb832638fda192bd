"""Measures a structure: its own contacts, and the restraints that it meets."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from contactscope.evaluation.mapping import named_chains
from contactscope.formats.kinds import is_stored
from contactscope.formats.restraints.reading import RestraintChoices, RestraintFile
from contactscope.inputs.ensembles import as_target, open_ensemble, placed_like
from contactscope.model.contact_atoms import CONTACT_ATOMS, ContactRule
from contactscope.model.record import Record
from contactscope.model.restraints import SHORTEST_LINK
from contactscope.reports.analysis import Analysis
from contactscope.reports.restraints import RestraintCheck
from contactscope.reports.structure_contacts import StructureContacts
from contactscope.runtime.errors import InputError, require_one_of, require_within
from contactscope.runtime.job import Job
from contactscope.tasks.paths import AnyPath, as_path, input_path
from contactscope.tasks.progress import shown
from contactscope.tasks.read import chain_names, stored_record
from contactscope.tasks.write import write_columns

__all__ = ["RestraintChoices", "RestraintFile", "open_ensemble"]
"""What the window needs in order to ask about a file of restraints, and to open an ensemble."""


def lists_links(path: Path) -> bool:
    """Returns whether a file of contacts is RR rows whose limits are all as long as a cross-link's."""
    try:
        return RestraintFile(path).shortest_limit >= SHORTEST_LINK
    except InputError:
        return False


def _destination(out: AnyPath | None, overwrite: bool) -> Path | None:
    if out and as_path(out).is_file() and not overwrite:
        raise InputError(f"{out} exists.", "Choose another {out}, or add {overwrite:True}.")
    return as_path(out) if out else None


def contacts(
    structure: AnyPath,
    *,
    chain: str | None = None,
    atoms: str = "cb",
    cutoff: float | None = None,
    min_separation: int = 1,
    minus: AnyPath | None = None,
    out: AnyPath | None = None,
    overwrite: bool = False,
    job: Job | None = None,
) -> StructureContacts:
    """Returns the pairs of residues that touch in a structure, an ensemble or a folder of models.

    `chain` is one or several, as in "A,B"; by default, all. `atoms` is "cb", "ca" or "heavy", and `cutoff` is 8 Å, or
    4.5 for heavy atoms. `minus` is another conformation, whose distances are subtracted. `out` is a CSV file to write.

    >>> cs.contacts("1F0T_A.pdb.gz", min_separation=6)
    1F0T_A.pdb.gz: 652 contacts within 8 Å by Cβ.
    """
    require_one_of("atoms", atoms, CONTACT_ATOMS)
    rule = ContactRule(atoms, cutoff, min_separation)
    require_within("cutoff", rule.distance if cutoff is None else cutoff, 1, 1000)
    require_within("min_separation", min_separation, 1, 100_000)
    destination = _destination(out, overwrite)
    with shown(job) as job:
        whole = open_ensemble(input_path(structure, job), job)
        named = [own for names in chain_names(chain) for name in names.split(":") for own in named_chains(whole, name)]
        target, mapped = as_target(whole, list(dict.fromkeys(named)) or whole.chains)
        other = placed_like(open_ensemble(input_path(minus, job), job), target) if minus else None
        found = StructureContacts.of(mapped, rule, job, other)
    if destination:
        write_columns(found.table(), destination)
    return found


def _check_of_record(file: RestraintFile, record: Record, choices: RestraintChoices, job: Job) -> RestraintCheck:
    analysis = Analysis(record, "up")
    structure = analysis.evaluator.native if analysis.evaluator else next(iter(analysis.structures.values()), None)
    prediction = analysis.with_distances("")
    if not structure and not prediction:
        raise InputError(f"{record.target.id} has no structure and no predicted distances. Predict contacts first.")
    return RestraintCheck(file.placed_on(record.target, choices, job), record.target, structure, prediction)


def restraints(
    file: AnyPath,
    structure: Record | AnyPath,
    *,
    bound: float | None = None,
    tolerance: float | None = None,
    assign: Mapping[str, str] | None = None,
    offset: int | None = None,
    protein: str | None = None,
    out: AnyPath | None = None,
    overwrite: bool = False,
    job: Job | None = None,
) -> RestraintCheck:
    """Returns which of a file's cross-links or NMR restraints a structure, an ensemble or a folder of models meets.

    A protein, a result folder or a project is judged by its native structure or else its best model, and by its
    predicted distances. `bound` is the cross-links' limit in Å. `assign` gives the chain of each of the file's
    proteins, where their residues do not tell. `offset` is added to the file's numbers. `out` is a CSV file.

    >>> from pathlib import Path
    >>> _ = Path("links.csv").write_text("Protein1,Protein2,AbsPos1,AbsPos2\\ntry,try,60,87\\ntry,try,87,188", "utf-8")
    >>> check = cs.restraints("links.csv", "1F0T_A.pdb.gz", bound=24)
    >>> check.report["met"], check.report["violated"]
    (1, 1)
    """
    require_within("tolerance", tolerance or 0, 0, 100)
    destination = _destination(out, overwrite)
    choices = RestraintChoices(bound=bound, chains=assign or {}, offset=offset)
    with shown(job) as job:
        listed = RestraintFile(as_path(file))
        if isinstance(structure, Record):
            check = _check_of_record(listed, structure, choices, job)
        elif is_stored(path := input_path(structure, job)):
            check = _check_of_record(listed, stored_record(path, job, protein), choices, job)
        else:
            whole = open_ensemble(path, job)
            target, mapped = as_target(whole, whole.chains)
            check = RestraintCheck(listed.placed_on(target, choices, job), target, mapped)
    check = replace(check, allowance=tolerance)
    if destination:
        write_columns(check.table(), destination)
    return check
