"""`validate`."""

import json
from argparse import Namespace
from collections.abc import Sequence

from contactscope.cli.console import Console
from contactscope.cli.runs import order_of
from contactscope.model.numbering import numbered_like
from contactscope.reports.findings import describe_validation, findings, validation_report
from contactscope.reports.validation import Validation
from contactscope.tasks.paths import input_path
from contactscope.tasks.validate_in_folders import validate_in_folders

_MOST_PAIRS_PRINTED = 10


def _text(validation: Validation, rank: int | None) -> str:
    structure = validation.structure
    numbered = numbered_like(validation.target, structure)
    found = findings(validation)
    stretches = [finding for finding in found if not finding.is_pair]
    pairs = [finding for finding in found if finding.is_pair]
    title = f"{structure.structure.name}, chain “{structure.chain.id}”"
    lines = [f"{rank}. {title}" if rank else title]
    lines += [f"  {sentence}" for sentence in describe_validation(validation, numbered)]
    for finding in stretches + pairs[:_MOST_PAIRS_PRINTED]:
        lines.append(f"  {finding.kind:<18}{finding.where(numbered):<17} {finding.detail}")
    if len(pairs) > _MOST_PAIRS_PRINTED:
        lines.append(f"  and {len(pairs) - _MOST_PAIRS_PRINTED} more broken predictions, which --json lists")
    return "\n".join(lines)


def _json(proteins: Sequence[Sequence[Validation]]) -> str:
    reports = [
        {"protein": check.target.id, "rank": rank, **validation_report(check)}
        for checks in proteins
        for rank, check in enumerate(checks, 1)
    ]
    shifts = [{"structure": report["structure"]} | shift for report in reports for shift in report["shifts"]]
    return json.dumps({"shifts": shifts, "structures": reports})


def validate(options: Namespace, console: Console) -> int:
    """Prints what the prediction says of each structure, the best supported first."""
    order = order_of(options, console, [options.method])
    paths = [input_path(structure, console.job) for structure in options.structures]
    proteins = validate_in_folders(paths, order, options.sequence, options.chain, console.job_for)
    if options.json:
        print(_json(proteins))
        return 0
    texts = [
        _text(check, rank if len(checks) > 1 and check.can_tell else None)
        for checks in proteins
        for rank, check in enumerate(checks, 1)
    ]
    print("\n\n".join(texts))
    return 0
