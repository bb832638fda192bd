"""Everything that opens a connection, against stand-ins on loopback."""

import gzip
import hashlib
import json
import os
import shutil
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse
from types import SimpleNamespace
from urllib.parse import parse_qs

import numpy as np
import pytest
from safetensors.numpy import save

from contactscope.predictors.fusion.download import HubFile, LanguageModel, downloaded_folder, language_model_folder
from contactscope.runtime.errors import Cancelled, ResourceError
from contactscope.runtime.job import Job
from contactscope.search import colabfold
from tests.support import servers
from tests.support.samples import SMALL, family_database, mutated

RESULT = servers.tar_gz(
    {
        "uniref.a3m": f">101\n{SMALL.sequence}\n>u1\t9\n{mutated(SMALL.sequence, 0.3, 1)}\n\0",
        "bfd.mgnify30.metaeuk30.smag30.a3m": f">101\n{SMALL.sequence}\n>b1\nww{mutated(SMALL.sequence, 0.3, 2)}\n\0",
        "../stray.a3m": ">stray\nWWW\n",
    }
)


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(colabfold, "POLL_SECONDS", 0.001)


def test_by_default_a_prediction_opens_no_connection(run, files, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address))
    database = family_database(files.folder / "db.fa", SMALL.sequence, [0.2] * 5)
    fusion = ["--method", "fusion"] if downloaded_folder() else []
    assert (
        run("predict", files.fasta, "--database", database, "--out", files.out, "--method", "fusion-offline", *fusion)[
            0
        ]
        == 0
    )
    assert not attempts


def test_the_server_s_protocol_through_rate_limits_errors_and_a_lost_job(run, files):
    statuses = ["RATELIMIT", 502, "PENDING", "UNKNOWN", "PENDING", "RUNNING", "COMPLETE"]
    with servers.serving(servers.colabfold(statuses, RESULT)) as (address, seen):
        status, _, said = run("align", files.fasta, "--server", address, "--out", files.out)
    assert status == 0
    assert f"Sending the sequence of small to {address}" in said
    assert [line for line in (files.result / "alignment.a3m").read_text().splitlines() if line[0] == ">"] == [
        ">small",
        ">u1\t9",
        ">b1",
    ]
    assert "".join(request.command[0] for request in seen) == "PPPGPGGG"
    assert parse_qs(seen[0].body.decode()) == {"q": [f">101\n{SMALL.sequence}\n"], "mode": ["env"]}
    assert seen[0].headers["User-Agent"].startswith("contactscope/")


@pytest.mark.parametrize(
    ("status", "result", "cause"),
    [
        ("ERROR", RESULT, "could not align"),
        ("MAINTENANCE", RESULT, "maintenance"),
        ("RATELIMIT", RESULT, "limiting requests"),
        ("UNKNOWN", RESULT, "losing the job"),
        ("RUNNING", RESULT, "time limit"),
        (500, RESULT, "HTTP 500"),
        ("COMPLETE", RESULT[:60], "damaged"),
        ("COMPLETE", servers.tar_gz({"other": ""}), "damaged"),
    ],
    ids=range(8),
)
def test_each_failure_of_the_server_ends_in_a_message(status, result, cause):
    is_waiting = status in ("RUNNING", "RATELIMIT")
    with (
        servers.serving(servers.colabfold([status], result)) as (address, seen),
        pytest.raises(ResourceError, match=cause),
    ):
        colabfold.search_server(SMALL, address, Job().stage("", 0.1 if is_waiting else None))
    assert is_waiting or len(seen) <= 5


