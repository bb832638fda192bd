"""Starting models by distance geometry: shortest paths, classical scaling, then ideal fragments laid on the trace."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.csgraph import shortest_path

from engine.folding.backbone import build_chains
from engine.model.geometry import CA, distance_matrix, ideal_cb, superpose

_FRAGMENT = np.arange(-3, 4)


def sample_chains(torsions: np.ndarray, models: int, rng: np.random.Generator) -> np.ndarray:
    """Main chains (models, L, 3, 3) whose phi and psi scatter around the restraints, the more the weaker they are."""
    weight = np.linalg.norm(torsions, axis=-1)
    return build_chains(
        rng.vonmises(np.arctan2(torsions[..., 1], torsions[..., 0]), 0.1 + 4 * weight, (models, *weight.shape))
    )


def _trace(pairs: np.ndarray, distances: np.ndarray, local: np.ndarray) -> np.ndarray:
    """(L, 3) points that roughly have the pairs' distances, and those of `local` between near residues."""
    index = np.arange(len(local))
    graph = np.where(np.abs(index[:, None] - index) <= 4, distance_matrix(local), 0)
    graph[pairs[:, 0], pairs[:, 1]] = graph[pairs[:, 1], pairs[:, 0]] = distances
    squared = shortest_path(graph, "D") ** 2
    gram = (squared.mean(0) + squared.mean(1, keepdims=True) - squared - squared.mean()) / 2
    values, vectors = eigh(gram, subset_by_index=[len(gram) - 3, len(gram) - 1])
    return vectors * np.sqrt(values.clip(1e-3))


def embed(pairs: np.ndarray, distances: np.ndarray, torsions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Two main chains, (2, L, 3, 3). Distances cannot tell a fold from its mirror image, so there is one of each."""
    chain = sample_chains(torsions, 1, rng)[0]
    local = (ideal_cb(chain) + chain[:, CA]) / 2
    trace = _trace(pairs, distances * rng.uniform(0.8, 1.1, len(distances)), local)
    fragments = (np.arange(len(chain))[:, None] + _FRAGMENT).clip(0, len(chain) - 1)
    rotation, shift = superpose(local[fragments], np.stack([trace, -trace])[:, fragments], 4.0 - np.abs(_FRAGMENT))
    return chain @ rotation + shift
