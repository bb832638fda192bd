"""Counts the contact potential and the burial curve on the training chains: `python -m lab.fit_potentials`."""

import numpy as np
from safetensors.numpy import save_file

from engine.folding.knowledge import touching
from engine.model.alphabet import GAP, STATES, encode
from engine.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from engine.predictors.weights import WEIGHTS
from lab.chains import chains, one_per_family


def main() -> None:
    observed, expected, burial = np.zeros((STATES, STATES)), np.zeros((STATES, STATES)), []
    for chain in one_per_family(chains("train")):
        distance, residues = distance_matrix(chain.backbone[:, CB]), np.eye(STATES)[encode(chain.sequence)]
        pairs = np.triu(np.isfinite(distance), 6)
        contacts = pairs & (distance < CONTACT_DISTANCE)
        observed += residues.T @ contacts @ residues
        expected += residues.T @ pairs @ residues * contacts.sum() / max(1, pairs.sum())
        burial.append([chain.accessibility.clip(0, 1), np.nansum(touching(distance**2), 1)])
    accessibility, neighbours = np.concatenate(burial, 1)
    known = np.isfinite(accessibility) & (neighbours > 0)
    contact = np.log((observed + observed.T)[:GAP, :GAP] / (expected + expected.T)[:GAP, :GAP])
    curve = np.polyfit(accessibility[known], neighbours[known], 2)
    save_file(
        {"contact": contact.astype(np.float32), "burial": curve.astype(np.float32)}, WEIGHTS / "potentials.safetensors"
    )


if __name__ == "__main__":
    main()
