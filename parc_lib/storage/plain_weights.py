"""Open a torch checkpoint without running any code from it."""

import hashlib
import pickle
import warnings
import zipfile
from pathlib import Path
from typing import Any

import torch

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_CHECKPOINT_BYTES, MIB

_ZIP, _PICKLE = b"PK\x03\x04", b"\x80"  # how torch's files begin, now and before version 1.6


def read_plain(path: Path) -> Any:
    try:
        with path.open("rb") as stream:
            start = stream.read(1024)
        if not start:
            raise InputError(f"{path} is empty.")
        if b"diffusion.mdm" in start and b"MDM" in start:
            raise InputError(
                f"{path} is a generator of PARC v0.1: a pickled object, which would run code to "
                "open. Use a .ckpt from PARC's current version."
            )
        if not start.startswith((_ZIP, _PICKLE)):
            raise ValueError("it begins as no checkpoint does")
        _check_size(path, path.stat().st_size)
        if start.startswith(_ZIP):
            _check_archive(path)
        with warnings.catch_warnings(action="ignore"):  # about pickles that are refused anyway
            return torch.load(path, map_location="cpu", weights_only=True)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or 'it is damaged'}.") from error
    except pickle.UnpicklingError as error:
        raise InputError(f"{path} holds more than plain weights, so it is not opened.") from error
    except Exception as error:  # torch's reader raises whatever a damaged file leads it to
        raise InputError(f"{path} is damaged or cut short, or is not a checkpoint.") from error


def _check_size(path: Path, size: int) -> None:
    if size > MAX_CHECKPOINT_BYTES:
        limit = f"{MAX_CHECKPOINT_BYTES // MIB:,} MiB"
        raise InputError(f"{path} would unpack to more than the limit of {limit}.")


def _check_archive(path: Path) -> None:
    """torch ignores the checksums, so it would take damaged weights for others."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        _check_size(path, sum(member.file_size for member in members))
        has_checksums = len({member.CRC for member in members}) > 1  # torch can leave them out
        if has_checksums and archive.testzip() is not None:
            raise zipfile.BadZipFile("a checksum is wrong")


def name_of(path: Path) -> str:
    """What a clip's origin calls the model in this file."""
    with path.open("rb") as stream:
        return f"{path.name} {hashlib.file_digest(stream, 'sha256').hexdigest()[:8]}"
