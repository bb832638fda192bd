"""How a record is stored, in format 2. A project and a result folder hold the same JSON document for it."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from contactscope.formats import result_schema
from contactscope.formats.archive import Arrays, Document
from contactscope.formats.result_schema import Stored
from contactscope.model.fingerprint import ALIGNMENT, FOLDING
from contactscope.model.mutants import Change, Scan
from contactscope.model.record import Record, Result
from contactscope.model.restraints import Assignment, Copies, Restraint, RestraintList
from contactscope.model.structure import Chain, Ligand, Placement, Role, Structure
from contactscope.model.target import Target, TargetChain
from contactscope.model.track import Track

FORMAT_VERSION = 2

StoreArrays = Callable[[Result | Structure, Arrays], Any]
"""Keeps the arrays of a result or a structure, and returns the JSON value that refers to them."""
FetchArrays = Callable[[str, Document], Stored | None]
"""Given a result's or a structure's name and entry, returns the entry with its arrays; None if they are lost."""


def encode_structure(structure: Structure) -> Stored:
    """Returns the structure as it is stored. The arrays of its nth chain have names that end in n."""
    arrays: Arrays = {}
    for index, chain in enumerate(structure.chains):
        arrays |= {f"numbers{index}": chain.numbers, f"backbone{index}": chain.backbone}
        if chain.b_factors is not None:
            arrays[f"b_factors{index}"] = chain.b_factors
        if chain.side_chains is not None:
            arrays[f"side_chains{index}"] = chain.side_chains
        if chain.ensemble is not None:
            arrays[f"ensemble{index}"] = chain.ensemble
    if structure.aligned_error is not None:
        arrays["aligned_error"] = structure.aligned_error
    if structure.ligands:
        arrays["ligand_atoms"] = np.concatenate([ligand.points for ligand in structure.ligands])
    chains = [
        {
            "id": chain.id,
            "sequence": chain.sequence,
            "insertions": chain.insertions,
            "full_sequence": chain.full_sequence,
            "segment": chain.segment,
        }
        for chain in structure.chains
    ]
    entry = {
        "name": structure.name,
        "role": structure.role.value,
        "chains": chains,
        "mapped_chains": structure.mapped_chains,
        "assemblies": structure.assemblies,
        "folded_here": structure.is_folded_here,
        "member": structure.member,
        "ligands": [{"name": ligand.name, "elements": " ".join(ligand.elements)} for ligand in structure.ligands],
    }
    return Stored(entry, arrays)


def _decode_ligands(stored: Stored) -> Iterator[Ligand]:
    start = 0
    for entry in stored.entry.get("ligands", ()):
        elements = tuple(entry["elements"].split())
        yield Ligand(entry["name"], elements, stored.arrays["ligand_atoms"][start : start + len(elements)])
        start += len(elements)


def _encode_track(track: Track) -> Document:
    values = [None if math.isnan(value) else value for value in track.values.tolist()]
    return {"name": track.name, "values": values, "classes": track.classes}


def _decode_track(entry: Document) -> Track:
    return Track(entry["name"], np.array(entry["values"], float), tuple(entry["classes"]))


def _encode_restraints(own: RestraintList) -> Document:
    """Each restraint is one line, "lower,upper;i,atom,j,atom,copies;...", so that thousands stay small."""
    lines = [
        ";".join([f"{lower},{upper}", *(f"{i},{a},{j},{b},{int(copies)}" for i, a, j, b, copies in assignments)])
        for assignments, lower, upper in own.restraints
    ]
    return {
        "name": own.name,
        "nmr": own.is_nmr,
        "left_out": own.left_out,
        "folded_with": own.guides_folding,
        "restraints": lines,
    }


def _decode_restraints(entry: Document) -> RestraintList:
    restraints = []
    for line in entry["restraints"]:
        (lower, upper), *pairs = (part.split(",") for part in line.split(";"))
        assignments = tuple(Assignment(int(i), a, int(j), b, Copies(int(copies))) for i, a, j, b, copies in pairs)
        restraints.append(Restraint(assignments, float(lower), float(upper)))
    return RestraintList(entry["name"], tuple(restraints), entry["nmr"], entry["left_out"], entry["folded_with"])


def _encode_scan(scan: Scan) -> Document:
    """The mutants are one text, as "position,code,position,code position,code", so that thousands stay small."""
    mutants = " ".join(",".join(f"{position},{code}" for position, code in mutant) for mutant in scan.mutants)
    return {"name": scan.name, "mutants": mutants, "values": " ".join(map(repr, scan.values.tolist()))}


def _decode_scan(entry: Document) -> Scan:
    numbers = (list(map(int, text.split(","))) for text in entry["mutants"].split())
    mutants = tuple(tuple(map(Change, own[::2], own[1::2])) for own in numbers)
    return Scan(entry["name"], mutants, np.array(entry["values"].split(), float))


def _decode_structure(stored: Stored) -> Structure:
    entry, arrays = stored
    chains = [
        Chain(
            id=chain["id"],
            sequence=chain["sequence"],
            numbers=arrays[f"numbers{index}"],
            insertions=chain["insertions"],
            backbone=arrays[f"backbone{index}"],
            b_factors=arrays.get(f"b_factors{index}"),
            full_sequence=chain.get("full_sequence", ""),
            segment=chain.get("segment", ""),
            side_chains=arrays.get(f"side_chains{index}"),
            ensemble=arrays.get(f"ensemble{index}"),
        )
        for index, chain in enumerate(entry["chains"])
    ]
    assemblies = tuple(
        tuple(Placement(file_id, tuple(operator)) for file_id, operator in assembly)
        for assembly in entry.get("assemblies", ())
    )
    return Structure(
        name=entry["name"],
        chains=tuple(chains),
        role=Role(entry["role"]),
        mapped_chains=tuple(entry["mapped_chains"]),
        aligned_error=arrays.get("aligned_error"),
        assemblies=assemblies,
        is_folded_here=entry.get("folded_here", False),
        ligands=tuple(_decode_ligands(stored)),
        member=entry.get("member", 0),
    )


def encode_target(target: Target) -> Document:
    """Returns the part of a record's document that describes its target."""
    chains = [
        {"name": chain.name, "length": len(chain.sequence), "numbering": chain.numbering} for chain in target.chains
    ]
    return {"id": target.id, "header": target.header, "sequence": target.sequence, "chains": chains}


