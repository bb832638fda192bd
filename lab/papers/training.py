"""What the training of `novel`, `construct` and `epsilon` shares."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from contactscope.model.contact_map import MIN_SEPARATION
from contactscope.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from contactscope.predictors.pair_table import Layout, PairTable
from contactscope.predictors.perceptrons import Perceptron
from contactscope.runtime.devices import CPU, float_precision
from lab.data.chains import Chain, top_precision
from lab.data.weight_files import save_weights

Tables = Sequence[tuple[Chain, PairTable]]
PRECISION = float_precision(CPU)
_BATCH = 256
_STATISTICS_STRIDE = 7  # the inputs' mean and spread are measured on every so many rows


class Sample(NamedTuple):
    """Pairs to train on."""

    rows: Tensor
    """(pairs, features)"""
    is_contact: Tensor
    """(pairs,)"""


def sample(tables: Tables, layout: Layout, non_contact_share: float, seed: int = 0) -> Sample:
    """Returns every contact in the tables' chains, and a random share of the other resolved pairs."""
    rng = np.random.default_rng(seed)
    rows, labels = [], []
    for chain, table in tables:
        distance = distance_matrix(chain.backbone[:, CB])
        is_contact = distance < CONTACT_DISTANCE
        is_drawn = rng.random(distance.shape) < non_contact_share
        kept = np.triu(np.isfinite(distance), MIN_SEPARATION) & (is_contact | is_drawn)
        rows.append(table.rows(torch.from_numpy(np.argwhere(kept)), layout).to(PRECISION))
        labels.append(torch.from_numpy(is_contact[kept]))
    return Sample(torch.cat(rows), torch.cat(labels))


def standardise(network: Perceptron, rows: Tensor, floor: float = 0.1) -> None:
    """Sets the mean and spread of the network's inputs. The floor keeps a nearly constant one from being amplified."""
    subset = rows[::_STATISTICS_STRIDE].float()
    network.mean = subset.mean(0)
    network.spread = subset.std(0).clamp_min(floor)


def train_on_batches(network: Perceptron, batches: Iterable[Sample], steps: int, rate: float, decay: float) -> None:
    """Trains the network in place on the first `steps` batches, by AdamW on the cross-entropy."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
    network.train()
    for rows, labels in islice(batches, steps):
        with torch.autocast("cpu", enabled=torch.bfloat16 == PRECISION):
            logits = network(rows)
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(logits, labels.float()).backward()
        optimiser.step()
        schedule.step()
    network.eval()


def train(
    network: Perceptron,
    rows: Tensor,
    labels: Tensor,
    epochs: float,
    rate: float,
    decay: float,
    row_weights: Tensor | None = None,
) -> None:
    """Trains the network in place. Rows are drawn in proportion to `row_weights`."""
    steps = int(epochs * len(rows) / _BATCH)
    if row_weights is None:
        drawn = torch.cat([torch.randperm(len(rows)) for _ in range(math.ceil(epochs))])
    else:
        drawn = torch.multinomial(row_weights, steps * _BATCH, replacement=True)
    batches = (Sample(rows.index_select(0, batch), labels[batch]) for batch in drawn.split(_BATCH))
    train_on_batches(network, batches, steps, rate, decay)


def mean_precision(tables: Tables, predict: Callable[[PairTable], Tensor], share: float = 1) -> float:
    """Returns the chains' mean long-range precision at the top `share` x L, in percent."""
    precisions = [top_precision(predict(table).numpy(), chain, share)[0] for chain, table in tables]
    return float(np.mean(precisions))


def save_ensemble(name: str, members: Mapping[str, Mapping[str, Tensor]]) -> None:
    """Writes the members' weights in float16 to the named weights file, as `load_ensemble` reads them."""
    tensors = {f"{member}/{key}": values.half() for member, state in members.items() for key, values in state.items()}
    save_weights(name, tensors)
