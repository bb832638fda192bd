"""Downloads UniProt's databases: sized first, resumable, and checked against UniProt's own MD5."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from contactscope.runtime.errors import ResourceError
from contactscope.runtime.files import move
from contactscope.runtime.folders import exclusive
from contactscope.runtime.job import Job
from contactscope.runtime.web import NETWORK_ERRORS, Interrupted, cause_of, file_digest, receive, request

CATALOGUE = {
    "swissprot": "current_release/knowledgebase/complete/uniprot_sprot.fasta.gz",
    "uniref50": "uniref/uniref50/uniref50.fasta.gz",
    "uniref90": "uniref/uniref90/uniref90.fasta.gz",
}
"""Each database's path on UniProt's server."""
_UNIPROT = "https://ftp.uniprot.org/pub/databases/uniprot"
_MAX_METALINK_BYTES = 1 << 22


class Release(NamedTuple):
    """One version of a database that can be downloaded."""

    name: str
    url: str
    size: int
    """In bytes."""
    md5: str

    @property
    def file_name(self) -> str:
        """Returns the last part of the URL."""
        return self.url.rsplit("/", 1)[1]

    @property
    def size_text(self) -> str:
        """Returns the size, as “1.2 GB” or “12.3 MB”."""
        return f"{self.size / 1e9:.1f} GB" if self.size >= 1e9 else f"{self.size / 1e6:.1f} MB"


def current_release(name: str) -> Release:
    """Returns the newest release of a database in `CATALOGUE`, from the metalink file beside it on the server."""
    url = f"{os.environ.get('CONTACTSCOPE_UNIPROT', _UNIPROT)}/{CATALOGUE[name]}"
    folder, file_name = url.rsplit("/", 1)
    try:
        with request(f"{folder}/RELEASE.metalink") as response:
            listing = ElementTree.fromstring(response.read(_MAX_METALINK_BYTES))
    except (*NETWORK_ERRORS, ElementTree.ParseError) as error:
        raise ResourceError(
            f"{folder} could not be read ({cause_of(error)}). Check the connection and try again."
        ) from error
    entry = f".//{{*}}file[@name='{file_name}']"
    size = listing.findtext(entry + "/{*}size", "").strip()
    md5 = listing.findtext(entry + "//{*}hash[@type='md5']", "").strip()
    if not size.isdigit() or not re.fullmatch("[0-9a-f]{32}", md5):
        raise ResourceError(f"{folder} lists no size and MD5 for {file_name}. Download it yourself, and add the file.")
    return Release(name, url, int(size), md5)


def download(release: Release, folder: Path, job: Job) -> Path:
    """Downloads a release into the folder, resuming an earlier attempt, and returns the checked file."""
    file = folder / release.file_name
    partial = folder / f"{file.name}.{release.md5}.part"
    with exclusive(folder):
        for outdated in set(folder.glob(f"{file.name}.*.part")) - {partial}:
            outdated.unlink()
        try:
            receive(release.url, partial, release.size, job.stage(f"downloading {release.name}"))
        except Interrupted as error:
            raise ResourceError(
                f"The download of {release.name} was interrupted ({error}). "
                "What has arrived is kept: start the download again to go on from there."
            ) from error
        if file_digest(partial, "md5", job.stage(f"checking {release.name}")) != release.md5:
            partial.unlink()
            raise ResourceError(
                f"The download of {release.name} fails its checksum, and was removed. Download it again."
            )
        return move(partial, file)
