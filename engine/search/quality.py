"""Depth can mislead (section 3.4 of the MULTICOM paper): this finds the regions that an alignment leaves thin."""

import numpy as np

from engine.model.alignment import Alignment
from engine.model.target import format_residues, runs

_DEEP_ROWS = 50
_THIN_SHARE = 0.25
_SHORTEST_REGION = 15


def coverage_warnings(alignment: Alignment) -> tuple[str, ...]:
    thin = np.zeros(alignment.length, bool)
    for start, stop in runs(alignment.depth < _THIN_SHARE * alignment.rows):
        thin[start:stop] = stop - start >= _SHORTEST_REGION
    if alignment.rows < _DEEP_ROWS or not thin.any():
        return ()
    return (
        f"Residues {format_residues(thin)} are poorly covered: about {np.median(alignment.depth[thin]):,.0f} of the "
        f"{alignment.rows:,} rows reach them. Trust contacts there less, or predict that region on its own.",
    )
