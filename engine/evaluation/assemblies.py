"""The copies of a chain that a structure's biological assembly has."""

from collections import Counter
from dataclasses import replace

import numpy as np

from engine.evaluation.mapping import MappedChain, matching_chains
from engine.model.geometry import CA
from engine.model.side_chains import BACKBONE_ATOMS
from engine.model.structure import Placement

_MOST_COPIES = 24  # the nearest, of a capsid's hundreds


def _matrix(placement: Placement) -> np.ndarray:
    return np.vstack([np.reshape(placement.operator, (3, 4)), [0, 0, 0, 1]])


def _centre(mapped: MappedChain) -> np.ndarray:
    return mapped.chain.backbone[:, CA].mean(0)


def copies_around(anchor: MappedChain, sequence: str) -> list[MappedChain]:
    """Returns the chains of this sequence in the anchor's assembly, nearest first, with the anchor where it is.

    That is the first assembly that has the anchor and this protein. If the file states none, it is the file's chains.
    """
    chains, file_id = matching_chains(anchor.structure, sequence), anchor.chain.file_id
    wanted = {each.chain.file_id for each in chains}
    for assembly in anchor.structure.assemblies:
        names = [placement.file_id for placement in assembly]
        if file_id not in names or not wanted & set(names):
            continue
        back, copies, counts = np.linalg.inv(_matrix(assembly[names.index(file_id)])), [], Counter[str]()
        for mapped in chains:
            for matrix in (back @ _matrix(each) for each in assembly if each.file_id == mapped.chain.file_id):
                if np.allclose(matrix, np.eye(4), atol=1e-3):
                    copies.append(mapped)
                    continue
                counts[mapped.chain.id] += 1
                backbone, side_chains = np.split(
                    mapped.chain.atoms @ matrix[:3, :3].T + matrix[:3, 3], [BACKBONE_ATOMS], 1
                )
                name = f"{mapped.chain.id}*{counts[mapped.chain.id] + 1}"
                chain = replace(mapped.chain, id=name, backbone=backbone, side_chains=side_chains)
                copies.append(replace(mapped, chain=chain))
        chains = copies
        break
    return sorted(chains, key=lambda each: np.linalg.norm(_centre(each) - _centre(anchor)))[:_MOST_COPIES]
