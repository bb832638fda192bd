"""Renews the reference that tests the shipped `fusion` network without ESM-2: `python -m lab.fusion.reference`.

The file holds a stretch of the example: its alignment, its ESM-2 features and the network's contact probabilities.
Renew it after training the network.
"""

from collections.abc import Mapping
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from contactscope.inputs.entries import read_one_target
from contactscope.model.alignment import Alignment
from contactscope.model.homologs import AlignmentSource
from contactscope.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from contactscope.predictors.fusion.download import ESM2_650M, language_model_folder
from contactscope.predictors.fusion.esm_features import AttentionProjection, EsmFeatures, esm_features
from contactscope.predictors.fusion.esm_weights import load_encoder
from contactscope.predictors.fusion.fusion_model import with_esm
from contactscope.predictors.fusion.inference import load_network, run_network
from contactscope.predictors.fusion.network import Features, Network
from contactscope.resources import EXAMPLE_DATABASE, EXAMPLE_SEQUENCE
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from contactscope.runtime.weights import load_weights, weights_digest
from contactscope.search.ladder import climb

FILE = Path(__file__).resolve().parents[2] / "tests" / "data" / "fusion_reference.npz"
SPAN = slice(10, 66)  # in trypsin's first barrel
_ROWS = 200


def stored_features(stored: Mapping[str, np.ndarray]) -> Features:
    """Returns the network's input: features computed from the stored alignment, and the stored ones from ESM-2."""
    alignment = Alignment.from_rows(stored["rows"].tolist())
    length = alignment.length
    i, j = np.triu_indices(length)
    attention = np.empty((length, length, stored["attention"].shape[1]), np.float32)
    attention[i, j] = attention[j, i] = stored["attention"]
    esm = EsmFeatures(torch.from_numpy(stored["embedding"]).float(), torch.from_numpy(attention))
    rows = WeightedRows.of(alignment, Job())
    return with_esm(Features(torch.arange(length), single_features(rows), pair_features(rows, Job())), esm)


def contact_probabilities(
    network: Network, features: Features, precision: torch.dtype = torch.float32
) -> dict[str, np.ndarray]:
    """Returns the (L, L) probabilities with ESM-2 and without, in this precision on any CPU."""
    offline = features._replace(embedding=None, attention=None)
    with patch("contactscope.predictors.fusion.inference.float_precision", return_value=precision):
        return {
            "fusion": run_network(network, features, CPU, Job()).contact,
            "offline": run_network(network, offline, CPU, Job()).contact,
        }


def _inputs() -> dict[str, np.ndarray]:
    """Returns the stretch's alignment rows, and its part of ESM-2's features for the whole protein, in float16."""
    target = read_one_target(EXAMPLE_SEQUENCE)
    (homologs,) = climb([target], AlignmentSource(database=str(EXAMPLE_DATABASE)), Job())
    letters = homologs.alignment.letters[:_ROWS, SPAN]
    encoder = load_encoder(language_model_folder(Job()), CPU, torch.float32, ESM2_650M.store, Job())
    projection = AttentionProjection(**load_weights("attention-projection"))
    (esm,) = esm_features(encoder, projection, [target.sequence], Job())
    attention = esm.attention[SPAN, SPAN].half().numpy()
    return {
        "rows": np.array([row.tobytes().decode() for row in letters]),
        "embedding": esm.embedding[SPAN].half().numpy(),
        "attention": attention[np.triu_indices(len(attention))],  # it is symmetric
        "projection_digest": np.array(weights_digest("attention-projection")),
    }


def main() -> None:
    """Writes the reference file."""
    stored = _inputs()
    for name, probabilities in contact_probabilities(load_network(CPU), stored_features(stored)).items():
        stored[name] = probabilities.astype(np.float16)
    FILE.parent.mkdir(exist_ok=True)
    np.savez_compressed(FILE, allow_pickle=False, **stored)
    print(f"wrote {FILE}: {FILE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
