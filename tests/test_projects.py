"""A project saved in each format version opens whole."""

from dataclasses import fields, is_dataclass

import numpy as np

from engine.formats.archive import VERSION, read_archive, write_archive
from engine.model.project import Project
from tests.samples import PLANTED, ROOT, SMALL, planted_alignment


def same(first, second):
    if isinstance(first, np.ndarray):
        return first.dtype == second.dtype and np.array_equal(first, second, equal_nan=True)
    if is_dataclass(first):
        return type(first) is type(second) and all(
            same(getattr(first, each.name), getattr(second, each.name)) for each in fields(first)
        )
    if isinstance(first, dict):
        return list(first) == list(second) and all(map(same, first.values(), second.values()))
    return (
        len(first) == len(second) and all(map(same, first, second))
        if isinstance(first, tuple | list)
        else first == second
    )


def test_there_is_a_saved_project_of_every_version():
    assert {file.stem for file in (ROOT / "tests" / "projects").iterdir()} == {
        f"version-{n}" for n in range(1, VERSION + 1)
    }


def test_version_1_opens_whole_and_saves_again_unchanged(tmp_path):
    project = read_archive(ROOT / "tests" / "projects" / "version-1.contactscope", Project)
    record, unstarted = project.records
    assert (record.target, record.chain, record.domain, unstarted.homologs) == (SMALL, "A", "1-20,31-56", None)
    assert (project.settings.methods, project.settings.seed, project.settings.search.ladder) == (
        ("fusion-offline", "mfdca"),
        7,
        "full",
    )
    assert (
        np.array_equal(record.homologs.alignment.letters, planted_alignment().letters)
        and record.homologs.rungs[0].rows == 300
    )
    assert set(map(tuple, record.contacts["mfdca"].pairs[:5].tolist())) == PLANTED
    network = record.contacts["fusion-offline"]
    assert (
        network.calibrated and network.distogram.probabilities.shape == (56, 56, 22) and len(network.local.states) == 56
    )
    assert len(record.folding.models) == 5 and record.folding.models[0].backbone.shape == (56, 5, 3)
    assert record.structure.chains[0].label(-1) == "245" and "psicov" in record.failures
    write_archive(tmp_path / "again", project)
    assert same(read_archive(tmp_path / "again", Project), project)
