"""Heightmap images: black is the lowest ground and white the highest."""

import json
import logging
import warnings
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import tifffile
from PIL import Image, ImageOps, PngImagePlugin

from parc_lib.errors import InputError
from parc_lib.formats.contents import check_unpacked_size
from parc_lib.formats.terrains.grid import as_map, check_size, filled, from_map, terrain_of_grid
from parc_lib.formats.terrains.settings import (
    ExportSettings,
    ImportSettings,
    disagreement,
    import_settings_beside,
)
from parc_lib.formats.terrains.tiff import Survey, survey_of
from parc_lib.storage.settings import Settings, setting
from parc_lib.terrain.heightfield import CELL_SIZE, Terrain

_RELIEF = 2.0  # m from black to white, where nothing says
_KEY = "parc_studio"
_DESCRIPTION, _ORIENTATION = 270, 274  # TIFF's tags
_GREY_OR_RGB = 0, 1, 2
_PNG_DEPTH = 24  # the byte that gives the bits in a channel
_LUMA = np.array([0.299, 0.587, 0.114])
_DECODERS = "PNG", "TIFF", "PPM", "BMP", "JPEG"

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # it logs what it then raises


class _Scale(Settings):
    """What we note in an image, so that it comes back at its true size and place."""

    cell_size: float = setting(CELL_SIZE, "The side of a pixel.", unit="m", gt=0)
    origin: tuple[float, float] = setting((0, 0), "The centre of the bottom left pixel.", unit="m")
    black: float = setting(0.0, "The height of black.", unit="m")
    white: float = setting(_RELIEF, "The height of white.", unit="m")


class _Picture(NamedTuple):
    values: np.ndarray  # (rows, columns)
    white: float  # the value of white
    scale: _Scale
    survey: Survey = Survey()
    is_measured: bool = False  # whether the values are heights, as in an elevation model


def read(path: Path, settings: ImportSettings) -> Terrain:
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = _picture(path, settings)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError("It has more pixels than the limit of 8193×8193.") from error
    except Image.UnidentifiedImageError as error:
        raise InputError("It is not a PNG, TIFF, PGM, BMP or JPEG image.") from error
    except Exception as error:  # the decoders raise whatever a damaged file leads them to
        raise InputError(f"The image is cut short or damaged ({error!s:.80}).") from error
    heights, cell_size = _heights(picture, settings), picture.scale.cell_size
    if pixel := picture.survey.pixel:
        heights = heights[:: -1 if pixel[1] < 0 else 1, :: -1 if pixel[0] < 0 else 1]
        if settings.cell_size is None:
            heights, cell_size = _squared(heights, abs(pixel[0]), abs(pixel[1]))
    cell_size = settings.cell_size or cell_size
    return terrain_of_grid(from_map(heights), cell_size, settings, picture.scale.origin)


def write(stream: BinaryIO, path: Path, terrain: Terrain, settings: ExportSettings) -> None:
    beside = import_settings_beside(path)
    bottom, top = float(terrain.heights.min()), float(terrain.heights.max())
    black = bottom if beside.black is None else beside.black
    white = (top if top > black else black + _RELIEF) if beside.white is None else beside.white
    kind = np.uint16 if settings.bits == 16 else np.uint8
    shares = (as_map(terrain.heights).astype(np.float64) - black) / ((white - black) or 1e-9)
    if shares.min() < -1e-4:
        raise disagreement(path, "black", black, f"{bottom:g}")
    if shares.max() > 1 + 1e-4:
        raise disagreement(path, "white", white, f"{top:g}")
    image = Image.fromarray(np.rint(shares.clip(0, 1) * np.iinfo(kind).max).astype(kind))
    scale = _Scale(cell_size=terrain.cell_size, origin=terrain.origin, black=black, white=white)
    note = json.dumps({_KEY: scale.model_dump()})
    if path.suffix.lower() == ".png":
        text = PngImagePlugin.PngInfo()
        text.add_text("Description", note)
        image.save(stream, "PNG", pnginfo=text)
    else:
        image.save(stream, "TIFF", description=note)


