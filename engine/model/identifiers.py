"""The ids by which public databases name proteins and structures."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit


class Service(NamedTuple):
    """A public database."""

    name: str
    usual_address: str
    mirror_variable: str
    content: str
    """What an entry brings, in words."""

    @property
    def address(self) -> str:
        """That of the user's mirror, if one is set."""
        return (os.environ.get(self.mirror_variable) or self.usual_address).rstrip("/")


UNIPROT = Service("UniProt", "https://rest.uniprot.org", "CONTACTSCOPE_UNIPROT_REST", "the sequence")
PDB = Service("the Protein Data Bank", "https://files.rcsb.org", "CONTACTSCOPE_PDB", "the structure")
ALPHAFOLD_DB = Service(
    "AlphaFold DB", "https://alphafold.ebi.ac.uk", "CONTACTSCOPE_ALPHAFOLD_DB", "the model, its PAE and its alignment"
)

_ACCESSION = r"(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(?:-\d{1,3})?"
_VERSION = r"(?:-(?:MODEL_)?V\d+)?"


class Identifier(NamedTuple):
    """One entry of a database."""

    service: Service
    code: str
    """As the database spells it: P00760-2, 1F0T or AF-P00760-F1."""

    def __str__(self) -> str:
        """Returns what fetching it brings, and from where."""
        service = self.service
        return f"{self.code}: {service.content}, from {service.name} ({urlsplit(service.address).netloc})"


def parse_identifier(text: str) -> Identifier | None:
    """Returns the entry that the text names, in upper or lower case. A bare number is no PDB id."""
    word = text.strip().upper() if text.isascii() else ""
    if re.fullmatch(_ACCESSION, word):
        return Identifier(UNIPROT, word)
    if re.fullmatch(r"[1-9][A-Z\d]{3}", word) and not word.isdigit():
        return Identifier(PDB, word)
    if match := re.fullmatch(r"PDB_(0000)?((?(1)[A-Z\d]{4}|[A-Z\d]{8}))", word):
        return Identifier(PDB, match[2] if match[1] else word.lower())
    if match := re.fullmatch(rf"AF-({_ACCESSION})(-F\d+)?{_VERSION}", word):
        return Identifier(ALPHAFOLD_DB, f"AF-{match[1]}{match[2] or '-F1'}")
    if match := re.fullmatch(rf"(AF-\d{{16}}){_VERSION}", word):
        return Identifier(ALPHAFOLD_DB, match[1])
    return None


def identifiers_in(text: str) -> list[Identifier]:
    """Returns the distinct entries in a list of ids. Empty if any word is no id, so no sequence is taken for one."""
    found = [parse_identifier(word) for word in re.findall(r"[^\s,;\ufeff]+", text)]
    return list(dict.fromkeys(filter(None, found))) if all(found) else []
