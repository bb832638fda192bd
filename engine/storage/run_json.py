"""`run.json`: a record's stored document, with a summary of its results for people and scripts."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from contactscope.formats.archive import MALFORMED, Document
from contactscope.model.contact_map import INTERFACE_TOPS, ContactMap
from contactscope.model.domain_words import domain_entries
from contactscope.model.fingerprint import ALIGNMENT, FOLDING
from contactscope.model.record import Record
from contactscope.model.target import Target, chain_indices, format_residues
from contactscope.pipeline.freshness import out_of_date
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import write_text
from contactscope.storage.legacy.folder_v1 import upgrade_run_json
from contactscope.storage.record_schema import FORMAT_VERSION

RUN_JSON = "run.json"


class DamagedFolder(InputError):
    """A folder's `run.json` cannot be understood."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"{folder / RUN_JSON} is damaged, or was not written by ContactScope.")


def read_run_json(folder: Path) -> Document:
    """Returns the folder's document in the current format. Empty if the folder has none."""
    try:
        document = json.loads((folder / RUN_JSON).read_bytes())
        if "format" not in document:
            return upgrade_run_json(document, folder)
        if document["format"] > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer ContactScope. Update this one to use it.")
        return document
    except FileNotFoundError:
        return {}
    except MALFORMED as error:
        raise DamagedFolder(folder) from error


def write_run_json(folder: Path, document: Document) -> None:
    """Writes the document, whole or not at all."""
    ordered = {"format": FORMAT_VERSION} | document
    write_text(folder / RUN_JSON, json.dumps(ordered, indent=1, ensure_ascii=False) + "\n")


def _copies_entries(prediction: ContactMap, target: Target) -> list[Document]:
    """Returns what is predicted of each protein's copies, with the best pairs as [i, j, probability], from 1."""
    listed = prediction.between_copies
    chains = chain_indices(target.chain_starts, listed.pairs[:, 0])
    entries = []
    for chain, oligomer in prediction.oligomers.items():
        best = np.flatnonzero(chains == chain)[: INTERFACE_TOPS[-1]]
        pairs = zip((listed.pairs[best] + 1).tolist(), listed.scores[best].tolist(), strict=True)
        entries.append(
            {
                "chain": target.chains[chain].name,
                "binds_itself": oligomer.is_likely,
                "expected_precision": oligomer.expected_precision,
                "pairs": [[i, j, round(score, 3)] for (i, j), score in pairs],
            }
        )
    return entries


def add_summary(document: Document, record: Record, model_files: Sequence[str]) -> None:
    """Adds to a record's document what a reader would otherwise have to work out from its arrays."""
    if homologs := record.homologs:
        document[ALIGNMENT] |= {
            "rung": homologs.origin if homologs.rungs else None,
            "rows": homologs.alignment.rows,
            "depth": homologs.alignment.depth.tolist(),
        }
        if record.target.is_complex:
            document[ALIGNMENT] |= {
                "paired_rows": len(homologs.alignment.paired_rows),
                "chain_rows": homologs.alignment.has_chain.sum(0).tolist(),
            }
    methods = document["methods"]
    for name, prediction in record.predictions.items():
        if prediction.local:
            methods[name] |= {"expected_precision": prediction.expected_precision, "secondary": prediction.local.states}
        if prediction.local and prediction.local.disorder is not None:
            methods[name]["disorder"] = prediction.local.disorder.astype(float).round(3).tolist()
            methods[name]["disordered"] = format_residues(prediction.disordered)
        if prediction.copies:
            methods[name]["copies"] = _copies_entries(prediction, record.target)
        if prediction.has_interface_evidence is not None:
            expected = prediction.expected_interface_precision
            methods[name]["interface"] = {"expected_precision": expected, "evidence": prediction.has_interface_evidence}
    document["domains"] = domain_entries(record)
    for name, message in record.failures.items():
        methods.setdefault(name, {"complete": False, "error": message})
    if folding := record.folding:
        document[FOLDING] = folding.parameters | document[FOLDING] | {"files": list(model_files)}
        for entry, model in zip(document[FOLDING]["models"], folding.models, strict=True):
            entry["confidence"] = round(model.mean_confidence, 1)
    for name, reason in out_of_date(record).items():
        (document[name] if name in (ALIGNMENT, FOLDING) else methods[name])["out_of_date"] = reason
    document["seconds"] = {stage: round(seconds, 3) for stage, seconds in record.seconds.items()}
