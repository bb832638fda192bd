"""Makes an encoder from ESM-2's checkpoint. The int8 form of the weights is worked out once, and kept on disk."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from contactscope.predictors.fusion.dense import Dense, Quantised, float_dense, integer_dense
from contactscope.predictors.fusion.esm import Encoder, Layer
from contactscope.predictors.fusion.integer_products import integer_library
from contactscope.runtime.devices import CPU, encoder_precision
from contactscope.runtime.files import replacing
from contactscope.runtime.job import Job
from contactscope.runtime.memory import available_memory
from contactscope.runtime.self_checks import disagreement, remembered_fault

_INT8_FORMAT = 1  # raise it when `Quantised` changes
# Any natural protein gives each layer's typical input. This is the start of the example, bovine trypsin.
_TYPICAL_SEQUENCE = "IVGGYTCGANTVPYQVSLNSGYHFCGGSLINSQWVVSAAHCYKSGIQVRLGEDNINVVEGNEQFISASKSIVHPSYNSNTLNNDIMLIKL"
_PLENTY_OF_MEMORY = 5e9  # bytes
_CHECKED_LAYERS = 2
_INT8_TOLERANCE = 0.1  # rounding moves the state after those layers by about 0.02
_SOURCES = (
    (("attention.self.query", "attention.self.key", "attention.self.value"), "attention.LayerNorm"),
    (("attention.output.dense",), None),
    (("intermediate.dense",), "LayerNorm"),
    (("output.dense",), None),
)
"""For each field of `Layer`: the checkpoint's layers that it joins, and the LayerNorm before them."""


def _read(file: Path, prefix: str, device: torch.device, backend: str = "pread") -> dict[str, Tensor]:
    """Returns the tensors whose names start with the prefix, by the rest of their names.

    With the backend "mmap" nothing is copied, but any one tensor keeps the whole file in the address space.
    """
    with safe_open(file, "pt", backend=backend) as content:
        names = [name for name in content.keys() if name.startswith(prefix)]  # noqa: SIM118
        return {name.removeprefix(prefix): content.get_tensor(name).to(device) for name in names}


def folded_weights(checkpoint: Path, index: int, device: torch.device) -> list[tuple[Tensor, Tensor]]:
    """Returns the float32 weight and bias of each field of a `Layer`."""
    tensors = _read(checkpoint, f"esm.encoder.layer.{index}.", device)
    folded = []
    for names, norm in _SOURCES:
        weight = torch.cat([tensors[f"{name}.weight"] for name in names])
        bias = torch.cat([tensors[f"{name}.bias"] for name in names])
        if norm:
            bias += weight @ tensors[f"{norm}.bias"]
            weight *= tensors[f"{norm}.weight"]
        folded.append((weight, bias))
    return folded


def _float_layer(checkpoint: Path, device: torch.device, precision: torch.dtype, index: int) -> Layer:
    weights = folded_weights(checkpoint, index, device)
    return Layer(*(float_dense(weight.to(precision), bias) for weight, bias in weights))


def _quantise(checkpoint: Path, encoder: Encoder, job: Job) -> list[list[Quantised]]:
    """Returns every layer's dense layers in int8, each centred on its mean input for a typical sequence."""
    layers: list[list[Quantised]] = [[] for _ in range(encoder.layers)]

    def recording(index: int, weight: Tensor, bias: Tensor) -> Dense:
        def apply(tokens: Tensor) -> Tensor:
            layers[index].append(Quantised.of(weight, bias, centre=tokens[1:-1].mean(0)))
            return float_dense(weight, bias)(tokens)

        return apply

    def layer(index: int) -> Layer:
        return Layer(*(recording(index, *each) for each in folded_weights(checkpoint, index, encoder.device)))

    replace(encoder, layer=layer).run([_TYPICAL_SEQUENCE], lambda *_: None, job)
    return layers


def _checksum(tensors: Iterable[Tensor]) -> str:
    """Returns the sum of the tensors' 64-bit words. It is checked at each start, where a hash would take a second."""
    return str(sum(int(tensor.flatten().view(torch.int64).sum()) for tensor in tensors))


def _is_intact(file: Path) -> bool:
    try:
        with safe_open(file, "pt") as content:
            return (content.metadata() or {}).get("sum") == _checksum(map(content.get_tensor, content.keys()))
    except (OSError, SafetensorError, RuntimeError):
        return False


