"""An alignment's depth and diversity."""

from typing import NamedTuple

import numpy as np

from contactscope.model.alignment import Alignment
from contactscope.model.homologs import Homologs
from contactscope.model.scorecard import Depth
from contactscope.model.target import Target
from contactscope.runtime.job import Job


def describe_depths(homologs: Homologs, target: Target) -> list[str]:
    """Returns a line on a complex's paired rows, and one on each chain's own. The query counts as a paired row."""
    alignment = homologs.alignment
    if target.is_complex and len(set(alignment.first_copies)) == 1:
        return [
            f"{len(target.chains)} copies of one chain: {alignment.rows:,} rows, M_eff {homologs.chain_m_effs[0]:,.0f}"
        ]
    paired = alignment.has_chain[alignment.paired_rows].sum(0)
    lines = [f"Paired rows: {len(alignment.paired_rows):,}, M_eff {homologs.m_eff:,.0f}"]
    for chain, own, rows, m_eff in zip(
        target.chains, paired, alignment.has_chain.sum(0), homologs.chain_m_effs, strict=False
    ):
        lines.append(f"Chain {chain.name}: {own:,} paired and {rows - own:,} unpaired rows, M_eff {m_eff:,.0f}")
    return lines


class Diversity(NamedTuple):
    """The M_eff of some of an alignment's columns."""

    gaps_match: float
    gaps_differ: float


def diversity(alignment: Alignment, residues: np.ndarray, job: Job) -> Diversity:
    """Returns the M_eff of the columns in an (L,) mask, with a gap matching a gap and not."""
    from contactscope.coevolution.weights import effective_rows  # loads numba

    domain = alignment.columns(residues)
    return Diversity(effective_rows(domain, job), effective_rows(domain, job, gaps_match=False))


def depth_of(alignment: Alignment, residues: np.ndarray, m_eff: float | None, job: Job) -> Depth:
    """Returns the rows and the M_eff of the columns in an (L,) mask; for a complex, of its paired rows.

    `m_eff` is the whole alignment's, if it is known.
    """
    is_complex = len(alignment.chain_starts) > 1
    rows = alignment.take(alignment.paired_rows) if is_complex else alignment
    if m_eff is None or not (is_complex or residues.all()):
        from contactscope.coevolution.weights import effective_rows  # loads numba

        m_eff = effective_rows(rows if is_complex else rows.columns(residues), job)
    return Depth(rows.rows, m_eff)
