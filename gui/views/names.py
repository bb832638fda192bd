"""Short titles for structures, whose files' names can be far too long for a list."""

from collections.abc import Iterable
from itertools import takewhile

from contactscope.model.structure import Structure
from contactscope.reports.analysis import Analysis

_LONGEST = 22  # characters


def short_titles(structures: Iterable[Structure]) -> dict[Structure, str]:
    """Returns a title for each structure. Long names lose the beginning that they share."""
    names = {structure: structure.name for structure in structures}
    long_names = [name for name in names.values() if len(name) > _LONGEST]
    agreeing = takewhile(lambda letters: len(set(letters)) == 1, zip(*long_names, strict=False))
    shared = "".join(letters[0] for letters in agreeing) if len(long_names) > 1 else ""
    start = max(shared.rfind("_", 0, shared.rfind("_")), shared.rfind("/")) + 1  # keeps a word, such as "rank"

    def title(name: str) -> str:
        if len(name) <= _LONGEST:
            return name
        return name[start : start + _LONGEST - 1] + ("…" if len(name) - start >= _LONGEST else "")

    return {structure: title(name) for structure, name in names.items()}


def structure_titles(analysis: Analysis) -> dict[Structure, str]:
    """Returns `short_titles` for all of a protein's structures, its own models among them."""
    return short_titles(mapped.structure for mapped in analysis.structures.values())


def titles_by_key(analysis: Analysis) -> dict[str, str]:
    """Returns `structure_titles` by the keys that the display uses."""
    titles = structure_titles(analysis)
    return {key: titles[structure.structure] for key, structure in analysis.structures.items()}
