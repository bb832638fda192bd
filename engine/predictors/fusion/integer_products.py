"""Multiplies 8-bit matrices with the library that is quick on this CPU: oneDNN on x86, and ONNX Runtime on ARM."""

import os
from collections.abc import Callable
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import torch
from torch import Tensor

from contactscope.runtime.devices import is_arm

Product = Callable[[Tensor], Tensor]
"""Maps (tokens, inputs) uint8 to (tokens, outputs) float32."""

# The weight is an input, so one session serves every layer and none has to be compiled.
_ONNX_MODEL = """
<ir_version: 8, opset_import: ["" : 17]>
product (uint8[tokens, inputs] levels, int8[inputs, outputs] weight, float[outputs] scale)
=> (float[tokens, outputs] scaled) {
    sums = MatMulInteger(levels, weight)
    unscaled = Cast<to = 1>(sums)
    scaled = Mul(unscaled, scale)
}
"""


def _onednn_product(weight: Tensor, scale: Tensor) -> Product:
    """torch does not document these two operators."""
    packed = torch.ops.onednn.qlinear_prepack(weight, None)
    no_offsets = torch.zeros(len(scale), dtype=torch.long)
    return lambda levels: torch.ops.onednn.qlinear_pointwise(
        levels, 1.0, 0, packed, scale, no_offsets, None, 1.0, 0, torch.float32, "none", [], ""
    )


@cache
def _onnx_session() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for a later release than the one that is asked for
    import onnx.parser
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # torch's threads work in between
    model = onnx.parser.parse_model(_ONNX_MODEL).SerializeToString()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _onnx_product(weight: Tensor, scale: Tensor) -> Product:
    layer = {"weight": weight.T.contiguous().numpy(), "scale": scale.numpy()}
    return lambda levels: torch.from_numpy(_onnx_session().run(None, layer | {"levels": levels.numpy()})[0])


def integer_library() -> str:
    """Returns the name and the version of what multiplies."""
    if not is_arm():
        return f"oneDNN in torch {torch.__version__}"
    try:
        return f"ONNX Runtime {version('onnxruntime')}"
    except PackageNotFoundError:
        return "ONNX Runtime, which is not installed"


def integer_product(weight: Tensor, scale: Tensor) -> Product:
    """Returns what multiplies by an (outputs, inputs) int8 weight, and then by each output's scale."""
    return _onnx_product(weight, scale) if is_arm() else _onednn_product(weight, scale)
