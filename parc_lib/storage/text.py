"""Read a text file however an editor saved it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

import chardet

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_LINES, MAX_YAML_BYTES, MIB

PIECE = 2**20  # characters
# A short file would fit many other code pages just as well.
_ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"


def read_text(path: str | Path, most_bytes: int = MAX_YAML_BYTES) -> str:
    """Any form of Unicode, or Windows' Western code page."""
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
    return raw.decode(_encoding(raw), errors="replace")


def pieces_of(path: Path) -> Iterator[str]:
    """The text a `PIECE` at a time, to count in it before it is held. Lines end in a line feed."""
    with path.open("rb") as stream:
        encoding = _encoding(stream.read(PIECE))
    with path.open(encoding=encoding, errors="replace") as text:
        while piece := text.read(PIECE):
            yield piece


def _encoding(raw: bytes) -> str:
    """What is no text has none, and is left for its format's reader to refuse."""
    found = chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"
