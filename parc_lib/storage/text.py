"""Read a text file however an editor saved it."""

import codecs
from pathlib import Path

from parc_lib.errors import InputError


def read_text(path: str | Path) -> str:
    """UTF-8, or UTF-16 with a byte order mark, or else Windows' Western code page."""
    try:
        raw = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return decode_text(raw)


def decode_text(raw: bytes) -> str:
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return raw.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")
