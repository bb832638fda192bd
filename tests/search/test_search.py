import gzip
import json
import re
import shutil
import subprocess
import threading
from dataclasses import replace
from pathlib import Path

import psutil
import pyhmmer
import pytest

from contactscope.model.homologs import AlignmentSource
from contactscope.model.target import Target
from contactscope.pipeline import homologs
from contactscope.pipeline.homologs import HomologFinder
from contactscope.runtime.errors import Cancelled, InputError
from contactscope.runtime.job import Job
from contactscope.search import chunks, gather, jackhmmer, ladder, prepared, scan
from contactscope.search.hhblits import database_files
from contactscope.search.ladder import climb
from tests.support.programs import write_program
from tests.support.samples import SMALL, family_database, mutated, random_sequence

QUERY = Target.single("query", "", random_sequence(90, 7))


def search(database, target=QUERY, job=None, **settings):
    return climb([target], AlignmentSource(database=str(database), **{"ladder": "full"} | settings), job or Job())[0]


def members(found):
    return sorted(name.split("/")[0] for name in found.alignment.names[1:])


@pytest.fixture
def graded(tmp_path):
    return family_database(tmp_path / "db.fasta", QUERY.sequence, [0.02 * step for step in range(42)])


def test_no_rung_reaches_2_5l_so_the_deepest_is_taken(graded):
    found = search(graded)
    assert [rung.skipped for rung in found.rungs[:3]] == ["no HHblits database was chosen"] * 3
    rows = [rung.rows for rung in found.rungs[3:]]
    assert len(rows) == 6
    assert rows == sorted(rows)
    assert rows[0] < rows[-1] == found.alignment.rows
    assert found.origin == "JackHMMER, E 1"
    assert found.notes[0] == f"Found {found.alignment.rows - 1} related sequences; more would help."
    assert all(name.startswith("homolog") for name in members(found))
    assert list(found.rungs[-1].depth) == found.alignment.depth.tolist()
    assert 1 < found.m_eff < rows[-1]


def test_the_ladder_stops_at_each_rung_that_has_enough(graded, monkeypatch):
    rungs = search(graded).rungs[3:8]
    assert len({rung.rows for rung in rungs}) == 5
    for rung in rungs:
        monkeypatch.setattr(ladder, "ENOUGH_ROWS", (rung.rows - 0.5) / len(QUERY))
        found = search(graded)
        assert found.rungs[-1].name == found.origin == rung.name
        assert not found.notes


