"""Trains `fusion-offline`, or `fusion` starting from it. Resumable: run the same command again."""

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
from lab.chains import CACHE, family_weights, top_precision
from lab.fusion_cache import Example, examples, save, unpack
from lab.fusion_loss import loss
from lab.muon import Muon

DEVICE = choose_device("auto")
PRECISION = float_precision(DEVICE)
_PAIRS_A_STEP = 30_000
_STRIDE = 8  # crops come in few sizes, so that oneDNN reuses its kernels


def features_of(example: Example, crop: np.ndarray, variant: int | None, language: bool) -> Features:
    """`variant` picks the whole alignment (0), its subsample (-1) or the sequence alone (None)."""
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


def _crop(length: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """One stretch, or two with a gap between, so that distant pairs are seen too."""
    size = min(size, length // _STRIDE * _STRIDE)
    first, second = np.sort(rng.integers(length - size + 1, size=2))
    if second - first < 16 or rng.random() < 0.6:
        return np.arange(size) + rng.choice([first, second])
    return np.arange(size) + np.where(np.arange(size) < size // 2, first, second)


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


def _sampling_odds(train: list[Example], language: bool) -> np.ndarray:
    """Users bring deeper alignments than most training chains have, so deep ones come up more often."""
    effective = np.array([torch.load(each.file("alignment"), mmap=True)[0][2] for each in train])
    odds = family_weights([each.chain for each in train]) * np.array([len(each) for each in train]) ** 0.5
    odds *= (effective + 5).clip(max=1000) ** (0.15 if language else 0.5)
    return odds / odds.sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["fusion", "fusion-offline"])
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--weight-decay", type=float, default=0.1)
    options = parser.parse_args()
    language, checkpoint = options.name == "fusion", CACHE / f"{options.name}.checkpoint"

    torch.manual_seed(0)
    network = Network(1280, ATTENTION_CHANNELS) if language else Network()
    if language:
        network.load_state_dict(load_weights("fusion-offline"), strict=False)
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
    odds, losses, began = _sampling_odds(train, language), [], time.process_time()
    for step in range(done + 1, options.steps + 1):
        rng, share, pairs = np.random.default_rng([step, language]), step / options.steps, 0
        network.train()
        while pairs < _PAIRS_A_STEP:
            example = train[rng.choice(len(train), p=odds)]
            crop = _crop(len(example), 128 if share < 0.75 else 208, rng)
            variant = (0, -1, None)[rng.choice(3, p=[0.7, 0.2, 0.1] if language else [0.8, 0.17, 0.03])]
            value = loss(
                run(network, features_of(example, crop, variant, language)), example.chain, crop + example.span.start
            )
            value.backward()
            pairs += len(crop) ** 2
            losses.append(value.item() * 1e4 / len(crop) ** 2)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = options.rate * min(step / 50, 1, 0.02 + (1 - share) / 0.7)
            optimiser.step()
            optimiser.zero_grad()
        if step % 5 == 0:
            averaged.update_parameters(network)
        if step % 100 == 0 or step == options.steps:
            save((step, [part.state_dict() for part in stateful]), checkpoint)
            print(f"step {step}, {time.process_time() - began:.0f} s: loss {np.mean(losses[-500:]):.3f}", flush=True)
        if step % 1000 == 0 or step == options.steps:
            print(validate(averaged, language), flush=True)
    weights = {name: tensor.half().contiguous() for name, tensor in averaged.module.state_dict().items()}
    save_file(weights, WEIGHTS / f"{options.name}.safetensors")


if __name__ == "__main__":
    main()
