"""Training pairs for `novel` from the chains that have only a profile.

`fusion-offline` cannot read those chains, so its secondary structure and accessibility are simulated: they are the true
ones, with as much noise as it has on `valid`.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from contactscope.model.contact_map import MIN_SEPARATION
from contactscope.model.distogram import SECONDARY_STATES
from contactscope.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from contactscope.predictors.pair_table import Layout, PairTable
from lab.data.profile_chains import ProfileChain, one_per_cluster, profile_chains
from lab.papers.training import Sample

_LENGTHS = range(50, 301)
_STATE_LOGIT, _STATE_NOISE, _STATE_BLUR = 4.5, 3.6, 1.2  # these give a Q3 of about 84%; the blur is in residues
_ACCESSIBILITY_MEAN, _ACCESSIBILITY_SPREAD, _EXPLAINED_VARIANCE = 0.26, 0.23, 0.53
_PAIRS_PER_CHAIN = 400
_CHAINS_PER_SHUFFLE = 100

_Example = tuple[PairTable, np.ndarray]
"""A chain's table, and its contacts as the packed bits of an (L, L) matrix."""


def _simulated_table(chain: ProfileChain, rng: np.random.Generator) -> PairTable:
    states = np.array([[state == each for each in SECONDARY_STATES] for state in chain.secondary])
    logits = _STATE_LOGIT * states + _STATE_NOISE * rng.standard_normal(states.shape)
    secondary = softmax(gaussian_filter1d(logits, _STATE_BLUR, axis=0), 1)
    noise = _ACCESSIBILITY_SPREAD * np.sqrt(_EXPLAINED_VARIANCE * (1 - _EXPLAINED_VARIANCE))
    accessibility = _ACCESSIBILITY_MEAN + _EXPLAINED_VARIANCE * (chain.accessibility - _ACCESSIBILITY_MEAN)
    accessibility = (accessibility + noise * rng.standard_normal(len(chain))).clip(0, 1)
    rows = np.exp(rng.uniform(0, 8))  # unknown, so the network must not rely on it
    return PairTable.of_profile(chain.profile, secondary, accessibility, (rows, rows**0.85))


@cache
def _examples() -> list[_Example]:
    """Returns an example for one chain of each cluster."""
    rng = np.random.default_rng(0)
    chosen = one_per_cluster([chain for chain in profile_chains() if len(chain) in _LENGTHS])
    return [
        (_simulated_table(chain, rng), np.packbits(distance_matrix(chain.backbone[:, CB]) < CONTACT_DISTANCE))
        for chain in chosen
    ]


def _chain_sample(example: _Example, layout: Layout, non_contact_share: float, rng: np.random.Generator) -> Sample:
    table, contacts = example
    is_contact = np.unpackbits(contacts, count=table.length**2).reshape(table.length, -1) == 1
    is_drawn = rng.random(is_contact.shape, np.float32) < non_contact_share
    pairs = rng.permutation(np.argwhere(np.triu(is_contact | is_drawn, MIN_SEPARATION)))[:_PAIRS_PER_CHAIN]
    return Sample(table.rows(torch.from_numpy(pairs), layout), torch.from_numpy(is_contact[*pairs.T]))


def profile_batches(layout: Layout, non_contact_share: float, batch_size: int, seed: int) -> Iterator[Sample]:
    """Yields batches without end. A non-contact is `non_contact_share` times as likely to be drawn as a contact."""
    rng = np.random.default_rng(seed)
    examples = _examples()
    while True:
        for group in np.array_split(rng.permutation(len(examples)), len(examples) // _CHAINS_PER_SHUFFLE):
            samples = [_chain_sample(examples[index], layout, non_contact_share, rng) for index in group]
            rows, labels = map(torch.cat, zip(*samples, strict=True))
            for batch in torch.from_numpy(rng.permutation(len(rows))).split(batch_size)[:-1]:
                yield Sample(rows.index_select(0, batch), labels[batch])
