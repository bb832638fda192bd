"""The benchmark's targets, and cached predictions for them."""

import csv
import hashlib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from engine.evaluation.contacts import Judge
from engine.evaluation.mapping import map_structure
from engine.formats.archive import read_archive, write_archive
from engine.formats.fasta import read_one_sequence
from engine.formats.structures import read_structure
from engine.model.contact_map import ContactMap
from engine.model.project import Record, SearchSettings, Settings
from engine.model.target import Target, parse_residues
from engine.pipeline.homologs import HomologFinder
from engine.pipeline.methods import METHODS
from engine.pipeline.predict import Predictor
from engine.predictors.weights import WEIGHTS
from engine.runtime.job import Job
from lab.chains import CACHE, DATA


@cache
def version(method: str) -> str:
    """Changes with the weights that a method depends on. After a change to the code, delete the cache."""
    own = b"".join(file.read_bytes() for file in sorted(WEIGHTS.glob(f"{method}*.safetensors")))
    return hashlib.sha256(own + "".join(map(version, METHODS[method].uses)).encode()).hexdigest()[:8]


@dataclass
class Case:
    set: str
    name: str
    chain: str
    scored: str

    @property
    def folder(self) -> Path:
        return DATA / "bench" / self.set / self.name

    @cached_property
    def target(self) -> Target:
        return read_one_sequence(self.folder / "target.fasta")

    @cached_property
    def judge(self) -> Judge:
        native = map_structure(read_structure(self.folder / "native.pdb.gz"), self.target.sequence, self.chain or None)
        return Judge(native, parse_residues(self.scored, len(self.target)))

    @cached_property
    def record(self) -> Record:
        settings = Settings(SearchSettings(alignment=str(self.folder / "alignment.aln.gz")))
        return HomologFinder(settings).align(Record(self.target), Job())

    def _file(self, method: str) -> Path:
        """Domains of one protein share their prediction."""
        return CACHE / "benchmark" / self.set / f"{self.name.split('-')[0]}.{method}.{version(method)}.zip"

    def prediction(self, method: str, compute: bool = True) -> ContactMap | None:
        """None if the method fails here, or if it is not cached and may not be computed."""
        file = self._file(method)
        if file.exists():
            return read_archive(file, ContactMap)
        if not compute:
            return None
        parts = {name: each for name in METHODS[method].uses if (each := self.prediction(name))}
        result = Predictor(
            Record(self.target, homologs=self.record.homologs, contacts=parts), Settings(), Job()
        ).result(method)
        if result:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_archive(file, result)
        return result


def table(name: str) -> list[dict[str, str]]:
    with open(DATA / "bench" / name, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def cases(set_name: str, every: int = 1) -> list[Case]:
    rows = [row for row in table("targets.tsv") if row["set"] == set_name]
    return [Case(set_name, row["target"], row["chain"], row["scored"]) for row in rows[::every]]


def case(set_name: str, name: str) -> Case:
    return next(each for each in cases(set_name) if each.name == name)


def print_row(*cells: object) -> None:
    texts = [f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(texts[0].ljust(40) + "".join(text.rjust(10) for text in texts[1:]), flush=True)
