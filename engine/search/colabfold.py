"""ColabFold's alignment server. The sequence leaves the computer, so this runs only when the user has chosen it."""

import io
import json
import os
import tarfile
import time
import zlib
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode

from engine.formats.alignments import parse_alignment
from engine.model.alignment import Alignment
from engine.model.target import Target
from engine.runtime.errors import ResourceError
from engine.runtime.job import Job
from engine.search.web import NETWORK_ERRORS, request

POLL_SECONDS = 7.0
_ATTEMPTS = 5
_JOB_SECONDS = 3600  # the server ends jobs after an hour
_MEMBERS = ("uniref.a3m", "bfd.mgnify30.metaeuk30.smag30.a3m")
_MAX_BYTES = 500_000_000
_REMEDY = "Try again later, or search a database on this computer."


def _fetch(url: str, data: bytes | None, job: Job) -> bytes:
    """Retries with growing pauses. A JSON status is an answer, whatever its HTTP code."""
    for attempt in range(_ATTEMPTS):
        job.sleep(attempt * POLL_SECONDS)
        try:
            with request(url, data, contact=os.environ.get("CONTACTSCOPE_CONTACT", "")) as response:
                body = bytearray()
                while (block := response.read(1 << 18)) and len(body) <= _MAX_BYTES:
                    job.check()
                    body += block
                if not response.length or len(body) > _MAX_BYTES:
                    return bytes(body)
                cause = "its answer was cut short"
        except HTTPError as error:
            text = error.read(1000)
            if b'"status"' in text:
                return text
            cause = f"HTTP {error.code} {' '.join(text.decode(errors='replace').split())[:100]}"
        except NETWORK_ERRORS as error:
            cause = str(getattr(error, "reason", error))
        if job.out_of_time:
            break
    raise ResourceError(f"The alignment server at {url} could not be used ({cause}). {_REMEDY}")


def _ticket(url: str, data: bytes | None, job: Job) -> dict[str, Any]:
    body = _fetch(url, data, job)
    try:
        ticket = json.loads(body)
        return {"status": ticket["status"], "id": quote(str(ticket.get("id", "")), safe="")}
    except (ValueError, KeyError, TypeError) as error:
        raise ResourceError(f"{url} does not answer as a ColabFold server does. Check the address.") from error


def _finished_ticket(target: Target, server: str, job: Job) -> str:
    form = urlencode({"q": f">101\n{target.sequence}\n", "mode": "env"}).encode()
    deadline = min(job.deadline, time.monotonic() + _JOB_SECONDS)
    for attempt in range(_ATTEMPTS):
        job.sleep(2 * attempt * POLL_SECONDS)
        ticket = submitted = _ticket(f"{server}/ticket/msa", form, job)
        while ticket["status"] in ("PENDING", "RUNNING") and time.monotonic() < deadline:
            job.progress(0.1 if ticket["status"] == "PENDING" else 0.5)
            job.sleep(POLL_SECONDS)
            ticket = _ticket(f"{server}/ticket/{submitted['id']}", None, job)
        if ticket["status"] == "COMPLETE":
            return submitted["id"]
        if ticket["status"] not in ("RATELIMIT", "UNKNOWN") or time.monotonic() >= deadline:
            break
    cause = {
        "ERROR": "could not align this sequence",
        "MAINTENANCE": "is down for maintenance",
        "RATELIMIT": "is limiting requests from your address",
        "UNKNOWN": "keeps losing the job",
        **dict.fromkeys(["PENDING", "RUNNING"], "did not finish within the time limit"),
    }.get(ticket["status"], f"answered “{ticket['status']}”")
    raise ResourceError(f"The alignment server at {server} {cause}. {_REMEDY}")


def search_server(target: Target, server: str, job: Job) -> Alignment:
    server = server.rstrip("/")
    packed = _fetch(f"{server}/result/download/{_finished_ticket(target, server, job)}", None, job)
    texts = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(packed), mode="r:gz") as archive:
            for member in archive:
                if member.offset_data + member.size > _MAX_BYTES:
                    raise tarfile.TarError("too large")
                if member.name in _MEMBERS and member.isfile() and (content := archive.extractfile(member)):
                    texts[member.name] = content.read().decode(errors="replace").replace("\0", "")
        text = texts[_MEMBERS[0]] + "\n" + texts.get(_MEMBERS[1], "")
    except (tarfile.TarError, EOFError, OSError, zlib.error, KeyError) as error:
        raise ResourceError(f"The alignment server at {server} sent a damaged result. {_REMEDY}") from error
    return parse_alignment(text.splitlines(), target, "The server's result")
