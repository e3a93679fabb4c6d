"""Read a text file however an editor saved it."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_LINES, MAX_YAML_BYTES, MIB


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
    text = decode_text(path.read_bytes())
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise InputError(f"It has more than the limit of {MAX_LINES:,} lines.")
    return text


def decode_text(raw: bytes) -> str:
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return raw.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")
