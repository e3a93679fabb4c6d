"""Read pickles without running them, and write ones that open under NumPy 1 and 2.

Nothing that a pickle names is imported. Each allowed name maps to a stand-in, and the result
holds only dictionaries, lists, tuples, text, bytes, numbers and numeric NumPy arrays.
"""

import io
import pickle
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats import pickled_arrays as arrays
from parc_lib.formats.contents import check_unpacked_size
from parc_lib.storage.limits import MAX_NESTING

_ATOMS = (type(None), bool, int, float)
_ITEM_BYTES = 32  # about what Python spends on each item of a list
_TORCH_MAGIC = 0x1950A86A20F9469CFC6C
_MOST_BITS = 1023  # of a whole number, which then fits a float and can be printed
_MAX_ARGUMENTS = 16


def load_plain(raw: bytes) -> Any:
    """The data in a pickle. Tensors become arrays, and PARC's objects become dictionaries."""
    try:
        loaded = PlainUnpickler(io.BytesIO(raw)).load()
    except InputError:
        raise
    except Exception as error:  # damaged opcodes fail in as many ways as there are opcodes
        raise InputError("It is damaged, cut short or not a pickle.") from error
    check_unpacked_size(_expanded_size(loaded, {}, 0))
    return _finished(loaded)


def dump_portable(value: Any) -> bytes:
    """A protocol 4 pickle that names no private NumPy module, whose path changed in NumPy 2."""
    stream = io.BytesIO()
    _PortablePickler(stream, protocol=4).dump(value)
    return stream.getvalue()


class _PortablePickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return np.ndarray, ((0,), "b"), (1, value.shape, value.dtype, False, value.tobytes())
        return NotImplemented


def _torch_storage(raw: bytes) -> np.ndarray:
    """In place of torch's `_load_from_bytes`, which would unpickle `raw` with no restriction."""
    stream = io.BytesIO(raw)
    magic, _version, system, storage, _keys = (_StorageUnpickler(stream).load() for _ in range(5))
    (count,) = struct.unpack("<q", stream.read(8))
    if magic != _TORCH_MAGIC or not system["little_endian"] or storage[4] != count:
        raise InputError("It has a tensor whose storage is damaged.")
    return arrays.array_from_buffer(stream.read(), storage[1], (count,))


def _encode(text: str, encoding: str) -> bytes:
    """How protocols below 3 spell bytes."""
    if encoding != "latin1":
        raise InputError("It asks for a text codec, which could run code.")
    return text.encode("latin-1")


def _size(sizes: tuple[int, ...]) -> tuple[int, ...]:
    return sizes


_NUMPY_NAMES: dict[str, Callable[..., Any]] = {
    "multiarray._reconstruct": arrays.new_array,
    "multiarray.scalar": arrays.scalar,
    "numeric._frombuffer": arrays.array_from_buffer,
}
_PARC_CLASSES = (
    "util.terrain_util.SubTerrain",
    "parc.util.terrain_util.SubTerrain",
    "tools.motion_opt.motion_optimization.BodyConstraint",
    "parc.motion_synthesis.motion_opt.motion_optimization.BodyConstraint",
)
_STAND_INS: dict[str, Callable[..., Any]] = {
    **{f"numpy.{core}.{n}": f for core in ("core", "_core") for n, f in _NUMPY_NAMES.items()},
    **dict.fromkeys(_PARC_CLASSES, arrays.new_object),
    "numpy.ndarray": arrays.new_array,
    "numpy.dtype": arrays.new_dtype,
    "torch._utils._rebuild_tensor_v2": arrays.tensor,
    "torch.storage._load_from_bytes": _torch_storage,
    "torch.Size": _size,
    "collections.OrderedDict": arrays.new_dict,
    "_codecs.encode": _encode,
    "__builtin__.bytes": lambda: b"",
}


def _refusal(module: str, name: str) -> InputError:
    wanted = f"{module}.{name}"[:120]
    return InputError(f"It is refused: it asks for {wanted!r}, which could run code.")


@dataclass(frozen=True)
class Global:
    """An allowed name. It is not callable, so only the opcodes overridden below can use it."""

    stand_in: Callable[..., Any]


