"""Counts the contact potential and the burial curve on the training chains: `python -m lab.papers.fit_potentials`."""

import numpy as np
import torch

from contactscope.folding.statistical_potential import soft_contact
from contactscope.model.alphabet import GAP, STATES, encode
from contactscope.model.contact_map import MIN_SEPARATION
from contactscope.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from lab.data.chains import Chain, chains, one_per_family
from lab.data.weight_files import save_weights


def _contact_log_odds(members: list[Chain]) -> np.ndarray:
    """Returns (20, 20) log ratios of the contacts observed between amino acids to those expected by chance."""
    observed = np.zeros((STATES, STATES))
    expected = np.zeros((STATES, STATES))
    for chain in members:
        distance = distance_matrix(chain.backbone[:, CB])
        one_hot = np.eye(STATES)[encode(chain.sequence)]
        pairs = np.triu(np.isfinite(distance), MIN_SEPARATION)
        contacts = pairs & (distance < CONTACT_DISTANCE)
        observed += one_hot.T @ contacts @ one_hot
        expected += one_hot.T @ pairs @ one_hot * contacts.sum() / max(1, pairs.sum())
    return np.log((observed + observed.T)[:GAP, :GAP] / (expected + expected.T)[:GAP, :GAP])


def _burial_curve(members: list[Chain]) -> np.ndarray:
    """Returns the coefficients of a quadratic from a residue's accessibility to its sum of `soft_contact`."""
    accessibility = np.concatenate([chain.accessibility.clip(0, 1) for chain in members])
    squared_distances = (distance_matrix(chain.backbone[:, CB]) ** 2 for chain in members)
    neighbours = np.concatenate([np.nansum(soft_contact(squared), 1) for squared in squared_distances])
    known = np.isfinite(accessibility) & (neighbours > 0)
    return np.polyfit(accessibility[known], neighbours[known], 2)


def main() -> None:
    """Writes the `potentials` weights file."""
    members = one_per_family(chains("train"))
    potentials = {"contact": _contact_log_odds(members), "burial": _burial_curve(members)}
    save_weights("potentials", {key: torch.from_numpy(values).float() for key, values in potentials.items()})


if __name__ == "__main__":
    main()
