"""Finds the regions that an alignment covers thinly, which its depth hides (section 3.4 of the MULTICOM paper)."""

import numpy as np

from contactscope.model.alignment import Alignment
from contactscope.model.target import format_residues, runs

_MIN_ROWS = 50  # a shallower alignment is thin everywhere
_THIN_SHARE = 0.25  # of the rows
_SHORTEST_REGION = 15  # residues


def coverage_warnings(alignment: Alignment) -> tuple[str, ...]:
    """Returns one warning that names the poorly covered regions, or none if there are none."""
    thin = np.zeros(alignment.length, bool)
    for start, stop in runs(alignment.depth < _THIN_SHARE * alignment.rows):
        thin[start:stop] = stop - start >= _SHORTEST_REGION
    if alignment.rows < _MIN_ROWS or not thin.any():
        return ()
    return (
        f"Residues {format_residues(thin)} are poorly covered: about {np.median(alignment.depth[thin]):,.0f} of the "
        f"{alignment.rows:,} rows reach them. Trust contacts there less, or predict that region on its own.",
    )
