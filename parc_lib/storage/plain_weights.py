"""Open a torch checkpoint without running any code from it."""

import hashlib
import pickle
import warnings
import zipfile
from pathlib import Path
from typing import Any

import torch

from parc_lib.errors import InputError


def read_plain(path: Path) -> Any:
    try:
        with path.open("rb") as stream:
            start = stream.read(1024)
        if b"diffusion.mdm" in start and b"MDM" in start:
            raise InputError(
                f"{path} is a generator of PARC v0.1: a pickled object, which would run code to "
                "open. Use a .ckpt from PARC's current version."
            )
        with warnings.catch_warnings(action="ignore"):  # about pickles that are refused anyway
            return torch.load(path, map_location="cpu", weights_only=True)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or 'it is damaged'}.") from error
    except pickle.UnpicklingError as error:
        raise InputError(f"{path} holds more than plain weights, so it is not opened.") from error
    except (RuntimeError, EOFError, KeyError, IndexError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged, or is not a checkpoint.") from error


def name_of(path: Path) -> str:
    """What a clip's origin calls the model in this file."""
    return f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()[:8]}"
