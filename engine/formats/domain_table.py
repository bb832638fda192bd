"""A user's table of domains: their targets, their ranges and their groups."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from contactscope.formats.tables import plain_title, titled_lines
from contactscope.model.scorecard import Subject
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import quoted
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


def _places(titles: list[str], path: Path, job: Job) -> dict[str, int]:
    """Returns where each of `_COLUMNS` is, if the table has it."""
    plain = list(map(plain_title, titles))
    places = {}
    for column, names in _COLUMNS.items():
        if found := [name for name in names if name in plain]:
            places[column] = plain.index(found[0])
    if ("start" in places) != ("end" in places):
        raise InputError(f"{path} has only one of the columns “start” and “end”. Give both, or one column “residues”.")
    unused = [quoted(title) for place, title in enumerate(titles) if title and place not in places.values()]
    if unused and not places.keys() & {"residues", "start"}:
        job.on_note(f"{path.name} has no column “residues”, so whole chains are scored. Not used: {', '.join(unused)}.")
    return places


def _subject(values: dict[str, str]) -> Subject:
    """A domain that has only a number is named as in CASP."""
    ends = [values.get(name, "").removesuffix(".0") for name in ("start", "end")]  # as pandas writes them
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
    if not (table := titled_lines(path, _COLUMNS["target"] + _COLUMNS["domain"])):
        raise InputError(
            f"{path} has no column “target”. Give its columns the titles target, domain, residues and group. All but "
            "the first may be absent."
        )
    (_, titles), *lines = table
    places = _places(titles, path, job)
    subjects = []
    groups: dict[str, str] = {}
    for number, cells in lines:
        if any(cells[len(titles) :]):
            raise InputError(f"{path}, line {number} has more cells than there are titles. {_QUOTE_RANGES}")
        subject = _subject({column: cells[place] for column, place in places.items() if place < len(cells)})
        if not subject.target_name:
            raise InputError(f"{path}, line {number} names no target. Give one on every line.")
        if re.fullmatch(r"\d+-\d+", subject.group):
            raise InputError(f"{path}, line {number} has the group “{subject.group}”. {_QUOTE_RANGES}")
        subjects.append(replace(subject, group=groups.setdefault(subject.group.casefold(), subject.group)))
    if not subjects:
        raise InputError(f"{path} has titles, but no domains. Give one on each line.")
    return _named(subjects)
