"""A user's table of domains: their targets, their ranges and their groups."""

import csv
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from contactscope.model.scorecard import Subject
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import quoted, read_lines
from contactscope.runtime.job import Job

_COLUMNS = {
    "target": ("target", "target id", "protein"),
    "domain": ("domain", "domain id", "name"),
    "residues": ("residues", "range", "ranges", "scored"),
    "start": ("start", "first", "from"),
    "end": ("end", "last", "to"),
    "group": ("group", "class", "classification", "category", "set"),
    "chain": ("chain",),
}
"""The titles that each column may have."""
_QUOTE_RANGES = 'Put ranges with a comma in quotation marks, as in "5-40,61-90".'
DOMAIN_SUFFIX = re.compile(r"[-_]D\d+$")
"""As in CASP's T0900-D1."""


def _cells(path: Path) -> list[tuple[int, list[str]]]:
    """Returns each line's number and cells, the titles first. The titles' line shows what parts the cells."""
    numbered = [(number, line) for number, line in enumerate(read_lines(path, 16), 1) if line.strip(",;\t ")]
    if not numbered:
        raise InputError(f"{path} is empty. Give a table with the columns target, residues and group.")
    separator = next((mark for mark in "\t;," if mark in numbered[0][1]), "")

    def split(line: str) -> list[str]:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if separator else line.split()
        return [cell.strip() for cell in cells]

    try:
        return [(number, split(line)) for number, line in numbered]
    except csv.Error as error:
        raise InputError(f"{path} is no table: {error}. Save it as CSV.") from error


def _places(titles: list[str], path: Path, job: Job) -> dict[str, int]:
    """Returns where each of `_COLUMNS` is, if the table has it."""
    plain = [title.lstrip("# ").lower().replace("_", " ") for title in titles]
    places = {}
    for column, names in _COLUMNS.items():
        if found := [name for name in names if name in plain]:
            places[column] = plain.index(found[0])
    if not places.keys() & {"target", "domain"}:
        raise InputError(
            f"{path} has no column “target”: its first line is {quoted(' '.join(titles))}. Give its columns the titles "
            "target, domain, residues and group. All but the first may be absent."
        )
    if ("start" in places) != ("end" in places):
        raise InputError(f"{path} has only one of the columns “start” and “end”. Give both, or one column “residues”.")
    unused = [quoted(title) for place, title in enumerate(titles) if title and place not in places.values()]
    if unused and not places.keys() & {"residues", "start"}:
        job.on_note(f"{path.name} has no column “residues”, so whole chains are scored. Not used: {', '.join(unused)}.")
    return places


def _subject(values: dict[str, str]) -> Subject:
    """A domain that has only a number is named as in CASP."""
    ends = values.get("start"), values.get("end")
    residues = values.get("residues") or ("{}-{}".format(*ends) if any(ends) else "")
    domain = values.get("domain", "")
    target = values.get("target") or DOMAIN_SUFFIX.sub("", domain)
    if re.fullmatch(r"[Dd]?\d+", domain) and domain != target:
        domain = f"{target}-D{domain.lstrip('Dd')}"
    return Subject(domain, target, re.sub(r"\s*;\s*", ",", residues), values.get("group", ""), values.get("chain", ""))


def _named(subjects: list[Subject]) -> list[Subject]:
    """Returns the subjects with names. Lines with the same domain's name are its several stretches."""
    line_counts = Counter(subject.target_name for subject in subjects)
    merged: dict[tuple[str, str], Subject] = {}
    for subject in subjects:
        is_one_of_several = line_counts[subject.target_name] > 1
        own_name = f"{subject.target_name} {subject.residues}" if is_one_of_several else subject.target_name
        name = subject.name or own_name.strip()
        earlier = merged.get((subject.target_name, name))
        residues = f"{earlier.residues},{subject.residues}".strip(",") if earlier else subject.residues
        merged[subject.target_name, name] = replace(earlier or subject, name=name, residues=residues)
    return list(merged.values())


def read_domain_table(path: Path, job: Job) -> list[Subject]:
    """Returns a subject for each domain, in the table's order. Its ranges are checked once the sequence is known."""
    (_, titles), *lines = _cells(path)
    places = _places(titles, path, job)
    subjects = []
    for number, cells in lines:
        if cells[0].startswith("#"):
            continue
        if any(cells[len(titles) :]):
            raise InputError(f"{path}, line {number} has more cells than there are titles. {_QUOTE_RANGES}")
        subject = _subject({column: cells[place] for column, place in places.items() if place < len(cells)})
        if not subject.target_name:
            raise InputError(f"{path}, line {number} names no target. Give one on every line.")
        if re.fullmatch(r"\d+-\d+", subject.group):
            raise InputError(f"{path}, line {number} has the group “{subject.group}”. {_QUOTE_RANGES}")
        subjects.append(subject)
    if not subjects:
        raise InputError(f"{path} has titles, but no domains. Give one on each line.")
    return _named(subjects)
