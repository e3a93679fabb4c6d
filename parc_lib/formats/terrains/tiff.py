"""What a GeoTIFF says about its pixels: their size, their unit, and which have no data."""

import math
import re
from dataclasses import dataclass
from typing import Any

from parc_lib.errors import InputError

_NO_DATA, _GDAL_METADATA = 42113, 42112
_GEOGRAPHIC = 2  # the model whose coordinates are degrees
_METRE = 9001
_METRES = {_METRE: 1.0, 9002: 0.3048, 9003: 1200 / 3937, 9036: 1000.0}  # by EPSG's code
_DEGREE = 111_195.0  # m along a meridian


@dataclass(frozen=True)
class Survey:
    pixel: tuple[float, float] | None = None  # m to the next column, and to the row above
    no_data: float | None = None
    gain: float = 1.0  # with the offset, from a stored number to a height
    offset: float = 0.0
    height_unit: float | None = 1.0  # m, or None where the ground is in feet and it is not given


def survey_of(page: Any) -> Survey:
    """From a page of tifffile's."""
    keys = page.geotiff_tags or {}
    ground_unit = _metres(keys.get("ProjLinearUnitsGeoKey", _METRE))
    height_unit = 1.0 if ground_unit == 1 else None
    if "VerticalUnitsGeoKey" in keys:
        height_unit = _metres(keys["VerticalUnitsGeoKey"])
    pixel, top = _pixel_and_top(page)
    if pixel and keys.get("GTModelTypeGeoKey") == _GEOGRAPHIC:
        latitude = math.radians(top - pixel[1] * page.imagelength / 2)
        pixel = pixel[0] * _DEGREE * math.cos(latitude), pixel[1] * _DEGREE
    elif pixel:
        pixel = pixel[0] * ground_unit, pixel[1] * ground_unit
    no_data, notes = page.tags.valueof(_NO_DATA), str(page.tags.valueof(_GDAL_METADATA))
    gain, offset = (
        re.search(rf'role="{role}"[^>]*>([^<]+)', notes) for role in ("scale", "offset")
    )
    return Survey(
        pixel,
        float(str(no_data).replace(",", ".")) if no_data else None,
        float(gain[1]) if gain else 1.0,
        float(offset[1]) if offset else 0.0,
        height_unit,
    )


def _pixel_and_top(page: Any) -> tuple[tuple[float, float] | None, float]:
    """In the file's own coordinates."""
    if (scale := page.tags.valueof("ModelPixelScaleTag")) is not None:
        _, row, _, _, y, _ = page.tags.valueof("ModelTiepointTag", (0,) * 6)[:6]
        return (scale[0], scale[1]), y + row * scale[1]
    if (matrix := page.tags.valueof("ModelTransformationTag")) is not None:
        a, b, _, _, c, d, _, top = matrix[:8]
        return (math.hypot(a, c), math.copysign(math.hypot(b, d), b * c - a * d)), top
    return None, 0.0


def _metres(code: int) -> float:
    if code not in _METRES:
        raise InputError(f"Its unit, EPSG {code:d}, is none of metres, kilometres and feet.")
    return _METRES[code]
