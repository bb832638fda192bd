"""Spearman's correlation with deep mutational scans, beside the peers' published figures."""

from argparse import Namespace

import numpy as np

from lab.benchmark.targets import print_row
from lab.mutations.assays import assays

_METHODS = ("fusion", "fusion-offline")
_PEERS = ("GEMME", "EVmutation", "ESM2 (650M)", "AIDO Protein-RAG (16B)")


def run(options: Namespace) -> None:
    """Prints each assay's correlations, and their means."""
    print_row("assay", "fusion", "offline", *(peer.split()[0][:9] for peer in _PEERS))
    table = []
    for assay in assays("valid" if options.sets == ["valid"] else "report")[:: options.every]:
        correlations = []
        for method in _METHODS:
            prediction = assay.case.prediction(method)
            assert prediction is not None
            assert prediction.mutations is not None
            correlations.append(assay.correlation(prediction.mutations))
        table.append([*correlations, *(float(assay.row[peer]) for peer in _PEERS)])
        print_row(assay.case.name, *(f"{value:.3f}" for value in table[-1]))
    print_row(f"mean of {len(table)}", *(f"{value:.3f}" for value in np.mean(table, 0)))
