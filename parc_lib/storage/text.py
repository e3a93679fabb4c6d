"""Read a text file however an editor saved it."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_LINES, MAX_YAML_BYTES, MIB

PIECE = 2**20  # characters
_WESTERN = "cp1252"


def read_text(path: str | Path, most_bytes: int = MAX_YAML_BYTES) -> str:
    """UTF-8, or UTF-16 with a byte order mark, or else Windows' Western code page."""
    with reading(path):
        return text_of(Path(path), most_bytes)


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Name the file in any error."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from error


def check_file_size(path: Path, most_bytes: int) -> None:
    if path.stat().st_size > most_bytes:
        raise InputError(f"It is larger than the limit of {most_bytes // MIB:,} MiB.")


def text_of(path: Path, most_bytes: int) -> str:
    """`read_text`, for a caller that is `reading` the file already."""
    check_file_size(path, most_bytes)
    if path.stat().st_size > MAX_LINES:
        lines = accumulate(piece.count("\n") for piece in pieces_of(path))
        if any(count > MAX_LINES for count in lines):
            raise InputError(f"It has more than the limit of {MAX_LINES:,} lines.")
    raw = path.read_bytes()
    try:
        return raw.decode(_unicode_encoding(raw))
    except UnicodeDecodeError:
        return raw.decode(_WESTERN, errors="replace")


def pieces_of(path: Path) -> Iterator[str]:
    """The text a `PIECE` at a time, to count in it before it is held. Lines end in a line feed."""
    with path.open("rb") as stream:
        start = stream.read(PIECE)
    try:
        codecs.getincrementaldecoder(encoding := _unicode_encoding(start))().decode(start)
    except UnicodeDecodeError:
        encoding = _WESTERN
    with path.open(encoding=encoding, errors="replace") as text:
        while piece := text.read(PIECE):
            yield piece


def _unicode_encoding(start: bytes) -> str:
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
