"""Strong pairs that no model of one chain satisfies. They may be contacts between its copies."""

from dataclasses import replace

import numpy as np

from contactscope.model.contact_map import ContactMap
from contactscope.model.geometry import CB
from contactscope.model.structure import Folding

_STRONG = 0.5  # probability
_UNMET_DISTANCE = 12.0  # ångströms, in every model
_FEWEST_TO_MENTION = 3


def oligomer_candidates(folding: Folding, contacts: ContactMap) -> np.ndarray:
    """Returns the ranks of the strong pairs that are far apart in every model.

    There are none for a complex, or for poor models, which fail any pair. Of plain scores, the top L/2 are strong.
    """
    if folding.parameters.get("poor") or len(contacts.chain_starts) > 1:
        return np.zeros(0, int)
    ranks = contacts.ranks("all")
    ranks = ranks[contacts.scores[ranks] >= _STRONG] if contacts.calibrated else ranks[: contacts.length // 2]
    points = np.stack([model.on_sequence(contacts.length)[:, CB] for model in folding.models])
    i, j = contacts.pairs[ranks].T
    return ranks[np.linalg.norm(points[:, i] - points[:, j], axis=-1).min(0) > _UNMET_DISTANCE]


def with_oligomer_candidates(folding: Folding, contacts: ContactMap) -> Folding:
    """Returns the models with the candidates in their parameters, counted from 1, and a note if there are several."""
    pairs = contacts.pairs[oligomer_candidates(folding, contacts)].tolist()
    folding = replace(
        folding, parameters=folding.parameters | {"oligomer_candidates": [[i + 1, j + 1] for i, j in pairs]}
    )
    if len(pairs) < _FEWEST_TO_MENTION or not contacts.calibrated:
        return folding
    note = (
        f"No model satisfies {len(pairs)} strong pairs. They may be contacts between copies of the chain, or of "
        "another conformation."
    )
    return replace(folding, notes=(*folding.notes, note))
