"""How results are stored, in format 2: each is a JSON entry and a group of arrays.

Every stored name is spelled out here, so that the classes in `model` can change without changing the files.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contactscope.formats.archive import Arrays, Document, reading_archive, writing_archive
from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap
from contactscope.model.copies import CopyDistances
from contactscope.model.distogram import Distogram, LocalStructure
from contactscope.model.fingerprint import Fingerprint
from contactscope.model.homologs import AlignmentSource, Homologs, Rung
from contactscope.model.structure import Folding, Model
from contactscope.model.target import MAX_LENGTH, format_residues, parse_residues

SOURCE_FIELDS = {
    "alignment": "alignment",
    "database": "database",
    "hhblits_database": "hhblits_database",
    "hhblits": "hhblits",
    "server": "server",
    "ladder": "ladder",
    "include_weak_hits": "include_weak_hits",
    "min_coverage": "min_coverage",
    "min_identity": "min_identity",
}
"""Each stored name, and the attribute that it stands for."""


class Stored(NamedTuple):
    """A result or a structure, as it is stored."""

    entry: Document
    arrays: Arrays


def write_stored(path: Path, stored: Stored) -> None:
    """Writes one result as an archive of its own."""
    with writing_archive(path) as archive:
        archive.write_document({"entry": stored.entry, "arrays": archive.write_arrays(stored.arrays)})


def read_stored(path: Path) -> Stored:
    """Returns what `write_stored` wrote."""
    with reading_archive(path) as archive:
        document = archive.read_document()
        return Stored(document["entry"], archive.read_arrays(document["arrays"]))


def encode_source(source: AlignmentSource) -> Document:
    """Returns the source's entry."""
    entry = {name: getattr(source, attribute) for name, attribute in SOURCE_FIELDS.items()}
    return entry | {"more_alignments": source.more_alignments, "max_rows": source.max_rows}


def decode_source(entry: Document) -> AlignmentSource:
    """Returns the source that an entry describes."""
    fields = {attribute: entry[name] for name, attribute in SOURCE_FIELDS.items()}
    more_alignments = tuple(entry.get("more_alignments", ()))
    return AlignmentSource(**fields, more_alignments=more_alignments, max_rows=entry.get("max_rows", 0))


def encode_fingerprint(fingerprint: Fingerprint) -> Document:
    """Returns the part of a result's entry that says what made it."""
    return {
        "versions": fingerprint.versions,
        "device": fingerprint.device,
        "time_limit": fingerprint.time_limit,
        "fingerprint": {
            "digest": fingerprint.digest,
            "inputs": fingerprint.inputs,
            "upstream": fingerprint.upstream,
            "revisions": fingerprint.revisions,
            "weights": fingerprint.weights,
        },
    }


def _decode_fingerprint(entry: Document) -> Fingerprint:
    compared = entry["fingerprint"]
    return Fingerprint(
        digest=compared["digest"],
        inputs=dict(compared["inputs"]),
        upstream=dict(compared["upstream"]),
        revisions=dict(compared["revisions"]),
        weights=dict(compared["weights"]),
        versions=dict(entry["versions"]),
        device=entry["device"],
        time_limit=entry["time_limit"],
    )


def alignment_arrays(alignment: Alignment) -> Arrays:
    """Returns the letters, (rows, L), and the rows' names as the bytes of a JSON list."""
    return {"letters": alignment.letters, "names": np.frombuffer(json.dumps(alignment.names).encode(), np.uint8)}


def encode_homologs(homologs: Homologs) -> Stored:
    """Returns the alignment as it is stored."""
    rungs = [
        {"name": rung.name, "rows": rung.rows, "m_eff": rung.m_eff, "depth": rung.depth, "skipped": rung.skipped}
        for rung in homologs.rungs
    ]
    entry = {
        "source": homologs.origin,
        "m_eff": homologs.m_eff,
        "chain_starts": homologs.alignment.chain_starts,
        "chain_m_effs": homologs.chain_m_effs,
        "unfiltered_rows": homologs.unfiltered_rows,
        "complete": homologs.complete,
        "notes": homologs.notes,
        "search": encode_source(homologs.source),
        **encode_fingerprint(homologs.fingerprint),
        "rungs": rungs,
        "title": homologs.title,
    }
    unfiltered = alignment_arrays(homologs.unfiltered) if homologs.unfiltered else {}
    arrays = alignment_arrays(homologs.alignment) | {f"unfiltered_{name}": array for name, array in unfiltered.items()}
    return Stored(entry, arrays)


def _decode_alignment(stored: Stored, prefix: str = "") -> Alignment:
    names = json.loads(stored.arrays[f"{prefix}names"].tobytes())
    return Alignment(stored.arrays[f"{prefix}letters"], tuple(names), tuple(stored.entry.get("chain_starts", [0])))


def decode_homologs(stored: Stored) -> Homologs:
    """Returns the alignment that was stored."""
    entry, arrays = stored
    rungs = [
        Rung(rung["name"], rung["rows"], rung["m_eff"], tuple(rung["depth"]), rung["skipped"])
        for rung in entry["rungs"]
    ]
    return Homologs(
        alignment=_decode_alignment(stored),
        unfiltered=_decode_alignment(stored, "unfiltered_") if "unfiltered_letters" in arrays else None,
        title=entry.get("title", ""),
        chain_m_effs=tuple(entry.get("chain_m_effs", ())),
        unfiltered_rows=entry.get("unfiltered_rows", 0),
        m_eff=entry["m_eff"],
        origin=entry["source"],
        rungs=tuple(rungs),
        notes=tuple(entry["notes"]),
        complete=entry["complete"],
        source=decode_source(entry["search"]),
        fingerprint=_decode_fingerprint(entry),
    )


