"""Find, without a GPU, what would fail on one or make it wait."""

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

_MOVES = {"to", "copy_", "new_tensor", "as_tensor", "asarray", "_has_compatible_shallow_copy_type"}
_READS = {"numpy", "__array__", "cpu", "tolist", "item"}


class one_device_at_a_time(TorchFunctionMode):
    """Refuses what mixes the `meta` device with the host. Torch lets some of that pass."""

    def __torch_function__(self, function, _types, arguments=(), keywords=None):
        leaves = tree_leaves((arguments, keywords))
        arrays = [one for one in leaves if isinstance(one, torch.Tensor | np.ndarray) and one.ndim]
        devices = {str(one.device) for one in arrays}
        assert len(devices) < 2 or function.__name__ in _MOVES, f"{function} mixes {devices}"
        return function(*arguments, **(keywords or {}))


class Downloads(TorchFunctionMode):
    """Lists the tensors that are read into NumPy or Python, and refuses sums with NumPy's."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_function__(self, function, _types, arguments=(), keywords=None):
        if function.__name__ in _READS:
            self.seen.append((arguments[0].dtype, tuple(arguments[0].shape)))
        has_numpy = any(isinstance(one, np.ndarray) for one in tree_leaves(arguments))
        assert not has_numpy or function.__name__ in _MOVES, f"{function} is given a NumPy array"
        return function(*arguments, **(keywords or {}))
