"""`validate`."""

import json
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from contactscope.cli.batch import own_sources, results_folder, row_filter, run_in_folder, shared_request
from contactscope.cli.console import Console
from contactscope.evaluation.chain_sequences import numbered_like
from contactscope.formats.sequences.reading import UniqueIds
from contactscope.formats.structures.b_factors import format_structure, with_b_factors
from contactscope.formats.structures.syntax import Parsed
from contactscope.inputs.records import with_latest_structures
from contactscope.inputs.to_validate import chains_by_protein, proteins_to_check, read_structures
from contactscope.model.geometry import CA
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.record import Record
from contactscope.model.structure import Structure
from contactscope.model.target import safe_name
from contactscope.pipeline.homologs import HomologFinder
from contactscope.pipeline.request import Request
from contactscope.reports.findings import describe_validation, findings, format_support_table, validation_report
from contactscope.reports.validation import Validation, can_validate, ranks_of
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import stem_of
from contactscope.runtime.job import Job

_MOST_PAIRS_PRINTED = 10
_LONGEST_STEM = 60  # characters, from the end, where a model's rank and seed are


def _output_files(validations: Sequence[Validation], files: Mapping[Structure, Sequence[Parsed]]) -> dict[str, str]:
    """Returns, by name, each structure with its support as the B-factor, and each chain's table."""
    texts, stems = {}, UniqueIds()
    for structure in dict.fromkeys(each.structure.structure for each in validations):
        own = [each for each in validations if each.structure.structure is structure]
        file_name, _, model = structure.name.replace("/", "_").partition(", model ")
        stem = stem_of(Path(file_name)) + (f"_model_{model}" if model else "")
        stem = stems.make(safe_name(stem[-_LONGEST_STEM:]))
        ca_atoms = np.concatenate([each.structure.backbone[each.structure.resolved, CA] for each in own])
        values = np.concatenate([each.support.values[each.structure.resolved] for each in own])
        suffix, text = format_structure(with_b_factors(files[structure], ca_atoms, values))
        texts[f"validation/{stem}{suffix}"] = text
        for each in own:
            chain = f"_{safe_name(each.structure.chain.id)}" if len(own) > 1 else ""
            texts[f"validation/{stem}{chain}.csv"] = format_support_table(
                each, numbered_like(each.target, each.structure)
            )
    return texts


def _check_protein(
    record: Record,
    chains: Sequence[MappedChain],
    files: Mapping[Structure, Sequence[Parsed]],
    request: Request,
    options: Namespace,
) -> list[Validation]:
    """Returns the checks of one protein's chains. Its folder gets the prediction, if it lacks it, and the files."""
    structures = tuple(dict.fromkeys(chain.structure for chain in chains))
    request = replace(request, target=record.target)
    with results_folder(options.out / record.target.id, options.overwrite) as folder:
        for error in run_in_folder(request, folder, "pdb", HomologFinder(), row_filter(options)):
            raise error
        assert folder.record is not None
        prediction = folder.record.predictions[request.methods[0]]
        if not can_validate(prediction):
            raise InputError(f"{folder.path} has lost its predicted distances. Add --overwrite to predict them again.")
        validations = [Validation(record.target, prediction, chain) for chain in chains]
        folder.save(with_latest_structures(folder.record, structures), folder.parameters)
        folder.save_exports(_output_files(validations, files))
    Console(record.target.id).say(f"wrote each residue's support to {folder.path / 'validation'}")
    return validations


def _text(validation: Validation, rank: str) -> str:
    structure, found = validation.structure, findings(validation)
    numbered, pairs = numbered_like(validation.target, structure), [each for each in found if each.is_pair]
    lines = [f"{rank}{structure.structure.name}, chain “{structure.chain.id}”"]
    lines += [f"  {each}" for each in describe_validation(validation, numbered)]
    for each in [each for each in found if not each.is_pair] + pairs[:_MOST_PAIRS_PRINTED]:
        lines.append(f"  {each.kind:<18}{each.where(numbered):<17} {each.detail}")
    if len(pairs) > _MOST_PAIRS_PRINTED:
        lines.append(f"  and {len(pairs) - _MOST_PAIRS_PRINTED} more broken predictions, which --json lists")
    return "\n".join(lines)


def validate(options: Namespace) -> int:
    """Prints what the prediction says of each structure, the best supported first. Returns the exit status."""
    job, shared = Job(on_note=Console().say), shared_request(options)
    assert shared.source is not None
    files = read_structures(options.structures, job)
    alignments = list(map(Path, shared.source.alignments))
    records = proteins_to_check(
        options.structures[0], next(iter(files)), options.sequence, alignments, options.chain, job
    )
    sources, checked = own_sources(records, shared.source), list[tuple[int, int, Validation]]()
    for record, chains in zip(records, chains_by_protein(records, list(files), options.chain), strict=True):
        if isinstance(source := sources[record.target.id], InputError):
            raise source
        for chain in chains:
            if outside := len(chain.chain.sequence) - int(chain.resolved.sum()):
                job.on_note(
                    f"{chain.structure.name}: {outside} residues lie outside the sequence, and are not checked."
                )
        validations = _check_protein(record, chains, files, replace(shared, source=source), options)
        ranked = sorted(zip(ranks_of(validations), validations, strict=True), key=lambda each: each[0])
        checked += [(rank, len(ranked), each) for rank, each in ranked]
    if options.json:
        reports = [{"protein": each.target.id, "rank": rank, **validation_report(each)} for rank, _, each in checked]
        shifts = [{"structure": report["structure"]} | shift for report in reports for shift in report["shifts"]]
        print(json.dumps({"shifts": shifts, "structures": reports}))
    else:
        texts = [_text(each, f"{rank}. " * (count > 1 and each.can_tell)) for rank, count, each in checked]
        print("\n\n".join(texts))
    return 0
