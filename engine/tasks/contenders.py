"""What a user gives `compare`: batches, projects, proteins in memory, and folders of other programs' files."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from contactscope.formats.kinds import Kind, kind_of
from contactscope.inputs.method_folders import is_one_programs, method_files
from contactscope.inputs.native_folder import NativeFolder
from contactscope.inputs.target_names import TargetNames, plain_name, visible_children
from contactscope.model.contact_choices import Choices
from contactscope.model.names import UniqueNames
from contactscope.model.record import Record
from contactscope.model.scorecard import Origin
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.storage.opening import open_stored, protein_folders
from contactscope.tasks.paths import AnyPath, as_path

Results = AnyPath | Iterable[Record]
Predictions = Results | Mapping[str, Results]
"""A dictionary gives each its name."""
Proteins = dict[tuple[str, str], Record]
"""Those that are in memory, by their `Origin.saved` and their id."""
IN_MEMORY = "in memory"
"""In place of the path of a saved protein."""
_WHOLE_NUMBERS = ("offset", "model")


class Given(NamedTuple):
    """One thing to compare, as the user gave it."""

    results: Path | list[Record]
    name: str = ""


@dataclass
class Contender:
    """A folder, a project or a list of proteins. It may hold several methods."""

    name: str
    is_named: bool = False
    """Whether the user chose the name."""
    origins: dict[str, dict[str, Origin]] = field(default_factory=dict)
    """By target, and then by label. A saved protein has one, which stands for all its methods."""
    proteins: Proteins = field(default_factory=dict)
    unnamed: dict[str, str] = field(default_factory=dict)
    """The path of whatever is named after no target, by its name."""
    sequences: dict[str, Path] = field(default_factory=dict)
    """As in `MethodFiles`."""


def as_given(predictions: Iterable[Predictions]) -> list[Given]:
    """Returns the arguments in one form."""
    given = []
    for argument in predictions:
        for name, results in argument.items() if isinstance(argument, Mapping) else [("", argument)]:
            if isinstance(results, str | PathLike):
                given.append(Given(as_path(results).absolute(), name))
            else:
                given.append(Given([results] if isinstance(results, Record) else list(results), name))
    return given


def saved_contender(given: Given, job: Job) -> Contender | None:
    """Returns our own results, with the proteins' ids as their targets; or None for a folder of other files."""
    results = given.results
    if isinstance(results, list):
        contender = Contender(given.name or "project", bool(given.name))
        place = IN_MEMORY
        records: Sequence[Record] = results
    else:
        kind = kind_of(results)
        folder = results.parent if results.name == "run.json" else results
        contender = Contender(given.name or plain_name(folder.resolve()), bool(given.name))
        if kind == Kind.RESULT_FOLDER:
            for location in protein_folders(folder):
                name = plain_name(location.resolve())
                contender.origins[name] = {"": Origin(saved=str(location), protein=name)}
            return contender
        if results.is_dir():
            return None
        if kind != Kind.PROJECT:
            raise InputError(f"{results} is one file. Give a folder of files that are named after their targets.")
        place = str(results)
        records = open_stored(results, job).project.records
    for record in records:
        contender.proteins[place, record.target.id] = record
        contender.origins[record.target.id] = {"": Origin(saved=place, protein=record.target.id)}
    return contender


def by_target(saved: Contender, names: TargetNames) -> Contender:
    """Returns the saved proteins under their targets' names. Of several for one target, the plainest name is taken."""
    matched = replace(saved, origins={}, unnamed={})
    for protein in sorted(saved.origins, key=len):
        named = names.find(protein)
        if named and named.target not in matched.origins:
            matched.origins[named.target] = saved.origins[protein]
        else:
            matched.unnamed[protein] = protein
    return matched


def _folder_contender(
    given: Given, folder: Path, names: TargetNames, natives: NativeFolder | None, job: Job
) -> Contender:
    files = method_files(folder, names, natives, job)
    unnamed = {plain_name(path): str(path) for path in files.unnamed}
    name = given.name or plain_name(folder.resolve())
    return Contender(name, bool(given.name), files.origins, unnamed=unnamed, sequences=files.sequences)


def _subfolder_contenders(folder: Path, names: TargetNames, natives: NativeFolder | None, job: Job) -> list[Contender]:
    found = []
    for subfolder in filter(Path.is_dir, visible_children(folder)):
        if natives and subfolder.samefile(natives.path):
            continue
        saved = saved_contender(Given(subfolder), job)
        found.append(
            by_target(saved, names) if saved else _folder_contender(Given(subfolder), subfolder, names, natives, job)
        )
    return [contender for contender in found if contender.origins]


def folder_contenders(given: Given, names: TargetNames, natives: NativeFolder | None, job: Job) -> list[Contender]:
    """Returns the folder's files as one contender; or if none is named after a target, one for each folder in it."""
    folder = given.results
    assert isinstance(folder, Path)
    inner = [] if is_one_programs(folder, names) else _subfolder_contenders(folder, names, natives, job)
    if len(inner) == 1 and given.name:
        return [replace(inner[0], name=given.name, is_named=True)]
    return inner or [_folder_contender(given, folder, names, natives, job)]


def with_distinct_names(contenders: Sequence[Contender]) -> list[Contender]:
    """Returns the contenders, with a number after any name that an earlier one has."""
    names = UniqueNames()
    return [replace(contender, name=names.make(contender.name)) for contender in contenders]


def _parsed_reading(text: str) -> tuple[str, str, int | str]:
    """Returns the folder's name, the field of `Choices` and its value, from "plmc:score-column=6"."""
    before, _, value = text.partition("=")
    name, _, option = before.rpartition(":")
    option = option.replace("-", "_")
    options = [choice.name for choice in fields(Choices)]
    is_number = value.lstrip("+-").isdecimal()
    if not name or option not in options or not value or (option in _WHOLE_NUMBERS and not is_number):
        raise InputError(
            f"“{text}” is not like plmc:offset=1. After the method's name comes one of: {', '.join(options)}.",
            "Give another {reading}.",
        )
    return name, option, int(value) if option in _WHOLE_NUMBERS else value


def with_readings(contenders: Sequence[Contender], readings: Iterable[str]) -> list[Contender]:
    """Returns the contenders, with what the user has said about how to read each one's contact files."""
    choices = {contender.name: Choices() for contender in contenders}
    for name, option, value in map(_parsed_reading, readings):
        if name not in choices:
            raise InputError(
                f"No folder is called “{name}”. They are: {', '.join(choices)}.", "Give another {reading}."
            )
        choices[name] = replace(choices[name], **{option: value})  # type: ignore[arg-type]
    settled = []
    for contender in contenders:
        origins = {
            target: {label: replace(origin, reading=choices[contender.name]) for label, origin in by_label.items()}
            for target, by_label in contender.origins.items()
        }
        settled.append(replace(contender, origins=origins))
    return settled


def method_names(contenders: Sequence[Contender], keys: Collection[tuple[int, str]]) -> dict[tuple[int, str], str]:
    """Returns the name of each method, by its contender's index and its label. It is the shortest that is clear."""
    methods_of = Counter(index for index, _ in keys)
    uses = Counter(label or contenders[index].name for index, label in keys)
    unique = UniqueNames()
    names = {}
    for index, label in sorted(keys, key=lambda key: key[0]):
        contender = contenders[index]
        if label and uses[label] == 1 and not contender.is_named:
            wanted = label
        else:
            wanted = f"{contender.name} {label}".strip() if methods_of[index] > 1 else contender.name
        names[index, label] = unique.make(wanted)
    return names
