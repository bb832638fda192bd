"""The trained weights that ship with the product."""

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from engine.runtime.errors import ResourceError
from resources import FOLDER

WEIGHTS = FOLDER / "weights"


def load_weights(name: str) -> dict[str, Tensor]:
    file = WEIGHTS / f"{name}.safetensors"
    try:
        return {key: tensor.float() for key, tensor in load_file(file).items()}
    except (OSError, SafetensorError) as error:
        raise ResourceError(f"{file} is missing or damaged. Install ContactScope again.") from error
