"""Trains one network; `fusion` and `fusion-large` each start from the one before. Resumable."""

import argparse
import time

import numpy as np
import torch
from safetensors.torch import save_file
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from engine.model.alignment import Alignment
from engine.model.distogram import CONTACT_BINS, SECONDARY_STATES
from engine.predictors.fusion.alignment_features import PAIR_CHANNELS, WeightedRows, single_features
from engine.predictors.fusion.language_features import ATTENTION_CHANNELS
from engine.predictors.fusion.network import Features, Network, Output
from engine.predictors.weights import WEIGHTS, load_weights
from engine.runtime.devices import choose_device, float_precision
from engine.runtime.job import Job
from engine.runtime.threads import parallel_map
from lab.chains import CACHE, top_precision
from lab.fusion_cache import Example, examples, save, unpack
from lab.fusion_loss import loss
from lab.fusion_sampling import RECIPES, Draw, sampling_odds, step_draws
from lab.muon import Muon

DEVICE = choose_device("auto")
PRECISION = float_precision(DEVICE)


def features_of(example: Example, crop: np.ndarray, variant: int | None, language: bool) -> Features:
    """The arguments are those of a `Draw`."""
    index = torch.from_numpy(crop)

    def cropped(packed: torch.Tensor) -> torch.Tensor:
        return unpack(packed.index_select(0, index).index_select(1, index), PRECISION)

    if variant is None:
        single = single_features(WeightedRows.of(Alignment.from_rows([example.chain.sequence[example.span]]), Job()))
        pair = torch.zeros(len(crop), len(crop), PAIR_CHANNELS, dtype=PRECISION)
    else:
        single, packed, _ = torch.load(example.file("alignment"), mmap=True)[variant]
        pair = cropped(packed)
    parts = [index, single[index], pair]
    if language:
        embedding, attention = torch.load(example.file("language"), mmap=True)
        parts += [embedding[index].to(PRECISION), cropped(attention)]
    return Features(*(part.to(DEVICE) for part in parts))


def run(network: torch.nn.Module, features: Features) -> Output:
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=torch.bfloat16 == PRECISION):
        return network(features, Job())


@torch.no_grad()
def validate(network: torch.nn.Module, language: bool) -> str:
    network.eval()
    scores, correct, deep = [], [], []
    for example in examples("valid"):
        output = run(network, features_of(example, np.arange(len(example)), 0, language))
        scores.append(
            top_precision(output.distance.float().softmax(-1)[..., :CONTACT_BINS].sum(-1).cpu().numpy(), example.chain)
        )
        states = zip(output.secondary.argmax(1).tolist(), example.chain.secondary, strict=True)
        correct += [SECONDARY_STATES[state] == true for state, true in states if true != "-"]
        deep.append(example.chain.depth >= 250)
    true, expected = np.array(scores).T
    return (
        f"top L {true.mean():.1f} (deep {true[deep].mean():.1f}), "
        f"expected within {np.abs(true - expected).mean():.1f}, Q3 {100 * np.mean(correct):.1f}"
    )


def _optimisers(network: Network, weight_decay: float) -> list[torch.optim.Optimizer]:
    hidden = {
        parameter
        for name, parameter in network.named_parameters()
        if parameter.ndim > 1 and not name.startswith(("read_", "write_"))
    }
    return [
        Muon([each for each in network.parameters() if each in hidden], weight_decay),
        torch.optim.AdamW([each for each in network.parameters() if each not in hidden], betas=(0.9, 0.98), fused=True),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--rate", type=float, help="default: the recipe's")
    parser.add_argument("--weight-decay", type=float, default=0.1)
    options = parser.parse_args()
    recipe, checkpoint = RECIPES[options.name], CACHE / f"{options.name}.checkpoint"
    language, rate = options.name != "fusion-offline", options.rate or recipe.rate

    torch.manual_seed(0)
    network = Network(1280, ATTENTION_CHANNELS, large=options.name == "fusion-large") if language else Network()
    if recipe.start:
        network.load_state_dict(load_weights(recipe.start), strict=False)
    network.to(DEVICE)
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.98))
    optimisers = _optimisers(network, options.weight_decay)
    stateful: list[torch.nn.Module | torch.optim.Optimizer] = [network, averaged, *optimisers]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(stateful, states, strict=True):
            part.load_state_dict(state)

    train = [each for each in examples("train") if not language or each.file("language").exists()]
    odds, losses, began = sampling_odds(train, recipe), list[float](), time.perf_counter()

    def learn(draw: Draw) -> float:
        example, crop, variant = draw
        output = run(network, features_of(example, crop, variant, language))
        value = loss(output, example.chain, crop + example.span.start)
        value.backward()
        return value.item() * 1e4 / len(crop) ** 2

    torch.set_num_threads(1)  # crops are too small to split, so each core takes its own
    for step in range(done + 1, options.steps + 1):
        rng, share = np.random.default_rng([step, list(RECIPES).index(options.name)]), step / options.steps
        network.train()
        losses += parallel_map(learn, step_draws(train, odds, recipe, share, rng))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 8)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / 50, 1, 0.02 + (1 - share) / 0.7)
            optimiser.step()
            optimiser.zero_grad()
        if step % 5 == 0:
            averaged.update_parameters(network)
        if step % 100 == 0 or step == options.steps:
            save((step, [part.state_dict() for part in stateful]), checkpoint)
            print(f"step {step}, {time.perf_counter() - began:.0f} s: loss {np.mean(losses[-500:]):.3f}", flush=True)
        if step % 500 == 0 or step == options.steps:
            print(validate(averaged, language), flush=True)
    weights = {name: tensor.half().contiguous() for name, tensor in averaged.module.state_dict().items()}
    save_file(weights, WEIGHTS / f"{options.name}.safetensors")


if __name__ == "__main__":
    main()
