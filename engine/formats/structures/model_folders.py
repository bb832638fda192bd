"""Finds the models, confidences and alignments in the folders that structure predictors write."""

import csv
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contactscope.formats.alignments.search_folders import alignment_parts
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import MAYBE_PACKED, PACKED_SUFFIXES, read_lines, stem_of

_STRUCTURE = rf"\.(?:pdb|cif){MAYBE_PACKED}"
_RANKING_SCORES = ("ranking_score", "sample_ranking_score", "aggregate_score")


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
    pairing_searches: Sequence[Path] = ()
    """Further alignments, which only a complex needs."""
    spare_models: Sequence[Path] = ()
    """Copies of its models."""


def _existing(*paths: Path) -> tuple[Path, ...]:
    files = [Path(f"{path}{suffix}") for path in paths for suffix in ("", *PACKED_SUFFIXES)]
    return tuple(file for file in files if file.is_file())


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
    return [place for place in (searches, *sorted(searches.glob("*/"))) if place.is_dir() and alignment_parts(place)]


def _alphafold2(folder: Path) -> Iterator[PredictionJob]:
    """MassiveFold adds each model's own name to its rank. A folder may also have only the models' own names."""
    order: list[str] = []
    with suppress(OSError, ValueError, LookupError, TypeError):  # without it, ranked models only lack their PAE
        order = [Path(name).name for name in json.loads((folder / "ranking_debug.json").read_bytes())["order"]]
    ranked = _ranked(_matches(folder, rf"(?P<job>ranked)_(?P<rank>\d+)(_.+)?{_STRUCTURE}")).get("ranked", [])
    files = {int(match["rank"]): folder / match[0] for match in ranked}
    for rank, name in enumerate(() if ranked else order):
        if found := _matches(folder, rf"(un)?relaxed_{re.escape(name)}{_STRUCTURE}"):
            files[rank] = folder / found[0][0]
    models = [
        ModelFiles(file, _existing(*(folder / f"pae_{name}.json" for name in order[rank : rank + 1])))
        for rank, file in files.items()
    ]
    if models:
        yield PredictionJob(folder.absolute().name, models, _search_folders(folder))


def _ranking_score(summaries: Sequence[Path]) -> float:
    """Returns the score that a program ranks a sample by, from the first of its JSON or NumPy files that has one."""
    for file in _existing(*summaries):
        with suppress(InputError, OSError, ValueError, TypeError, StopIteration, EOFError, zipfile.BadZipFile):
            values = dict(np.load(file)) if file.suffix == ".npz" else json.loads("".join(read_lines(file, 400)))
            return float(np.ravel(next(values[name] for name in _RANKING_SCORES if name in values))[0])
    return -np.inf


def _by_ranking_score(samples: dict[ModelFiles, Sequence[Path]]) -> list[ModelFiles]:
    """Returns the samples, given with their summaries, best first. Those without a score stay in order, at the end."""
    return sorted(samples, key=lambda sample: -_ranking_score(samples[sample]))


def _chai(folder: Path) -> Iterator[PredictionJob]:
    """Its server adds a rank to the names, or gives that alone."""
    matches = _matches(folder, rf"pred\.(?P<tag>(model_idx_\d+\.?)?(rank_(?P<rank>\d+))?){_STRUCTURE}")
    samples: dict[ModelFiles, Sequence[Path]] = {}
    for match in sorted(matches, key=lambda match: int(match["rank"] or 0)):
        model = ModelFiles(folder / match[0], _existing(folder / f"pae.{match['tag']}.npy"))
        samples[model] = [] if match["rank"] else [folder / f"scores.{match['tag']}.{kind}" for kind in ("npz", "json")]
    if samples:
        yield PredictionJob(folder.absolute().name, _by_ranking_score(samples), [])


def _protenix_and_openfold(folder: Path) -> Iterator[PredictionJob]:
    """Both keep a folder of samples for each seed."""
    pattern = rf"(?P<job>.+?)(?P<seed>_seed_\d+)?(?P<sample>_sample_\d+)(_model)?{_STRUCTURE}"
    jobs: dict[str, dict[ModelFiles, Sequence[Path]]] = {}
    for place in (folder, *sorted(folder.glob("seed_*/")), *sorted(folder.glob("seed_*/predictions/"))):
        for match in _matches(place, pattern):
            run = match["job"] + (match["seed"] or "")
            sample = match["sample"]
            summaries = _existing(
                place / f"{run}_summary_confidence{sample}.json", place / f"{run}{sample}_confidences_aggregated.json"
            )
            details = _existing(place / f"{run}_full_data{sample}.json", place / f"{run}{sample}_confidences.json")
            if summaries:
                jobs.setdefault(match["job"], {})[ModelFiles(place / match[0], details)] = summaries
    for job, samples in jobs.items():
        searches = [search for search in sorted(folder.glob("msa/*/")) if search.is_dir() and alignment_parts(search)]
        yield PredictionJob(job, _by_ranking_score(samples), searches)


