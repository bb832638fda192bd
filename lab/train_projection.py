"""Learns the map from ESM-2's 660 attention heads to a few channels: `python -m lab.train_projection`.

It is the first layer of a small network that tells a pair's distance from its attention alone.
"""

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional as F

from engine.model.geometry import CB, distance_matrix
from engine.predictors.fusion.esm import Encoder
from engine.predictors.fusion.language_features import ATTENTION_CHANNELS, symmetrised
from engine.runtime.job import Job
from lab.chains import CACHE, Chain, chains, one_per_family
from lab.fusion_cache import encoder, save
from resources import FOLDER

_CHAINS, _PAIRS, _STEPS = 240, 2000, 3000


def _sample(model: Encoder, batch: list[Chain], rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Attention (pairs, layers x heads), and distance, separation and length (pairs, 3), with near pairs favoured."""
    pairs, labels = [], []
    for chain in batch:
        distance = distance_matrix(chain.backbone[:, CB])
        i, j = np.nonzero(np.triu(np.isfinite(distance), 6))
        odds = np.select([distance[i, j] < 8, distance[i, j] < 12], [6, 2], 1)
        chosen = rng.choice(len(i), min(len(i), _PAIRS), replace=False, p=odds / odds.sum())
        i, j = i[chosen], j[chosen]
        pairs.append((i, j))
        labels.append(np.stack([distance[i, j], j - i, np.full(len(i), len(chain))], 1))
    sampled = [torch.empty(model.layers, model.heads, len(i), dtype=torch.bfloat16) for i, _ in pairs]

    def keep(layer: int, number: int, attention: Tensor) -> None:
        sampled[number][layer] = symmetrised(attention)[:, *pairs[number]]

    model.run([chain.sequence for chain in batch], keep, Job())
    return torch.cat(sampled, 2).flatten(0, 1).T, torch.from_numpy(np.concatenate(labels)).float()


def main() -> None:
    model, rng, file = encoder(), np.random.default_rng(0), CACHE / "attention_sample.pt"
    if not file.exists():
        pool = [chain for chain in one_per_family(chains("train")) if 70 <= len(chain) <= 260 and chain.depth >= 10]
        pool = [pool[index] for index in rng.permutation(len(pool))[:_CHAINS]]
        parts = [_sample(model, pool[start : start + 30], rng) for start in range(0, len(pool), 30)]
        save([torch.cat(column) for column in zip(*parts, strict=True)], file)
    attention, labels = torch.load(file)
    mean, spread = attention[::20].float().mean(0), attention[::20].float().std(0)
    bins = torch.bucketize(labels[:, 0].contiguous(), torch.tensor([5, 6, 7, 8, 10, 12, 14, 17.0]))

    torch.manual_seed(0)
    project = nn.Linear(attention.shape[1], ATTENTION_CHANNELS, bias=False)
    head = nn.Sequential(nn.Linear(ATTENTION_CHANNELS + 2, 192), nn.GELU(), nn.Linear(192, 9))
    optimiser = torch.optim.AdamW([*project.parameters(), *head.parameters()], weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=_STEPS)
    for _ in range(_STEPS):
        batch = torch.randint(len(bins), (512,))
        channels = project(F.dropout((attention[batch] - mean) / spread, 0.05))
        optimiser.zero_grad()
        F.cross_entropy(head(torch.cat([channels, labels[batch, 1:].log() - 4], 1)), bins[batch]).backward()
        optimiser.step()
        schedule.step()

    weight = project.weight.detach() / spread
    weight /= (attention[::20].float() @ weight.T).std(0)[:, None]
    by_layer = weight.view(ATTENTION_CHANNELS, model.layers, model.heads).transpose(0, 1).contiguous()
    save_file({"weight": by_layer, "bias": -weight @ mean}, FOLDER / "weights" / "attention-projection.safetensors")


if __name__ == "__main__":
    main()