def test_a_long_queue_and_many_refusals_are_waited_out(monkeypatch):
    clock = [0.0]
    notes = []
    monkeypatch.setattr("contactscope.runtime.job.time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(Job, "sleep", lambda _, seconds: clock.append(clock.pop() + 200))
    statuses = ["RATELIMIT"] * 12 + ["PENDING"] * 20 + ["COMPLETE"]
    with servers.serving(servers.colabfold(statuses, RESULT)) as (address, _):
        found = colabfold.search_server(SMALL, address, Job(on_note=notes.append).stage("", 18_000))
    assert found.rows == 3
    assert clock[0] > 7200
    assert len(notes) == 1
    assert "Waiting for a turn" in notes[0]


def test_with_no_network_the_messages_say_what_to_do(run, files, monkeypatch, no_language_model):
    with servers.serving(None) as (closed, _):
        monkeypatch.setenv("CONTACTSCOPE_UNIPROT", closed)
    for command, remedy in (
        (["align", files.fasta, "--server", closed, "--out", files.out], "search a database on this computer"),
        (["databases", "download", "swissprot", "--yes"], "Check the connection"),
        (files.predict, "--method fusion-offline"),
    ):
        status, _, said = run(*command)
        assert status == 1
        assert remedy in said


@pytest.fixture
def packed(tmp_path):
    return gzip.compress(family_database(tmp_path / "db", SMALL.sequence, [0.2] * 5).read_bytes())


@pytest.mark.parametrize("second", ["", "no ranges"])
def test_an_interrupted_download_resumes_and_can_be_searched_and_removed(
    run, files, packed, monkeypatch, own_home, second
):
    with servers.serving(servers.uniprot(packed, ["cut", "down", second])) as (address, seen):
        monkeypatch.setenv("CONTACTSCOPE_UNIPROT", address)
        status, _, said = run("databases", "download", "swissprot")
        assert status == 2
        assert "swissprot is 0.0 MB" in said
        assert len(seen) == 1
        assert "interrupted" in run("databases", "download", "swissprot", "--yes")[2]
        assert "No databases" in run("databases", "list")[1]
        assert run("databases", "download", "swissprot", "--yes")[0] == 0
    assert seen[-1].headers["Range"] == f"bytes={len(packed) // 2}-"
    assert run("align", files.fasta, "--database", "swissprot", "--out", files.out)[0] == 0
    assert json.loads((files.result / "run.json").read_text())["alignment"]["rows"] == 6
    assert run("databases", "remove", "swissprot")[0] == 0
    assert not list(own_home.glob("databases/*.gz*"))


def test_a_corrupt_download_or_one_that_cannot_fit_is_refused(run, packed, monkeypatch, own_home):
    with servers.serving(servers.uniprot(packed, ["corrupt"])) as (address, _):
        monkeypatch.setenv("CONTACTSCOPE_UNIPROT", address)
        assert "fails its checksum" in run("databases", "download", "swissprot", "--yes")[2]
        assert not list(own_home.glob("databases/*.gz*"))
        monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=10))
        assert "Choose another folder" in run("databases", "download", "swissprot", "--yes")[2]


def test_removing_one_s_own_database_keeps_the_file(run, files):
    assert "small\tfasta" in run("databases", "add", files.fasta)[1]
    assert run("databases", "add", files.native)[0] == 2
    assert run("databases", "remove", "small")[0] == 0
    assert files.fasta.exists()


def break_once(monkeypatch, method, call):
    """Makes one read of a response fail as a damaged TLS record does."""
    read = getattr(HTTPResponse, method)
    calls = []

    def failing(response, size):
        calls.append(size)
        if len(calls) == call:
            raise ssl.SSLError(1, "decryption failed or bad record mac")
        return read(response, min(size, 100))

    monkeypatch.setattr(HTTPResponse, method, failing)
    return calls


def test_a_tls_error_in_the_servers_answer_is_retried(monkeypatch):
    reads = break_once(monkeypatch, "read", 1)
    with servers.serving(servers.colabfold(["COMPLETE"], RESULT)) as (address, _):
        assert colabfold.search_server(SMALL, address, Job()).rows == 3
        assert len(reads) > 2


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("openssl"), reason="it needs Linux and openssl")
def test_the_systems_certificates_are_found_where_python_does_not_look(run, packed, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=stand-in -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    # As in a bundle, OpenSSL's own places are those of another computer.
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent"))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "absent"))
    with servers.serving(servers.uniprot(packed), tls) as (address, _):
        monkeypatch.setenv("CONTACTSCOPE_UNIPROT", address)
        assert "does not trust the server's certificate" in run("databases", "download", "swissprot", "--yes")[2]
        monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [str(certificate)])
        assert run("databases", "download", "swissprot", "--yes")[0] == 0


