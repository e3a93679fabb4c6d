"""Boxes at any angle that fill solids up to their surface, for the simulator.

A box gives a foot the same firm contacts as a block does, on both back ends, which a convex mesh
does not. Each face that no box covers yet gets a slab behind it, which then grows until it meets
the air. A face whose slab would stick out is halved. So a crate or a floor becomes one box.
"""

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.terrain.distance import Grid, nearest_in_world
from parc_lib.terrain.solids import BORDERS, CAP, OPEN, SKIN
from parc_lib.terrain.tree import Tree, clipped, corner, flags_of, gather

TOLERANCE = 0.004
"""Metres by which a box may miss a face. Under a sharp lip, a slab's corner can stick out 2 cm."""

_THINNEST, _DEEPEST, _WIDEST = 0.02, 1.0, 6.0  # m: of a slab, and that it grows by
_SMALLEST = 0.02  # m across, under which a piece of a face is not halved
Corners = tuple[np.ndarray, np.ndarray]  # the lowest and highest, in xy
_CORNERS = 24  # of a clipped polygon, at most


def colliders_of(
    tree: Tree, grid: Grid, extent: Corners, part: Corners | None = None
) -> np.ndarray:
    """(boxes, 15): a centre, three axes and half sizes. With `part`, only for the faces there."""
    faces = np.arange(len(tree.faces))
    if part is not None:
        low, high = (*map(float, part[0]), -np.inf), (*map(float, part[1]), np.inf)
        faces = faces[: gather(tree, low, high, faces)]
    rows = tree.faces[faces]
    areas = np.linalg.norm(np.cross(rows[:, 3:6] - rows[:, :3], rows[:, 6:9] - rows[:, :3]), axis=1)
    # What is stood on goes first, so that it is the likeliest to have no seam.
    order = np.lexsort((-areas, rows[:, 11] < 0.5))
    order = order[(areas[order] > 0) & (rows[order, 12].astype(int) & CAP == 0)]
    return _covered(tree, grid, faces[order], np.array(extent, float)).copy()


# While it is being fitted, a box is (5, 3): its axes, then its least and most along each.


@njit(cache=True)
def _in_world(box: np.ndarray, a: float, b: float, d: float) -> c.Vector:
    along = c.add(c.scaled(c.row_of(box, 0), a), c.row_of(box, 1), b)
    return c.add(along, c.row_of(box, 2), d)


@njit(cache=True)
def _middle(box: np.ndarray, axis: int) -> float:
    return (box[3, axis] + box[4, axis]) / 2


