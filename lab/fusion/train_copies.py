"""Trains the head for copies of a chain, on `head_cache`: `python -m lab.fusion.train_copies MINUTES`. Resumable."""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from contactscope.model.distogram import CONTACT_BINS, EDGES
from contactscope.predictors.fusion import heads
from contactscope.predictors.fusion.heads import CopiesHead
from contactscope.predictors.fusion.inference import quickest_precision
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from lab.data.keyed_cache import keyed_folder, save
from lab.data.weight_files import save_weights
from lab.fusion.head_cache import FOLDER, Wanted, cached_assemblies
from lab.fusion.muon import Muon

_BINS_WEIGHT, _CONTACT_WEIGHT = 0.4, 2.5
_PAIRS_PER_STEP = 90_000
_CROPS = ((0, 160), (0.7, 256))  # from this share of the training on, the most residues
_PEAK_RATE, _WARM_UP_STEPS = 3e-3, 30
_WEIGHT_DECAY = 0.1
_CLUSTER_POWER = 0.3  # a cluster of n chains counts as n to this power
_MONOMER_SHARE, _OFFLINE_SHARE = 0.22, 0.12  # of the crops
_AVERAGE_RATE = 0.01  # at which the shipped mean of the weights follows them
_CHECKPOINT_SECONDS = 120
_TOP = 10


def _odds(examples: list[Wanted]) -> np.ndarray:
    """Returns the probability of drawing each example."""
    sizes = Counter((chain.cluster, uses_esm) for chain, uses_esm in examples)
    odds = np.array([sizes[chain.cluster, uses_esm] ** (_CLUSTER_POWER - 1) for chain, uses_esm in examples])
    is_monomer = np.array([not example.chain.is_oligomer for example in examples])
    is_offline = np.array([not example.uses_esm for example in examples])
    for kind, share in ((is_offline, _OFFLINE_SHARE), (is_monomer, _MONOMER_SHARE)):
        odds[kind] *= share / odds[kind].sum()
        odds[~kind] *= (1 - share) / odds[~kind].sum()
    return odds


