"""Opens a project of format 1, which releases 1.0 and 1.1 saved. It stored their classes field by field."""

from dataclasses import replace
from typing import Any

from contactscope.formats.archive import Archive, Document
from contactscope.formats.result_schema import decode_source
from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap
from contactscope.model.distogram import Distogram, LocalStructure
from contactscope.model.fingerprint import ALIGNMENT, FOLDING, Fingerprint
from contactscope.model.homologs import AlignmentSource, Homologs, Rung
from contactscope.model.methods import METHODS
from contactscope.model.names import UniqueNames
from contactscope.model.project import Project, Settings
from contactscope.model.record import Record
from contactscope.model.structure import Chain, Folding, Model, Structure
from contactscope.model.target import Target, numbering_from_name
from contactscope.pipeline.fingerprints import prediction_digest
from contactscope.runtime.checksums import UNKNOWN, checksum
from contactscope.storage.legacy import releases

_VERSIONS = {"contactscope": "1.0 or 1.1"}  # the file does not say which


def _untagged(value: Any, archive: Archive) -> Any:
    """Returns plain values. In the file, every JSON object has one key, which names its type."""
    if isinstance(value, list):
        return tuple(_untagged(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "array":
        return archive.read_array(content)
    return {key: _untagged(item, archive) for key, item in content.items()}


def _homologs(old: Document, source: AlignmentSource) -> Homologs:
    alignment = Alignment(old["alignment"]["letters"], old["alignment"]["names"])
    rungs = [Rung(rung["name"], rung["rows"], rung["m_eff"], rung["depth"], rung["skipped"]) for rung in old["rungs"]]
    fingerprint = Fingerprint(checksum(alignment.letters), releases.unchecked_inputs(source), versions=_VERSIONS)
    return Homologs(
        alignment, old["m_eff"], old["source"], tuple(rungs), old["notes"], old["complete"], source, fingerprint
    )


def _prediction(name: str, old: Document) -> ContactMap:
    distogram, local = old["distogram"], old["local"]
    return ContactMap(
        method=name,
        length=old["length"],
        pairs=old["pairs"],
        scores=old["scores"],
        calibrated=old["calibrated"],
        complete=old["complete"],
        parameters=old["parameters"],
        notes=old["notes"],
        distogram=distogram and Distogram(distogram["probabilities"], distogram["orientations"]),
        local=local and LocalStructure(local["secondary"], local["accessibility"], local["torsions"]),
        upper_bounds=old["upper_bounds"],
    )


def _predictions(old: Document, aligned: dict[str, str]) -> dict[str, ContactMap]:
    """Returns a record's predictions, with fingerprints. `aligned` holds the alignment's digest, if there is one."""
    free_names = UniqueNames(old)
    names = {name: free_names.make(name) if name in (ALIGNMENT, FOLDING) else name for name in old}
    predictions = {name: _prediction(names[name], entry) for name, entry in old.items()}
    digests = {name: prediction_digest(prediction) for name, prediction in predictions.items()}
    stamped = {}
    for name, prediction in predictions.items():
        if name in METHODS:
            fingerprint = replace(releases.program_fingerprint(name, _VERSIONS), upstream=aligned)
        else:  # imported, or a consensus of its "inputs"
            members = prediction.parameters.get("inputs", ())
            fingerprint = Fingerprint(upstream={member: digests.get(member, UNKNOWN) for member in members})
        stamped[names[name]] = replace(prediction, fingerprint=replace(fingerprint, digest=digests[name]))
    return stamped


def _folding(old: Document, predictions: dict[str, ContactMap], aligned: dict[str, str]) -> Folding:
    parameters = dict(old["parameters"])
    complete = parameters.pop("complete")
    folded = predictions.get(parameters["source"])
    upstream = aligned | ({folded.method: folded.fingerprint.digest} if folded else {})
    # The states were not saved. Only a protocol other than the prediction's own shows that the user gave them.
    may_have_states = parameters["protocol"] != "distances"
    fingerprint = releases.folding_fingerprint(
        parameters["source"],
        parameters["residues"],
        UNKNOWN if may_have_states else "",
        parameters["seed"],
        upstream,
        _VERSIONS,
    )
    models = [
        Model(model["positions"], model["backbone"], model["confidence"], model["satisfied"]) for model in old["models"]
    ]
    return Folding(tuple(models), parameters, old["notes"], complete, fingerprint)


def _structure(old: Document, chosen_chain: str | None) -> Structure:
    chains = [
        Chain(chain["id"], chain["sequence"], chain["numbers"], chain["insertions"], chain["backbone"])
        for chain in old["chains"]
    ]
    return Structure(old["name"], tuple(chains), mapped_chains=() if chosen_chain is None else (chosen_chain,))


def _record(old: Document) -> Record:
    name, header, sequence = (old["target"][key] for key in ("id", "header", "sequence"))
    source = decode_source(old["search"]) if old["search"] else None
    homologs = _homologs(old["homologs"], source or AlignmentSource()) if old["homologs"] else None
    aligned = {ALIGNMENT: homologs.fingerprint.digest} if homologs else {}
    predictions = _predictions(old["contacts"], aligned)
    record = Record(
        target=Target.single(name, header, sequence, numbering_from_name(header.partition(" ")[0], len(sequence))),
        source=source,
        homologs=homologs,
        predictions=predictions,
        folding=_folding(old["folding"], predictions, aligned) if old["folding"] else None,
        domain=old["domain"],
        failures=old["failures"],
        seconds=old["seconds"],
    )
    return record.with_native(_structure(old["structure"], old["chain"])) if old["structure"] else record


def read_version_1(document: Document, archive: Archive) -> Project:
    """Returns the project that a document of format 1 describes."""
    old = _untagged(document["content"], archive)
    settings = old["settings"]
    return Project(
        tuple(map(_record, old["records"])),
        Settings(
            source=decode_source(settings["search"]),
            methods=settings["methods"],
            time_limit=settings["time_limit"],
            device=settings["device"],
            seed=settings["seed"],
            rounding=settings["rounding"],
        ),
    )
