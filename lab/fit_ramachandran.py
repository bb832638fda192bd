"""Counts phi and psi in the large set of structures: `python -m lab.fit_ramachandran`."""

import csv
from collections.abc import Iterator

import numpy as np
import torch
from scipy.ndimage import gaussian_filter

from engine.folding.stereochemistry import BEFORE_PROLINE, ramachandran_classes
from engine.model.alphabet import AMINO_ACIDS, GAP
from engine.model.geometry import torsions
from lab.chains import DATA
from lab.weight_files import save_weights

_CELLS = 72
_SMOOTHING = {0.8: 1.0, 2.5: 0.003, 7: 0.0002}  # weights by width in cells; the wide ones give empty regions a slope
_STEP = 0.04  # ångströms, the unit of the stored coordinates


def _backbones() -> Iterator[tuple[str, np.ndarray]]:
    """Yields the sequence and the (L, 4, 3) backbone of the first chain of each cluster."""
    steps, start, seen = np.load(DATA / "pdb" / "backbones.npz")["steps"], 0, set()
    with open(DATA / "pdb" / "chains.tsv", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            own, start = steps[start : start + len(row["sequence"])], start + len(row["sequence"])
            if row["cluster"] not in seen:
                seen.add(row["cluster"])
                yield row["sequence"], _STEP * own.reshape(-1, 3).cumsum(0).reshape(own.shape)


def main() -> None:
    """Writes the `ramachandran` weights file."""
    counts = np.zeros((BEFORE_PROLINE + 1, _CELLS, _CELLS))
    for sequence, backbone in _backbones():
        angles = torsions(backbone)
        is_known = np.isfinite(angles).all(1)
        cells = np.rint(angles[is_known] * _CELLS / (2 * np.pi)).astype(int) % _CELLS
        np.add.at(counts, (ramachandran_classes(sequence)[is_known], *cells.T), 1)
    counts[GAP] = counts[AMINO_ACIDS.index("A")] + counts[AMINO_ACIDS.index("N")]
    density = sum(
        share * gaussian_filter(counts, width, mode="wrap", axes=(1, 2)) for width, share in _SMOOTHING.items()
    )
    energies = -np.log(density / np.max(density, (1, 2), keepdims=True) + 1e-10)
    save_weights("ramachandran", {"energies": torch.from_numpy(energies).half()})


if __name__ == "__main__":
    main()
