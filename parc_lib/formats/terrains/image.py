"""Heightmap images: black is the lowest ground and white the highest."""

import json
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin

from parc_lib.errors import InputError
from parc_lib.formats.terrains.grid import as_map, check_size, from_map, terrain_of_grid
from parc_lib.formats.terrains.settings import ExportSettings, ImportSettings
from parc_lib.storage.settings import Settings, setting
from parc_lib.terrain.heightfield import CELL_SIZE, Terrain

_RELIEF = 2.0  # m from black to white, where nothing says
_KEY = "parc_studio"
_TIFF_DESCRIPTION = 270
_DECODERS = "PNG", "TIFF", "PPM", "BMP", "JPEG"


class _Scale(Settings):
    """What we note in an image, so that it comes back at its true size and place."""

    cell_size: float = setting(CELL_SIZE, "The side of a pixel.", unit="m", gt=0)
    origin: tuple[float, float] = setting((0, 0), "The centre of the bottom left pixel.", unit="m")
    black: float = setting(0.0, "The height of black.", unit="m")
    white: float = setting(_RELIEF, "The height of white.", unit="m")


def read(path: Path, settings: ImportSettings) -> Terrain:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=_DECODERS) as image,
        ):
            check_size(image.size, settings)
            scale, upright = _noted_scale(image), ImageOps.exif_transpose(image)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError("It has more pixels than the limit of 8193×8193.") from error
    except Image.UnidentifiedImageError as error:
        raise InputError("It is not a PNG, TIFF, PGM, BMP or JPEG image.") from error
    except Exception as error:  # Pillow's readers raise whatever a damaged file leads them to
        raise InputError(f"The image is cut short or damaged ({error!s:.80}).") from error
    is_measured = upright.mode == "F" or (upright.mode == "I" and image.format == "TIFF")
    if is_measured and settings.black is None and settings.white is None:
        heights = np.asarray(upright, np.float32) * settings.scale  # as in an elevation model
    else:
        black = scale.black if settings.black is None else settings.black
        white = black + scale.white - scale.black if settings.white is None else settings.white
        heights = black + _brightness(upright) * (white - black)
    cell_size = settings.cell_size or scale.cell_size
    return terrain_of_grid(from_map(heights), cell_size, settings, scale.origin)


def write(stream: BinaryIO, suffix: str, terrain: Terrain, settings: ExportSettings) -> None:
    black, top = float(terrain.heights.min()), float(terrain.heights.max())
    white = top if top > black else black + _RELIEF
    kind = np.uint16 if settings.bits == 16 else np.uint8
    shares = (as_map(terrain.heights).astype(np.float64) - black) / (white - black)
    image = Image.fromarray(np.rint(shares * np.iinfo(kind).max).astype(kind))
    scale = _Scale(cell_size=terrain.cell_size, origin=terrain.origin, black=black, white=white)
    note = json.dumps({_KEY: scale.model_dump()})
    if suffix == ".png":
        text = PngImagePlugin.PngInfo()
        text.add_text("Description", note)
        image.save(stream, "PNG", pnginfo=text)
    else:
        image.save(stream, "TIFF", description=note)


def _noted_scale(image: Image.Image) -> _Scale:
    note = image.info.get("Description") or image.getexif().get(_TIFF_DESCRIPTION)
    try:
        noted = json.loads(str(note))[_KEY]
    except (ValueError, TypeError, KeyError, RecursionError):
        return _Scale()  # some other program's description
    return _Scale.parse(noted, "The scale noted in it")


def _brightness(image: Image.Image) -> np.ndarray:
    """From 0 for black to 1 for white."""
    if image.mode == "F":
        return np.asarray(image)
    if image.mode.startswith("I"):
        return np.asarray(image, np.float32) / 65535
    grey = image.getchannel("L") if image.mode == "LAB" else image.convert("L")
    return np.asarray(grey, np.float32) / 255
