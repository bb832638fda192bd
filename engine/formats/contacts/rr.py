"""Writes predictions: CASP RR in its three forms, and CCMpred's matrix."""

import re
import textwrap

import numpy as np

from contactscope import __version__
from contactscope.model import distogram
from contactscope.model.contact_map import ASSUMED_OFFSET, ContactMap
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError

MAX_RR_ROWS = 50_000
AUTHOR = "AUTHOR ContactScope"
IMPORTED = "REMARK The residue numbers are as another program wrote them"
UNFINISHED = "REMARK Best result at the time limit"
CHAIN_REMARK = re.compile(r"REMARK Chain (\w) begins at residue (\d{1,4})")
_FEWEST_BETWEEN_CHAINS = 500
_RMODE_2_BINS = np.digitize(distogram.CENTRES, np.arange(4, 21, 2))


def _listed(contacts: ContactMap) -> np.ndarray:
    """Returns the best pairs that fit the file, among them 2L long-range ones and some between each two chains."""
    between_chains = [ranks[:_FEWEST_BETWEEN_CHAINS] for ranks in contacts.interface_ranks.values()]
    assured = np.concatenate([contacts.ranks("long")[: 2 * contacts.length], *between_chains])
    others = np.setdiff1d(np.arange(min(len(contacts.pairs), MAX_RR_ROWS)), assured)
    return np.sort(np.concatenate([assured, others[: MAX_RR_ROWS - len(assured)]]))


def _distance_rows(contacts: ContactMap, pairs: np.ndarray) -> list[str]:
    """RMODE 2, rounded so that the printed bins sum to 1 exactly and p0 is the sum of the first three."""
    if contacts.distogram is None:
        remedy = "Predict it again with {overwrite:True}" if contacts.abridged else "Give a result folder or a project"
        raise InputError(
            f"RMODE 2 needs predicted distances, which {contacts.method} lacks.", f"{remedy}: fusion stores them."
        )
    fine = contacts.distogram.probabilities[pairs[:, 0], pairs[:, 1]].astype(float)
    cumulative = (fine @ np.eye(10)[_RMODE_2_BINS]).cumsum(1)
    cumulative = np.rint(cumulative / cumulative[:, -1:] * 1e6)
    cumulative[:, 2] = np.minimum.accumulate(cumulative[:, 2])  # half precision must not reorder the rows
    cumulative[:, :2] = np.minimum(cumulative[:, :2], cumulative[:, 2:3])
    table = np.column_stack([cumulative[:, 2], np.diff(cumulative, prepend=0)]) / 1e6
    return [" ".join(f"{value:.6f}" for value in row) for row in table.tolist()]


def format_rr(contacts: ContactMap, target: Target, mode: int | None = None) -> str:
    """Classic RR, or CASP14's RMODE 1 or 2."""
    listed = _listed(contacts)
    if mode is not None:  # only the classic form can say that a pair lies apart
        listed = listed[contacts.is_contact[listed]]
    pairs = contacts.pairs[listed]
    confidence = contacts.confidence[listed].tolist()
    header = ["PFRMAT RR", f"TARGET {target.id}", AUTHOR]
    header += [] if contacts.complete else [UNFINISHED]
    if target.is_complex:
        for chain, start in zip(target.chains, target.chain_starts, strict=True):
            header.append(f"REMARK Chain {chain.name} begins at residue {start + 1}")
    header += [IMPORTED] if ASSUMED_OFFSET in contacts.parameters else []
    version = contacts.fingerprint.versions.get("contactscope", __version__)
    header += [f"METHOD {contacts.method}, ContactScope {version}"]
    if mode is None:
        header += ["MODEL 1", *textwrap.wrap(target.sequence, 50)]
        lower = [0] * len(listed) if contacts.lower_bounds is None else contacts.lower_bounds[listed].tolist()
        upper = [8] * len(listed) if contacts.upper_bounds is None else contacts.upper_bounds[listed].tolist()
        values = [f"{low:g} {high:g} {value:.6f}" for low, high, value in zip(lower, upper, confidence, strict=True)]
    else:
        header += [f"RMODE {mode}", "MODEL 1"]
        values = _distance_rows(contacts, pairs) if mode == 2 else [f"{value:.6f}" for value in confidence]
    rows = [f"{i + 1} {j + 1} {value}" for (i, j), value in zip(pairs.tolist(), values, strict=True)]
    return "\n".join([*header, *rows, "END", ""])


def format_matrix(contacts: ContactMap) -> str:
    """CCMpred's form. Pairs with no score get the lowest, so that they rank last."""
    lowest = contacts.scores.min(initial=0)
    matrix = contacts.matrix() + lowest * (1 - contacts.matrix(np.ones(len(contacts.pairs))))
    return "".join("\t".join(f"{value:.7e}" for value in row) + "\n" for row in matrix.tolist())
