"""Counts phi and psi in the large set of structures: `python -m lab.folding.fit_ramachandran`."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter

from contactscope.folding.stereochemistry import BEFORE_PROLINE, ramachandran_classes
from contactscope.model.alphabet import AMINO_ACIDS, GAP
from contactscope.model.geometry import torsions
from lab.data.profile_chains import one_per_cluster, profile_chains
from lab.data.weight_files import save_weights

_CELLS = 72
_SMOOTHING = {0.8: 1.0, 2.5: 0.003, 7: 0.0002}  # weights by width in cells; the wide ones give empty regions a slope


def main() -> None:
    """Writes the `ramachandran` weights file."""
    counts = np.zeros((BEFORE_PROLINE + 1, _CELLS, _CELLS))
    for chain in one_per_cluster(profile_chains()[::-1]):
        angles = torsions(chain.main_chain)
        is_known = np.isfinite(angles).all(1)
        cells = np.rint(angles[is_known] * _CELLS / (2 * np.pi)).astype(int) % _CELLS
        np.add.at(counts, (ramachandran_classes(chain.sequence)[is_known], *cells.T), 1)
    counts[GAP] = counts[AMINO_ACIDS.index("A")] + counts[AMINO_ACIDS.index("N")]
    density = sum(
        share * gaussian_filter(counts, width, mode="wrap", axes=(1, 2)) for width, share in _SMOOTHING.items()
    )
    energies = -np.log(density / np.max(density, (1, 2), keepdims=True) + 1e-10)
    save_weights("ramachandran", {"energies": torch.from_numpy(energies).half()})


if __name__ == "__main__":
    main()
