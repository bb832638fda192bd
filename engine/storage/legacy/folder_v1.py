"""Brings the `run.json` of releases 1.0 and 1.1, which had no format version, to format 2.

Those folders kept no arrays, so their results are read from the alignment, RR and model files.
"""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from contactscope.formats.archive import Document
from contactscope.formats.result_schema import decode_source, encode_fingerprint
from contactscope.model.fingerprint import ALIGNMENT, FOLDING, Fingerprint
from contactscope.model.target import Target, numbering_from_name
from contactscope.pipeline.fingerprints import source_inputs
from contactscope.pipeline.plan import is_network
from contactscope.runtime.checksums import checksum
from contactscope.search import hhblits
from contactscope.storage.legacy import releases
from contactscope.storage.record_schema import encode_target


def _source_key(old: Document) -> str:
    """Returns the key that the old release would give the alignment's source today, from its files' sizes and dates."""
    search = old["parameters"]["search"]
    named = [search["alignment"], search["database"]]
    files = [*map(Path, named), *hhblits.database_files(search["hhblits_database"])]
    states = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    missing = [name for name in named if name and not Path(name).is_file()]
    program = search["hhblits_database"] and shutil.which(search["hhblits"])
    options = search | {"alignment": "", "database": "", "hhblits_database": ""}
    settings = ", ".join(f"{name}={value!r}" for name, value in options.items())
    version = old["versions"]["contactscope"]
    return checksum(f"({version!r}, {old['sequence']!r}, SearchSettings({settings}), {states}, {missing}, {program!r})")


def _alignment_entry(old: Document) -> Document:
    entry = old[ALIGNMENT]
    search = old["parameters"]["search"]
    source = decode_source(search)
    inputs = source_inputs(source) if entry["key"] == _source_key(old) else releases.unchecked_inputs(source)
    fingerprint = Fingerprint(entry["letters"], inputs, versions=old["versions"])
    return entry | {"search": search} | encode_fingerprint(fingerprint)


def _versions_behind(file: Path, versions: dict[str, str]) -> dict[str, str]:
    """Returns the versions that made an RR file. Release 1.1 wrote its own into any folder that it resumed."""
    header = ""
    if file.is_file():
        with open(file, encoding="utf-8", errors="replace") as text:
            header = text.read(1000)
    named = re.search(r"^METHOD .*, ContactScope (1\.0\.\d+)$", header, re.MULTILINE)
    return {"contactscope": named[1]} if named and named[1] != versions["contactscope"] else versions


def _method_entry(name: str, old: Document, folder: Path) -> Document:
    entry = old["methods"][name]
    fingerprint = replace(
        releases.program_fingerprint(name, _versions_behind(folder / f"{name}.rr", old["versions"])),
        digest=old["files"].get(f"{name}.rr", ""),
        upstream={ALIGNMENT: old[ALIGNMENT]["letters"]},
        device=entry["device"],
        time_limit=entry["time_limit"],
    )
    shape = {"length": len(old["sequence"]), "chain_starts": [0], "calibrated": is_network(name), "abridged": True}
    complete = entry["complete"] and old[ALIGNMENT]["complete"]
    return entry | shape | {"complete": complete} | encode_fingerprint(fingerprint)


def _folding_entry(old: Document, methods: Document) -> Document:
    entry = old[FOLDING]
    request = old[FOLDING]["request"]
    upstream = {ALIGNMENT: old[ALIGNMENT]["letters"]}
    complete = entry["complete"]
    if folded := methods.get(request["contacts"]):
        upstream[request["contacts"]] = folded["fingerprint"]["digest"]
        complete = complete and folded["complete"]
    fingerprint = releases.folding_fingerprint(
        request["contacts"], entry["residues"], request["secondary"] or "", request["seed"], upstream, old["versions"]
    )
    kept = {name: entry[name] for name in ("files", "models", "notes")}
    parameters = {name: value for name, value in entry.items() if name not in (*kept, "request", "complete")}
    return kept | {"complete": complete, "parameters": parameters} | encode_fingerprint(fingerprint)


def upgrade_run_json(old: Document, folder: Path) -> Document:
    """Returns the document in format 2. The folder itself is not changed."""
    header, sequence = old["header"], old["sequence"]
    target = Target.single(old["id"], header, sequence, numbering_from_name(header.partition(" ")[0], len(sequence)))
    listed = old.get("methods", {})
    methods = {name: _method_entry(name, old, folder) for name in listed if "error" not in listed[name]}
    document = old | encode_target(target)
    document |= {
        "source": old["parameters"]["search"],
        "methods": methods,
        "structures": [],
        "native": None,
        "domain": "",
        "failures": {name: entry["error"] for name, entry in listed.items() if "error" in entry},
        "seconds": old.get("seconds", {}),
    }
    if ALIGNMENT in old:
        document[ALIGNMENT] = _alignment_entry(old)
    if FOLDING in old:
        document[FOLDING] = _folding_entry(old, methods)
    # A file marked "unfinished" was being written when the run was killed, so whatever it holds is ours.
    document["files"] = {name: digest for name, digest in old["files"].items() if digest != "unfinished"}
    interrupted = [name for name in old["files"].keys() - document["files"].keys() if (folder / name).is_file()]
    document["writing"] = {name: checksum((folder / name).read_bytes()) for name in interrupted}
    return document
