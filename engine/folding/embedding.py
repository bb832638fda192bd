"""Starting models by distance geometry: shortest paths, classical scaling, then ideal fragments laid on the trace."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.csgraph import shortest_path

from engine.folding.backbone import build_chains
from engine.model.geometry import CA, distance_matrix, ideal_cb, superpose

_FRAGMENT_OFFSETS = np.arange(-3, 4)  # the residues that are superposed to place the middle one
_FRAGMENT_WEIGHTS = 4.0 - np.abs(_FRAGMENT_OFFSETS)
_LOCAL_SEPARATION = 4  # up to which distances are taken from the sampled chain
_DISTANCE_JITTER = (0.8, 1.1)  # the range of random factors that make the starts differ


def sample_chains(torsions: np.ndarray, models: int, rng: np.random.Generator) -> np.ndarray:
    """Returns main chains, (models, L, 3, 3), with phi and psi drawn around (L, 2, 2) torsion restraints.

    The weaker a restraint, the more its angle scatters.
    """
    weight = np.linalg.norm(torsions, axis=-1)
    mean_angle = np.arctan2(torsions[..., 1], torsions[..., 0])
    concentration = 0.1 + 4 * weight
    return build_chains(rng.vonmises(mean_angle, concentration, (models, *weight.shape)))


def _trace(pairs: np.ndarray, distances: np.ndarray, local_points: np.ndarray) -> np.ndarray:
    """Returns (L, 3) points that roughly have the pairs' distances, and those of `local_points` along the chain."""
    index = np.arange(len(local_points))
    separation = np.abs(index[:, None] - index)
    graph = np.where(separation <= _LOCAL_SEPARATION, distance_matrix(local_points), 0)
    i, j = pairs.T
    graph[i, j] = graph[j, i] = distances
    squared = shortest_path(graph, method="D") ** 2

    # Classical scaling: the top three eigenvectors of the double-centred squared distances.
    gram = (squared.mean(0) + squared.mean(1, keepdims=True) - squared - squared.mean()) / 2
    values, vectors = eigh(gram, subset_by_index=[len(gram) - 3, len(gram) - 1])
    return vectors * np.sqrt(values.clip(1e-3))


def embed(pairs: np.ndarray, distances: np.ndarray, torsions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Returns two main chains, (2, L, 3, 3), in which (count, 2) pairs are roughly at their distances in ångströms.

    Distances cannot tell a fold from its mirror image, so one chain follows each.
    """
    (chain,) = sample_chains(torsions, 1, rng)
    points = (ideal_cb(chain) + chain[:, CA]) / 2
    jittered = distances * rng.uniform(*_DISTANCE_JITTER, len(distances))
    trace = _trace(pairs, jittered, points)
    both_hands = np.stack([trace, -trace])
    fragments = (np.arange(len(chain))[:, None] + _FRAGMENT_OFFSETS).clip(0, len(chain) - 1)
    rotation, shift = superpose(points[fragments], both_hands[:, fragments], _FRAGMENT_WEIGHTS)
    return chain @ rotation + shift
