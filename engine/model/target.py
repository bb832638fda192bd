"""A protein to predict."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from engine.runtime.errors import InputError

MIN_LENGTH, MAX_LENGTH = 7, 2500
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    id: str
    """Safe as a file name, and in scripts."""
    header: str
    sequence: str

    def __len__(self) -> int:
        return len(self.sequence)


def safe_name(text: str) -> str:
    """Letters and digits of any script, with dots, hyphens and underscores inside."""
    name = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", text))[:60].strip("._-") or "sequence"
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


def parse_residues(text: str, length: int) -> np.ndarray:
    """Positions such as "21-44,172-216", counted from 1, as an (L,) mask. Empty text is the whole sequence."""
    mask = np.full(length, not text.strip())
    for part in filter(str.strip, text.split(",")):
        match = re.fullmatch(r"\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?", part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= length:
            raise InputError(f"“{part.strip()}” is not a range within residues 1-{length}. Write ranges as 5-40,61-90.")
        mask[first - 1 : last] = True
    return mask


def runs(mask: np.ndarray) -> list[tuple[int, int]]:
    """The (start, stop) of each stretch of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def format_residues(mask: np.ndarray) -> str:
    return ",".join(f"{start + 1}-{stop}" for start, stop in runs(mask))
