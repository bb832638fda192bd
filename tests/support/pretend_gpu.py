"""A stand-in for a GPU. It computes on the CPU, but like a real one it refuses to mix its tensors with the CPU's."""

import torch
from torch.utils._mode_utils import no_dispatch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

DEVICE = torch.device("meta")
_MAY_MIX = {"copy_", "index", "index_put_", "index_put"}  # as on CUDA, where indices may be on the CPU


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, values):
        shape = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = torch.Tensor._make_wrapper_subclass(cls, values.shape, dtype=values.dtype, device=DEVICE, **shape)
        tensor.held = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), options=None):
        raise AssertionError("the pretend GPU is not on")


class PretendGpu(TorchDispatchMode):
    """While it is on, the device `DEVICE` holds values. `used` has the names of the operations that ran there."""

    def __init__(self):
        super().__init__()
        self.used = set()

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        options = dict(options or {})
        name = operation.overloadpacket.__name__
        tensors = [each for each in tree_leaves((arguments, options)) if isinstance(each, torch.Tensor)]
        there = [each for each in tensors if isinstance(each, OnDevice)]
        here = [each for each in tensors if not isinstance(each, OnDevice) and each.ndim]
        assert not any(each.is_meta for each in here), "the stand-in cannot index by a list, nor make a tensor of one"
        if there and here and not (name == "copy_" or (name in _MAY_MIX and isinstance(arguments[0], OnDevice))):
            raise RuntimeError(f"{operation} expected all tensors to be on the same device")
        ends_there = options["device"] == DEVICE if options.get("device") else bool(there)
        if options.get("device"):
            options["device"] = torch.device("cpu")
        if there:
            self.used.add(name)
        if there and torch.Tag.inplace_view in operation.tags:
            with no_dispatch():
                operation(*arguments, **options)  # changes the wrapper's own shape
        given = {id(each.held): each for each in there} | {id(each): each for each in here}
        arguments, options = tree_map(lambda each: getattr(each, "held", each), (arguments, options))

        def placed(value):
            if not isinstance(value, torch.Tensor):
                return value
            return given[id(value)] if id(value) in given else OnDevice(value) if ends_there else value

        return tree_map(placed, operation(*arguments, **options))
