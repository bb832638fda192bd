"""Keeps the frozen network's state for `assemblies` and `afdb`, to train heads on: `python -m lab.fusion.head_cache`.

It resumes where it stopped. The chains come in a fixed random order, so a part of the cache is a fair sample.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from contactscope.model.alignment import Alignment
from contactscope.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from contactscope.predictors.fusion.blocks import layer_norm
from contactscope.predictors.fusion.fusion_model import FusionModel
from contactscope.predictors.fusion.network import Features
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from contactscope.runtime.weights import weights_digest
from lab.data.extra_chains import ExtraChain, extra_chains
from lab.data.keyed_cache import keyed_folder, save

INT8_STEP = 1 / 20
_FORMAT = "1"  # raise it when `FrozenState` changes
_LONGEST = 512  # residues
_SYMMETRIC_PAIR_FEATURES = 9
_UNALIGNED_SHARE = 0.3  # of the training chains, which are shown as a sequence alone

FOLDER = keyed_folder("heads", _FORMAT, weights_digest("fusion"), weights_digest("attention-projection"))


class FrozenState(NamedTuple):
    """What the frozen network holds for one chain, with ESM-2 on the query alone."""

    embedding: Tensor
    """(L, 1280) float16, ESM-2's last hidden state, normalised."""
    single: Tensor
    """(L, 192) float16, the network's last single representation, normalised."""
    packed_pair: Tensor
    """(L, L, 121) int8 in units of `INT8_STEP`: the last pair representation, normalised; ESM-2's attention; and the
    alignment's symmetric features. It is empty where the chain's assembly is unknown."""


def file_of(chain: ExtraChain) -> Path:
    """Returns the chain's place in the cache."""
    return FOLDER / f"{chain.id}.pt"


def frozen_state(model: FusionModel, alignment: Alignment, with_pairs: bool) -> FrozenState:
    """Returns the state after one pass of the network."""
    rows = WeightedRows.of(alignment, Job())
    features = Features(torch.arange(alignment.length), single_features(rows), pair_features(rows, Job()))
    (esm,) = model.encode([alignment.query], Job())
    last: dict[str, Tensor] = {}
    with (
        model.network.pair_output.register_forward_pre_hook(lambda _, inputs: last.update(pair=inputs[0][0])),
        model.network.write_local.register_forward_pre_hook(lambda _, inputs: last.update(single=inputs[0][0])),
    ):
        model.predict(features, esm, Job())
    packed_pair = torch.zeros(0, dtype=torch.int8)
    if with_pairs:
        coevolution = features.pair[..., :_SYMMETRIC_PAIR_FEATURES]
        pair = torch.cat([layer_norm(last["pair"].float()), esm.compressed_attention(), coevolution], -1)
        packed_pair = pair.div_(INT8_STEP).round_().clamp_(-127, 127).to(torch.int8)
    return FrozenState(layer_norm(esm.embedding).half(), last["single"].half(), packed_pair)


def main() -> None:
    """Caches every chain that is missing: `valid` first, and then `train`."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    rng = np.random.default_rng(0)
    training = [chain for chain in extra_chains("assemblies") + extra_chains("afdb") if len(chain) <= _LONGEST]
    is_aligned = rng.random(len(training)) >= _UNALIGNED_SHARE
    wanted = [(chain, True) for chain in extra_chains("assemblies", "valid")]
    wanted += [(training[index], is_aligned[index]) for index in rng.permutation(len(training))]

    model = FusionModel.load(CPU, Job())
    for done, (chain, with_homologs) in enumerate(wanted, 1):
        if file_of(chain).exists():
            continue
        alignment = chain.alignment if with_homologs else Alignment.from_rows([chain.sequence])
        state = frozen_state(model, alignment, with_pairs=chain.operators is not None)
        save(tuple(state), file_of(chain))  # `torch.load` accepts plain tuples only
        print(f"{done} of {len(wanted)}: {chain.id}", flush=True)


if __name__ == "__main__":
    main()
