"""Finds another program's contacts and models in a folder, by the targets that they are named after."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from contactscope.formats.kinds import Kind, kind_of
from contactscope.formats.structures.model_folders import find_jobs
from contactscope.inputs.native_folder import NativeFolder
from contactscope.inputs.target_names import Named, TargetNames, plain_name, visible_children
from contactscope.model.scorecard import Origin
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job

_FIELDS = {Kind.CONTACTS: "contacts", Kind.STRUCTURE: "model"}
"""The field of `Origin` for each kind of file."""


class _File(NamedTuple):
    path: Path
    named: Named
    kind: Kind


@dataclass
class MethodFiles:
    """What one folder holds."""

    origins: dict[str, dict[str, Origin]] = field(default_factory=dict)
    """By target, and then by label. The label is empty unless the folder holds several methods."""
    unnamed: list[Path] = field(default_factory=list)
    """Contacts and models whose names are no target's."""
    sequences: dict[str, Path] = field(default_factory=dict)
    """By target, any file of sequences that is named after it."""


def _kind(file: Path) -> Kind:
    try:
        return kind_of(file)
    except InputError:
        return Kind.OTHER


def _named_files(folder: Path, names: TargetNames) -> Iterator[tuple[Path, Named | None]]:
    """Yields the folder's files, and those up to two levels within each target's own folder."""
    for child in visible_children(folder):
        named = names.find(plain_name(child))
        if child.is_file():
            yield child, named
        elif named and child.is_dir():
            for inner in visible_children(child):
                for file in visible_children(inner) if inner.is_dir() else [inner]:
                    own = names.find(plain_name(file))
                    label = own.label if own and own.target == named.target else plain_name(file)
                    if file.is_file():
                        yield file, Named(named.target, f"{named.label} {label}".strip())


def _with_damaged(files: list[_File]) -> list[_File]:
    """Returns the contacts and models; and files that are named like them, so that reading can say what is wrong."""
    usable = [file for file in files if file.kind in _FIELDS]
    kind_by_naming = {(file.named.label, file.path.suffix): file.kind for file in usable}
    filled = {(file.named, file.kind) for file in usable}
    for file in files:
        kind = kind_by_naming.get((file.named.label, file.path.suffix))
        if kind and file.kind not in _FIELDS and (file.named, kind) not in filled:
            usable.append(file._replace(kind=kind))
    return usable


def _holds_several_methods(files: list[_File]) -> bool:
    """Returns whether half of the targets have two files of one kind. A stray copy does not make a method."""
    counts = Counter((file.named.target, file.kind) for file in files)
    doubled = {target for (target, _), count in counts.items() if count > 1}
    return bool(doubled) and 2 * len(doubled) >= len({file.named.target for file in files})


def _one_of_each(files: list[_File], job: Job) -> list[_File]:
    """Returns each target's file of each kind, without a label. Of several, the one named like most is taken."""
    namings = Counter((file.named.label, file.path.suffix) for file in files)
    taken: dict[tuple[str, Kind], _File] = {}
    for file in sorted(files, key=lambda file: (-namings[file.named.label, file.path.suffix], len(file.path.name))):
        first = taken.setdefault((file.named.target, file.kind), file)
        if first is not file:
            job.on_note(f"In {file.path.parent.name}, {first.path.name} was taken, and not {file.path.name}.")
    return [file._replace(named=Named(file.named.target, "")) for file in taken.values()]


def _labelled(files: list[_File], job: Job) -> list[_File]:
    """Returns the files with the labels that tell their methods apart."""
    if not _holds_several_methods(files):
        return _one_of_each(files, job)
    if len({(file.named, file.kind) for file in files}) == len(files):
        return files
    with_suffixes = []
    for file in files:
        label = f"{file.named.label} {file.path.suffix.lstrip('.')}".strip()
        with_suffixes.append(file._replace(named=Named(file.named.target, label)))
    return with_suffixes


def method_files(folder: Path, names: TargetNames, natives: NativeFolder | None, job: Job) -> MethodFiles:
    """Returns each target's files. Of a structure predictor's output, the best model is taken.

    Native structures that lie among the predictions are passed over.
    """
    found = MethodFiles()
    files = []
    for prediction in find_jobs(folder):
        best = prediction.models[0].structure
        if not (named := names.find(prediction.name)):
            found.unnamed.append(best)
        else:
            files.append(_File(best, named, Kind.STRUCTURE))
    predicted = {file.named.target for file in files}
    has_predictions = bool(files or found.unnamed)
    for path, named in _named_files(folder, names):
        job.check()
        if named and named.target not in predicted and not (natives and natives.holds(path, named.target)):
            files.append(_File(path, named, _kind(path)))
        elif not named and not has_predictions and _kind(path) in _FIELDS:
            found.unnamed.append(path)
    found.sequences = {file.named.target: file.path for file in files if file.kind == Kind.SEQUENCES}
    for path, (target, label), kind in _labelled(_with_damaged(files), job):
        by_label = found.origins.setdefault(target, {})
        by_label[label] = replace(by_label.get(label, Origin()), **{_FIELDS[kind]: str(path)})  # type: ignore[arg-type]
    return found


def is_one_programs(folder: Path, names: TargetNames) -> bool:
    """Returns whether anything in the folder is named after a target, directly or where Boltz keeps its models."""
    boltz = folder / "predictions"
    places = [folder, boltz] if boltz.is_dir() and find_jobs(boltz) else [folder]
    return any(names.find(plain_name(child)) for place in places for child in visible_children(place))


def files_of_kind(folder: Path, kinds: Collection[Kind], names: TargetNames) -> dict[str, Path]:
    """Returns each target's first file of one of these kinds."""
    files: dict[str, Path] = {}
    for path, named in _named_files(folder, names):
        if named and named.target not in files and _kind(path) in kinds:
            files[named.target] = path
    return files
