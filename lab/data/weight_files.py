"""Writes the shipped weights files, each with a record of the weights whose outputs it was trained on.

A network is valid only with those very weights. Once one of them is retrained, train the networks that read it again;
a test fails until they are.
"""

import json
from collections.abc import Mapping

from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from contactscope.runtime.files import replacing
from contactscope.runtime.weights import weights_digest, weights_file

TRAINED_ON = {
    "attention-projection": (),
    "potentials": (),
    "ramachandran": (),
    "side-chains": (),
    "confidence": ("attention-projection", "fusion", "ramachandran", "side-chains"),
    "fusion": ("attention-projection",),
    "copies": ("attention-projection", "fusion"),
    "cis": ("attention-projection", "fusion"),
    "disorder": (),
    "disorder-offline": (),
    "surroundings": (),
    "mutations": ("attention-projection", "fusion", "surroundings"),
    "novel": ("fusion", "potentials"),
    "construct": ("fusion", "potentials"),
    "epsilon": ("fusion", "potentials"),
}
"""The weights that compute each network's inputs. Those that only initialise its training do not count."""

_METADATA_KEY = "trained_on"  # its value is a JSON object of digests by name


def current_inputs(name: str) -> dict[str, str]:
    """Returns the digest of each weights file that the named network reads, as that file is now."""
    return {source: weights_digest(source) for source in TRAINED_ON[name]}


def recorded_inputs(name: str) -> dict[str, str]:
    """Returns the digests that the named file recorded when it was written."""
    with safe_open(weights_file(name), "pt") as file:
        return json.loads(file.metadata()[_METADATA_KEY])


def save_weights(name: str, tensors: Mapping[str, Tensor]) -> None:
    """Writes the named weights file, with the digests of its inputs in the metadata."""
    with replacing(weights_file(name)) as temporary:
        save_file(dict(tensors), temporary, metadata={_METADATA_KEY: json.dumps(current_inputs(name))})
