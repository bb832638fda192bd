"""Trains the two networks for disorder: `python -m lab.fusion.train_disorder`. That of `fusion` reads `head_cache`.

They learn from AlphaFold DB's models, where a disordered residue has a low pLDDT and few neighbours, and from
crystallised chains, which are ordered where they are resolved.
"""

import argparse
import zlib
from collections.abc import Callable

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from scipy.spatial import KDTree
from scipy.special import expit
from torch import Tensor
from torch.nn import functional as F

from contactscope.model.alignment import Alignment
from contactscope.model.geometry import CB
from contactscope.predictors.fusion.alignment_features import WeightedRows, single_features
from contactscope.predictors.fusion.disorder import FROM_LANGUAGE, FROM_PROFILE, INPUT_CHANNELS, DisorderNetwork
from contactscope.runtime.job import Job
from lab.data.chains import DATA
from lab.data.extra_chains import ExtraChain, extra_chains
from lab.data.weight_files import save_weights
from lab.fusion.head_cache import Wanted

_MIDDLE_PLDDT, _PLDDT_SPREAD = 68, 6
_NEIGHBOUR_DISTANCE, _NEIGHBOUR_SEPARATION = 12, 5  # ångströms between CB atoms, and residues along the chain
_MIDDLE_NEIGHBOURS, _NEIGHBOURS_SPREAD = 4, 1.2
_WINDOW = 21  # residues over which the neighbours are averaged
_PLDDT_SHARE = 0.6  # over half, so that a long helix with few neighbours is not called disordered
_UNRESOLVED = 0.8  # the label of a residue that a crystal does not show
_SHARED_LENGTH = 12  # residues; a chain that has such a stretch of a benchmark protein is left out
_VALID_EVERY = 12
_CRYSTAL_SHARE = 0.25  # of the chains that are drawn
_CHAINS_PER_STEP = 6
_STEPS = {FROM_LANGUAGE: 1200, FROM_PROFILE: 5000}
_DROPOUT = {FROM_LANGUAGE: 0.3, FROM_PROFILE: 0}

Example = tuple[Tensor, Tensor]
"""A chain's (L, channels) input and its (L,) labels."""


def labels_of(chain: ExtraChain) -> np.ndarray:
    """Returns (L,) how disordered each residue is, from 0 to 1."""
    if chain.operators is not None:
        return _UNRESOLVED * (chain.quality == 0)
    pairs = KDTree(np.nan_to_num(chain.backbone[:, CB])).query_pairs(_NEIGHBOUR_DISTANCE, output_type="ndarray")
    distant = pairs[pairs[:, 1] - pairs[:, 0] >= _NEIGHBOUR_SEPARATION]
    neighbours = uniform_filter1d(np.bincount(distant.ravel(), minlength=len(chain)).astype(float), _WINDOW)
    is_unsure = expit((_MIDDLE_PLDDT - chain.quality.astype(float)) / _PLDDT_SPREAD)
    is_loose = expit((_MIDDLE_NEIGHBOURS - neighbours) / _NEIGHBOURS_SPREAD)
    return _PLDDT_SHARE * is_unsure + (1 - _PLDDT_SHARE) * is_loose


def _stretches(sequence: str) -> set[str]:
    return {sequence[start : start + _SHARED_LENGTH] for start in range(len(sequence) - _SHARED_LENGTH + 1)}


def usable_chains() -> list[ExtraChain]:
    """Returns the training chains that share no stretch with a protein of the benchmark."""
    sequences = (DATA / "bench" / "disorder.fasta").read_text().split("\n")[1::3]
    reserved = set().union(*map(_stretches, sequences))
    chains = extra_chains("afdb") + extra_chains("assemblies")
    return [chain for chain in chains if reserved.isdisjoint(_stretches(chain.sequence))]


def is_valid(chain: ExtraChain) -> bool:
    """Returns whether the chain is kept for choosing, since `afdb` has no `valid` split of its own."""
    return zlib.crc32(chain.cluster.encode()) % _VALID_EVERY == 0


def _language_inputs(chain: ExtraChain) -> list[Tensor]:
    return [Wanted(chain).load().embedding] if Wanted(chain).file.exists() else []


def _profile_inputs(chain: ExtraChain) -> list[Tensor]:
    alignments = Alignment.from_rows([chain.sequence]), chain.alignment
    return [single_features(WeightedRows.of(alignment, Job())).half() for alignment in alignments]


INPUTS: dict[str, Callable[[ExtraChain], list[Tensor]]] = {
    FROM_LANGUAGE: _language_inputs,
    FROM_PROFILE: _profile_inputs,
}


def examples_of(name: str, chains: list[ExtraChain]) -> list[Example]:
    """Returns the examples that these chains give for the named network."""
    return [(inputs, torch.from_numpy(labels_of(chain)).float()) for chain in chains for inputs in INPUTS[name](chain)]


def _loss(network: DisorderNetwork, examples: list[Example]) -> Tensor:
    logits = torch.cat([network(inputs.float()) for inputs, _ in examples])
    return F.binary_cross_entropy_with_logits(logits, torch.cat([labels for _, labels in examples]))


def train(name: str, models: list[Example], crystals: list[Example]) -> DisorderNetwork:
    """Returns the named network. Models with more disorder are drawn more often, since most have little."""
    rng = np.random.default_rng(0)
    odds = np.array([0.15 + float(labels.mean()) for _, labels in models])
    odds = np.append((1 - _CRYSTAL_SHARE) * odds / odds.sum(), np.full(len(crystals), _CRYSTAL_SHARE / len(crystals)))
    examples = models + crystals
    network = DisorderNetwork(INPUT_CHANNELS[name], _DROPOUT[name])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=_STEPS[name])
    for drawn in rng.choice(len(examples), (_STEPS[name], _CHAINS_PER_STEP), p=odds):
        optimiser.zero_grad()
        _loss(network, [examples[index] for index in drawn]).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def main() -> None:
    """Trains the networks, prints their loss on the chains that are kept for choosing, and writes their weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=INPUTS)
    only = parser.parse_args().only
    chains = usable_chains()
    models = [chain for chain in chains if chain.operators is None]
    crystals = [chain for chain in chains if chain.operators is not None and not is_valid(chain)]
    for name in [only] if only else INPUTS:
        torch.manual_seed(0)
        training = examples_of(name, [chain for chain in models if not is_valid(chain)])
        network = train(name, training, examples_of(name, crystals))
        with torch.no_grad():
            loss = _loss(network, examples_of(name, list(filter(is_valid, models))))
        print(f"{name}: {len(training)} models, loss {loss:.4f}")
        save_weights(name, {key: values.half() for key, values in network.state_dict().items()})


if __name__ == "__main__":
    main()
