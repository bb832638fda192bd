"""A graph network that reads a backbone and gives each residue's rotamers their probabilities and χ angles."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor, nn
from torch.nn import functional as F

from contactscope.model.alphabet import STATES
from contactscope.model.geometry import CA, CB, frames, ideal_cb, torsions
from contactscope.model.side_chains import MAX_CHIS

MAX_WELLS = 6  # of one χ angle
_NEIGHBOURS = 20
_WIDTH = 96
_LAYERS = 3
_MAX_OFFSET = 4  # in sequence, up to which neighbours are told apart
_HARMONICS = np.arange(1, 4)  # of phi and psi

# The three staggered places of a gamma atom, from CB and in the residue's frame, in ångströms.
_STAGGERED = np.radians([60, 180, 300])
_GAMMAS = np.column_stack([np.full(3, 0.62), 1.39 * np.cos(_STAGGERED), 1.39 * np.sin(_STAGGERED)])
_POINTS = 8  # N, CA, C, O, CB and those
_REACHING = slice(CB, None)  # a residue's own points whose distances to a neighbour's are read
_RANGES = (3.0, 4.5, 7.0)  # ångströms
_PAIR_FEATURES = (_POINTS - CB) * _POINTS * len(_RANGES) + 3 * _POINTS


class Graph(NamedTuple):
    """What the network reads of one backbone."""

    codes: Tensor
    """(L,) amino acids."""
    torsions: Tensor
    """(L, 12) harmonics of phi and psi."""
    neighbours: Tensor
    """(L, k) the nearest residues."""
    pairs: Tensor
    """(L, k, features) where each neighbour's atoms lie."""

    @classmethod
    def of(cls, backbone: np.ndarray, codes: np.ndarray) -> "Graph":
        """Returns the graph of an (L, 5, 3) backbone, whose CB is not read. No atom may be missing."""
        axes = frames(backbone)
        cb = ideal_cb(backbone)[:, None]
        points = np.concatenate([backbone[:, :CB], cb, cb + _GAMMAS @ axes], 1).astype(np.float32)
        centres = 2 * cb[:, 0] - backbone[:, CA]
        _, nearest = KDTree(centres).query(centres, min(_NEIGHBOURS + 1, len(codes)))
        neighbours = torch.from_numpy(nearest[:, 1:])
        own = torch.from_numpy(points)

        origin = own[:, CB, None]
        rotation = torch.from_numpy(axes).float().mT
        others = (own[neighbours].flatten(1, 2) - origin) @ rotation
        squared = torch.cdist(others, (own[:, _REACHING] - origin) @ rotation).square()
        features = [others / 8, *(torch.exp(squared / -(reach**2)) * 18 / reach for reach in _RANGES)]
        pairs = torch.cat(features, 2).reshape(*neighbours.shape, -1)

        angles = (torsions(backbone)[..., None] * _HARMONICS).reshape(len(codes), -1)
        harmonics = np.nan_to_num(np.hstack([np.cos(angles), np.sin(angles)]))
        return cls(torch.from_numpy(codes).long(), torch.from_numpy(harmonics).float(), neighbours, pairs)


class Rotamers(NamedTuple):
    """The rotamers that the residues may take, in the order of the residues."""

    residues: Tensor
    """(count,)"""
    kinds: Tensor
    """(count,) rows of the library."""
    log_probabilities: Tensor
    """(count,)"""
    chis: Tensor
    """(count, 4) radians."""


