"""The shapes of a pickle's arrays, found by stepping over their numbers."""

import io
import pickle
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO, ClassVar

from parc_lib.formats import pickled_arrays as arrays
from parc_lib.formats.safe_pickle import Global, PlainUnpickler

_MOST_READ = 128 << 10  # bytes of opcodes, which take under a tenth of a second
_LONGEST_KEY = 255  # bytes


def outlined_shape(stream: BinaryIO, *keys: str) -> tuple[int, ...]:
    """Of the array under `keys`, in dictionaries that may be pickled within each other.

    Empty if there is none, or if a glance cannot tell, as of a damaged file or one of long lists.
    """
    value: Any = _Unread(0)
    try:
        for key in keys:
            if isinstance(value, _Unread):
                stream.seek(value.start)
                value = _Outliner(stream).load()
            value = (value.value if isinstance(value, arrays.PendingObject) else value)[key]
        return arrays.counts(value.value) if isinstance(value, _Shape) else ()
    except Exception:  # whatever is wrong, reading the whole file will name it
        return ()


@dataclass(frozen=True)
class _Unread:
    """In place of a long run of bytes."""

    start: int


class _Shape(arrays.Pending):
    """In place of an array."""

    def fill(self, state: Any) -> None:
        self.value = state[-4]


class _Other(arrays.Pending):
    def fill(self, state: Any) -> None:
        pass


_OUTLINES: dict[Callable[..., Any], Callable[..., Any]] = {
    arrays.new_array: lambda *_: _Shape(),
    arrays.array_from_buffer: lambda _raw, _dtype, shape, *_: _Shape(shape),
    arrays.tensor: lambda _storage, _offset, shape, *_: _Shape(shape),
    arrays.new_object: arrays.new_object,
    arrays.new_dict: arrays.new_dict,
}


class _Rationed:
    """A stream that fails once `_MOST_READ` bytes have been asked of it."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._left = stream, _MOST_READ

    def read(self, size: int) -> bytes:
        self._left -= size
        if self._left < 0:
            raise EOFError
        return self._stream.read(size)

    def readline(self) -> bytes:
        line = self._stream.readline(self._left)
        self._left -= len(line)
        return line


def _stepping_over(size_format: str) -> Callable[["_Outliner"], None]:
    """An opcode for bytes or text, which follow their size."""

    def load(self: "_Outliner") -> None:
        (size,) = struct.unpack(size_format, self.read(struct.calcsize(size_format)))
        if size <= _LONGEST_KEY:
            self.stack.append(self.read(size).decode("latin-1"))
        else:
            self.stack.append(_Unread(self.stream.tell()))
            self.stream.seek(size, io.SEEK_CUR)

    return load


class _Outliner(PlainUnpickler):
    def __init__(self, stream: BinaryIO) -> None:
        super().__init__(_Rationed(stream))
        self.stream = stream

    def find_class(self, module: str, name: str) -> Any:
        stand_in = super().find_class(module, name).stand_in
        return Global(_OUTLINES.get(stand_in, lambda *_: _Other()))

    def _ignore_frame(self) -> None:
        """A frame only lets a reader fetch ahead, which would lose the place in the file."""
        self.read(8)

    dispatch: ClassVar[dict[int, Any]] = PlainUnpickler.dispatch | {
        pickle.FRAME[0]: _ignore_frame,
        **dict.fromkeys(
            pickle.BINBYTES + pickle.BINSTRING + pickle.BINUNICODE, _stepping_over("<I")
        ),
        **dict.fromkeys(pickle.BINBYTES8 + pickle.BYTEARRAY8, _stepping_over("<Q")),
    }
