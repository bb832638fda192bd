"""Fetches entries of UniProt, the Protein Data Bank and AlphaFold DB into the data folder. Only their ids are sent."""

import gzip
import json
import re
from pathlib import Path
from typing import Any

import gemmi

from contactscope.formats.archive import MALFORMED
from contactscope.model.identifiers import ALPHAFOLD_DB, PDB, UNIPROT, Identifier
from contactscope.runtime import web
from contactscope.runtime.errors import InputError, ResourceError
from contactscope.runtime.files import delete, replacing, write_text
from contactscope.runtime.folders import data_folder
from contactscope.runtime.job import Job

_FAILURES = (web.Interrupted, gzip.BadGzipFile, EOFError, *MALFORMED)
_SUFFIXES = {UNIPROT: ".fasta", PDB: ".cif.gz", ALPHAFOLD_DB: ""}
_ALPHAFOLD_EXTRAS = {
    "PAE": ("paeDocUrl", "predicted_aligned_error_v{}.json"),
    "alignment": ("msaUrl", "msa_v{}.a3m"),
}
"""The field with each one's address, and the end of its file's name."""


def _save(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def _why_inactive(accession: str, job: Job) -> InputError:
    """Returns the error for an accession whose FASTA is empty, as that of an obsolete entry is."""
    entry = json.loads(web.get(f"{UNIPROT.address}/uniprotkb/{accession}.json", job))
    if successors := entry["inactiveReason"].get("mergeDemergeTo"):
        return InputError(f"UniProt has split {accession} into {', '.join(successors)}. Choose one of those.")
    return InputError(f"UniProt has deleted {accession}. Its last sequence is in UniParc: paste it from there.")


def _fetch_sequence(accession: str, path: Path, job: Job) -> None:
    """The header begins with the accession alone, so that the protein is named as the user named it."""
    text = web.get(f"{UNIPROT.address}/uniprotkb/{accession}.fasta", job).decode()
    if not text.strip():
        raise _why_inactive(accession, job)
    _, current, rest = text.split("|", 2)
    if not text.startswith(">"):
        raise ValueError("no FASTA")
    if current.partition("-")[0] != accession.partition("-")[0]:
        job.on_note(f"UniProt has merged {accession} into {current}, which is used.")
        accession = current
    write_text(path, f">{accession} {rest}")


def _fetch_structure(code: str, path: Path, job: Job) -> None:
    content = web.get(f"{PDB.address}/download/{code}.cif.gz", job)
    block = gemmi.cif.read_string(gzip.decompress(content)).sole_block()
    _save(path, content)
    for kind, successor in block.find("_pdbx_database_PDB_obs_spr.", ["id", "pdb_id"]):
        if kind == "OBSLTE":
            names = gemmi.cif.as_string(successor).replace("NONE", "")
            job.on_note(f"{code} is obsolete. " + (f"It was replaced by {names}." if names else "It was withdrawn."))


def _alphafold_entry(code: str, job: Job) -> dict[str, Any]:
    """An accession's answer also lists its isoforms' models, in no fixed order."""
    qualifier = re.sub(r"^AF-(.+)-F\d+$", r"\1", code)
    listed = json.loads(web.get(f"{ALPHAFOLD_DB.address}/api/prediction/{qualifier}", job))
    entries = {entry.get("modelEntityId") or entry["entryId"]: entry for entry in listed}
    if code not in entries:
        others = f"It has {', '.join(entries)}." if entries else "Check the id."
        raise InputError(f"AlphaFold DB has no entry {code}. {others}")
    return entries[code]


def _fetch_model(code: str, folder: Path, job: Job) -> None:
    """A version's files never change, so those that are there already are kept."""
    entry = _alphafold_entry(code, job)
    version = int(entry["latestVersion"])
    model = folder / f"{code}-model_v{version}.cif"
    if not model.exists():
        content = web.get(entry["cifUrl"], job)
        folder.mkdir(exist_ok=True)
        for older in folder.glob(f"{code}-*"):
            delete(older)
        _save(model, content)
    for what, (field, ending) in _ALPHAFOLD_EXTRAS.items():
        file = folder / f"{code}-{ending.format(version)}"
        try:
            if not entry.get(field):
                job.on_note(f"AlphaFold DB has no {what} for {code}.")
            elif not file.exists():
                _save(file, web.get(entry[field], job))
        except (web.NotFound, web.Interrupted) as error:
            job.on_note(f"The {what} of {code} could not be fetched ({error}), and is left out.")


def fetch(identifier: Identifier, job: Job) -> Path:
    """Returns the file or folder with the entry. If the database cannot be reached, an earlier copy serves."""
    service, code = identifier
    path = data_folder() / "fetched" / f"{code}{_SUFFIXES[service]}"
    path.parent.mkdir(parents=True, exist_ok=True)
    name = service.name[0].upper() + service.name[1:]
    fetch_into = {UNIPROT: _fetch_sequence, PDB: _fetch_structure, ALPHAFOLD_DB: _fetch_model}[service]
    try:
        fetch_into(code, path, job.stage(f"fetching {code}"))
    except web.NotFound as error:
        raise InputError(f"{name} has no entry {code}. Check the id.") from error
    except _FAILURES as error:
        cause = str(error) if isinstance(error, web.Interrupted) else "its answer cannot be read"
        if not path.exists():
            raise ResourceError(f"{name} cannot be reached ({cause}). Try again later, or open a file.") from error
        job.on_note(f"{name} cannot be reached ({cause}). The copy of {code} that was fetched earlier is used.")
    return path
