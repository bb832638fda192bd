"""Trains `novel`: for each window, boosted deep belief networks pretrained as three RBMs.

Each network first learns from the many chains that have only a profile. Boosting then fits it to real alignments.
"""

import argparse
import copy
import math

import torch
from torch import Tensor, nn

from contactscope.predictors.novel import LAYOUTS
from contactscope.predictors.pair_table import Layout
from contactscope.predictors.perceptrons import Perceptron
from contactscope.runtime.job import Job
from lab.papers.cache import load_tables
from lab.papers.profile_tables import profile_batches
from lab.papers.training import Tables, mean_precision, sample, save_ensemble, standardise, train, train_on_batches

_NON_CONTACT_SHARE = 0.06
_PRETRAINING_ROWS = 20_000
_PROFILE_BATCH = 512
_RBM_BATCH = 100
_GAUSSIAN_RBM_RATE = 0.005
_BINARY_RBM_RATE = 0.1
_ROWS_PER_CHUNK = 8192
_MIN_VOTE = 1e-3


@torch.no_grad()
def _pretrain(layer: nn.Module, inputs: Tensor, real_valued: bool) -> Tensor:
    """Trains a layer as a restricted Boltzmann machine, by one-step contrastive divergence.

    Returns its (rows, units) activations for the inputs, which the next layer is trained on.
    """
    assert isinstance(layer, nn.Linear)
    visible_bias = torch.zeros(inputs.shape[1])
    rate = _GAUSSIAN_RBM_RATE if real_valued else _BINARY_RBM_RATE
    for visible in inputs.split(_RBM_BATCH):
        hidden = layer(visible).sigmoid()
        reconstruction = hidden.bernoulli() @ layer.weight + visible_bias
        if not real_valued:
            reconstruction = reconstruction.sigmoid()
        reconstructed_hidden = layer(reconstruction).sigmoid()
        layer.weight += rate * (hidden.T @ visible - reconstructed_hidden.T @ reconstruction) / len(visible)
        layer.bias.add_((hidden - reconstructed_hidden).mean(0), alpha=rate)
        visible_bias += rate * (visible - reconstruction).mean(0)
    return layer(inputs).sigmoid()


def _deep_belief_network(rows: Tensor, hidden_widths: list[int]) -> Perceptron:
    """Returns a network whose hidden layers are pretrained one after another, without labels."""
    network = Perceptron([rows.shape[1], *hidden_widths], dropout=0)
    standardise(network, rows, floor=0.3)
    chosen = torch.randperm(len(rows))[:_PRETRAINING_ROWS]
    activations = (rows[chosen] - network.mean) / network.spread
    for depth, layer in enumerate(network.hidden):
        activations = _pretrain(layer, activations, real_valued=depth == 0)
    return network


def _boost(pretrained: Perceptron, rows: Tensor, labels: Tensor, rounds: int) -> tuple[list[Perceptron], list[float]]:
    """Returns a fine-tuned copy of the network for each round of AdaBoost, and the weight of each one's vote."""
    row_weights = torch.ones(len(rows))
    networks, votes = [], []
    for _ in range(rounds):
        network = copy.deepcopy(pretrained)
        train(network, rows, labels, epochs=1, rate=3e-3, decay=0.1, row_weights=row_weights)
        with torch.no_grad():
            logits = torch.cat([network(chunk) for chunk in rows.split(_ROWS_PER_CHUNK)])
        wrong = (logits > 0) != labels
        error = float(row_weights[wrong].sum() / row_weights.sum())
        vote = max(_MIN_VOTE, math.log((1 - error) / error) / 2)
        row_weights[wrong] *= math.exp(vote / 2)  # AdaBoost's step, damped
        networks.append(network)
        votes.append(vote)
    return networks, votes


def _top_fifth_precision(tables: Tables, layout: Layout, networks: list[Perceptron]) -> float:
    return mean_precision(tables, lambda table: table.predict(layout, networks, Job()).mean(0), share=0.2)


def main() -> None:
    """Trains the networks of every window size, and writes the `novel` weights file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of boosting; the paper has 35")
    parser.add_argument("--hidden", type=int, nargs=3, default=[128, 96, 64])
    parser.add_argument("--steps", type=int, default=8000, help="for each window, on the chains with only a profile")
    options = parser.parse_args()
    torch.manual_seed(0)
    tables, valid = load_tables("train"), load_tables("valid")
    members: dict[str, dict[str, Tensor]] = {"votes": {}}
    for layout in LAYOUTS:
        rows, labels = sample(tables, layout, _NON_CONTACT_SHARE, seed=layout.window)
        pretrained = _deep_belief_network(rows, options.hidden)
        batches = profile_batches(layout, _NON_CONTACT_SHARE, _PROFILE_BATCH, seed=layout.window)
        train_on_batches(pretrained, batches, options.steps, rate=8e-3, decay=0.02)
        networks, votes = _boost(pretrained, rows, labels, options.rounds)
        for round_, network in enumerate(networks):
            members[f"{layout.window}.{round_}"] = network.state_dict()
        members["votes"][str(layout.window)] = torch.tensor(votes)
        precision = _top_fifth_precision(valid, layout, networks)
        print(f"window {layout.window}: top L/5 on valid {precision:.1f}", flush=True)
    save_ensemble("novel", members)


if __name__ == "__main__":
    main()
