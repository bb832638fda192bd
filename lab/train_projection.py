"""Learns the map from ESM-2's 660 attention heads to a few channels: `python -m lab.train_projection`.

It is the first layer of a small network that tells a pair's distance from its attention alone.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from engine.model.contact_map import MIN_SEPARATION
from engine.model.geometry import CB, distance_matrix
from engine.predictors.fusion.esm import Encoder
from engine.predictors.fusion.esm_features import ATTENTION_CHANNELS, symmetrised
from engine.runtime.job import Job
from lab.chains import CACHE, Chain, chains, one_per_family
from lab.fusion_cache import best_encoder, save
from lab.weight_files import save_weights

_CHAINS = 240
_CHAINS_PER_BATCH = 30
_PAIRS_PER_CHAIN = 2000
_STATISTICS_STRIDE = 20  # means and spreads are measured on every so many pairs
_DISTANCE_EDGES = torch.tensor([5, 6, 7, 8, 10, 12, 14, 17.0])
_HIDDEN = 192
_STEPS = 3000
_PAIRS_PER_STEP = 512


def _sample_pairs(encoder: Encoder, batch: list[Chain], rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Returns the attention of random pairs, (pairs, layers x heads), and their labels. Near pairs are favoured.

    The labels are (pairs, 3): the distance in ångströms, the sequence separation and the chain's length.
    """
    pairs, labels = [], []
    for chain in batch:
        distance = distance_matrix(chain.backbone[:, CB])
        i, j = np.nonzero(np.triu(np.isfinite(distance), MIN_SEPARATION))
        weights = np.select([distance[i, j] < 8, distance[i, j] < 12], [6, 2], default=1)
        chosen = rng.choice(len(i), min(len(i), _PAIRS_PER_CHAIN), replace=False, p=weights / weights.sum())
        i, j = i[chosen], j[chosen]
        pairs.append((i, j))
        labels.append(np.stack([distance[i, j], j - i, np.full(len(i), len(chain))], 1))
    sampled = [torch.empty(encoder.layers, encoder.heads, len(i), dtype=torch.bfloat16) for i, _ in pairs]

    def keep_pairs(layer: int, chain_index: int, attention: Tensor) -> None:
        i, j = pairs[chain_index]
        sampled[chain_index][layer] = symmetrised(attention)[:, i, j]

    encoder.run([chain.sequence for chain in batch], keep_pairs, Job())
    attention = torch.cat(sampled, 2).flatten(0, 1).T
    return attention, torch.from_numpy(np.concatenate(labels)).float()


def _training_pairs(encoder: Encoder) -> tuple[Tensor, Tensor]:
    """Returns `_sample_pairs` for random chains of moderate length. The result is cached."""
    file = CACHE / "attention_sample.pt"
    if not file.exists():
        rng = np.random.default_rng(0)
        pool = [chain for chain in one_per_family(chains("train")) if 70 <= len(chain) <= 260 and chain.depth >= 10]
        chosen = [pool[index] for index in rng.permutation(len(pool))[:_CHAINS]]
        batches = [chosen[start : start + _CHAINS_PER_BATCH] for start in range(0, len(chosen), _CHAINS_PER_BATCH)]
        attention, labels = zip(*(_sample_pairs(encoder, batch, rng) for batch in batches), strict=True)
        save([torch.cat(attention), torch.cat(labels)], file)
    return tuple(torch.load(file))


def _train(attention: Tensor, labels: Tensor, mean: Tensor, spread: Tensor) -> Tensor:
    """Returns the first layer's (channels, layers x heads) weights, for attention standardised by mean and spread."""
    distance, separation_and_length = labels.split([1, 2], 1)
    bins = torch.bucketize(distance.squeeze(1).contiguous(), _DISTANCE_EDGES)
    torch.manual_seed(0)
    project = nn.Linear(attention.shape[1], ATTENTION_CHANNELS, bias=False)
    classify = nn.Sequential(
        nn.Linear(ATTENTION_CHANNELS + separation_and_length.shape[1], _HIDDEN),
        nn.GELU(),
        nn.Linear(_HIDDEN, len(_DISTANCE_EDGES) + 1),
    )
    optimiser = torch.optim.AdamW([*project.parameters(), *classify.parameters()], weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=_STEPS)
    for _ in range(_STEPS):
        batch = torch.randint(len(bins), (_PAIRS_PER_STEP,))
        channels = project(F.dropout((attention[batch] - mean) / spread, 0.05))
        context = separation_and_length[batch].log() - 4  # roughly centred
        logits = classify(torch.cat([channels, context], 1))
        optimiser.zero_grad()
        F.cross_entropy(logits, bins[batch]).backward()
        optimiser.step()
        schedule.step()
    return project.weight.detach()


def main() -> None:
    """Writes the `attention-projection` weights file."""
    encoder = best_encoder()
    attention, labels = _training_pairs(encoder)
    subset = attention[::_STATISTICS_STRIDE].float()
    mean, spread = subset.mean(0), subset.std(0)

    # Fold the standardisation into the weights, and give each channel zero mean and unit variance.
    weight = _train(attention, labels, mean, spread) / spread
    weight /= (subset @ weight.T).std(0)[:, None]
    bias = -weight @ mean
    by_layer = weight.view(ATTENTION_CHANNELS, encoder.layers, encoder.heads).transpose(0, 1).contiguous()
    save_weights("attention-projection", {"weight": by_layer, "bias": bias})


if __name__ == "__main__":
    main()
