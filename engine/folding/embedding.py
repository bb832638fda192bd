"""Starting models by distance geometry: shortest paths, classical scaling, then ideal fragments laid on the trace."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.csgraph import shortest_path

from contactscope.folding.backbone import MAIN_CHAIN_ATOMS, build_chains
from contactscope.model.geometry import CA, distance_matrix, ideal_cb, principal_axes, superpose

_FRAGMENT_OFFSETS = np.arange(-3, 4)  # the residues that are superposed to place the middle one
_FRAGMENT_WEIGHTS = 4.0 - np.abs(_FRAGMENT_OFFSETS)
_LOCAL_SEPARATION = 4  # up to which distances are taken from the sampled chain
_MIRRORED_SHARE = (0.1, 0.5)  # of the residues
_LOOSE_WEIGHT = 1e-3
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

    # Classical scaling: the top three eigenvectors of the double-centred squared distances. Residues far along the
    # chain from any pair count for little, or a loose tail would take up an axis and leave the rest flat.
    weights = _LOOSE_WEIGHT + (separation[:, np.unique(pairs)].min(1, initial=len(index)) <= _LOCAL_SEPARATION)
    weights /= weights.sum()
    means = squared @ weights
    roots = np.sqrt(weights)[:, None]
    gram = (means + means[:, None] - squared - means @ weights) / 2
    values, vectors = eigh(roots * gram * roots.T, subset_by_index=[len(gram) - 3, len(gram) - 1])
    return vectors / roots * np.sqrt(values.clip(1e-3))


def _trace_points(chain: np.ndarray) -> np.ndarray:
    """Returns (L, 3) the points half way from each CA to its CB."""
    return (ideal_cb(chain) + chain[:, CA]) / 2


def _laid_on(traces: np.ndarray, chain: np.ndarray) -> np.ndarray:
    """Returns (models, L, 3, 3): each residue of a main chain, moved with its neighbours onto (models, L, 3) traces."""
    fragments = (np.arange(len(chain))[:, None] + _FRAGMENT_OFFSETS).clip(0, len(chain) - 1)
    rotation, shift = superpose(_trace_points(chain)[fragments], traces[:, fragments], _FRAGMENT_WEIGHTS)
    return chain @ rotation + shift


def embed(pairs: np.ndarray, distances: np.ndarray, torsions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Returns two main chains, (2, L, 3, 3), in which (count, 2) pairs are roughly at their distances in ångströms.

    Distances cannot tell a fold from its mirror image, so one chain follows each.
    """
    (chain,) = sample_chains(torsions, 1, rng)
    jittered = distances * rng.uniform(*_DISTANCE_JITTER, len(distances))
    trace = _trace(pairs, jittered, _trace_points(chain))
    return _laid_on(np.stack([trace, -trace]), chain)


def with_part_mirrored(
    backbone: np.ndarray, pairs: np.ndarray, torsions: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Returns an (L, 3, 3) main chain in which a random part of an (L, 5, 3) backbone has the other hand.

    The part is a stretch of the chain or a ball. It is reflected in the plane that best keeps its ties to the rest,
    which are the chain and the (count, 2) pairs.
    """
    trace = _trace_points(backbone)
    index = np.arange(len(backbone))
    centre = rng.integers(len(trace))
    size = int(rng.uniform(*_MIRRORED_SHARE) * len(trace)) + 1
    away = np.abs(index - centre) if rng.random() < 0.5 else np.linalg.norm(trace - trace[centre], axis=1)
    is_inside = np.isin(index, np.argsort(away)[:size])
    ties = np.concatenate([pairs, np.column_stack([index[:-1], index[1:]])])
    anchors = trace[ties[is_inside[ties].sum(1) == 1].ravel()]
    normal = principal_axes(anchors)[:, 2]
    trace[is_inside] -= 2 * np.outer((trace[is_inside] - anchors.mean(0)) @ normal, normal)
    relaid = _laid_on(trace[None], sample_chains(torsions, 1, rng)[0])[0]
    return np.where(is_inside[:, None, None], relaid, backbone[:, :MAIN_CHAIN_ATOMS])