def _crop(length: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """Returns the positions of two stretches, which may meet, or of the whole chain if it is short enough."""
    if length <= most:
        return np.arange(length)
    first_skip, second_skip = np.sort(rng.integers(-most // 4, length - most + most // 4, 2).clip(0, length - most))
    return np.arange(most) + np.where(np.arange(most) < most // 2, first_skip, second_skip)


def _logits(head: CopiesHead, example: Wanted, positions: np.ndarray) -> Tensor:
    with quickest_precision(CPU):
        return head(example.state(positions), Job())


def _loss(logits: Tensor, distances: np.ndarray) -> Tensor:
    """Returns the summed cross-entropy of the bins and of contact, where the (n, n) distances are known."""
    rows, columns = np.nonzero(np.triu(~np.isnan(distances)))
    true_bin = torch.from_numpy(EDGES.searchsorted(distances[rows, columns], "right"))
    log_probabilities = logits[rows, columns].log_softmax(-1)
    contact = log_probabilities[:, :CONTACT_BINS].exp().sum(-1).clamp(1e-6, 1 - 1e-6)
    contact_loss = -torch.where(true_bin < CONTACT_BINS, contact, 1 - contact).log().sum()
    return _BINS_WEIGHT * -log_probabilities.gather(1, true_bin[:, None]).sum() + _CONTACT_WEIGHT * contact_loss


@torch.no_grad()
def validate(head: CopiesHead, uses_esm: bool = True) -> str:
    """Returns the loss on `valid`, and the precision of the top 10: true and expected in oligomers, and in monomers."""
    losses = []
    oligomers, monomers = list[list[float]](), list[list[float]]()
    for example in cached_assemblies("valid"):
        if example.uses_esm == uses_esm:
            positions = np.arange(len(example.chain))
            logits = _logits(head, example, positions)
            distances = example.chain.distances_between_copies(positions)
            losses.append(float(_loss(logits, distances)) / len(positions))
            is_known = np.triu(~np.isnan(distances))
            contact = logits.softmax(-1)[..., :CONTACT_BINS].sum(-1).numpy()[is_known]
            top = np.argsort(-contact)[:_TOP]
            found = oligomers if example.chain.is_oligomer else monomers
            found.append([(distances[is_known][top] < 8).mean(), contact[top].mean()])
    precision, expected = 100 * np.mean(oligomers, 0)
    in_monomers = 100 * np.mean(monomers, 0)[1]
    return f"loss {np.mean(losses):.2f}, top 10 {precision:.1f}, expected {expected:.1f}, in monomers {in_monomers:.1f}"


def _crops(examples: list[Wanted], most: int, rng: np.random.Generator) -> Iterator[tuple[Wanted, np.ndarray]]:
    """Yields the crops of one step."""
    pairs = 0
    for index in rng.choice(len(examples), 100, p=_odds(examples)):
        positions = _crop(len(examples[index].chain), most, rng)
        yield examples[index], positions
        if (pairs := pairs + len(positions) ** 2) >= _PAIRS_PER_STEP:
            return


def _optimisers(head: CopiesHead) -> list[torch.optim.Optimizer]:
    named = dict(head.named_parameters())
    is_hidden = {name: own.ndim > 1 and not name.startswith(("read_", "write_")) for name, own in named.items()}
    hidden = [named[name] for name in named if is_hidden[name]]
    others = [named[name] for name in named if not is_hidden[name]]
    return [
        Muon(hidden, torch.zeros(()), _WEIGHT_DECAY),
        torch.optim.AdamW(others, torch.zeros(()), (0.9, 0.98), weight_decay=_WEIGHT_DECAY),
    ]


def train(seconds: float) -> CopiesHead:
    """Returns the running mean of the head's weights, after this much CPU time in all."""
    head = CopiesHead()
    mean = deepcopy(head).eval()
    muon, adamw = optimisers = _optimisers(head)
    parts: list[nn.Module | torch.optim.Optimizer] = [head, mean, *optimisers]
    checkpoint = keyed_folder("copies", heads, FOLDER.name, str(seconds)) / "checkpoint.pt"
    progress, step = 0.0, 0
    if checkpoint.exists():
        progress, step, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    rng = np.random.default_rng(step)
    began = time.thread_time() - progress * seconds
    while progress < 1:
        examples = cached_assemblies("train")  # the cache may still be growing
        until = min(1, progress + _CHECKPOINT_SECONDS / seconds)
        while (progress := (time.thread_time() - began) / seconds) < until:
            step += 1
            most = [most for start, most in _CROPS if start <= progress][-1]
            for example, positions in _crops(examples, most, rng):
                loss = _loss(_logits(head, example, positions), example.chain.distances_between_copies(positions))
                (loss / _PAIRS_PER_STEP).backward()
            nn.utils.clip_grad_norm_(head.parameters(), 1.0)
            rate = _PEAK_RATE * min(step / _WARM_UP_STEPS, 1, 0.02 + (1 - progress) / 0.7)
            for optimiser, share in ((muon, 1), (adamw, 0.4)):
                for group in optimiser.param_groups:
                    group["lr"].fill_(rate * share)
                with quickest_precision(CPU):
                    optimiser.step()
            head.zero_grad()
            for averaged, own in zip(mean.parameters(), head.parameters(), strict=True):
                averaged.data.lerp_(own.data, max(_AVERAGE_RATE, min(1, 5 / step)))
        save((progress, step, [part.state_dict() for part in parts]), checkpoint)
        print(f"{progress:.0%}, step {step}, {len(examples)} examples", flush=True)
    return mean


def main() -> None:
    """Trains the head, and writes its weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float)
    torch.manual_seed(0)
    head = train(60 * parser.parse_args().minutes)
    print(f"fusion: {validate(head)}\nfusion-offline: {validate(head, uses_esm=False)}")
    save_weights("copies", {name: values.half() for name, values in head.state_dict().items()})


if __name__ == "__main__":
    main()
