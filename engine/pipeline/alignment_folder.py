"""Matches the alignments in a folder to proteins."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from engine.formats.alignments import read_queries
from engine.formats.files import stem_of
from engine.formats.kinds import Kind
from engine.formats.model_folders import find_jobs
from engine.model.target import Target, safe_name
from engine.pipeline.inputs import files_by_kind
from engine.runtime.errors import InputError


class AlignmentFolder:
    """Alignments named after their proteins, or another program's results, or an earlier batch's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        files = files_by_kind(path).get(Kind.ALIGNMENT, [])
        files.sort(key=lambda file: ".a3m" not in file.suffixes)  # a search's other forms hold the same rows
        named = [(stem_of(file), file) for file in files]
        named += [(file.parent.name, file) for file in sorted(path.glob("*/alignment.a3m"))]
        self._alignments = [file for _, file in named] + [each for job in find_jobs(path) for each in job.alignments]
        if not self._alignments:
            raise InputError(f"{path} has no alignments in it. Choose another folder.")
        self._by_name = {safe_name(name).casefold(): file for name, file in reversed(named)}

    @cached_property
    def _by_query(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for path in dict.fromkeys(self._alignments):
            with suppress(InputError):  # a damaged file is no protein's, unless it has that protein's name
                for query in read_queries(path):
                    found.setdefault(query.sequence, path)
        return found

    def find(self, target: Target) -> Path:
        """Returns the alignment that has the protein's id as its name, or else its sequence as the query."""
        found = self._by_name.get(target.id.casefold()) or self._by_query.get(target.sequence)
        if found is None:
            raise InputError(
                f"{self.path} has no alignment for {target.id}. Name one {target.id}.a3m, or give it that sequence as "
                "its first row."
            )
        return found
