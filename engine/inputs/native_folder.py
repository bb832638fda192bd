"""A folder of native structures, each named after its target or its domain, or in a folder of that name."""

import re
from contextlib import suppress
from pathlib import Path

from contactscope.formats.domain_table import DOMAIN_SUFFIX
from contactscope.formats.kinds import Kind, kind_of
from contactscope.inputs.target_names import TargetNames, pdb_chain, plain_name, visible_children
from contactscope.model.scorecard import Subject
from contactscope.runtime.errors import InputError

_AFFIXES = re.compile(r"^pdb(?=\d\w{3}$)|^native[._-]|[._-]native$", re.IGNORECASE)
_FASTA_SUFFIXES = {".fasta", ".fa", ".faa", ".seq"}
_STRUCTURE_SUFFIXES = {".pdb", ".cif", ".ent", ".mmcif"}


def _is_structure(file: Path) -> bool:
    """A damaged file counts by its name, so that reading it can say what is wrong."""
    with suppress(InputError):
        if file.is_file() and kind_of(file) == Kind.STRUCTURE:
            return True
    return file.is_file() and bool(_STRUCTURE_SUFFIXES.intersection(file.suffixes))


def _native_within(folder: Path) -> list[Path]:
    """Returns a target's own folder's only structure, or the one that is called native."""
    structures = list(filter(_is_structure, visible_children(folder)))
    return structures if len(structures) == 1 else [file for file in structures if "native" in file.name.lower()]


class NativeFolder:
    """A file is looked into only when its name is asked for."""

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise InputError(f"{path} is no folder. Give the folder that holds the native structures.")
        self.path = path
        self._resolved = path.resolve()
        self._children: dict[str, list[Path]] = {}
        for child in visible_children(path.absolute()):
            self._children.setdefault(_AFFIXES.sub("", plain_name(child)), []).append(child)
        self._domains: dict[str, list[str]] = {}
        for name in filter(DOMAIN_SUFFIX.search, self._children):
            self._domains.setdefault(DOMAIN_SUFFIX.sub("", name), []).append(name)
        self.names = [*self._domains, *self._children]
        """Those of its targets and their domains."""
        self._known = TargetNames(self._children)

    def file_for(self, *names: str) -> str:
        """Returns the structure for the first name that has one, or nothing. 1abcA may be in 1abc.cif."""
        for name in (*names, *(pdb_chain(name)[0] for name in names)):
            for child in self._children.get(self._known.known(name), ()):
                if found := _native_within(child) if child.is_dir() else [child] if _is_structure(child) else []:
                    return str(found[0])
        return ""

    def sequence_files(self, name: str) -> list[Path]:
        """Returns the FASTA files that lie beside this name's structure."""
        children = self._children.get(self._known.known(name), ())
        files = [file for child in children for file in (visible_children(child) if child.is_dir() else [child])]
        return [file for file in files if _FASTA_SUFFIXES.intersection(file.suffixes)]

    def holds(self, file: Path, name: str) -> bool:
        """Returns whether the file is the native structure for this name."""
        is_within = file.parent.resolve().is_relative_to(self._resolved)
        return is_within and any(subject.native and file.samefile(subject.native) for subject in self.subjects_of(name))

    def subjects_of(self, name: str) -> list[Subject]:
        """Returns what is judged of a target: each domain that has a file of its own, or else the whole."""
        target = DOMAIN_SUFFIX.sub("", name)
        return [Subject(own, target, native=self.file_for(own)) for own in self._domains.get(name, [name])]