def _heights(picture: _Picture, settings: ImportSettings) -> np.ndarray:
    survey, scale = picture.survey, picture.scale
    values = picture.values.astype(np.float32)
    if survey.no_data is not None:
        values[values == np.float32(survey.no_data)] = np.nan
    if picture.is_measured:
        values[abs(values) > 1e30] = np.nan  # as some programs mark a void, without saying so
    values = filled(values, np.nan)
    if picture.is_measured and settings.black is None and settings.white is None:
        if not (unit := settings.scale or survey.height_unit):
            raise InputError(
                "Its ground is not in metres, and it does not give the unit of its heights. "
                "Set scale: --unit ft or --unit m."
            )
        return (values * survey.gain + survey.offset) * unit
    black = scale.black if settings.black is None else settings.black
    white = black + scale.white - scale.black if settings.white is None else settings.white
    return black + values / picture.white * (white - black)


def _squared(heights: np.ndarray, width: float, depth: float) -> tuple[np.ndarray, float]:
    """Oblong pixels, as those of degrees are, resampled to their longer side."""
    side = max(width, depth)
    if not 0 < min(width, depth) <= side < np.inf:
        raise InputError(f"Its pixels measure {width:g} m × {depth:g} m. Set cell_size.")
    rows, columns = (max(round(n), 1) for n in np.multiply(heights.shape, (depth, width)) / side)
    if (rows, columns) != heights.shape:
        heights = np.asarray(Image.fromarray(heights).resize((columns, rows), Image.Resampling.BOX))
    return heights, side


def _picture(path: Path, settings: ImportSettings) -> _Picture:
    """Pillow cuts colour to 8 bits and lacks some kinds of number, so it gets the others."""
    with path.open("rb") as stream:
        start = stream.read(_PNG_DEPTH + 1)
    survey = Survey()
    if start.startswith((b"II", b"MM")):
        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            check_size((page.imagewidth, page.imagelength), settings)
            survey = survey_of(page)
            if page.photometric in _GREY_OR_RGB and page.bitspersample >= 16:
                return _deep_tiff(page, survey)
    with Image.open(path, formats=_DECODERS) as image:
        check_size(image.size, settings)
        scale = _noted_scale(image.info.get("Description") or image.getexif().get(_DESCRIPTION))
        if image.format == "PNG" and start[_PNG_DEPTH] == 16:
            import imagecodecs

            grey = _grey(imagecodecs.png_decode(path.read_bytes()))
            return _Picture(_upright(grey, image.getexif().get(_ORIENTATION)), 65535, scale)
        upright = ImageOps.exif_transpose(image)
    if upright.mode == "F":
        return _Picture(np.asarray(upright), 1, scale, survey, is_measured=True)
    if upright.mode.startswith("I"):
        return _Picture(np.asarray(upright), 65535, scale, survey)
    lightness = upright.getchannel("L") if upright.mode == "LAB" else upright.convert("L")
    return _Picture(np.asarray(lightness), 255, scale, survey)


def _deep_tiff(page: tifffile.TiffPage, survey: Survey) -> _Picture:
    check_unpacked_size(page.nbytes)
    pixels = page.asarray(maxworkers=1)
    if pixels.dtype.kind not in "iuf" or page.imagedepth > 1:
        raise InputError("It should hold one layer of real numbers.")
    values = _grey(np.moveaxis(pixels, 0, -1) if page.axes[0] == "S" else pixels)
    is_measured = pixels.dtype != np.uint16 or survey.pixel is not None
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and not is_measured:
        values = 65535 - values
    values = _upright(values, page.tags.valueof(_ORIENTATION))
    white = 1 if pixels.dtype.kind == "f" else 65535
    return _Picture(values, white, _noted_scale(page.description), survey, is_measured)


def _grey(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        return pixels
    return pixels[..., :3] @ _LUMA if pixels.shape[2] >= 3 else pixels[..., 0]


def _upright(values: np.ndarray, orientation: int | None) -> np.ndarray:
    if orientation in (None, 1):
        return values
    image = Image.fromarray(values.astype(np.float32))
    image.getexif()[_ORIENTATION] = int(orientation)
    return np.asarray(ImageOps.exif_transpose(image))


def _noted_scale(note: object) -> _Scale:
    try:
        noted = json.loads(str(note))[_KEY]
    except (ValueError, TypeError, KeyError, RecursionError):
        return _Scale()  # some other program's description
    return _Scale.parse(noted, "The scale noted in it")
