"""Stand-ins, on loopback, for ColabFold's server, UniProt's and the model hub."""

import gzip
import hashlib
import io
import json
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def serving(answer, tls=None):
    """`answer(request)` gives the status, the body and any headers. Yields the address and the requests seen."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen.append(self)
            status, body, *extra = answer(self)
            body = json.dumps(body).encode() if isinstance(body, dict) else body
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | dict(*extra)).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_GET = do_POST = do_HEAD = respond

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()
            thread.join()


def tar_gz(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def colabfold(statuses, result):
    """Answers tickets with the statuses in turn, then repeats the last. A number is a plain-text HTTP error."""
    statuses = list(statuses)

    def answer(request):
        if request.path == "/result/download/job1":
            return 200, result
        status = statuses.pop(0) if len(statuses) > 1 else statuses[0]
        if isinstance(status, int):
            return status, b"bad gateway"
        return 429 if status == "RATELIMIT" else 200, {"id": "job1", "status": status}

    return answer


def _ranged(request, content, fault):
    """Answers a request for the rest of a file, with a fault: "cut", "down", "corrupt", "no ranges" or none."""
    rest = content[int(request.headers["Range"][6:-1]) :]
    return {
        "cut": (206, rest[: len(rest) // 2], {"Content-Length": len(rest)}),
        "down": (503, b""),
        "corrupt": (206, rest[::-1]),
        "no ranges": (200, content),
        "": (206, rest),
    }[fault]


def uniprot(content, faults=()):
    """Each download takes the next fault."""
    faults = list(faults)
    listing = f"""<metalink xmlns="http://www.metalinker.org/" version="3.0"><files>
        <file name="other.gz"><size>1</size><verification><hash type="md5">{"0" * 32}</hash></verification></file>
        <file name="uniprot_sprot.fasta.gz"><size>{len(content)}</size>
        <verification><hash type="md5">{hashlib.md5(content).hexdigest()}</hash></verification></file>
        </files></metalink>"""

    def answer(request):
        if request.path.endswith("RELEASE.metalink"):
            return 200, listing.encode()
        return _ranged(request, content, faults.pop(0) if faults else "")

    return answer


def hub(config, weights, faults=()):
    """Like the real hub, it redirects the request for the weights. Each of those takes the next fault."""
    faults = list(faults)

    def answer(request):
        if request.path.endswith("config.json"):
            return 200, config
        if request.path != "/stored":
            return 302, b"", {"Location": "/stored"}
        return _ranged(request, weights, faults.pop(0) if faults else "")

    return answer


def protein_databases(sequences=(), structures=(), models=(), refused=()):
    """UniProt's REST service, the PDB's downloads and AlphaFold DB, as their documents describe them.

    `sequences` has each accession's residues; or for an obsolete one, the list of its successors. `structures` has
    each PDB id's mmCIF text. `models` has each AlphaFold DB id's files by their fields. `refused` paths answer 403.
    """
    sequences, structures, models = dict(sequences), dict(structures), dict(models)

    def uniprot_entry(accession, form):
        entry = sequences.get(accession)
        if entry is None:
            return 404, {"messages": ["Resource not found"]}
        if isinstance(entry, str):
            return 200, f">sp|{accession}|TRY1_BOVIN Serine protease 1 OS=Bos taurus OX=9913\n{entry}\n".encode()
        if len(entry) == 1:
            return 303, b"", {"Location": f"/uniprotkb/{entry[0]}.{form}?from={accession}"}
        reason = (
            {"inactiveReasonType": "DEMERGED", "mergeDemergeTo": entry} if entry else {"inactiveReasonType": "DELETED"}
        )
        return 200, {"entryType": "Inactive", "inactiveReason": reason} if form == "json" else b""

    def predictions(accession, address):
        """An accession's isoforms are listed too, and here first."""
        codes = sorted(code for code in models if code.startswith(f"AF-{accession}-"))
        listed = [
            {"modelEntityId": code, "latestVersion": 6}
            | {field: f"{address}/files/{code}/{field}" for field in models[code]}
            for code in codes
        ]
        return (200, json.dumps(listed).encode()) if listed else (404, {})

    def answer(request):
        path = request.path.partition("?")[0]
        _, service, *parts = path.split("/")
        if path in refused:
            return 403, b"Forbidden"
        if service == "uniprotkb":
            return uniprot_entry(*parts[0].split("."))
        if service == "api":
            return predictions(parts[1], f"http://{request.headers['Host']}")
        if service == "files":
            return 200, models[parts[0]][parts[1]].encode()
        text = structures.get(parts[0].removesuffix(".cif.gz"))
        return (200, gzip.compress(text.encode())) if text else (404, b"<html>Not Found</html>")

    return answer
