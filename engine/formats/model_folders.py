"""Finds the models, confidences and alignments in the folders that ColabFold, AlphaFold and Boltz write."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import NamedTuple

from engine.formats.files import read_lines, stem_of

_STRUCTURE = r"\.(?:pdb|cif)(?:\.gz)?"
_SEARCH_RESULT = re.compile(r"(?!pdb_hits|uniprot_hits|hmm_output)(?!.*_paired_msa).*\.(a3m|sto)(\.gz)?")


class ModelFiles(NamedTuple):
    """One predicted structure."""

    structure: Path
    confidences: tuple[Path, ...]
    """The files that exist with its PAE or its pLDDT."""


class PredictionJob(NamedTuple):
    """One prediction by another program."""

    name: str
    models: list[ModelFiles]
    """Best first."""
    alignments: list[Path]
    """Each is a file, or a folder of the searches for one chain. Which chain it is for shows only in its query."""


def _existing(*paths: Path) -> tuple[Path, ...]:
    return tuple(each for path in paths for each in (path, Path(f"{path}.gz")) if each.is_file())


def _matches(folder: Path, pattern: str) -> list[re.Match[str]]:
    return [match for file in sorted(folder.iterdir()) if (match := re.fullmatch(pattern, file.name))]


def _ranked(matches: Sequence[re.Match[str]]) -> dict[str, list[re.Match[str]]]:
    """Returns the matches by their group "job", in the order of their group "rank", and the first of each rank."""
    jobs: dict[str, dict[int, re.Match[str]]] = {}
    for match in matches:
        jobs.setdefault(match["job"], {}).setdefault(int(match["rank"]), match)
    return {job: [ranks[rank] for rank in sorted(ranks)] for job, ranks in jobs.items()}


def _colabfold(folder: Path) -> Iterator[PredictionJob]:
    """A relaxed model sorts before its unrelaxed twin, and so is the one taken."""
    pattern = rf"(?P<job>.+?)_(un)?relaxed_(?P<tag>rank_(?P<rank>\d+)_.*?){_STRUCTURE}"
    for job, matches in _ranked(_matches(folder, pattern)).items():
        models = []
        for match in matches:
            scores = f"{job}_scores_{match['tag']}.json", f"{job}_unrelaxed_{match['tag']}_scores.json"
            models.append(ModelFiles(folder / match[0], _existing(*(folder / name for name in scores))))
        yield PredictionJob(job, models, list(_existing(folder / f"{job}.a3m")))


def _search_folders(folder: Path) -> list[Path]:
    """Returns AlphaFold 2's folder of searches, or the one for each chain of a complex."""
    searches = folder / "msas"
    return [each for each in (searches, *sorted(searches.glob("*/"))) if each.is_dir() and alignment_parts(each)]


def _alphafold2(folder: Path) -> Iterator[PredictionJob]:
    for matches in _ranked(_matches(folder, rf"(?P<job>ranked)_(?P<rank>\d+){_STRUCTURE}")).values():
        names: dict[int, str] = {}
        with suppress(OSError, ValueError, LookupError, TypeError):  # without it, the models only lack their PAE
            names = dict(enumerate(json.loads((folder / "ranking_debug.json").read_bytes())["order"]))
        models = [
            ModelFiles(folder / each[0], _existing(folder / f"pae_{Path(str(names.get(int(each['rank'])))).name}.json"))
            for each in matches
        ]
        yield PredictionJob(folder.absolute().name, models, _search_folders(folder))


def _sample_order(folder: Path) -> list[str]:
    """Returns the names of AlphaFold 3's sample folders, best first."""
    for table in folder.glob("*ranking_scores.csv"):
        with suppress(ValueError, LookupError, TypeError):
            rows = sorted(csv.DictReader(read_lines(table, 16)), key=lambda row: -float(row["ranking_score"]))
            return [f"seed-{int(row['seed'])}_sample-{int(row['sample'])}" for row in rows]
    return []


