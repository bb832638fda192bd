"""MULTICOM-CLUSTER (section 2.2 of the MULTICOM paper), and the same consensus of any results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from engine.model.alignment import Alignment
from engine.model.contact_map import ContactMap
from engine.runtime.errors import InputError, ResourceError
from engine.runtime.job import Job

_ENOUGH_ROWS = 50


def _scaled(scores: np.ndarray, length: int) -> np.ndarray:
    """Keeps the order of descending scores, and puts exactly the top L above 0.5."""
    cut = scores[length] if len(scores) > length else 0.0
    top = 0.501 + 0.499 * (scores[:length] - cut) / max(1 - cut, 1e-9)
    return np.concatenate([top, 0.499 * scores[length:] / max(cut, 1e-9)]).astype(np.float32)


def consensus(results: Sequence[ContactMap], name: str) -> ContactMap:
    """The long-range pairs in every result's top 5L, by the sum of their ranks among those. Ties follow the first."""
    length = results[0].length
    lists = [each.pairs[each.ranks("long")[: 5 * length]] @ [length, 1] for each in results]
    common = reduce(np.intersect1d, lists)
    if not len(common):
        raise InputError(
            f"{' and '.join(each.method for each in results)} share none of their top long-range contacts."
        )
    ranks = np.array([5 * length - np.argsort(keys[np.isin(keys, common)]) for keys in lists])
    order = np.lexsort((-ranks[0], -ranks.sum(0)))
    pairs = np.column_stack(np.divmod(common[order], length)).astype(np.int32)
    scores = _scaled(ranks.sum(0)[order] / (5 * length * len(results)), length)
    parameters = {"inputs": [each.method for each in results]}
    return ContactMap(
        name, length, pairs, scores, complete=all(each.complete for each in results), parameters=parameters
    )


def cluster(alignment: Alignment, parts: Mapping[str, ContactMap], device: object, job: Job) -> ContactMap:
    if "construct" not in parts:
        raise ResourceError("cluster needs construct, which failed. Run construct to see why.")
    construct = parts["construct"]
    if alignment.rows >= _ENOUGH_ROWS or "novel" not in parts or not len(construct.ranks("long")):
        return replace(construct, method="cluster", parameters={"inputs": ["construct"]})
    return replace(consensus([construct, parts["novel"]], "cluster"), notes=construct.notes)
