"""Trains one network; `fusion` and `fusion-large` each start from the one before. Resumable."""

import argparse
import time

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from engine.model.alignment import Alignment
from engine.model.distogram import CONTACT_BINS, SECONDARY_STATES
from engine.predictors.fusion.alignment_features import PAIR_CHANNELS, WeightedRows, single_features
from engine.predictors.fusion.esm_features import ATTENTION_CHANNELS
from engine.predictors.fusion.network import Features, Network, Output
from engine.runtime.devices import choose_device, float_precision
from engine.runtime.job import Job
from engine.runtime.threads import parallel_map
from engine.runtime.weights import load_weights
from lab.chains import CACHE, top_precision
from lab.fusion_cache import examples, load_alignment, save, unpack
from lab.fusion_loss import LOSS_DIVISOR, loss
from lab.fusion_sampling import RECIPES, Draw, Recipe, Variant, sampling_probabilities, step_draws
from lab.muon import Muon
from lab.weight_files import save_weights

DEVICE = choose_device("auto")
PRECISION = float_precision(DEVICE)

_ESM_WIDTH = 1280
_DEEP_ROWS = 250  # validation reports the chains with this many rows separately
_MAX_GRADIENT_NORM = 8
_WARM_UP_STEPS = 50
_DECAY_SHARE = 0.7  # of the training, at its end, over which the learning rate falls linearly
_FINAL_RATE = 0.02  # relative to the peak
_AVERAGE_DECAY = 0.98
_AVERAGE_EVERY = 5  # steps
_CHECKPOINT_EVERY = 100
_VALIDATE_EVERY = 500
_REPORTED_CROPS = 500  # the printed loss is the mean over the latest crops


def features_of(draw: Draw, uses_esm: bool) -> Features:
    """Returns a crop's features from the cache, on the training device."""
    example = draw.example
    positions = torch.from_numpy(draw.crop)

    def crop_pairs(packed: torch.Tensor) -> torch.Tensor:
        return unpack(packed.index_select(0, positions).index_select(1, positions), PRECISION)

    if draw.variant is Variant.QUERY_ONLY:
        query = Alignment.from_rows([example.chain.sequence[example.span]])
        single = single_features(WeightedRows.of(query, Job()))
        pair = torch.zeros(len(positions), len(positions), PAIR_CHANNELS, dtype=PRECISION)
    else:
        cached = load_alignment(example, subsampled=draw.variant is Variant.SUBSAMPLE)
        single = cached.single
        pair = crop_pairs(cached.packed_pair)
    inputs = [positions, single[positions], pair]
    if uses_esm:
        embedding, attention = torch.load(example.file("language"), mmap=True)
        inputs += [embedding[positions].to(PRECISION), crop_pairs(attention)]
    return Features(*(values.to(DEVICE) for values in inputs))


def run(network: torch.nn.Module, features: Features) -> Output:
    """Returns the network's output, computed in the training precision."""
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=torch.bfloat16 == PRECISION):
        return network(features, Job())


@torch.no_grad()
def validate(network: torch.nn.Module, uses_esm: bool) -> str:
    """Returns a line on the `valid` split, in percent: top L precision, the error of its estimate, and Q3."""
    network.eval()
    precisions, state_is_right, is_deep = [], [], []
    for example in examples("valid"):
        output = run(network, features_of(Draw(example, np.arange(len(example)), Variant.WHOLE), uses_esm))
        contact = output.distance.float().softmax(-1)[..., :CONTACT_BINS].sum(-1)
        precisions.append(top_precision(contact.cpu().numpy(), example.chain))
        states = zip(output.secondary.argmax(1).tolist(), example.chain.secondary, strict=True)
        state_is_right += [SECONDARY_STATES[state] == true for state, true in states if true != "-"]
        is_deep.append(example.chain.depth >= _DEEP_ROWS)
    true, expected = np.array(precisions).T
    return (
        f"top L {true.mean():.1f} (deep {true[is_deep].mean():.1f}), "
        f"expected within {np.abs(true - expected).mean():.1f}, Q3 {100 * np.mean(state_is_right):.1f}"
    )


