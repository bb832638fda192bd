"""Checks structures against the predicted distances, and ranks them."""

from collections.abc import Sequence

from contactscope.inputs.to_validate import chains_by_protein, read_structures
from contactscope.model.contact_map import ContactMap
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.record import Record
from contactscope.model.target import Target
from contactscope.reports.validation import Validation, can_validate, ranks_of
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks.compute import require_protein
from contactscope.tasks.paths import AnyPath, input_path
from contactscope.tasks.predictions import chosen_predictions
from contactscope.tasks.progress import shown


def check_chains(target: Target, prediction: ContactMap, chains: Sequence[MappedChain], job: Job) -> list[Validation]:
    """Returns each chain's check, in their order."""
    for chain in chains:
        if outside := len(chain.chain.sequence) - int(chain.resolved.sum()):
            job.on_note(f"{chain.structure.name}: {outside} residues lie outside the sequence, and are not checked.")
    return [Validation(target, prediction, chain) for chain in chains]


def best_first(validations: Sequence[Validation]) -> list[Validation]:
    """Returns the checks of one protein in the order of their ranks."""
    by_rank = dict(zip(ranks_of(validations), validations, strict=True))
    return [by_rank[rank] for rank in sorted(by_rank)]


def validate(
    protein: Record, *structures: AnyPath, chain: str | None = None, method: str | None = None, job: Job | None = None
) -> list[Validation]:
    """Returns a check of each copy of the protein in these files and folders, the best supported first.

    With none, the structures that the protein came with are checked. It needs the prediction of a `fusion` method.

    >>> protein = cs.align(cs.read("trypsin.fasta"), database="database.fasta.gz")
    >>> (check,) = cs.validate(cs.predict(protein, "fusion-offline"), "1F0T_A.pdb.gz")
    >>> check.verdict, check.register_errors
    ('supported', [])
    """
    require_protein(protein)
    with shown(job) as job:
        predictions = chosen_predictions(protein, [method] if method else [], job, needs_distances=True)
        if not predictions or not can_validate(predictions[0]):
            raise InputError(f"A check needs predicted distances. Predict {protein.target.id} with fusion first.")
        paths = [input_path(structure, job) for structure in structures]
        checked = list(read_structures(paths, job)) if paths else protein.structures
        if not checked:
            raise InputError(f"{protein.target.id} has no structure to check. Give a PDB or mmCIF file.")
        (chains,) = chains_by_protein([protein], checked, chain)
        return best_first(check_chains(protein.target, predictions[0], chains, job))
