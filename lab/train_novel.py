"""Trains `novel`: for each window, boosted deep belief networks pretrained as three RBMs."""

import argparse
import copy
import math

import torch
from torch import Tensor, nn

from engine.predictors.novel import LAYOUTS
from engine.predictors.perceptrons import Perceptron
from engine.predictors.weights import WEIGHTS
from engine.runtime.job import Job
from lab.paper_cache import load_tables
from lab.paper_training import mean_precision, sample, save_group, standardise, train


@torch.no_grad()
def _pretrain(layer: nn.Module, inputs: Tensor, real_valued: bool) -> Tensor:
    """Trains a layer as a restricted Boltzmann machine, by one-step contrastive divergence. Returns its outputs."""
    assert isinstance(layer, nn.Linear)
    visible_bias, rate = torch.zeros(inputs.shape[1]), 0.005 if real_valued else 0.1
    for visible in inputs.split(100):
        hidden = layer(visible).sigmoid()
        dream = hidden.bernoulli() @ layer.weight + visible_bias
        dream = dream if real_valued else dream.sigmoid()
        echo = layer(dream).sigmoid()
        layer.weight += rate * (hidden.T @ visible - echo.T @ dream) / len(visible)
        layer.bias.add_((hidden - echo).mean(0), alpha=rate)
        visible_bias += rate * (visible - dream).mean(0)
    return layer(inputs).sigmoid()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of boosting; the paper has 35")
    parser.add_argument("--hidden", type=int, nargs=3, default=[96, 96, 64])
    options = parser.parse_args()
    torch.manual_seed(0)
    tables, valid = load_tables("train", "profile"), load_tables("valid", "profile")
    members: dict[str, dict[str, Tensor]] = {"votes": {}}
    for layout in LAYOUTS:
        rows, distances = sample(tables, layout, 0.06, seed=layout.window)
        pretrained = Perceptron([rows.shape[1], *options.hidden], dropout=0.05)
        standardise(pretrained, rows, floor=0.3)
        state = (rows[torch.randperm(len(rows))[:20_000]] - pretrained.mean) / pretrained.spread
        for depth, layer in enumerate(pretrained.hidden):
            state = _pretrain(layer, state, real_valued=depth == 0)
        labels, odds, networks, votes = distances < 8, torch.ones(len(rows)), list[Perceptron](), []
        for _ in range(options.rounds):
            network = copy.deepcopy(pretrained)
            train(network, rows, labels, epochs=1.5, rate=8e-3, decay=0.1, odds=odds)
            with torch.no_grad():
                wrong = (torch.cat([network(part) for part in rows.split(8192)]) > 0) != labels
            error = float(odds[wrong].sum() / odds.sum())
            votes.append(max(1e-3, math.log((1 - error) / error) / 2))
            odds[wrong] *= math.exp(votes[-1] / 2)  # AdaBoost's step, damped
            members[f"{layout.window}.{len(networks)}"] = network.state_dict()
            networks.append(network)
        members["votes"][str(layout.window)] = torch.tensor(votes)
        score = mean_precision(valid, lambda table: table.predict(layout, networks, Job()).mean(0), 0.2)  # noqa: B023
        print(f"window {layout.window}: top L/5 on valid {score:.1f}", flush=True)
    save_group(members, WEIGHTS / "novel.safetensors")


if __name__ == "__main__":
    main()
