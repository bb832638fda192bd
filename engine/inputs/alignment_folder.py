"""Matches the alignments in a folder to proteins."""

from functools import cached_property
from pathlib import Path

from contactscope.formats.alignments.reading import read_queries
from contactscope.formats.alignments.search_folders import is_pairing_search, is_search_folder
from contactscope.formats.kinds import Kind
from contactscope.formats.structures.model_folders import find_jobs
from contactscope.inputs.folder_contents import files_by_kind
from contactscope.model.pairing import first_copies
from contactscope.model.pairwise import are_one_protein
from contactscope.model.target import Target, safe_name
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import stem_of

_SHORTEST_PART = 30  # residues, for a query to be this protein without its tags, or with more domains


def _queries(path: Path) -> list[str]:
    """Returns the file's queries. A damaged file has none, and says what is wrong if it is used by its name."""
    try:
        return [query.sequence.replace(":", "") for query in read_queries(path)]
    except InputError:
        return []


def _own_alignments(folder: Path) -> list[Path]:
    """Returns those in one protein's folder. If one is named as programs do, no other file need be opened."""
    usual = [file for name in ("alignment", folder.name) if (file := folder / f"{name}.a3m").is_file()]
    if usual:
        return usual
    return [
        file for file in files_by_kind(folder).get(Kind.ALIGNMENT, []) if stem_of(file) in ("alignment", folder.name)
    ]


class AlignmentFolder:
    """Alignments named after their proteins, or another program's results, or an earlier batch's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        files = [path] if is_search_folder(path) else files_by_kind(path).get(Kind.ALIGNMENT, [])
        named = [(stem_of(file), file) for file in files]
        for folder in sorted(filter(Path.is_dir, path.iterdir())):
            named += [(folder.name, file) for file in _own_alignments(folder)]
        jobs = find_jobs(path)
        self._alignments = [file for _, file in named] + [alignment for job in jobs for alignment in job.alignments]
        self._pairing_searches = [search for job in jobs for search in job.pairing_searches]
        self._pairing_searches += filter(is_pairing_search, files)
        if not self._alignments:
            raise InputError(f"{path} has no alignments in it. Choose another folder.")
        self._by_name = {safe_name(name).casefold(): file for name, file in reversed(named)}

    @cached_property
    def _by_query(self) -> dict[str, Path]:
        """The largest alignment of each query. One that was made for pairing comes last."""
        found: dict[str, Path] = {}
        for path in sorted(
            set(self._alignments), key=lambda each: (is_pairing_search(each), -each.stat().st_size, each)
        ):
            for query in _queries(path):
                found.setdefault(query, path)
        return found

    def find(self, target: Target) -> list[Path]:
        """Returns the protein's alignment. A complex that has none of its own gets those of its chains."""
        named = self._by_name.get(target.id.casefold())
        if not target.is_complex or named or target.sequence in self._by_query:
            return [self._find_one(target)]
        chains = first_copies(target).values()
        found = []
        refusals = []
        for chain in chains:
            try:
                found.append(self._find_one(chain))
            except InputError as refusal:
                refusals.append(refusal)
        if not found:
            raise refusals[0]
        sequences = {chain.sequence for chain in chains}
        found += [path for path in self._pairing_searches if sequences.intersection(_queries(path))]
        return list(dict.fromkeys(found))

    def _find_one(self, target: Target) -> Path:
        """Returns the alignment that has the protein's id as its name, or else its sequence as the query."""
        named = self._by_name.get(target.id.casefold())
        sequence = target.sequence
        if named and any(are_one_protein(sequence, query) for query in _queries(named)):
            return named
        if found := self._by_query.get(sequence) or named:
            return found
        for query, path in self._by_query.items():
            if len(min(query, sequence, key=len)) >= _SHORTEST_PART and (query in sequence or sequence in query):
                return path
        raise InputError(
            f"{self.path} has no alignment for {target.id}. Name one {target.id}.a3m, or give it that sequence as its "
            "first row."
        )