class PlainUnpickler(pickle._Unpickler):
    """The pure-Python unpickler, whose opcodes can be replaced and which allocates as it reads."""

    stack: list[Any]
    read: Callable[[int], bytes]

    def __init__(self, stream: Any) -> None:
        super().__init__(stream, encoding="latin-1")
        self._bytes_handed_over = 0

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _STAND_INS:
            raise _refusal(module, name)
        return Global(_STAND_INS[f"{module}.{name}"])

    def _call(self) -> None:
        arguments = self._counted(self.stack.pop())
        self.stack[-1] = self.stack[-1].stand_in(*arguments)

    def _build(self) -> None:
        state = self.stack.pop()
        if not isinstance(self.stack[-1], arrays.Pending):
            raise InputError("It is refused: it changes an object that is not data.")
        self.stack[-1].fill(state if isinstance(state, dict) else self._counted(state))

    def _counted(self, arguments: Any) -> tuple[Any, ...]:
        """Stand-ins may copy what they are given, and a pickle can give the same bytes often."""
        if not isinstance(arguments, tuple) or len(arguments) > _MAX_ARGUMENTS:
            raise InputError("It holds something that is not data.")
        self._bytes_handed_over += sum(len(a) for a in arguments if isinstance(a, str | bytes))
        check_unpacked_size(self._bytes_handed_over)
        return arguments

    def _bytearray(self) -> None:
        self.stack.append(self.read(struct.unpack("<Q", self.read(8))[0]))

    def _make_dict(self) -> None:
        items = self.pop_mark()  # type: ignore[attr-defined]
        self.stack.append({})
        self._store(items)

    def _set_item(self) -> None:
        value, key = self.stack.pop(), self.stack.pop()
        self._store([key, value])

    def _set_items(self) -> None:
        self._store(self.pop_mark())  # type: ignore[attr-defined]

    def _store(self, items: list[Any]) -> None:
        # Hashing a deeply nested tuple can take for ever, or overflow the C stack.
        if not all(isinstance(key, (*_ATOMS, str, bytes)) for key in items[::2]):
            raise InputError("It has a dictionary key that is neither text nor a number.")
        dict.update(self.stack[-1], zip(items[::2], items[1::2], strict=True))

    def _refuse(self) -> None:
        raise InputError("It is refused: it holds a set or an object, and only data is read.")

    dispatch: ClassVar[dict[int, Any]] = pickle._Unpickler.dispatch | {
        pickle.REDUCE[0]: _call,
        pickle.NEWOBJ[0]: _call,
        pickle.BUILD[0]: _build,
        pickle.BYTEARRAY8[0]: _bytearray,
        pickle.DICT[0]: _make_dict,
        pickle.SETITEM[0]: _set_item,
        pickle.SETITEMS[0]: _set_items,
        **dict.fromkeys(pickle.EMPTY_SET + pickle.FROZENSET + pickle.NEWOBJ_EX, _refuse),
        **dict.fromkeys(pickle.EXT1 + pickle.EXT2 + pickle.EXT4, _refuse),
    }


class _StorageUnpickler(PlainUnpickler):
    """Reads the five small pickles in front of a tensor's bytes. Its device does not matter."""

    def find_class(self, module: str, name: str) -> Any:
        if module != "torch":
            raise _refusal(module, name)
        if name not in arrays.STORAGE_TYPES:
            raise InputError(f"It has a tensor of type {name!r:.40}, which is not read.")
        return arrays.new_dtype("<" + arrays.STORAGE_TYPES[name])

    def persistent_load(self, pid: Any) -> Any:
        return pid


def _expanded_size(value: Any, known: dict[int, int], depth: int) -> int:
    """Bytes once every shared reference has its own copy, which a tiny file can make vast."""
    if isinstance(value, _ATOMS):
        if type(value) is int and value.bit_length() > _MOST_BITS:
            raise InputError("It has a whole number that is too large.")
        return _ITEM_BYTES
    if depth > MAX_NESTING:
        raise InputError("Its data contains itself, or is nested too deeply.")
    if id(value) not in known:
        if isinstance(value, arrays.Pending) and value.value is not None:
            size = _expanded_size(value.value, known, depth + 1)
        elif isinstance(value, dict | list | tuple):
            items = [*value, *value.values()] if isinstance(value, dict) else value
            size = sum(_expanded_size(item, known, depth + 1) for item in items)
        elif isinstance(value, np.ndarray):
            size = 4 * _ITEM_BYTES + value.size * max(value.itemsize, 4)  # readers make floats
        elif isinstance(value, str | bytes):
            size = len(value)
        else:
            raise InputError("It holds something that is not data.")
        known[id(value)] = _ITEM_BYTES + size
    return known[id(value)]


def _finished(value: Any) -> Any:
    if isinstance(value, _ATOMS):
        return value
    if isinstance(value, arrays.Pending):
        return _finished(value.value)
    if isinstance(value, dict):
        return {key: _finished(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_finished, value))
    if isinstance(value, np.ndarray):
        return value.astype(value.dtype.newbyteorder("="), order="C")
    return value
