"""Makes the fingerprint of each kind of result."""

import json
import platform
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from contactscope import __version__
from contactscope.formats.alignments.search_folders import alignment_parts
from contactscope.model.contact_choices import Choices
from contactscope.model.contact_map import ContactMap
from contactscope.model.fingerprint import ALIGNMENT, FOLDING, Fingerprint
from contactscope.model.homologs import AlignmentSource, Homologs
from contactscope.model.methods import METHODS, NETWORKS, methods_behind
from contactscope.model.target import format_residues, parse_residues
from contactscope.pipeline.request import FoldRequest
from contactscope.runtime.checksums import UNKNOWN, checksum, input_checksum
from contactscope.runtime.weights import weights_digest
from contactscope.search import hhblits

FOLDING_REVISION = 5
"""As `Method.revision`."""
FOLDING_WEIGHTS = ("ramachandran", "side-chains", "confidence")
ALIGNMENT_REVISION = 1
"""Of how files are read and paired. An alignment of an earlier one is read again, and replaced only if it differs."""
INTERFACES, INTERFACES_REVISION = "interfaces", 1
"""Of what the networks predict between chains. It leaves their results for single chains up to date."""
REVISIONS = {
    FOLDING: FOLDING_REVISION,
    INTERFACES: INTERFACES_REVISION,
    **{name: method.revision for name, method in METHODS.items()},
}
ALIGNMENT_FILE, DATABASE, HHBLITS_DATABASE = FILE_INPUTS = ("alignment file", "database", "HHblits database")
IMPORTED_FILE = "imported file"


@cache
def current_versions() -> dict[str, str]:
    """Returns the versions of ContactScope, of Python and of the libraries that compute."""
    libraries = {name: version(name) for name in ("torch", "numpy", "pyhmmer")}
    return {"contactscope": __version__, "python": platform.python_version(), **libraries}


def filter_inputs(source: AlignmentSource) -> dict[str, str]:
    """Returns the part of `source_inputs` that is the filter's."""
    most = f", rows {source.max_rows}" if source.max_rows else ""
    return {"row filter": f"coverage {source.min_coverage:g}, identity {source.min_identity:g}{most}"}


def source_inputs(source: AlignmentSource) -> dict[str, str]:
    """Returns all that decides a source's alignment: its files' checksums as they are now, and the options used."""
    if not source.gives_homologs:
        return {}
    inputs = filter_inputs(source)
    if source.alignment:
        for_complex = len(source.alignments) > 1
        files = [file for path in source.alignments for file in alignment_parts(Path(path), for_complex)]
        first, *others = [input_checksum(file) for file in files] or [UNKNOWN]
        is_known = UNKNOWN not in (first, *others)
        return inputs | {ALIGNMENT_FILE: UNKNOWN if not is_known else checksum(first, *others) if others else first}
    if source.server:
        return inputs | {"server": source.server}
    inputs["ladder"] = source.ladder + (", with weak hits" if source.include_weak_hits else "")
    if source.database:
        inputs[DATABASE] = input_checksum(Path(source.database))
    if source.hhblits_database and hhblits.why_unavailable(source):
        inputs[HHBLITS_DATABASE] = UNKNOWN
    elif source.hhblits_database:
        inputs[HHBLITS_DATABASE] = checksum(*map(input_checksum, hhblits.database_files(source.hhblits_database)))
    return inputs


def fold_inputs(request: FoldRequest, contacts: ContactMap | str, length: int) -> dict[str, str]:
    """Returns the choices that decide a folding. Imported contacts go by their file's checksum, others by name."""
    if isinstance(contacts, ContactMap):
        contacts = contacts.fingerprint.inputs.get(IMPORTED_FILE, contacts.method)
    limits = [
        (*pair, lower, upper) for own in request.restraints for pairs, lower, upper in own.restraints for pair in pairs
    ]
    measured = {"set of restraints": checksum(json.dumps(limits))} if limits else {}
    return measured | {
        "choice of contacts": contacts,
        "range of residues": format_residues(parse_residues(request.residues, length)),
        "secondary structure": request.secondary or "",
        "seed": str(request.seed),
    }


def prediction_digest(prediction: ContactMap) -> str:
    """Returns the checksum of a prediction's pairs and scores."""
    return checksum(prediction.pairs, prediction.scores)


def alignment_fingerprint(homologs: Homologs, inputs: dict[str, str]) -> Fingerprint:
    """Returns the fingerprint of an alignment that was found from these `source_inputs`."""
    revisions = {ALIGNMENT: ALIGNMENT_REVISION}
    return Fingerprint(checksum(homologs.alignment.letters), inputs, revisions=revisions, versions=current_versions())


def program_fingerprint(method_name: str) -> Fingerprint:
    """Returns the revisions and weights that a method computes with now."""
    methods = methods_behind(method_name)
    return Fingerprint(
        revisions={method.name: method.revision for method in methods},
        weights={name: weights_digest(name) for method in methods for name in method.weights},
        versions=current_versions(),
    )


def predicts_interfaces(prediction: ContactMap) -> bool:
    """Returns whether it is a network's result for a complex."""
    method = METHODS.get(prediction.method)
    return method is not None and method.group == NETWORKS and len(prediction.chain_starts) > 1


def prediction_fingerprint(prediction: ContactMap, homologs: Homologs) -> Fingerprint:
    """Returns the fingerprint of a method's result on this alignment."""
    program = program_fingerprint(prediction.method)
    of_interfaces = {INTERFACES: INTERFACES_REVISION} if predicts_interfaces(prediction) else {}
    return replace(
        program,
        revisions={**program.revisions, **of_interfaces},
        digest=prediction_digest(prediction),
        upstream={ALIGNMENT: homologs.fingerprint.digest},
    )


def import_fingerprint(prediction: ContactMap, file_checksum: str, choices: Choices) -> Fingerprint:
    """Returns the fingerprint of another program's prediction, which depends only on its file and how that was read."""
    chosen = [f"{name}={value}" for name, value in asdict(choices).items() if value is not None]
    return Fingerprint(prediction_digest(prediction), {IMPORTED_FILE: " ".join([file_checksum, *chosen])})


def consensus_fingerprint(consensus: ContactMap, members: Sequence[ContactMap]) -> Fingerprint:
    """Returns the fingerprint of a consensus of these predictions."""
    upstream = {member.method: member.fingerprint.digest for member in members}
    return Fingerprint(prediction_digest(consensus), upstream=upstream, versions=current_versions())


def folding_fingerprint(
    inputs: dict[str, str], contacts: ContactMap, network: str, homologs: Homologs | None
) -> Fingerprint:
    """Returns the fingerprint of models folded from the contacts, with this network's secondary structure."""
    program = program_fingerprint(network)
    upstream = {ALIGNMENT: homologs.fingerprint.digest} if homologs else {}
    return replace(
        program,
        inputs=inputs,
        upstream=upstream | {contacts.method: contacts.fingerprint.digest},
        revisions=program.revisions | {FOLDING: FOLDING_REVISION},
        weights=program.weights | {name: weights_digest(name) for name in FOLDING_WEIGHTS},
    )