def _initial_network(name: str, recipe: Recipe) -> Network:
    """Returns the named network, with the weights that it shares with the one that it starts from."""
    if name == "fusion-offline":
        network = Network()
    else:
        network = Network(_ESM_WIDTH, ATTENTION_CHANNELS, large=name == "fusion-large")
    if recipe.start_from:
        network.load_state_dict(load_weights(recipe.start_from), strict=False)
    return network.to(DEVICE)


def _optimisers(network: Network, weight_decay: float) -> list[torch.optim.Optimizer]:
    """Returns Muon for the hidden layers' matrices, and AdamW for the biases and the input and output layers."""
    hidden, others = [], []
    for name, parameter in network.named_parameters():
        if parameter.ndim > 1 and not name.startswith(("read_", "write_")):
            hidden.append(parameter)
        else:
            others.append(parameter)
    return [Muon(hidden, weight_decay), torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True)]


def _rate_factor(step: int, progress: float) -> float:
    """Returns the learning rate relative to its peak: a warm-up, a plateau, then a linear decay."""
    warm_up = step / _WARM_UP_STEPS
    decay = _FINAL_RATE + (1 - progress) / _DECAY_SHARE
    return min(warm_up, 1, decay)


def main() -> None:
    """Trains the named network, and writes the moving average of its weights to its weights file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--rate", type=float, help="default: the recipe's")
    parser.add_argument("--weight-decay", type=float, default=0.1)
    options = parser.parse_args()
    recipe = RECIPES[options.name]
    uses_esm = options.name != "fusion-offline"
    peak_rate = options.rate or recipe.learning_rate

    torch.manual_seed(0)
    network = _initial_network(options.name, recipe)
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGE_DECAY))
    optimisers = _optimisers(network, options.weight_decay)
    stateful: list[torch.nn.Module | torch.optim.Optimizer] = [network, averaged, *optimisers]
    checkpoint = CACHE / f"{options.name}.checkpoint"
    steps_done = 0
    if checkpoint.exists():
        steps_done, states = torch.load(checkpoint)
        for part, state in zip(stateful, states, strict=True):
            part.load_state_dict(state)

    train = [example for example in examples("train") if not uses_esm or example.file("language").exists()]
    probabilities = sampling_probabilities(train, recipe)
    losses: list[float] = []
    began = time.perf_counter()

    def accumulate_gradient(draw: Draw) -> float:
        """Returns the crop's loss per pair."""
        output = run(network, features_of(draw, uses_esm))
        crop_loss = loss(output, draw.example.chain, draw.crop + draw.example.span.start)
        crop_loss.backward()
        return crop_loss.item() * LOSS_DIVISOR / len(draw.crop) ** 2

    torch.set_num_threads(1)  # crops are too small to split, so each core takes its own
    for step in range(steps_done + 1, options.steps + 1):
        rng = np.random.default_rng([step, list(RECIPES).index(options.name)])  # a resumed run draws the same crops
        progress = step / options.steps
        network.train()
        losses += parallel_map(accumulate_gradient, step_draws(train, probabilities, recipe, progress, rng))
        torch.nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = peak_rate * _rate_factor(step, progress)
            optimiser.step()
            optimiser.zero_grad()
        if step % _AVERAGE_EVERY == 0:
            averaged.update_parameters(network)
        if step % _CHECKPOINT_EVERY == 0 or step == options.steps:
            save((step, [part.state_dict() for part in stateful]), checkpoint)
            recent_loss = np.mean(losses[-_REPORTED_CROPS:])
            print(f"step {step}, {time.perf_counter() - began:.0f} s: loss {recent_loss:.3f}", flush=True)
        if step % _VALIDATE_EVERY == 0 or step == options.steps:
            print(validate(averaged, uses_esm), flush=True)
    weights = {key: values.half().contiguous() for key, values in averaged.module.state_dict().items()}
    save_weights(options.name, weights)


if __name__ == "__main__":
    main()