def _write(layers: list[list[Quantised]], file: Path) -> None:
    """Writes the file whole or not at all, even if another process is writing it too."""
    tensors = {
        f"{index}.{name}.{part}": values
        for index, layer in enumerate(layers)
        for name, dense in zip(Layer._fields, layer, strict=True)
        for part, values in dense._asdict().items()
    }
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as temporary:
        save_file(tensors, temporary, {"sum": _checksum(tensors.values())})


def _stored_layer(file: Path, index: int) -> list[Quantised]:
    tensors = _read(file, f"{index}.", CPU, backend="mmap")
    return [Quantised(*(tensors[f"{name}.{part}"] for part in Quantised._fields)) for name in Layer._fields]


def _quantised_layers(checkpoint: Path, encoder: Encoder, file: Path, job: Job) -> Callable[[int], list[Quantised]]:
    """Returns what gives a layer's int8 weights: the file, made anew if it is absent or damaged, or else memory."""
    if _is_intact(file):
        return partial(_stored_layer, file)
    layers = _quantise(checkpoint, encoder, job.stage("preparing ESM-2 for this CPU (once)"))
    try:
        _write(layers, file)
    except (OSError, SafetensorError) as error:
        job.on_note(f"ESM-2 will be prepared again at the next start, since {file} could not be written ({error}).")
        return layers.__getitem__
    return partial(_stored_layer, file)


def _in_integers(encoder: Encoder, quantised: Callable[[int], list[Quantised]]) -> Encoder:
    """Laying out the weights for this CPU can take as long as a pass. So from the second pass on, they are kept."""
    used: set[int] = set()
    kept: dict[int, Layer] = {}

    def layer(index: int) -> Layer:
        ready = kept.get(index) or Layer(*map(integer_dense, quantised(index)))
        if index in used and index not in kept and available_memory() > _PLENTY_OF_MEMORY:
            kept[index] = ready
        used.add(index)
        return ready

    return replace(encoder, layer=layer)


def load_encoder(folder: Path, device: torch.device, precision: torch.dtype, store: Path, job: Job) -> Encoder:
    """Returns the checkpoint in the folder, with dense layers in float32, bfloat16 or, on a CPU, int8.

    `store` is the folder for the int8 weights. A GPU keeps every layer; the CPU reads each when its turn comes.
    """
    config = json.loads((folder / "config.json").read_text())
    checkpoint = folder / "model.safetensors"
    norm = _read(checkpoint, "esm.encoder.emb_layer_norm_after.", device)
    encoder = Encoder(
        embedding=_read(checkpoint, "esm.embeddings.word_embeddings.", device)["weight"],
        final_norm=(norm["weight"], norm["bias"]),
        heads=config["num_attention_heads"],
        layers=config["num_hidden_layers"],
        layer=partial(_float_layer, checkpoint, device, precision),
        head=_read(checkpoint, "lm_head.", device),
    )
    if precision == torch.int8:
        quantised = _quantised_layers(checkpoint, encoder, store / f"int8-{_INT8_FORMAT}.safetensors", job)
        return _in_integers(encoder, quantised)
    return encoder if device.type == "cpu" else replace(encoder, layer=cache(encoder.layer))


def _varying_state(encoder: Encoder) -> np.ndarray:
    """Returns a typical sequence's (L, width) last state, less the huge constant part that would hide any error."""
    (state,) = encoder.run([_TYPICAL_SEQUENCE], lambda *_: None, Job())
    return (state - state.mean(0)).numpy()


def _int8_fault(folder: Path, store: Path) -> str:
    """Returns how the first layers in int8 differ from those in float32, or nothing if they agree."""
    exact = replace(load_encoder(folder, CPU, torch.float32, store, Job()), layers=_CHECKED_LAYERS)
    rounded = _in_integers(exact, _quantise(folder / "model.safetensors", exact, Job()).__getitem__)
    return disagreement("its result", _varying_state(rounded), _varying_state(exact), _INT8_TOLERANCE)


def quickest_encoder(folder: Path, device: torch.device, store: Path, job: Job) -> Encoder:
    """Returns `load_encoder` in the device's quickest precision; or in float32, with a note, if int8 fails here."""
    precision = encoder_precision(device)
    if precision == torch.int8 and (fault := remembered_fault(integer_library(), partial(_int8_fault, folder, store))):
        job.on_note(f"ESM-2's quick arithmetic cannot be used on this computer: {fault}. A slower one is used instead.")
        precision = torch.float32
    return load_encoder(folder, device, precision, store, job)
