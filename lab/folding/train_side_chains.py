"""Trains the rotamer network: `python -m lab.folding.train_side_chains`. A stopped run goes on from its last epoch."""

import argparse

import numpy as np
import torch
from torch import Tensor

from contactscope.folding.rotamer_network import Graph, RotamerNetwork
from contactscope.model.geometry import CB
from contactscope.model.side_chains import BACKBONE_ATOMS
from lab.data.chains import CACHE
from lab.data.weight_files import save_weights
from lab.folding.side_chain_data import (
    SYMMETRIES,
    FullChain,
    full_chains,
    ideal_geometry,
    joined,
    rotamer_library,
    wells_of,
)

_LEARNING_RATE = 2.5e-3
_CHAINS_PER_STEP = 2
_ANGLE_WEIGHT = 6.0
_SHAKEN_SHARE = 0.3  # of the backbones, which are moved about as a model's would be
_RESIDUE_NOISE, _ATOM_NOISE = 0.25, 0.06  # ångströms


def _shaken(backbone: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    steps = rng.normal(0, _RESIDUE_NOISE, (len(backbone) + 3, 1, 3))
    smooth = (steps[3:] + steps[2:-1] + steps[1:-2] + steps[:-3]) / 2
    return backbone + smooth + rng.normal(0, _ATOM_NOISE, backbone.shape)


def _loss(network: RotamerNetwork, chain: FullChain, backbone: np.ndarray) -> tuple[Tensor, Tensor]:
    """Returns the summed loss, and for each residue with a known χ1 whether its likeliest well is the right one."""
    codes = chain.codes
    chis = chain.chis
    rotamers = network(Graph.of(backbone, codes))
    wells = torch.from_numpy(wells_of(codes, chis))
    own = network.library_wells[rotamers.kinds]
    true = wells[rotamers.residues]
    probabilities = rotamers.log_probabilities.exp()

    by_first_well = torch.zeros(len(codes), 3).index_put((rotamers.residues, own[:, 0]), probabilities, accumulate=True)
    is_known = torch.from_numpy(np.isfinite(chis[:, 0]))
    first_loss = -(by_first_well[is_known, wells[is_known, 0]] + 1e-4).log().sum()

    is_true = (own == true).all(1)
    residues = rotamers.residues[is_true].numpy()
    errors = rotamers.chis[is_true] - torch.from_numpy(np.nan_to_num(chis[residues])).float()
    folds = torch.from_numpy(SYMMETRIES[codes[residues]]).float()
    angle_loss = ((2.02 - 2 * torch.cos(folds * errors)).sqrt() / folds).sum()

    loss = first_loss - rotamers.log_probabilities[is_true].sum() + _ANGLE_WEIGHT * angle_loss / 2
    return loss, by_first_well[is_known].argmax(1) == wells[is_known, 0]


def _new_network(residues: FullChain) -> RotamerNetwork:
    library = rotamer_library(residues)
    network = RotamerNetwork(len(library.codes))
    network.library_codes.copy_(torch.from_numpy(library.codes))
    network.library_wells.copy_(torch.from_numpy(library.wells))
    network.library_chis.copy_(torch.from_numpy(library.chis))
    network.prior.data.copy_(torch.from_numpy(np.log(library.shares)))
    return network


def main() -> None:
    """Writes the `side-chains` weights file: the network, its library and the ideal geometry."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=20)
    epochs = parser.parse_args().epochs
    torch.manual_seed(0)
    train, valid = full_chains("train"), full_chains("valid")
    network = _new_network(joined(train))
    steps = len(train) // _CHAINS_PER_STEP
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, epochs * steps, pct_start=0.08)
    parts: list = [network, optimiser, schedule]
    checkpoint = CACHE / f"side-chains-{epochs}.checkpoint"
    CACHE.mkdir(parents=True, exist_ok=True)
    for part, state in zip(parts, torch.load(checkpoint) if checkpoint.exists() else (), strict=False):
        part.load_state_dict(state)

    for epoch in range(schedule.last_epoch // steps, epochs):
        rng = np.random.default_rng(epoch)
        network.train()
        for batch in np.array_split(rng.permutation(len(train)), steps):
            for chain in (train[index] for index in batch):
                backbone = chain.atoms[:, :BACKBONE_ATOMS]
                backbone = _shaken(backbone[:, :CB], rng) if rng.random() < _SHAKEN_SHARE else backbone
                _loss(network, chain, backbone)[0].backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 300)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        with torch.no_grad():
            losses, hits = zip(*(_loss(network.eval(), chain, chain.atoms) for chain in valid), strict=True)
        right = torch.cat(hits).float()
        print(f"epoch {epoch + 1}: valid loss {sum(losses) / len(right):.3f}, χ1 well {right.mean():.1%}", flush=True)
        torch.save([part.state_dict() for part in parts], checkpoint)

    tensors = {key: tensor.half() for key, tensor in network.state_dict().items()}
    save_weights("side-chains", tensors | {"geometry": torch.from_numpy(ideal_geometry(joined(train))).float()})


if __name__ == "__main__":
    main()