def encode_prediction(prediction: ContactMap) -> Stored:
    """Returns the prediction as it is stored."""
    entry = {
        "complete": prediction.complete,
        "parameters": prediction.parameters,
        "notes": prediction.notes,
        "calibrated": prediction.calibrated,
        "abridged": prediction.abridged,
        "length": prediction.length,
        "chain_starts": prediction.chain_starts,
        "title": prediction.title,
        **encode_fingerprint(prediction.fingerprint),
    }
    arrays = {"pairs": prediction.pairs, "scores": prediction.scores}
    if prediction.upper_bounds is not None:
        arrays["upper_bounds"] = prediction.upper_bounds
    if prediction.lower_bounds is not None:
        arrays["lower_bounds"] = prediction.lower_bounds
    if prediction.mutations is not None:
        arrays["mutations"] = prediction.mutations
    if distogram := prediction.distogram:
        arrays |= {"distances": distogram.probabilities, "orientations": distogram.orientations}
    if local := prediction.local:
        arrays |= {"secondary": local.secondary, "accessibility": local.accessibility, "torsions": local.torsions}
        newer = {"disorder": local.disorder, "cis": local.cis}
        arrays |= {name: values for name, values in newer.items() if values is not None}
    if copies := prediction.copies:
        arrays |= {"copy_pairs": copies.pairs, "copy_distances": copies.probabilities}
    return Stored(entry, arrays)


def decode_prediction(name: str, stored: Stored) -> ContactMap:
    """Returns the prediction that was stored under this name."""
    entry, arrays = stored
    distogram, local = None, None
    if "distances" in arrays:
        distogram = Distogram(arrays["distances"], arrays["orientations"])
    if "secondary" in arrays:
        local = LocalStructure(
            arrays["secondary"], arrays["accessibility"], arrays["torsions"], arrays.get("disorder"), arrays.get("cis")
        )
    return ContactMap(
        method=name,
        length=entry["length"],
        pairs=arrays["pairs"],
        scores=arrays["scores"],
        calibrated=entry["calibrated"],
        complete=entry["complete"],
        parameters=entry["parameters"],
        notes=tuple(entry["notes"]),
        distogram=distogram,
        local=local,
        copies=CopyDistances(arrays["copy_pairs"], arrays["copy_distances"]) if "copy_pairs" in arrays else None,
        mutations=arrays.get("mutations"),
        upper_bounds=arrays.get("upper_bounds"),
        lower_bounds=arrays.get("lower_bounds"),
        chain_starts=tuple(entry["chain_starts"]),
        abridged=entry["abridged"],
        title=entry.get("title", ""),
        fingerprint=_decode_fingerprint(entry),
    )


def model_arrays(models: tuple[Model, ...]) -> Arrays:
    """Returns the models' positions (n,), which they share, and each of their other arrays stacked, if all have it."""
    by_name = {
        "backbones": [model.backbone for model in models],
        "confidences": [model.confidence for model in models],
        "side_chains": [model.side_chains for model in models if model.side_chains is not None],
        "aligned_errors": [model.aligned_error for model in models if model.aligned_error is not None],
    }
    stacked = {name: np.stack(arrays) for name, arrays in by_name.items() if len(arrays) == len(models)}
    return {"positions": models[0].positions} | stacked


def _model_entry(model: Model) -> Document:
    """The unplaced and the disordered residues are ranges counted from 1."""
    positions = np.arange(model.positions[-1] + 1)
    return {
        "satisfied": model.satisfied,
        "expected_tm_score": model.expected_tm_score,
        "unplaced": format_residues(np.isin(positions, model.unplaced_positions)),
        "disordered": format_residues(np.isin(positions, model.disordered_positions)),
        "symmetry": model.symmetry,
    }


def _positions(ranges: str | None) -> tuple[int, ...]:
    return tuple(np.flatnonzero(parse_residues(ranges, MAX_LENGTH)).tolist()) if ranges else ()


def encode_folding(folding: Folding) -> Stored:
    """Returns the models as they are stored."""
    entry = {
        "complete": folding.complete,
        "parameters": folding.parameters,
        "notes": folding.notes,
        "models": [_model_entry(model) for model in folding.models],
        "title": folding.title,
        **encode_fingerprint(folding.fingerprint),
    }
    return Stored(entry, model_arrays(folding.models))


def decode_folding(stored: Stored) -> Folding:
    """Returns the models that were stored."""
    entry, arrays = stored
    models = [
        Model(
            positions=arrays["positions"],
            backbone=arrays["backbones"][index],
            confidence=arrays["confidences"][index],
            satisfied=model["satisfied"],
            side_chains=arrays["side_chains"][index] if "side_chains" in arrays else None,
            aligned_error=arrays["aligned_errors"][index] if "aligned_errors" in arrays else None,
            expected_tm_score=model.get("expected_tm_score"),
            unplaced_positions=_positions(model.get("unplaced")),
            disordered_positions=_positions(model.get("disordered")),
            symmetry=model.get("symmetry", ""),
        )
        for index, model in enumerate(entry["models"])
    ]
    return Folding(
        models=tuple(models),
        title=entry.get("title", ""),
        parameters=entry["parameters"],
        notes=tuple(entry["notes"]),
        complete=entry["complete"],
        fingerprint=_decode_fingerprint(entry),
    )
