"""Keeps the frozen network's state for `assemblies` and `afdb`, to train heads on: `python -m lab.fusion.head_cache`.

It resumes where it stopped. The most useful chains come first, so that a part of the cache is enough to train on.
"""

import argparse
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from contactscope.model.alignment import Alignment
from contactscope.pipeline.device_choice import choose_device
from contactscope.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from contactscope.predictors.fusion.blocks import layer_norm
from contactscope.predictors.fusion.esm import ESM_WIDTH
from contactscope.predictors.fusion.esm_features import ATTENTION_CHANNELS
from contactscope.predictors.fusion.fusion_model import FusionModel, with_esm
from contactscope.predictors.fusion.heads import COEVOLUTION_CHANNELS, State
from contactscope.predictors.fusion.inference import load_network, run_for_state
from contactscope.predictors.fusion.network import FULL_WIDTH, Features
from contactscope.runtime.devices import CPU, float_precision
from contactscope.runtime.job import Job
from contactscope.runtime.weights import weights_digest
from lab.data.extra_chains import ExtraChain, extra_chains
from lab.data.keyed_cache import keyed_folder, save

INT8_STEP = 1 / 20
_FORMAT = "1"  # raise it when `FrozenState` changes
_LONGEST = 512  # residues of a chain whose pairs are kept
_UNALIGNED_SHARE = 0.25  # of the training chains with few homologs, which are shown as a sequence alone
_DEEP_ROWS = 100
_NO_TENSOR = torch.zeros(0, dtype=torch.int8)

FOLDER = keyed_folder("heads", _FORMAT, weights_digest("fusion"), weights_digest("attention-projection"))


class FrozenState(NamedTuple):
    """What the frozen network holds for one chain, with ESM-2 on the query alone."""

    embedding: Tensor
    """(L, 1280) float16, ESM-2's last hidden state, normalised. It is empty for `fusion-offline`."""
    single: Tensor
    """(L, 192) float16, the network's last single representation, normalised. It may be empty for `afdb`."""
    packed_pair: Tensor
    """(L, L, 121) int8 in units of `INT8_STEP`. It is empty for `afdb`."""


class Wanted(NamedTuple):
    """A chain, as `fusion` or `fusion-offline` sees it."""

    chain: ExtraChain
    uses_esm: bool = True

    @property
    def file(self) -> Path:
        """Its place in the cache."""
        return FOLDER / f"{self.chain.id}{'' if self.uses_esm else '-offline'}.pt"

    def load(self) -> FrozenState:
        """Returns the cached state, which is read from the disk as it is used."""
        return FrozenState(*torch.load(self.file, mmap=True))

    def state(self, positions: np.ndarray) -> State:
        """Returns what the heads read of the residues at these positions."""
        embedding, single, packed_pair = self.load()
        index = torch.from_numpy(positions)
        precision = float_precision(CPU)
        unpacked = packed_pair.index_select(0, index).index_select(1, index).to(precision).mul_(INT8_STEP)
        pair, attention, coevolution = unpacked.split([FULL_WIDTH, ATTENTION_CHANNELS, COEVOLUTION_CHANNELS], -1)
        logits = _distance_layer()(pair)
        distance = ((logits + logits.transpose(0, 1)) / 2).softmax(-1)
        embedding = embedding[index].float() if self.uses_esm else torch.zeros(len(index), ESM_WIDTH)
        return State(embedding, single[index].float(), pair, attention, coevolution, distance)


@cache
def _distance_layer() -> torch.nn.Module:
    return load_network(CPU).pair_output.write_distance.requires_grad_(False).to(float_precision(CPU))


def cached_assemblies(split: str) -> list[Wanted]:
    """Returns those of a split of `assemblies` that the cache has."""
    wanted = (Wanted(chain, uses_esm) for chain in extra_chains("assemblies", split) for uses_esm in (True, False))
    return [example for example in wanted if example.file.exists()]


