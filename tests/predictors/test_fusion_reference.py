"""The shipped `fusion` network on stored ESM-2 features. `python -m lab.fusion.reference` renews the file."""

import numpy as np
import pytest
import torch

from contactscope.model.contact_map import ContactMap
from contactscope.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from contactscope.predictors.fusion.inference import load_network
from contactscope.runtime.devices import CPU
from contactscope.runtime.weights import weights_digest
from lab.fusion.reference import FILE, SPAN, contact_probabilities, stored_features
from tests.support.samples import CHAIN, TRYPSIN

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
def test_the_network_gives_the_stored_probabilities(stored, features, precision):
    predicted = contact_probabilities(load_network(CPU), features, precision)
    assert set(predicted) == {"fusion", "offline"}
    assert not mismatches(predicted, stored)


def test_its_top_contacts_are_in_the_native_structure(features):
    native = distance_matrix(CHAIN.backbone[SPAN, CB]) < CONTACT_DISTANCE
    for name, probabilities in contact_probabilities(load_network(CPU), features).items():
        top_l = ContactMap.from_matrix(name, probabilities).pairs[: len(native)]
        is_true = native[*top_l.T]
        assert is_true.mean() > (0.6 if name == "offline" else 0.9), name
        assert name == "offline" or is_true[: len(native) // 2].all()


@pytest.mark.parametrize(("layer", "noticed"), [("read_attention", {"fusion"}), ("read_pair_alone", {"offline"})])
def test_each_input_counts_in_its_own_predictions_alone(stored, features, layer, noticed):
    network = load_network(CPU)
    getattr(network.pairs, layer).weight.data.zero_()
    assert mismatches(contact_probabilities(network, features), stored) == noticed


def test_weights_that_are_off_by_a_twentieth_are_noticed(stored, features):
    network = load_network(CPU)
    generator = torch.Generator().manual_seed(0)
    for parameter in network.parameters():
        parameter.data *= 1 + 0.05 * torch.randn(parameter.shape, generator=generator)
    assert mismatches(contact_probabilities(network, features), stored) == {"fusion", "offline"}
