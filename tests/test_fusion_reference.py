"""The shipped `fusion` networks on stored ESM-2 features. `python -m lab.fusion_reference` renews the file."""

import numpy as np
import pytest
import torch

from engine.model.contact_map import ContactMap
from engine.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from engine.runtime.weights import weights_digest
from lab.fusion_reference import FILE, SPAN, contact_probabilities, shipped_networks, stored_features
from tests.samples import CHAIN, TRYPSIN

TOLERANCE = 0.04  # in any one probability; bfloat16 moves them by up to about 0.013


@pytest.fixture(scope="module")
def stored():
    with np.load(FILE) as file:
        return dict(file)


@pytest.fixture(scope="module")
def features(stored):
    return stored_features(stored)


def mismatches(predicted, stored):
    """The names of the predictions that are not the stored ones."""
    return {name for name, values in predicted.items() if not np.allclose(values, stored[name], rtol=0, atol=TOLERANCE)}


def test_the_stored_features_are_the_examples_under_the_shipped_projection(stored):
    assert stored["rows"][0] == TRYPSIN.sequence[SPAN]
    assert stored["projection_digest"] == weights_digest("attention-projection")


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16], ids=str)
def test_the_networks_and_their_blend_give_the_stored_probabilities(stored, features, precision):
    predicted = contact_probabilities(*shipped_networks(stored), features, precision)
    assert set(predicted) == {"small", "large", "blend"}
    assert not mismatches(predicted, stored)


def test_their_top_contacts_are_in_the_native_structure(stored, features):
    native = distance_matrix(CHAIN.backbone[SPAN, CB]) < CONTACT_DISTANCE
    for name, probabilities in contact_probabilities(*shipped_networks(stored), features).items():
        top_l = ContactMap.from_matrix(name, probabilities).pairs[: len(native)]
        is_true = native[*top_l.T]
        assert is_true[: len(native) // 2].all() and is_true.mean() > 0.9, name


def test_swapped_networks_are_noticed(stored, features):
    small, large = shipped_networks(stored)
    assert mismatches(contact_probabilities(large, small, features), stored) == {"small", "large", "blend"}


@pytest.mark.parametrize("name", ["small", "large"])
def test_weights_that_are_off_by_a_twentieth_are_noticed(stored, features, name):
    small, large = shipped_networks(stored)
    generator = torch.Generator().manual_seed(0)
    for parameter in {"small": small, "large": large}[name].parameters():
        parameter.data *= 1 + 0.05 * torch.randn(parameter.shape, generator=generator)
    assert mismatches(contact_probabilities(small, large, features), stored) - {"blend"} == {name}
