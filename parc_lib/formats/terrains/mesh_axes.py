"""Tell a mesh's up axis and unit from its shape, where that is plain."""

from typing import NamedTuple

import numpy as np

from parc_lib.errors import InputError

_WALKABLE = 2.0  # m: narrower than this, a slab may as well be a wall on its side
_SMALLEST = 0.25  # m across
_ANY_SHAPE = 30.0  # m across, up to which a mesh needs no further sign of being in metres
_YARD = 100.0  # m across
_STOREYS, _TOWER = 8.0, 20.0  # m of rise


class _View(NamedTuple):
    """A mesh as it would be with one axis up."""

    height: float
    width: float  # the lesser side of its footprint
    area: float  # of its faces as seen from above
    floor: float  # the share of its footprint that has a level face at the very bottom
    lid: float  # and at the very top
    is_on_zero: bool

    @property
    def stands(self) -> bool:
        return self.floor >= 0.6 and self.lid < 0.9 * self.floor

    def is_flatter_than(self, other: "_View") -> bool:
        return self.area > (1.5 if self.height <= other.height / 2 else 3) * other.area


def plain_up(triangles: np.ndarray, is_declared_y: bool) -> str:
    """y or z. Ground spreads wider than it is tall, has a floor but no lid, or rests on zero.

    Where the format declares y, only ground that plainly lies the other way overrules it.
    """
    x, y, z = _views(triangles)
    standing = _only(y.stands, z.stands)
    flat = _only(y.is_flatter_than(z), z.is_flatter_than(y))
    resting = _only(y.is_on_zero, z.is_on_zero)
    if is_declared_y:
        is_ground = z.height <= y.height / 2 and z.lid < 0.9 and not y.stands
        return "z" if flat == "z" and is_ground and (z.stands or resting != "y") else "y"
    signs = {standing, flat}
    if not standing and (not flat or (y if flat == "y" else z).width < _WALKABLE):
        signs.add(resting)
    signs.discard("")
    may_be_x = all(x.height <= view.height / 2 and x.area > 3 * view.area for view in (y, z))
    if len(signs) != 1 or may_be_x:
        raise InputError(
            f"It measures {x.height:g} × {y.height:g} × {z.height:g} along x, y and z, and its "
            "shape does not show which is up. Set the up axis: --up y or --up z."
        )
    return signs.pop()


def unit_doubt(triangles: np.ndarray) -> str:
    """Why a mesh with z up is not plainly in metres, if it is not.

    Nothing tells centimetres from millimetres or inches, so no other unit is ever taken unasked.
    """
    size = np.ptp(triangles, axis=(0, 1))
    across = size[:2].max()
    if across >= _SMALLEST and (across <= _ANY_SHAPE or _is_of_human_size(triangles, across)):
        return ""
    in_metres, in_centimetres = (
        " × ".join(f"{side * scale:g}" for side in size) for scale in (1, 0.01)
    )
    return (
        f"It would measure {in_metres} m if its unit is the metre, or {in_centimetres} m if the "
        "centimetre. Set scale: --unit m, --unit cm, --unit mm or --scale METRES."
    )


def _is_of_human_size(triangles: np.ndarray, across: float) -> bool:
    areas, rises = _areas(triangles), np.ptp(triangles[..., 2], axis=1)
    sides = np.linalg.norm(areas[:, :2], axis=1)
    if not sides.sum() > 0:
        return bool(across <= _YARD and np.ptp(triangles[..., 2]) <= _TOWER)
    usual_rise = np.quantile(rises, 0.5, weights=sides, method="inverted_cdf")
    # A finely meshed slope rises little in each triangle whatever its unit, so it takes walls.
    has_walls = sides[areas[:, 2] < 0.1 * sides].sum() > sides.sum() / 2
    if across <= _YARD:
        return bool(usual_rise <= _TOWER)
    return bool(usual_rise <= _STOREYS and has_walls)


def _only(for_y: bool, for_z: bool) -> str:
    return "" if for_y == for_z else "y" if for_y else "z"


def _areas(triangles: np.ndarray) -> np.ndarray:
    """(triangles, 3) as seen along each axis."""
    first = triangles[:, 0]
    return abs(np.cross(triangles[:, 1] - first, triangles[:, 2] - first)) / 2


def _views(triangles: np.ndarray) -> list[_View]:
    areas, lows, highs = _areas(triangles), triangles.min(1), triangles.max(1)
    low, high = lows.min(0), highs.max(0)
    views = []
    for axis, height in enumerate(high - low):
        sides, seen, near = np.delete(high - low, axis), areas[:, axis], 0.01 * height
        shares = seen / max(sides.prod(), 1e-12)
        floor = min(shares[highs[:, axis] <= low[axis] + near].sum(), 1)
        lid = min(shares[lows[:, axis] >= high[axis] - near].sum(), 1)
        views.append(_View(height, sides.min(), seen.sum(), floor, lid, abs(low[axis]) <= near))
    return views