def test_a_rung_equals_jackhmmer_on_the_whole_database(graded, monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_BYTES", 700)
    with pyhmmer.easel.SequenceFile(graded, digital=True, alphabet=chunks.AMINO) as file:
        query = pyhmmer.easel.TextSequence(name="q", sequence=QUERY.sequence).digitize(chunks.AMINO)
        (result,) = pyhmmer.hmmer.jackhmmer(
            [query], file.read_block(), max_iterations=5, incE=1e-3, incdomE=1e-3, cpus=1
        )
    assert members(search(graded)) == sorted(hit.name for hit in result.hits.included)


def test_a_large_family_is_first_sampled_and_then_found_whole(tmp_path, monkeypatch):
    database = family_database(tmp_path / "db.fasta", QUERY.sequence, [0.1 + 0.003 * step for step in range(100)])
    whole = search(database)
    monkeypatch.setattr(jackhmmer, "_SAMPLE_RECORDS", 10)
    monkeypatch.setattr(jackhmmer, "_MATURE_HITS", 20)
    profile_rows = []
    build_profile = jackhmmer.build_profile
    monkeypatch.setattr(
        jackhmmer, "build_profile", lambda query, rows: profile_rows.append(len(rows)) or build_profile(query, rows)
    )
    assert members(search(database)) == members(whole)
    assert whole.alignment.rows == 101
    assert 20 <= profile_rows[1] <= 30


def test_a_database_as_people_have_it_and_records_that_hmmer_cannot_take(graded, tmp_path):
    odd = f">titin\n{'ACDEFGHIKL' * 250_000}\n>odd\nMK?L@V\n>empty\n"
    text = "# made by hand\n" + re.sub(" text", " Müller", graded.read_text().lower()) + odd
    (tmp_path / "odd").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig")))
    found = search(tmp_path / "odd")
    assert members(found) == members(search(graded))
    assert "3 database records were skipped" in found.notes[0]


def test_a_short_peptide_a_repeated_name_and_a_file_that_is_no_database(tmp_path):
    (tmp_path / "db").write_text("".join(f">same\n{mutated(QUERY.sequence, 0.1, seed)}\n" for seed in range(3)))
    assert search(tmp_path / "db").alignment.rows == 4
    assert search(tmp_path / "db", Target.single("peptide", "", "GAGASTC")).alignment.rows == 1
    (tmp_path / "db").write_text("ATOM 1")
    with pytest.raises(InputError, match="not a FASTA database"):
        search(tmp_path / "db")


def test_out_of_time_the_search_gives_what_it_has(graded):
    found = search(graded, job=Job(deadline=0))
    assert not found.complete
    assert found.alignment.rows > 1
    assert "time limit" in found.rungs[-1].skipped


def test_a_batch_shares_its_scans_and_the_cache_follows_the_database(graded, monkeypatch, own_home):
    scans = []
    monkeypatch.setattr(
        gather, "scan", lambda path, profiles, *rest: scans.append(len(profiles)) or scan.scan(path, profiles, *rest)
    )
    source = AlignmentSource(database=str(graded))
    targets = [QUERY, SMALL]

    def rows():
        scans.clear()
        finder = HomologFinder([(target, source) for target in targets])
        return [finder.find(target, source, Job()).alignment.rows for target in targets]

    first = rows()
    assert scans[0] == 2
    assert set(scans[1:]) == {1}
    assert rows() == first
    assert not scans
    for file in own_home.glob("cache/searches/*"):
        file.write_bytes(file.read_bytes()[:200])
    assert rows() == first
    assert scans
    graded.write_text(graded.read_text() + f">new\n{SMALL.sequence}\n")
    assert rows() == [first[0], 2]


def test_the_next_proteins_are_searched_for_meanwhile_until_the_finder_is_closed(graded, monkeypatch):
    monkeypatch.setattr(homologs, "_BATCH", 1)
    source = AlignmentSource(database=str(graded))
    targets = [Target.single(f"t{seed}", "", mutated(QUERY.sequence, 0.1, seed)) for seed in range(3)]
    threads = {}

    def recording(batch, source, job):
        threads[batch[0].id] = threading.current_thread().name
        if batch[0] is targets[2]:
            job.sleep(600)
        return climb(batch, source, job)

    monkeypatch.setattr(homologs, "climb", recording)
    finder = HomologFinder([(target, source) for target in targets])
    found = [finder.find(target, source, Job()) for target in targets[:2]]
    finder.close()
    assert threads == {"t0": "MainThread", "t1": "search ahead", "t2": "search ahead"}
    assert members(found[1]) == members(search(graded, targets[1], ladder="short"))


@pytest.fixture
def packed(graded, monkeypatch):
    """A compressed database of many chunks, which counts as large."""
    monkeypatch.setattr(prepared, "_SMALLEST_BYTES", 0)
    monkeypatch.setattr(prepared, "_SPARE_BYTES", 0)
    monkeypatch.setattr(chunks, "_CHUNK_BYTES", 700)
    graded.with_suffix(".gz").write_bytes(gzip.compress(graded.read_bytes() + b">odd\nMK?L\n"))
    return graded.with_suffix(".gz")


def prepared_files():
    return [file for file in prepared.prepared_folder().glob("*") if file.name != ".lock"]


def test_a_database_is_parsed_once_and_again_when_it_changes(packed, graded, monkeypatch, run):
    parsed = []
    monkeypatch.setattr(prepared, "read_chunks", lambda *given: parsed.append(1) or chunks.read_chunks(*given))
    first = search(packed)
    again = search(packed)
    assert len(parsed) == 1
    assert again.alignment.names == first.alignment.names
    assert "1 database records were skipped" in again.notes[0]
    packed.write_bytes(gzip.compress(graded.read_bytes() + f">new\n{mutated(QUERY.sequence, 0.1, 99)}\n".encode()))
    assert members(search(packed)) == sorted([*members(first), "new"])
    assert len(prepared_files()) == 1
    run("databases", "add", packed, "--name", "mine")
    run("databases", "remove", "mine")
    assert not prepared_files()


@pytest.mark.parametrize("damaged_at", [0, 0.5, 0.99])
def test_a_damaged_prepared_database_changes_no_result(packed, damaged_at):
    first = search(packed)
    (file,) = prepared_files()
    content = bytearray(file.read_bytes())
    start = int(damaged_at * len(content))
    content[start : start + 300] = b"\xff" * 300
    file.write_bytes(content)
    assert search(packed).alignment.names == first.alignment.names


def test_nothing_is_prepared_without_room_or_from_a_scan_that_was_cut_short(packed, monkeypatch):
    assert not search(packed, job=Job(deadline=0)).complete
    assert not prepared_files()
    monkeypatch.setattr(prepared, "_SPARE_BYTES", 1e18)
    assert search(packed).alignment.rows > 20
    assert not prepared_files()


def build_hhblits_database(folder, rows):
    """One entry for each row, with hh-suite's own tools."""
    cstranslate = shutil.which("cstranslate") or "/usr/libexec/hhsuite/cstranslate-plain"
    for kind in ("a3m", "hhm"):
        (folder / kind).mkdir()
    for number, row in enumerate(rows):
        (folder / "a3m" / f"e{number}").write_text(f">e{number}\n{row}\n")
    for command in (
        "hhmake -i a3m/e0 -o hhm/e0",
        "ffindex_build -s db_a3m.ffdata db_a3m.ffindex a3m",
        "ffindex_build -s db_hhm.ffdata db_hhm.ffindex hhm",
        f"{cstranslate} -f -x 0.3 -c 4 -I a3m -i db_a3m -o db_cs219",
    ):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "db"


@pytest.mark.skipif(not shutil.which("hhblits"), reason="HH-suite is not installed")
def test_each_hhblits_rung_with_the_real_program(tmp_path, monkeypatch, graded, run):
    rows = [mutated(QUERY.sequence[:length], 0.2, seed) for seed, length in enumerate([90] * 3 + [65] * 3 + [57] * 3)]
    prefix = build_hhblits_database(tmp_path, rows)
    found = search(graded, hhblits_database=str(prefix))
    assert [rung.rows for rung in found.rungs[:3]] == [4, 7, 10]
    assert found.origin.startswith("JackHMMER")

    monkeypatch.setattr(ladder, "ENOUGH_ROWS", 0.1)
    (tmp_path / "q.fa").write_text(QUERY.sequence)
    assert run("databases", "add", f"{prefix}_hhm.ffdata", "--name", "mine")[0] == 0
    assert run("align", tmp_path / "q.fa", "--hhblits-database", "mine", "--out", tmp_path)[0] == 0
    assert json.loads((tmp_path / "q" / "run.json").read_text())["alignment"]["rung"] == "HHblits, coverage 60%"


@pytest.mark.skipif(not shutil.which("hhblits"), reason="HH-suite is not installed")
def test_an_hhblits_database_needs_no_hhm_files(tmp_path, run):
    prefix = build_hhblits_database(tmp_path, [mutated(QUERY.sequence, 0.2, seed) for seed in range(3)])
    for file in tmp_path.glob("db_hhm.*"):
        file.unlink()
    assert "hhblits" in run("databases", "add", f"{prefix}_a3m.ffdata")[1]
    assert climb([QUERY], AlignmentSource(hhblits_database=str(prefix)), Job())[0].alignment.rows == 4


RECORD_ARGUMENTS = """
import os, pathlib, shutil, sys
given = [os.environ.get("LD_LIBRARY_PATH", "unset"), *sys.argv[1:]]
pathlib.Path(__file__).with_name("given").write_text(" ".join(given), "utf-8")
shutil.copy(sys.argv[2], sys.argv[6])
"""
START_A_CHILD_AND_WAIT = """
import pathlib, subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
part = pathlib.Path(__file__).with_name("child.part")
part.write_text(str(child.pid))
part.replace(part.with_suffix(""))
child.wait()
"""


@pytest.mark.parametrize(("own_path", "expected"), [("/mine", "/mine"), (None, "unset")])
def test_hhblits_gets_a_compressed_database_all_hits_and_none_of_the_bundles_libraries(
    tmp_path, monkeypatch, own_path, expected
):
    program = write_program(tmp_path / "hhblits", RECORD_ARGUMENTS)
    for part in ("ca3m", "sequence", "header", "cs219"):
        for kind in ("ffdata", "ffindex"):
            (tmp_path / f"db_{part}.{kind}").touch()
    monkeypatch.setattr("sys.frozen", True, raising=False)
    monkeypatch.setenv("LD_LIBRARY_PATH", "/bundle:/mine")
    if own_path:
        monkeypatch.setenv("LD_LIBRARY_PATH_ORIG", own_path)
    climb([QUERY], AlignmentSource(hhblits=str(program), hhblits_database=f"{tmp_path}/db_ca3m.ffdata"), Job())
    given = (tmp_path / "given").read_text("utf-8")
    assert given.startswith(f"{expected} -i ")
    assert f"-d {tmp_path / 'db'} -oa3m" in given
    assert "-realign_max 100000" in given


def hanging_hhblits(folder):
    """Settings for a program that starts a child and never ends."""
    program = write_program(folder / "slow", START_A_CHILD_AND_WAIT)
    for file in database_files(str(folder / "db")):
        file.touch()
    return AlignmentSource(hhblits=str(program), hhblits_database=str(folder / "db"))


def has_ended(pid_file):
    try:
        process = psutil.Process(int(Path(pid_file).read_text()))
        return (
            process.status() == psutil.STATUS_ZOMBIE
            or bool(psutil.wait_procs([process], 1)[0])
            or process.status() == psutil.STATUS_ZOMBIE
        )
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", ["cancel", "time limit"])
def test_hhblits_and_its_children_are_ended(tmp_path, graded, monkeypatch, how):
    settings = replace(hanging_hhblits(tmp_path), database=str(graded))
    job = Job()
    if how == "cancel":
        monkeypatch.setattr(job.stop, "is_set", (tmp_path / "child").exists)
        with pytest.raises(Cancelled):
            climb([QUERY], settings, job)
    else:
        monkeypatch.setattr(Job, "out_of_time", property(lambda _: (tmp_path / "child").exists()))
        assert "time limit" in climb([QUERY], settings, job)[0].rungs[0].skipped
    assert has_ended(tmp_path / "child")


def test_a_missing_hhblits_is_skipped_with_the_reason(graded):
    found = search(graded, hhblits="no-such-hhblits", hhblits_database="db")
    assert "no-such-hhblits was not found" in found.rungs[0].skipped
    assert found.alignment.rows > 20


def test_an_hhblits_for_another_system_is_skipped_with_the_reason(graded, tmp_path):
    (program := tmp_path / "hhblits.exe").write_bytes(bytes(99))
    program.chmod(0o755)
    found = search(graded, hhblits=str(program), hhblits_database=hanging_hhblits(tmp_path).hhblits_database)
    assert "not a program that this computer can run" in found.rungs[0].skipped
