"""The folders in which AlphaFold 2, ColabFold and Protenix keep one query's searches of several databases."""

import re
from pathlib import Path

from contactscope.runtime.files import MAYBE_PACKED

_SEARCH_RESULT = re.compile(rf"(?!pdb_hits|hmm_output|hmmsearch).*\.(a3m|sto){MAYBE_PACKED}")
_DATABASE_NAME = re.compile(r".*_hits\.|uniref\.a3m|bfd\.mgnify|non_pairing\.")
_FOR_PAIRING = re.compile(r"uniprot_hits\.|(.*[_.-])?(?<!non_)pair(ed|ing)?(_msa.*)?\.a3m")


def is_pairing_search(file: Path) -> bool:
    """Returns whether a file is named as these programs name the search whose hits they pair between chains."""
    return bool(_FOR_PAIRING.match(file.name))


def alignment_parts(path: Path, for_complex: bool = False) -> list[Path]:
    """Returns the path itself; or for a folder of searches, the files that are merged into one alignment."""
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.iterdir() if _SEARCH_RESULT.fullmatch(file.name))
    return [file for file in files if for_complex or not is_pairing_search(file)]


def is_search_folder(path: Path) -> bool:
    """Returns whether a folder holds one query's searches."""
    parts = alignment_parts(path) if path.is_dir() else []
    return bool(parts) and all(_DATABASE_NAME.match(file.name) for file in parts)