CONFIG, WEIGHTS = b"{}", save({"w": np.arange(1000.0)})
MODEL = LanguageModel(
    "stand/in", "a" * 40, *(HubFile(len(each), hashlib.sha256(each).hexdigest()) for each in (CONFIG, WEIGHTS))
)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A function that starts a stand-in for the hub, with these faults, and gives the requests that it sees."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    with ExitStack() as stack:

        def start(*faults):
            address, seen = stack.enter_context(servers.serving(servers.hub(CONFIG, WEIGHTS, faults)))
            monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
            return seen

        yield start


def test_the_language_model_is_fetched_once_checked_and_fetched_again_if_cut_short(hub):
    seen = hub("corrupt")
    fractions = []
    with pytest.raises(ResourceError, match="damaged"):
        language_model_folder(Job(), MODEL)
    job = Job(lambda _, fraction: fraction and job.stop.set())
    with pytest.raises(Cancelled):
        language_model_folder(job, MODEL)
    file = language_model_folder(Job(lambda _, fraction: fractions.append(fraction)), MODEL) / "model.safetensors"
    requests = len(seen)
    assert language_model_folder(Job(), MODEL) == file.parent
    assert len(seen) == requests
    assert fractions[-1] == 1
    assert seen[0].path == f"/stand/in/resolve/{MODEL.revision}/config.json"
    file.write_bytes(WEIGHTS[:-9])
    assert (language_model_folder(Job(), MODEL) / "model.safetensors").read_bytes() == WEIGHTS


@pytest.mark.parametrize("is_from_an_earlier_release", [False, True])
def test_pruning_the_cache_spares_the_language_model(hub, tmp_path, is_from_an_earlier_release):
    hub()
    folder = language_model_folder(Job(), MODEL)
    if is_from_an_earlier_release:
        shutil.rmtree(MODEL.folder / "refs")
        language_model_folder(Job(), MODEL)
    unnamed = shutil.copytree(folder, folder.with_name("b" * 40))
    prune = [sys.executable, "-m", "huggingface_hub.cli.hf", "cache", "prune", "--yes", "--cache-dir", tmp_path]
    subprocess.run(prune, env=os.environ | {"HF_HUB_OFFLINE": "1"}, check=True, capture_output=True)
    assert not unnamed.exists()
    assert (folder / "model.safetensors").read_bytes() == WEIGHTS


def test_the_language_models_download_resumes_by_itself_and_in_a_later_run(hub):
    seen = hub("cut", "cut", "down")
    with pytest.raises(ResourceError, match=r"503.*What has arrived is kept"):
        language_model_folder(Job(), MODEL)
    assert (language_model_folder(Job(), MODEL) / "model.safetensors").read_bytes() == WEIGHTS
    starts = [int(each.headers["Range"][6:-1]) for each in seen if each.path == "/stored"]
    assert starts == [len(WEIGHTS) * quarters // 4 for quarters in (0, 2, 3, 3)]


def test_a_tls_error_in_a_download_is_retried(hub, monkeypatch):
    hub()
    reads = break_once(monkeypatch, "read1", 5)
    assert (language_model_folder(Job(), MODEL) / "model.safetensors").read_bytes() == WEIGHTS
    assert len(reads) > 5


def test_two_downloads_at_once_fetch_the_language_model_once(hub):
    seen = hub()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: language_model_folder(Job(), MODEL), range(2))
    assert first == second
    assert sum(each.path == "/stored" for each in seen) == 1
