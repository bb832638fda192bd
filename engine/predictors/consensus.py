"""MULTICOM-CLUSTER (section 2.2 of the MULTICOM paper), and the same consensus of any results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap
from contactscope.runtime.errors import InputError, ResourceError
from contactscope.runtime.job import Job

_ENOUGH_ROWS = 50  # from this many, `cluster` is `construct` alone
_TOP_PER_RESIDUE = 5  # each result offers its top 5L


def _rescaled(scores: np.ndarray, length: int) -> np.ndarray:
    """Returns descending scores rescaled so that exactly the top L lie above 0.5. Their order is kept."""
    cutoff = scores[length] if len(scores) > length else 0.0
    top = 0.501 + 0.499 * (scores[:length] - cutoff) / max(1 - cutoff, 1e-9)
    rest = 0.499 * scores[length:] / max(cutoff, 1e-9)
    return np.concatenate([top, rest]).astype(np.float32)


def _top_pair_keys(result: ContactMap, count: int) -> np.ndarray:
    """Returns a result's best long-range pairs, best first, each as the one integer i * L + j."""
    pairs = result.pairs[result.ranks("long")[:count]]
    return pairs @ [result.length, 1]


def consensus(results: Sequence[ContactMap], name: str) -> ContactMap:
    """Returns the long-range pairs that are in every result's top 5L, ordered by the sum of their ranks.

    Ranks are counted among those common pairs. Ties follow the first result.
    """
    length = results[0].length
    if len(results[0].chain_starts) > 1:
        raise InputError("A consensus is for one chain, and this is a complex. Compare the results on the map instead.")
    top_count = _TOP_PER_RESIDUE * length
    methods = [result.method for result in results]
    top_keys = [_top_pair_keys(result, top_count) for result in results]
    common = reduce(np.intersect1d, top_keys)
    if not len(common):
        raise InputError(f"{' and '.join(methods)} share none of their top long-range contacts.")

    # `common` is sorted, so sorting a result's common keys gives each one's rank in that result.
    ranks = np.array([np.argsort(keys[np.isin(keys, common)]) for keys in top_keys])
    points = top_count - ranks
    total_points = points.sum(0)
    order = np.lexsort((-points[0], -total_points))
    pairs = np.column_stack(np.divmod(common[order], length)).astype(np.int32)
    scores = _rescaled(total_points[order] / (top_count * len(results)), length)
    complete = all(result.complete for result in results)
    return ContactMap(name, length, pairs, scores, complete=complete, parameters={"inputs": methods})


def cluster(alignment: Alignment, parts: Mapping[str, ContactMap], device: object, job: Job) -> ContactMap:
    """Returns `construct`'s result or, for an alignment of under 50 rows, its consensus with `novel`'s."""
    if "construct" not in parts:
        raise ResourceError("cluster needs construct, which failed. Run construct to see why.")
    construct = parts["construct"]
    if alignment.rows >= _ENOUGH_ROWS or "novel" not in parts or not len(construct.ranks("long")):
        return replace(construct, method="cluster", parameters={"inputs": ["construct"]})
    return replace(consensus([construct, parts["novel"]], "cluster"), notes=construct.notes)