class _MessagePassing(nn.Module):
    """Updates each residue from its neighbours, and each pair from its two residues."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_WIDTH)
        self.ends = nn.Linear(_WIDTH, 2 * _WIDTH)
        self.pair = nn.Linear(_WIDTH, _WIDTH, bias=False)
        self.gathered = nn.Linear(_WIDTH, _WIDTH)
        self.transition = nn.Sequential(
            nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 2 * _WIDTH), nn.SiLU(), nn.Linear(2 * _WIDTH, _WIDTH)
        )
        self.dropout = nn.Dropout(0.1)

    def forward(self, residues: Tensor, pairs: Tensor, neighbours: Tensor) -> tuple[Tensor, Tensor]:
        own, other = self.ends(self.norm(residues)).chunk(2, 1)
        messages = F.relu(self.pair(pairs) + own[:, None] + F.embedding(neighbours, other))
        residues = residues + self.dropout(self.gathered(messages.sum(1) / 8))
        return residues + self.dropout(self.transition(residues)), pairs + messages


class RotamerNetwork(nn.Module):
    """The network, with the library of rotamers that it chooses among."""

    library_codes: Tensor
    """(kinds,) each rotamer's amino acid."""
    library_wells: Tensor
    """(kinds, 4) the well of each of its χ angles."""
    library_chis: Tensor
    """(kinds, 4) its mean χ angles, in radians."""

    def __init__(self, kinds: int) -> None:
        super().__init__()
        self.register_buffer("library_codes", torch.zeros(kinds, dtype=torch.long))
        self.register_buffer("library_wells", torch.zeros(kinds, MAX_CHIS, dtype=torch.long))
        self.register_buffer("library_chis", torch.zeros(kinds, MAX_CHIS))
        self.amino_acid = nn.Embedding(STATES, _WIDTH)
        self.torsions = nn.Linear(4 * len(_HARMONICS), _WIDTH)
        self.pair = nn.Linear(_PAIR_FEATURES, _WIDTH)
        self.neighbour = nn.Embedding(STATES + 2 * _MAX_OFFSET + 1, _WIDTH)
        self.layers = nn.ModuleList(_MessagePassing() for _ in range(_LAYERS))
        self.norm = nn.LayerNorm(_WIDTH)
        self.by_first_well = nn.Linear(_WIDTH, 3 * _WIDTH)
        self.well = nn.Embedding(STATES * MAX_CHIS * MAX_WELLS, _WIDTH)
        self.head = nn.Sequential(nn.SiLU(), nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, 1 + MAX_CHIS))
        self.prior = nn.Parameter(torch.zeros(kinds))
        for embedding in (self.amino_acid, self.neighbour, self.well):
            nn.init.normal_(embedding.weight, std=0.3)

    def _encode(self, graph: Graph) -> Tensor:
        """Returns (L, width) features of each residue's surroundings."""
        offsets = (graph.neighbours - torch.arange(len(graph.codes))[:, None]).clamp(-_MAX_OFFSET, _MAX_OFFSET)
        identities = self.neighbour(graph.codes[graph.neighbours]) + self.neighbour(offsets + STATES + _MAX_OFFSET)
        pairs = F.relu(self.pair(graph.pairs) + identities)
        residues = self.amino_acid(graph.codes) + self.torsions(graph.torsions)
        for layer in self.layers:
            residues, pairs = layer(residues, pairs, graph.neighbours)
        return self.norm(residues)

    def forward(self, graph: Graph) -> Rotamers:
        """Returns every rotamer of every residue. One with no χ angle has a single rotamer."""
        residues, kinds = (graph.codes[:, None] == self.library_codes).nonzero().T
        by_first_well = self.by_first_well(self._encode(graph)).view(-1, _WIDTH)
        wells = (self.library_codes[:, None] * MAX_CHIS + torch.arange(MAX_CHIS)) * MAX_WELLS + self.library_wells
        surroundings = F.embedding(3 * residues + self.library_wells[kinds, 0], by_first_well)
        outputs = self.head(surroundings + F.embedding(kinds, self.well(wells).sum(1)))

        logits = torch.full((len(graph.codes), len(self.prior)), -torch.inf)
        logits[residues, kinds] = 2 * outputs[:, 0] + self.prior[kinds]
        chis = self.library_chis[kinds] + 0.2 * outputs[:, 1:]
        return Rotamers(residues, kinds, logits.log_softmax(1)[residues, kinds], chis)