def decode_target(document: Document) -> Target:
    """Returns the target of a record's document."""
    chains = []
    start = 0
    for chain in document["chains"]:
        sequence = document["sequence"][start : start + chain["length"]]
        chains.append(TargetChain(chain["name"], sequence, tuple(chain["numbering"])))
        start += chain["length"]
    return Target(document["id"], document["header"], tuple(chains))


def encode_record(record: Record, store: StoreArrays) -> Document:
    """Returns the record's JSON document. Its arrays go to `store`."""

    def entry(owner: Result | Structure, stored: Stored) -> Document:
        return stored.entry | {"arrays": store(owner, stored.arrays)}

    document = encode_target(record.target)
    document["source"] = record.source and result_schema.encode_source(record.source)
    if record.homologs:
        document[ALIGNMENT] = entry(record.homologs, result_schema.encode_homologs(record.homologs))
    document["methods"] = {
        name: entry(prediction, result_schema.encode_prediction(prediction))
        for name, prediction in record.predictions.items()
    }
    if record.folding:
        document[FOLDING] = entry(record.folding, result_schema.encode_folding(record.folding))
    return document | {
        "structures": [entry(structure, encode_structure(structure)) for structure in record.structures],
        "native": record.native_name,
        "domain": record.domain,
        "failures": record.failures,
        "seconds": record.seconds,
        "tracks": [_encode_track(track) for track in record.tracks],
        "restraints": [_encode_restraints(own) for own in record.restraints],
        "scans": [_encode_scan(scan) for scan in record.scans],
    }


def decode_record(document: Document, fetch: FetchArrays) -> Record:
    """Returns the record that a document describes, without any result whose arrays are lost."""
    homologs = fetch(ALIGNMENT, document[ALIGNMENT]) if ALIGNMENT in document else None
    folding = fetch(FOLDING, document[FOLDING]) if FOLDING in document else None
    predictions = {
        name: result_schema.decode_prediction(name, stored)
        for name, entry in document["methods"].items()
        if "error" not in entry and (stored := fetch(name, entry))
    }
    structures = [fetch(entry["name"], entry) for entry in document["structures"]]
    return Record(
        target=decode_target(document),
        source=result_schema.decode_source(document["source"]) if document["source"] else None,
        homologs=result_schema.decode_homologs(homologs) if homologs else None,
        predictions=predictions,
        folding=result_schema.decode_folding(folding) if folding else None,
        structures=tuple(_decode_structure(stored) for stored in structures if stored),
        native_name=document["native"],
        domain=document["domain"],
        failures=dict(document["failures"]),
        seconds=dict(document["seconds"]),
        tracks=tuple(map(_decode_track, document.get("tracks", ()))),
        restraints=tuple(map(_decode_restraints, document.get("restraints", ()))),
        scans=tuple(map(_decode_scan, document.get("scans", ()))),
    )
