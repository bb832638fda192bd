"""What the training of `novel`, `construct` and `epsilon` shares."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional as F

from engine.model.geometry import CB, distance_matrix
from engine.predictors.pair_table import Layout, PairTable
from engine.predictors.perceptrons import Perceptron
from engine.runtime.devices import CPU, float_precision
from lab.chains import Chain, top_precision

Tables = Sequence[tuple[Chain, PairTable]]
PRECISION = float_precision(CPU)
_BATCH = 256


class Sample(NamedTuple):
    rows: Tensor
    """(pairs, features)"""
    distances: Tensor
    """(pairs,) ångströms."""


def sample(tables: Tables, layout: Layout, far_share: float, seed: int = 0) -> Sample:
    """Every contact, and this share of the other pairs."""
    rng, rows, distances = np.random.default_rng(seed), [], []
    for chain, table in tables:
        distance = distance_matrix(chain.backbone[:, CB])
        kept = np.triu(np.isfinite(distance), 6) & ((distance < 8) | (rng.random(distance.shape) < far_share))
        rows.append(table.rows(torch.from_numpy(np.argwhere(kept)), layout).to(PRECISION))
        distances.append(torch.from_numpy(distance[kept]))
    return Sample(torch.cat(rows), torch.cat(distances))


def standardise(network: Perceptron, rows: Tensor, floor: float = 0.1) -> None:
    """The floor on the spread keeps features that hardly vary from being blown up."""
    network.mean, network.spread = rows[::7].float().mean(0), rows[::7].float().std(0).clamp_min(floor)


def train(
    network: Perceptron,
    rows: Tensor,
    labels: Tensor,
    epochs: float,
    rate: float,
    decay: float,
    odds: Tensor | None = None,
) -> None:
    """AdamW on the cross-entropy. `odds` are the rows' chances of being drawn."""
    steps = int(epochs * len(rows) / _BATCH)
    drawn = torch.multinomial(torch.ones(len(rows)) if odds is None else odds, steps * _BATCH, replacement=True)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
    network.train()
    for batch in drawn.split(_BATCH):
        with torch.autocast("cpu", enabled=torch.bfloat16 == PRECISION):
            logits = network(rows[batch])
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(logits, labels[batch].float()).backward()
        optimiser.step()
        schedule.step()
    network.eval()


def mean_precision(tables: Tables, predict: Callable[[PairTable], Tensor], share: float = 1) -> float:
    return float(np.mean([top_precision(predict(table).numpy(), chain, share)[0] for chain, table in tables]))


def save_group(members: Mapping[str, Mapping[str, Tensor]], file: Path) -> None:
    save_file(
        {f"{member}/{name}": each.half() for member, state in members.items() for name, each in state.items()}, file
    )
