"""ColabFold's alignment server. The sequence leaves the computer, so this runs only when the user has chosen it."""

import io
import json
import os
import tarfile
import zlib
from collections.abc import Sequence
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote, urlencode

from contactscope.formats.alignments.blocks import parse_blocks
from contactscope.formats.alignments.complexes import rows_by_position
from contactscope.formats.alignments.reading import parse_alignment, used_matches
from contactscope.formats.kinds import FileType, Format, Kind
from contactscope.model.alignment import Alignment
from contactscope.model.pairing import Rows
from contactscope.model.target import Target
from contactscope.runtime.errors import ResourceError
from contactscope.runtime.files import decode_lines
from contactscope.runtime.job import Job
from contactscope.runtime.web import NETWORK_ERRORS, cause_of, request

POLL_SECONDS = 7.0
_ATTEMPTS = 5
_MOST_POLLS_APART = 8  # between submissions, while the server turns them away
_UNIREF_FILE = "uniref.a3m"
_ENVIRONMENTAL_FILE = "bfd.mgnify30.metaeuk30.smag30.a3m"
_PAIRED_FILE = "pair.a3m"
_MAX_BYTES = 500_000_000
_READ_BYTES = 1 << 18
_REMEDY = "Try again later, or search a database on this computer."
_FAILURES = {
    "ERROR": "could not align this sequence",
    "MAINTENANCE": "is down for maintenance",
    "RATELIMIT": "was still limiting requests from your address at the time limit",
    "UNKNOWN": "keeps losing the job",
    "PENDING": "did not finish within the time limit",
    "RUNNING": "did not finish within the time limit",
}
"""What to tell the user, by a ticket's last status."""


class _Ticket(NamedTuple):
    """The server's report on a search."""

    status: str
    id: str
    """Quoted for use in a URL."""


def _fetch(url: str, data: bytes | None, job: Job) -> bytes:
    """Returns a response's body, retrying with growing pauses. A JSON status is an answer, whatever its HTTP code."""
    for attempt in range(_ATTEMPTS):
        job.sleep(attempt * POLL_SECONDS)
        try:
            with request(url, data, contact=os.environ.get("CONTACTSCOPE_CONTACT", "")) as response:
                body = bytearray()
                while (block := response.read(_READ_BYTES)) and len(body) <= _MAX_BYTES:
                    job.check()
                    body += block
                bytes_missing = response.length
                if not bytes_missing or len(body) > _MAX_BYTES:
                    return bytes(body)
                cause = "its answer was cut short"
        except HTTPError as error:
            text = error.read(1000)
            if b'"status"' in text:
                return text
            message = " ".join(" ".join(decode_lines([text])).split())
            cause = f"HTTP {error.code} {message[:100]}"
        except NETWORK_ERRORS as error:
            cause = cause_of(error)
        if job.out_of_time:
            break
    raise ResourceError(f"The alignment server at {url} could not be used ({cause}). {_REMEDY}")


def _fetch_ticket(url: str, data: bytes | None, job: Job) -> _Ticket:
    body = _fetch(url, data, job)
    try:
        ticket = json.loads(body)
        return _Ticket(ticket["status"], quote(str(ticket.get("id", "")), safe=""))
    except (ValueError, KeyError, TypeError) as error:
        raise ResourceError(f"{url} does not answer as a ColabFold server does. Check the address.") from error


def _submit_and_wait(sequences: Sequence[str], server: str, job: Job) -> str:
    """Returns the id of a finished search. One that the server turns away or loses is submitted again.

    Only the time limit ends the wait for a turn. Several sequences are searched for in order to pair their homologs.
    """
    queries = "".join(f">{number}\n{sequence}\n" for number, sequence in enumerate(sequences, 101))
    endpoint, mode = ("pair", "pairgreedy") if len(sequences) > 1 else ("msa", "env")
    form = urlencode({"q": queries, "mode": mode}).encode()
    refusals = losses = 0
    while True:
        ticket = _fetch_ticket(f"{server}/ticket/{endpoint}", form, job)
        search_id = ticket.id
        while ticket.status in ("PENDING", "RUNNING") and not job.out_of_time:
            job.progress(0.1 if ticket.status == "PENDING" else 0.5)
            job.sleep(POLL_SECONDS)
            ticket = _fetch_ticket(f"{server}/ticket/{search_id}", None, job)
        if ticket.status == "COMPLETE":
            return search_id
        refusals += ticket.status == "RATELIMIT"
        losses += ticket.status == "UNKNOWN"
        if ticket.status not in ("RATELIMIT", "UNKNOWN") or losses == _ATTEMPTS or job.out_of_time:
            break
        if ticket.status == "RATELIMIT" and refusals == 1:
            job.on_note("The alignment server is limiting requests from your address. Waiting for a turn.")
        job.sleep(min(2 * (refusals + losses), _MOST_POLLS_APART) * POLL_SECONDS)
    cause = _FAILURES.get(ticket.status, f"answered “{ticket.status}”")
    raise ResourceError(f"The alignment server at {server} {cause}. {_REMEDY}")


def _unpack_a3m(packed: bytes, names: Sequence[str]) -> list[str]:
    """Returns the lines of these files in the server's tar.gz, one after another. It must have the first."""
    texts = {}
    with tarfile.open(fileobj=io.BytesIO(packed), mode="r:gz") as archive:
        for member in archive:
            if member.offset_data + member.size > _MAX_BYTES:
                raise tarfile.TarError("too large")
            if member.name in names and member.isfile() and (content := archive.extractfile(member)):
                texts[member.name] = list(decode_lines([content.read()]))
    return texts[names[0]] + [line for name in names[1:] for line in texts.get(name, ())]


def _damaged(server: str) -> ResourceError:
    return ResourceError(f"The alignment server at {server} sent a damaged result. {_REMEDY}")


def _result_lines(sequences: Sequence[str], names: Sequence[str], server: str, job: Job) -> list[str]:
    server = server.rstrip("/")
    packed = _fetch(f"{server}/result/download/{_submit_and_wait(sequences, server, job)}", None, job)
    try:
        return _unpack_a3m(packed, names)
    except (tarfile.TarError, EOFError, OSError, zlib.error, KeyError) as error:
        raise _damaged(server) from error


def search_server(target: Target, server: str, job: Job) -> Alignment:
    """Returns the alignment that the ColabFold server at this address makes for the target."""
    lines = _result_lines([target.sequence], (_UNIREF_FILE, _ENVIRONMENTAL_FILE), server, job)
    return parse_alignment(lines, target, "The server's result")


def pair_on_server(chains: dict[int, Target], server: str, job: Job) -> Rows:
    """Returns the rows that the server pairs. It sends a block for each chain, in which the nth rows go together."""
    lines = _result_lines([chain.sequence for chain in chains.values()], (_PAIRED_FILE,), server, job)
    blocks = parse_blocks(lines, FileType(Kind.ALIGNMENT, Format.FASTA), "The server's result")
    blocks.sort(key=lambda block: block.names[0])
    matches = [used_matches([block], chain.sequence) for block, chain in zip(blocks, chains.values(), strict=False)]
    if len(matches) != len(chains) or not all(matches) or len({len(block.rows) for block in blocks}) > 1:
        raise _damaged(server)
    return rows_by_position({index: found[0] for index, found in zip(chains, matches, strict=True)})
