"""Everything that opens a connection, against stand-ins on loopback."""

import gzip
import hashlib
import json
import socket
from types import SimpleNamespace
from urllib.parse import parse_qs

import numpy as np
import pytest
from safetensors.numpy import save

from engine.predictors.fusion.download import LanguageModel, downloaded_folder, language_model_folder
from engine.runtime.errors import Cancelled, ResourceError
from engine.runtime.job import Job
from engine.search import colabfold
from tests import servers
from tests.samples import SMALL, family_database, mutated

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
    assert status == 0 and f"Sending the sequence of small to {address}" in said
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
    with (
        servers.serving(servers.colabfold([status], result)) as (address, seen),
        pytest.raises(ResourceError, match=cause),
    ):
        colabfold.search_server(SMALL, address, Job().stage("", 0.1 if status == "RUNNING" else None))
    assert status == "RUNNING" or len(seen) <= 5


def test_with_no_network_the_messages_say_what_to_do(run, files, monkeypatch, no_language_model):
    with servers.serving(None) as (closed, _):
        monkeypatch.setenv("CONTACTSCOPE_UNIPROT", closed)
    for command, remedy in (
        (["align", files.fasta, "--server", closed, "--out", files.out], "search a database on this computer"),
        (["databases", "download", "swissprot", "--yes"], "Check the connection"),
        (files.predict, "--method fusion-offline"),
    ):
        status, _, said = run(*command)
        assert status == 1 and remedy in said


@pytest.fixture
def packed(tmp_path):
    return gzip.compress(family_database(tmp_path / "db", SMALL.sequence, [0.2] * 5).read_bytes())


@pytest.mark.parametrize("second", ["", "no ranges"])
def test_an_interrupted_download_resumes_and_can_be_searched_and_removed(
    run, files, packed, monkeypatch, own_home, second
):
    with servers.serving(servers.uniprot(packed, ["cut", second])) as (address, seen):
        monkeypatch.setenv("CONTACTSCOPE_UNIPROT", address)
        status, _, said = run("databases", "download", "swissprot")
        assert status == 2 and "swissprot is 0.0 MB" in said and len(seen) == 1
        assert "interrupted" in run("databases", "download", "swissprot", "--yes")[2]
        assert "No databases" in run("databases", "list")[1]
        assert run("databases", "download", "swissprot", "--yes")[0] == 0
    assert seen[-1].headers["Range"] == f"bytes={len(packed) // 2}-"
    assert run("align", files.fasta, "--database", "swissprot", "--out", files.out)[0] == 0
    assert json.loads((files.result / "run.json").read_text())["alignment"]["rows"] == 6
    assert run("databases", "remove", "swissprot")[0] == 0 and not list(own_home.glob("databases/*.gz*"))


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
    assert run("databases", "remove", "small")[0] == 0 and files.fasta.exists()


def test_the_language_model_is_fetched_once_checked_and_fetched_again_if_cut_short(tmp_path, monkeypatch):
    weights, fractions = save({"w": np.ones(1000)}), []
    model = LanguageModel("stand/in", len(weights), hashlib.sha256(weights).hexdigest())
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    with servers.serving(servers.hub({"config.json": b"{}", "model.safetensors": weights})) as (address, seen):
        monkeypatch.setattr(
            "huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE",
            address + "/{repo_id}/resolve/{revision}/{filename}",
        )
        job = Job(lambda *_: job.stop.set())
        with pytest.raises(Cancelled):
            language_model_folder(job, model)
        with pytest.raises(ResourceError, match="damaged"):
            language_model_folder(Job(), model._replace(sha256="0"))
        file = language_model_folder(Job(lambda _, fraction: fractions.append(fraction)), model) / "model.safetensors"
        requests = len(seen)
        assert language_model_folder(Job(), model) == file.parent and len(seen) == requests and fractions[-1] == 1
        file.write_bytes(weights[:-9])
        assert (language_model_folder(Job(), model) / "model.safetensors").read_bytes() == weights