def _alphafold3(folder: Path) -> Iterator[PredictionJob]:
    """The model at the top of the folder is a copy of the best sample."""
    best = [folder / match[0] for match in _matches(folder, rf".+_model{_STRUCTURE}")]
    samples = [sorted((folder / name).glob("*model.cif*")) for name in _sample_order(folder)]
    if not samples and not any(folder.glob("*_confidences.json*")):
        return
    files = [*(samples[0][:1] or best if samples else best), *(found[0] for found in samples[1:] if found)]
    models = [
        ModelFiles(file, _existing(file.with_name(re.sub(rf"model{_STRUCTURE}$", "confidences.json", file.name))))
        for file in files
    ]
    if models:
        yield PredictionJob(folder.absolute().name, models, sorted(folder.glob("*_data.json*")))


def _server_and_boltz(folder: Path) -> Iterator[PredictionJob]:
    """Both name their models alike, and differ in the files beside them."""
    for job, matches in _ranked(_matches(folder, rf"(?P<job>.+)_model_(?P<rank>\d+){_STRUCTURE}")).items():
        models = []
        for match in matches:
            model = f"{job}_model_{match['rank']}"
            names = f"{job}_full_data_{match['rank']}.json", f"pae_{model}.npz", f"plddt_{model}.npz"
            models.append(ModelFiles(folder / match[0], _existing(*(folder / name for name in names))))
        summaries = f"{escape(job)}_summary_confidences_*.json", f"confidence_{escape(job)}_model_*.json"
        if any(model.confidences for model in models) or any(any(folder.glob(each)) for each in summaries):
            alignments = [
                *folder.glob(f"msas/{escape(job)}_unpaired_msa_*.a3m"),
                *(folder.absolute().parent.parent / "msa").glob(f"{escape(job)}_[0-9]*.csv"),
            ]
            yield PredictionJob(job, models, sorted(alignments))


def _alphafold_database(folder: Path) -> Iterator[PredictionJob]:
    for job, (match, *_) in _ranked(_matches(folder, rf"(?P<job>AF-.+)-model_v(?P<rank>\d+){_STRUCTURE}")).items():
        errors = _existing(folder / f"{job}-predicted_aligned_error_v{match['rank']}.json")
        alignments = _existing(folder / f"{job}-msa_v{match['rank']}.a3m")
        yield PredictionJob(job, [ModelFiles(folder / match[0], errors)], list(alignments))


def _jobs_in(folder: Path) -> list[PredictionJob]:
    for layout in (_colabfold, _alphafold2, _alphafold3, _server_and_boltz, _alphafold_database):
        if jobs := list(layout(folder)):
            return jobs
    return []


def find_jobs(folder: Path) -> list[PredictionJob]:
    """Returns the predictions in a folder; or if it has none, those in its folders. Only file names are looked at."""
    for pattern in ("", "predictions/*/", "*/"):
        jobs = []
        for each in sorted(filter(Path.is_dir, folder.glob(pattern))) if pattern else [folder]:
            with suppress(PermissionError):
                jobs += _jobs_in(each)
        if jobs:
            return jobs
    return []


def model_files_of(structure: Path) -> ModelFiles | None:
    """Returns a lone structure with its confidences, if it is a model that still lies where its program wrote it."""
    with suppress(OSError):
        for job in _jobs_in(structure.parent):
            for model in job.models:
                if stem_of(model.structure) == stem_of(structure):
                    return model._replace(structure=structure)
    return None


def is_search_folder(path: Path) -> bool:
    """Returns whether a folder holds one query's searches of several databases, as AlphaFold 2 and ColabFold keep."""
    parts = alignment_parts(path) if path.is_dir() else []
    return bool(parts) and all(re.match(r".*_hits\.|uniref\.a3m|bfd\.mgnify", file.name) for file in parts)


def alignment_parts(path: Path) -> list[Path]:
    """Returns the path itself; or for AlphaFold 2's folder of searches, the files that it merges into one alignment."""
    return sorted(file for file in path.iterdir() if _SEARCH_RESULT.fullmatch(file.name)) if path.is_dir() else [path]