@njit(cache=True)
def _faces_near(tree: Tree, box: np.ndarray, near: np.ndarray) -> int:
    low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
    for k in range(8):
        x, y, z = _in_world(box, box[3 + k % 2, 0], box[3 + k // 2 % 2, 1], box[3 + k // 4, 2])
        low = (min(low[0], x - 0.02), min(low[1], y - 0.02), min(low[2], z - 0.02))
        high = (max(high[0], x + 0.02), max(high[1], y + 0.02), max(high[2], z + 0.02))
    return gather(tree, low, high, near)


@njit(cache=True)
def _is_air(tree: Tree, grid: Grid, point: c.Vector) -> bool:
    return nearest_in_world(grid, tree, point[0], point[1], point[2], 1e-3)[0] > 0


@njit(cache=True)
def _first_air(
    tree: Tree, grid: Grid, box: np.ndarray, axis: int, sign: float, near: np.ndarray
) -> float:
    """The least of `sign` × that coordinate, over all in `box` that parts solid from air."""
    faces, least = tree.faces, np.inf
    polygon, spare = np.empty((_CORNERS, 3)), np.empty((_CORNERS, 3))
    for face in near[: _faces_near(tree, box, near)]:
        normal, flags = corner(faces, face, 3), flags_of(faces, face)
        for side in range(-1, 3):  # the face itself, then a skirt behind each border
            if side >= 0 and not flags & BORDERS[side]:
                continue
            for k in range(3):
                point = corner(faces, face, k if side < 0 else (side + min(k, 1)) % 3)
                point = c.add(point, normal, 0.0 if side < 0 else -_THINNEST / 2)
                for i in range(3):
                    polygon[k, i] = c.dot(point, c.row_of(box, i))
            count = 3
            for i in range(3):
                count = clipped(polygon, count, spare, i, box[3, i], box[4, i])
            nearest, is_bare, middle = np.inf, side >= 0, (0.0, 0.0, 0.0)
            for k in range(count):
                nearest = min(nearest, sign * polygon[k, axis])
                middle = c.add(middle, c.row_of(polygon, k), 1 / count)
            for k in range(count + 1 if nearest < least else 0):
                own = c.row_of(polygon, k) if k < count else middle
                point = _in_world(box, own[0], own[1], own[2])
                is_bare = is_bare or _is_air(tree, grid, c.add(point, normal, TOLERANCE / 2))
            least = min(least, nearest) if is_bare else least
    return least


@njit(cache=True)
def _shrunk(box: np.ndarray) -> np.ndarray:
    inner = box.copy()
    for i in range(3):
        by = min(TOLERANCE, 0.49 * (box[4, i] - box[3, i]))
        inner[3, i], inner[4, i] = box[3, i] + by, box[4, i] - by
    return inner


@njit(cache=True)
def _slab(polygon: np.ndarray, normal: c.Vector, edge: int) -> np.ndarray:
    """Just behind a polygon, and square to one of its edges."""
    along = c.subtract(c.row_of(polygon, (edge + 1) % len(polygon)), c.row_of(polygon, edge))
    if c.dot(along, along) < 1e-12:  # clipping can repeat a corner
        along = c.cross(normal, (0.36, 0.48, 0.8))
    along = c.add(along, normal, -c.dot(along, normal))
    along = c.scaled(along, 1 / (np.sqrt(c.dot(along, along)) + 1e-300))
    box = np.empty((5, 3))
    for i, axis in enumerate((along, c.cross(normal, along), normal)):
        box[i, 0], box[i, 1], box[i, 2] = axis
        box[3, i], box[4, i] = np.inf, -np.inf
        for k in range(len(polygon)):
            place = c.dot(c.row_of(polygon, k), axis)
            box[3, i], box[4, i] = min(box[3, i], place), max(box[4, i], place)
    box[3, 2] = box[4, 2] - 2.2 * TOLERANCE
    return box


@njit(cache=True)
def _fitted(
    tree: Tree, grid: Grid, polygon: np.ndarray, normal: c.Vector, near: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The least slab that does not stick out; or else the least of all, and False."""
    best, least, fits = _slab(polygon, normal, 0), np.inf, False
    for edge in range(len(polygon)):
        box = _slab(polygon, normal, edge)
        length, width = box[4, 0] - box[3, 0], box[4, 1] - box[3, 1]
        size = length * width + 1e-3 * (length + width)
        if length < 1e-9 or (fits and size >= least):
            continue
        is_snug = _first_air(tree, grid, _shrunk(box), 0, 1.0, near) == np.inf
        if is_snug > fits or (is_snug == fits and size < least):
            best, least, fits = box, size, is_snug
    return best, fits


@njit(cache=True)
def _is_within(tree: Tree, grid: Grid, box: np.ndarray) -> bool:
    """Going by its corners."""
    for k in range(8):
        x, y, z = _in_world(box, box[3 + k % 2, 0], box[3 + k // 2 % 2, 1], box[3 + k // 4, 2])
        if nearest_in_world(grid, tree, x, y, z, 1.0)[0] > -1e-4:
            return False
    return True


@njit(cache=True)
def _grow(
    tree: Tree, grid: Grid, box: np.ndarray, is_open: bool, area: np.ndarray, near: np.ndarray
) -> None:
    for turn in range(-1, 9):  # a little each way and then far, so that it stays stout
        axis, side = (2, 0) if turn in (-1, 8) else (turn // 2 % 2, turn % 2)
        sign, most = 2.0 * side - 1, 0.3 if turn < 4 else _WIDEST
        if axis == 2:
            most = SKIN / 2 if turn < 0 else _DEEPEST * (not is_open)
        else:  # a crop lacks the faces that would stop it beyond its `area`
            middle = _in_world(box, _middle(box, 0), _middle(box, 1), box[4, 2])
            for i in range(2):
                way = sign * box[axis, i]
                if abs(way) > 1e-6:
                    left = (area[int(way > 0), i] - middle[i]) / way - (
                        box[4, axis] - box[3, axis]
                    ) / 2
                    most = max(min(most, left), 0.0)
        ahead, edge = _shrunk(box), box[3 + side, axis]
        ahead[4 - side, axis], ahead[3 + side, axis] = ahead[3 + side, axis], edge + sign * most
        run = min(_first_air(tree, grid, ahead, axis, sign, near) - sign * edge, most)
        ahead[3 + side, axis] = edge + sign * (run - TOLERANCE)
        # A sliver that starts out in the air would meet no face to stop it.
        if run > 0 and _is_within(tree, grid, ahead):
            box[3 + side, axis] += sign * run
    box[3, 2] = min(box[3, 2], box[4, 2] - _THINNEST)


@njit(cache=True)
def _holds(box: np.ndarray, polygon: np.ndarray) -> bool:
    for k in range(len(polygon)):
        for i in range(3):
            place = c.dot(c.row_of(polygon, k), c.row_of(box, i))
            if not box[3, i] - TOLERANCE <= place <= box[4, i] + TOLERANCE:
                return False
    return True


@njit(cache=True)
def _is_buried(tree: Tree, grid: Grid, box: np.ndarray, near: np.ndarray) -> bool:
    """Whether there is no air in front of a slab."""
    front = _shrunk(box)
    front[3, 2], front[4, 2] = box[4, 2] + TOLERANCE / 2, box[4, 2] + TOLERANCE
    middle = _in_world(front, _middle(box, 0), _middle(box, 1), front[4, 2])
    return not _is_air(tree, grid, middle) and _first_air(tree, grid, front, 0, 1.0, near) == np.inf


@njit(cache=True)
def _half(polygon: np.ndarray, box: np.ndarray, side: int) -> np.ndarray:
    axis = int(box[4, 1] - box[3, 1] > box[4, 0] - box[3, 0])
    own, middle = np.empty((_CORNERS, 3)), _middle(box, axis)
    for k in range(len(polygon)):
        for i in range(3):
            own[k, i] = c.dot(c.row_of(polygon, k), c.row_of(box, i))
    low, high = (middle, 1e30) if side else (-1e30, middle)
    own = own[: clipped(own, len(polygon), np.empty((_CORNERS, 3)), axis, low, high)]
    for k in range(len(own)):
        own[k, 0], own[k, 1], own[k, 2] = _in_world(box, own[k, 0], own[k, 1], own[k, 2])
    return own


@njit(cache=True, nogil=True)
def _covered(tree: Tree, grid: Grid, order: np.ndarray, area: np.ndarray) -> np.ndarray:
    faces = tree.faces
    near, is_done = np.empty(len(faces), np.int64), np.zeros(len(faces), np.bool_)
    boxes, count = np.empty((64, 5, 3)), 0
    for face in order:
        normal, first = corner(faces, face, 3), count
        waiting = [faces[face, :9].copy().reshape(3, 3)]
        while waiting and not is_done[face]:
            polygon, is_held = waiting.pop(), False
            for k in range(max(first - 8, 0), count):
                is_held = is_held or _holds(boxes[k], polygon)
            if is_held or len(polygon) < 3:
                continue
            box, fits = _fitted(tree, grid, polygon, normal, near)
            length, width = box[4, 0] - box[3, 0], box[4, 1] - box[3, 1]
            if _is_buried(tree, grid, box, near):
                continue
            if not fits and min(length, width) > _SMALLEST and len(polygon) < _CORNERS - 2:
                waiting += [_half(polygon, box, 0), _half(polygon, box, 1)]
                continue
            _grow(tree, grid, box, flags_of(faces, face) & OPEN > 0, area, near)
            boxes = np.concatenate((boxes, boxes)) if count == len(boxes) else boxes
            for k in range(15):
                boxes[count, k // 3, k % 3] = box[k // 3, k % 3]
            count += 1
            for other in near[: _faces_near(tree, box, near)]:
                is_done[other] = is_done[other] or _holds(box, faces[other, :9].reshape(3, 3))
    rows = np.empty((count, 15))
    for k in range(count):
        box = boxes[k]
        centre = _in_world(box, _middle(box, 0), _middle(box, 1), _middle(box, 2))
        for i in range(3):
            rows[k, i], rows[k, 12 + i] = centre[i], (box[4, i] - box[3, i]) / 2
            rows[k, 3 + i], rows[k, 6 + i], rows[k, 9 + i] = box[0, i], box[1, i], box[2, i]
    return rows
