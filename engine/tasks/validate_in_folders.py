"""Checks structures whose proteins are predicted in result folders, and writes each residue's support there."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from contactscope.formats.structures.b_factors import format_structure, with_b_factors
from contactscope.formats.structures.syntax import Parsed
from contactscope.inputs.records import with_latest_structures
from contactscope.inputs.to_validate import chains_by_protein, proteins_to_check, read_structures
from contactscope.model.geometry import CA
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.names import UniqueNames
from contactscope.model.numbering import numbered_like
from contactscope.model.structure import Structure
from contactscope.model.target import safe_name
from contactscope.reports.findings import format_support_table
from contactscope.reports.validation import Validation, can_validate
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import stem_of
from contactscope.runtime.job import Job
from contactscope.tasks.folders import Order, locked_folder, run_in_folder
from contactscope.tasks.running import Batch, Request
from contactscope.tasks.sources import SourceMatcher
from contactscope.tasks.validate import best_first, check_chains

_LONGEST_STEM = 60  # characters, from the end, where a model's rank and seed are
Files = Mapping[Structure, Sequence[Parsed]]
"""Each structure, with the models of its file that it was made of."""


def _file_stem(structure: Structure) -> str:
    file_name, _, model = structure.name.replace("/", "_").partition(", model ")
    stem = stem_of(Path(file_name)) + (f"_model_{model}" if model else "")
    return safe_name(stem[-_LONGEST_STEM:])


def _output_files(validations: Sequence[Validation], files: Files) -> dict[str, str]:
    """Returns, by name, each structure with its support as the B-factor, and each chain's table."""
    texts = {}
    stems = UniqueNames(separator="_")
    for structure in dict.fromkeys(check.structure.structure for check in validations):
        checks = [check for check in validations if check.structure.structure is structure]
        stem = stems.make(_file_stem(structure))
        ca_atoms = np.concatenate([check.structure.backbone[check.structure.resolved, CA] for check in checks])
        values = np.concatenate([check.support.values[check.structure.resolved] for check in checks])
        suffix, text = format_structure(with_b_factors(files[structure], ca_atoms, values))
        texts[f"validation/{stem}{suffix}"] = text
        for check in checks:
            chain = f"_{safe_name(check.structure.chain.id)}" if len(checks) > 1 else ""
            numbered = numbered_like(check.target, check.structure)
            texts[f"validation/{stem}{chain}.csv"] = format_support_table(check, numbered)
    return texts


def _check_protein(
    request: Request, chains: Sequence[MappedChain], files: Files, order: Order, job: Job
) -> list[Validation]:
    """Returns the checks of one protein's chains. Its folder gets the prediction, if it lacks it, and the files."""
    assert request.target is not None
    structures = tuple(dict.fromkeys(chain.structure for chain in chains))
    with locked_folder(order.out / request.target.id, order.overwrite) as folder:
        if errors := run_in_folder(request, folder, order, Batch(), job):
            raise errors[0]
        assert folder.record is not None
        prediction = folder.record.predictions[order.methods[0]]
        if not can_validate(prediction):
            raise InputError(
                f"{folder.path} has lost its predicted distances.", "Add {overwrite:True} to predict them again."
            )
        validations = check_chains(request.target, prediction, chains, job)
        folder.save(with_latest_structures(folder.record, structures), folder.parameters)
        folder.save_exports(_output_files(validations, files))
    job.on_note(f"wrote each residue's support to {folder.path / 'validation'}")
    return best_first(validations)


def validate_in_folders(
    structures: Sequence[Path], order: Order, sequence: Path | None, chain: str | None, job_for: Callable[[str], Job]
) -> list[list[Validation]]:
    """Returns each protein's checks, the best supported first. `job_for` gives the job for a protein's id, or for "".

    The proteins are those of the first structure, unless a file gives their `sequence`.
    """
    job = job_for("")
    files = read_structures(structures, job)
    alignments = list(map(Path, order.homologs.source.alignments))
    records = proteins_to_check(structures[0], next(iter(files)), sequence, alignments, chain, job)
    sources = SourceMatcher(order.homologs.source)
    checks = []
    for record, chains in zip(records, chains_by_protein(records, list(files), chain), strict=True):
        job = job_for(record.target.id)
        checks.append(_check_protein(order.request(record, sources.source_of(record), job), chains, files, order, job))
    return checks
