"""The check that an alignment's rows belong to its query: what it drops of real homologs, and what it catches."""

from argparse import Namespace
from collections.abc import Callable

import numpy as np

from contactscope.formats.alignments.reading import read_alignment
from contactscope.model.alphabet import GAP
from contactscope.model.relatedness import find_misfits
from lab.benchmark import SETS
from lab.benchmark.targets import cases, print_row
from lab.data.chains import chains

_FEWEST_ROWS = 30
_CAUGHT_SHARE = 0.95  # of the planted rows, that must be dropped for a fault to count as caught


def _dropped(codes: np.ndarray) -> np.ndarray:
    """Returns (rows,) the share of each row that the check drops."""
    misfits = find_misfits(codes)
    is_stranger = np.any([np.zeros(len(codes), bool), *(group.rows for group in misfits.strangers)], 0)
    return np.where(is_stranger, 1, misfits.slipped_columns.mean())


def _to_width(rows: np.ndarray, width: int, shift: int = 0) -> np.ndarray:
    """Returns the rows moved to the right by `shift`, and cut or padded to the width."""
    return np.pad(rows, ((0, 0), (max(shift, 0), width)), constant_values=GAP)[:, max(-shift, 0) :][:, :width]


def _print_caught(title: str, alignments: list[np.ndarray], planted: Callable[[int], np.ndarray]) -> None:
    """Prints how often planted rows are dropped: in the homologs' place, and after them. Then the homologs lost."""
    alone, beside, lost = [], [], []
    for index, codes in enumerate(alignments):
        rows = planted(index)
        alone.append(_dropped(np.vstack([codes[:1], rows]))[1:].mean() >= _CAUGHT_SHARE)
        dropped = _dropped(np.vstack([codes, rows]))
        beside.append(dropped[len(codes) :].mean() >= _CAUGHT_SHARE)
        lost.append(dropped[1 : len(codes)].mean())
    print_row(title, f"{sum(alone)}/{len(alone)}", f"{sum(beside)}/{len(beside)}", f"{100 * np.mean(lost):.2f}")


def _print_set(name: str, alignments: list[np.ndarray]) -> None:
    dropped = [_dropped(codes)[1:] for codes in alignments]
    changed = sum(each.any() for each in dropped)
    print(f"\n{name}: {100 * np.concatenate(dropped).mean():.2f}% of the homologs are dropped, in {changed} alignments")
    deep = [codes for codes in alignments if len(codes) >= _FEWEST_ROWS]
    if len(deep) < 2:
        return
    print_row("caught", "alone", "beside", "% lost")
    _print_caught("another family", deep, lambda index: _to_width(deep[index - 1], deep[index].shape[1]))
    for shift in (1, 2, 3, 4, 5, -1, -2, -3, -4, -5):

        def shifted(index: int, shift: int = shift) -> np.ndarray:
            return _to_width(deep[index][1:], deep[index].shape[1], shift)

        _print_caught(f"shifted by {shift:+}", deep, shifted)


def run(options: Namespace) -> None:
    """Prints a table for each set."""
    for name in options.sets or ("valid", *SETS):
        if name == "valid":
            _print_set(name, [chain.alignment.codes for chain in chains("valid")])
        else:
            proteins = {case.target.sequence: case for case in cases(name, options.every)}.values()
            _print_set(
                name,
                [read_alignment(protein.folder / "alignment.aln.gz", protein.target).codes for protein in proteins],
            )