def _ranked_by_name(folder: Path) -> Iterator[PredictionJob]:
    """Any other program's models that have their rank in their names."""
    name = r"(?P<job>.*?)[_.-]?(?<![A-Za-z])rank(ed)?[_-]?(?P<rank>\d+)"
    for job, ranked in _ranked(_matches(folder, rf"{name}(?!\d).*{_STRUCTURE}")).items():
        if len(ranked) > 1:
            models = [ModelFiles(folder / match[0], ()) for match in ranked]
            yield PredictionJob(job or folder.absolute().name, models, [])


def _sample_folders(folder: Path) -> list[Path]:
    """Returns AlphaFold 3's sample folders, best first: by its table, or else by their own summaries."""
    for table in folder.glob("*ranking_scores.csv"):
        with suppress(ValueError, LookupError, TypeError):
            rows = sorted(csv.DictReader(read_lines(table, 16)), key=lambda row: -float(row["ranking_score"]))
            return [folder / f"seed-{int(row['seed'])}_sample-{int(row['sample'])}" for row in rows]
    samples = sorted(folder.glob("seed-*_sample-*"))
    return sorted(samples, key=lambda each: -_ranking_score(sorted(each.glob("*summary_confidences.json"))))


def _alphafold3(folder: Path) -> Iterator[PredictionJob]:
    """The model at the top of the folder is a copy of the best sample."""
    best = [folder / match[0] for match in _matches(folder, rf".+_model{_STRUCTURE}")]
    samples = [sorted(sample.glob("*model.cif*")) for sample in _sample_folders(folder)]
    if not samples and not any(folder.glob("*_confidences.json*")):
        return
    files = [*(samples[0][:1] or best if samples else best), *(found[0] for found in samples[1:] if found)]
    models = [
        ModelFiles(file, _existing(file.with_name(re.sub(rf"model{_STRUCTURE}$", "confidences.json", file.name))))
        for file in files
    ]
    if models:
        yield PredictionJob(folder.absolute().name, models, sorted(folder.glob("*_data.json*")), spare_models=best)


def _server_and_boltz(folder: Path) -> Iterator[PredictionJob]:
    """Both name their models alike, and differ in the files beside them."""
    for job, matches in _ranked(_matches(folder, rf"(?P<job>.+)_model_(?P<rank>\d+){_STRUCTURE}")).items():
        models = []
        for match in matches:
            model = f"{job}_model_{match['rank']}"
            names = f"{job}_full_data_{match['rank']}.json", f"pae_{model}.npz", f"plddt_{model}.npz"
            models.append(ModelFiles(folder / match[0], _existing(*(folder / name for name in names))))
        summaries = f"{escape(job)}_summary_confidences_*.json", f"confidence_{escape(job)}_model_*.json"
        if any(model.confidences for model in models) or any(any(folder.glob(pattern)) for pattern in summaries):
            alignments = [
                *folder.glob(f"msas/{escape(job)}_unpaired_msa_*.a3m"),
                *(folder.absolute().parent.parent / "msa").glob(f"{escape(job)}_[0-9]*.csv"),
            ]
            pairing_searches = sorted(folder.glob(f"msas/{escape(job)}_paired_msa_*.a3m"))
            yield PredictionJob(job, models, sorted(alignments), pairing_searches)


def _alphafold_database(folder: Path) -> Iterator[PredictionJob]:
    """Of several versions of an entry, the newest is taken."""
    for job, (*_, match) in _ranked(_matches(folder, rf"(?P<job>AF-.+)-model_v(?P<rank>\d+){_STRUCTURE}")).items():
        errors = _existing(folder / f"{job}-predicted_aligned_error_v{match['rank']}.json")
        alignments = _existing(folder / f"{job}-msa_v{match['rank']}.a3m")
        yield PredictionJob(job, [ModelFiles(folder / match[0], errors)], list(alignments))


def _jobs_in(folder: Path) -> list[PredictionJob]:
    named = _colabfold, _alphafold2, _chai, _protenix_and_openfold, _alphafold3, _server_and_boltz, _alphafold_database
    for layout in (*named, _ranked_by_name):
        if jobs := list(layout(folder)):
            return jobs
    return []


def find_jobs(folder: Path) -> list[PredictionJob]:
    """Returns the predictions in a folder; or if it has none, those in its folders. No structure is read."""
    for pattern in ("", "predictions/*/", "*/"):
        jobs = []
        for place in sorted(filter(Path.is_dir, folder.glob(pattern))) if pattern else [folder]:
            with suppress(PermissionError):
                jobs += _jobs_in(place)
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
