"""Trains the network of `surroundings` on the `train` chains: `python -m lab.mutations.train_surroundings`.

It learns from known structures and their homologs, and from no measured mutation. Noise stands in for the errors of
a predicted structure.
"""

import numpy as np
import torch

from contactscope.model.alphabet import GAP, STATES, encode, state_counts
from contactscope.model.distogram import BINS, EDGES, SECONDARY_STATES, Distogram, LocalStructure
from contactscope.model.geometry import CA, distance_matrix, frames, ideal_cb, torsions
from contactscope.predictors.fusion.surroundings import SurroundingsNetwork, surroundings
from lab.data.chains import Chain, chains
from lab.data.weight_files import save_weights

_LONGEST = 400  # residues
_MOST_ROWS = 300
_NOISE = 0.5  # ångströms
_TORSION_NOISE = 0.2  # radians
_OWN_SHARE = 0.7  # of the chain's own amino acid in the target, when that is untold; the rest is its homologs'
_STEPS, _BATCH = 20_000, 512


def _as_predicted(chain: Chain, rng: np.random.Generator) -> tuple[Distogram, LocalStructure]:
    """Glycine gets a CB like any other residue, or its place would give it away."""
    backbone = chain.backbone
    points = ideal_cb(backbone) + rng.normal(0, _NOISE, (len(chain), 3))
    distances = np.nan_to_num(distance_matrix(points), nan=99)
    ways = 0.9 * (points - points[:, None]) / (distances[..., None] + 1e-6) @ frames(backbone).transpose(0, 2, 1)
    angles = torsions(backbone) + rng.normal(0, _TORSION_NOISE, (len(chain), 2))
    turns = np.nan_to_num(np.stack([np.cos(angles), np.sin(angles)], -1)) * rng.uniform(0.6, 1, (len(chain), 1, 1))
    states = np.array([[own == state for state in SECONDARY_STATES] for own in chain.secondary], float)
    distogram = Distogram(np.eye(BINS, dtype=np.float32)[np.digitize(distances, EDGES)], np.nan_to_num(ways))
    return distogram, LocalStructure(states, np.zeros(len(chain)), turns)


def examples(chain: Chain, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns each resolved residue's features, its code, and the (20,) frequencies among its homologs."""
    codes = encode(chain.sequence)
    rows = chain.alignment.codes
    counts = state_counts(rows[:: len(rows) // _MOST_ROWS + 1])[:, :GAP] + 1e-6
    is_known = np.isfinite(chain.backbone[:, CA, 0]) & (codes != GAP)
    profile = (counts / counts.sum(1, keepdims=True)).astype(np.float32)
    return surroundings(*_as_predicted(chain, rng), codes)[is_known], codes[is_known].astype(int), profile[is_known]


def main() -> None:
    """Trains the network, and saves its weights."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    columns = zip(*(examples(chain, rng) for chain in chains("train") if len(chain) <= _LONGEST), strict=True)
    features, codes, profiles = (torch.from_numpy(np.concatenate(column)) for column in columns)
    network = SurroundingsNetwork()
    network.background = profiles.mean(0)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=_STEPS)
    is_untold = torch.arange(_BATCH) % 2 == 0
    for step in range(1, _STEPS + 1):
        batch = torch.randint(len(codes), (_BATCH,))
        targets = profiles[batch].lerp(torch.eye(STATES, GAP)[codes[batch]], _OWN_SHARE * is_untold[:, None])
        loss = -(network(features[batch], codes[batch].where(~is_untold, GAP)) * targets).sum(1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 5000 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    save_weights("surroundings", {name: values.half() for name, values in network.state_dict().items()})


if __name__ == "__main__":
    main()