def frozen_state(model: FusionModel, alignment: Alignment, uses_esm: bool) -> FrozenState:
    """Returns the state after one pass of the network."""
    rows = WeightedRows.of(alignment, Job())
    features = Features(torch.arange(alignment.length), single_features(rows), pair_features(rows, Job()))
    if uses_esm:
        features = with_esm(features, *model.encode([alignment.query], Job()))
    _, state = run_for_state(model.network, model.heads, features, features, model.encoder.device, Job())
    pair = torch.cat([state.pair.float(), state.attention.float(), state.coevolution], -1)
    packed_pair = pair.div_(INT8_STEP).round_().clamp_(-127, 127).to(torch.int8)
    embedding = state.embedding.half().cpu() if uses_esm else _NO_TENSOR
    return FrozenState(embedding, state.single.half().cpu(), packed_pair.cpu())


def _embedding_alone(model: FusionModel, sequence: str) -> FrozenState:
    (embedding,) = model.encoder.run([sequence], lambda *_: None, Job())
    return FrozenState(layer_norm(embedding).half().cpu(), _NO_TENSOR, _NO_TENSOR)


def _one_of_each_cluster_first(chains: list[ExtraChain], rng: np.random.Generator) -> list[ExtraChain]:
    seen: Counter[str] = Counter()
    rank = {}
    for index in rng.permutation(len(chains)):
        rank[chains[index]] = seen[chains[index].cluster]
        seen[chains[index].cluster] += 1
    return sorted(rank, key=rank.__getitem__)


def _in_order_of_use(rng: np.random.Generator) -> list[Wanted]:
    """Returns `valid`, and then the kinds of training chain, each at its own pace."""
    assemblies = _one_of_each_cluster_first([c for c in extra_chains("assemblies") if len(c) <= _LONGEST], rng)
    oligomers = [chain for chain in assemblies if chain.is_oligomer]
    monomers = [chain for chain in assemblies if not chain.is_oligomer]
    deepest_first = sorted(assemblies, key=lambda chain: -chain.alignment.rows * (1 + 2 * chain.is_oligomer))
    most_disordered_first = sorted(extra_chains("afdb"), key=lambda c: -(np.mean(c.quality < 50) + 0.3 * rng.random()))
    paces = [
        (list(map(Wanted, oligomers)), 1),
        (list(map(Wanted, monomers)), 0.3),
        (list(map(Wanted, most_disordered_first)), 0.25),
        ([Wanted(chain, uses_esm=False) for chain in deepest_first], 0.2),
    ]
    turn = {wanted: index / pace for kind, pace in paces for index, wanted in enumerate(kind)}
    valid = [Wanted(chain, uses_esm) for chain in extra_chains("assemblies", "valid") for uses_esm in (True, False)]
    return valid + sorted(turn, key=turn.__getitem__)


def main() -> None:
    """Caches every chain that is missing."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=int, nargs=2, default=(1, 1), metavar=("K", "N"), help="do the Kth of N shares")
    share, shares = parser.parse_args().share
    rng = np.random.default_rng(0)
    everything = _in_order_of_use(rng)
    is_unaligned = rng.random(len(everything)) < _UNALIGNED_SHARE
    valid = set(extra_chains("assemblies", "valid"))

    model = FusionModel.load(choose_device("auto"), Job())
    for index in range(share - 1, len(everything), shares):
        chain, uses_esm = wanted = everything[index]
        if wanted.file.exists():
            continue
        if chain.operators is None:
            state = _embedding_alone(model, chain.sequence)
        else:
            alignment = chain.alignment
            if is_unaligned[index] and alignment.rows < _DEEP_ROWS and chain not in valid:
                alignment = Alignment.from_rows([chain.sequence])
            state = frozen_state(model, alignment, uses_esm)
        save(tuple(state), wanted.file)  # `torch.load` accepts plain tuples only
        print(f"{index + 1} of {len(everything)}: {wanted.file.stem}", flush=True)


if __name__ == "__main__":
    main()
