"""A user's own values for each residue."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Track:
    """Numbers, or classes such as "active site"."""

    name: str
    values: np.ndarray
    """(L,) floats. NaN where the residue has none."""
    classes: tuple[str, ...] = ()
    """If there are any, each value is the index of one."""

    def text_at(self, position: int) -> str:
        """Returns a residue's value in words, or nothing if it has none."""
        value = self.values[position]
        return "" if np.isnan(value) else self.classes[int(value)] if self.classes else f"{value:.4g}"
