"""A tree of boxes around the triangles of solids, and the compiled questions that it answers.

Refinement and generation ask these point by point, from inside their own compiled loops.
Loops that allocate nothing have `_nrt=False`, since counting references would double their time.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from parc_lib.character import compiled as c
from parc_lib.terrain.columns import JOIN, NUDGE
from parc_lib.terrain.solids import CAP, OPEN, SKIN, Solid

_LEAF = 4  # triangles
MOST_CROSSINGS = 1024  # of one vertical line


class Tree(NamedTuple):
    """Nodes come before their children, so a walk needs no stack."""

    boxes: np.ndarray  # (nodes, 6): the lowest corner and the highest
    links: np.ndarray  # (nodes, 3): the node after all its children; a leaf's first face and stop
    faces: np.ndarray  # (faces, 13): three corners, the normal, and the flags
    skin: float  # `SKIN` if any face is open, and else 0

    @classmethod
    def of(cls, solids: Sequence[Solid]) -> "Tree":
        faces = np.empty((sum(len(one.shape.faces) for one in solids), 13))
        np.concatenate([one.triangles.reshape(-1, 9) for one in solids], out=faces[:, :9])
        faces[:, 12] = flags = np.concatenate([one.shape.flags for one in solids])
        normals = np.cross(faces[:, 3:6] - faces[:, :3], faces[:, 6:9] - faces[:, :3])
        faces[:, 9:12] = normals / np.maximum(np.linalg.norm(normals, axis=1), 1e-300)[:, None]
        a, b, d = faces[:, :3], faces[:, 3:6], faces[:, 6:9]
        around = np.hstack([np.minimum(np.minimum(a, b), d), np.maximum(np.maximum(a, b), d)])
        boxes, links, order = _built(around)
        return cls(boxes.copy(), links.copy(), faces[order], SKIN * bool((flags & OPEN).any()))


@njit(cache=True)
def _built(around: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = len(around)
    order, boxes, links = (
        np.arange(count),
        np.empty((2 * count, 6)),
        np.zeros((2 * count, 3), np.int32),
    )
    waiting, nodes = [(0, count, -1)], 0
    while waiting:
        first, stop, sibling = waiting.pop()
        if sibling >= 0:
            links[sibling, 0] = nodes
        axis, widest, middle = 0, -1.0, 0.0
        for k in range(3):
            low, high, least, most = np.inf, -np.inf, np.inf, -np.inf
            for n in range(first, stop):
                a, b = around[order[n], k], around[order[n], 3 + k]
                low, high, least, most = (
                    min(low, a),
                    max(high, b),
                    min(least, a + b),
                    max(most, a + b),
                )
            boxes[nodes, k], boxes[nodes, 3 + k] = low, high
            if most - least > widest:
                axis, widest, middle = k, most - least, (least + most) / 2
        nodes += 1
        if stop - first <= _LEAF:
            links[nodes - 1, 1], links[nodes - 1, 2] = first, stop
            continue
        # Faces that span most of the node go apart, or they would swell every box below them.
        cut, large = first, 0.6 * (boxes[nodes - 1, 3 + axis] - boxes[nodes - 1, axis])
        for by_size in (True, False):
            if first < cut < stop:
                break
            cut = first
            for n in range(first, stop):
                a, b = around[order[n], axis], around[order[n], 3 + axis]
                if (b - a > large) if by_size else (a + b < middle):
                    order[cut], order[n] = order[n], order[cut]
                    cut += 1
        cut = cut if first < cut < stop else (first + stop) // 2
        waiting.append((cut, stop, nodes))
        waiting.append((first, cut, -1))
    links[0, 0] = nodes
    for node in range(nodes):  # a second child ends where its parent does
        if links[node, 2] == 0:
            links[links[node + 1, 0], 0] = links[node, 0]
    return boxes[:nodes], links[:nodes], order


@njit(cache=True, inline="always")
def corner(faces: np.ndarray, face: int, number: int) -> c.Vector:
    """Number 3 is the normal."""
    return faces[face, 3 * number], faces[face, 3 * number + 1], faces[face, 3 * number + 2]


@njit(cache=True, inline="always")
def flags_of(faces: np.ndarray, face: int) -> int:
    return int(faces[face, 12])


@njit(cache=True, _nrt=False)
def gather(tree: Tree, low: c.Vector, high: c.Vector, found: np.ndarray) -> int:
    """Fill `found` with the faces whose leaves touch a box, and count them."""
    boxes, links, node, count = tree.boxes, tree.links, 0, 0
    while node < len(boxes):
        is_apart = False
        for k in range(3):
            is_apart |= boxes[node, k] > high[k] or boxes[node, 3 + k] < low[k]
        if not is_apart:
            for face in range(links[node, 1], links[node, 2]):
                found[count] = face
                count += 1
        node = links[node, 0] if is_apart else node + 1
    return count


@njit(cache=True, inline="always")
def height_on(faces: np.ndarray, face: int, x: float, y: float) -> float:
    """Where the vertical line meets a face; NaN if it misses."""
    x, y = x + NUDGE[0], y + NUDGE[1]
    ax, ay, bx, by = faces[face, 0] - x, faces[face, 1] - y, faces[face, 3] - x, faces[face, 4] - y
    dx, dy = faces[face, 6] - x, faces[face, 7] - y
    u, v, w = bx * dy - dx * by, dx * ay - ax * dy, ax * by - bx * ay
    if (u > 0 and v > 0 and w > 0) or (u < 0 and v < 0 and w < 0):
        return (u * faces[face, 2] + v * faces[face, 5] + w * faces[face, 8]) / (u + v + w)
    return np.nan


@njit(cache=True, inline="always")
def _misses(boxes: np.ndarray, node: int, x: float, y: float) -> bool:
    x, y = x + NUDGE[0], y + NUDGE[1]
    return x < boxes[node, 0] or x > boxes[node, 3] or y < boxes[node, 1] or y > boxes[node, 4]


@njit(cache=True, _nrt=False)
def _plumb(tree: Tree, x: float, y: float, z: float) -> tuple[bool, float, float]:
    """Whether a closed part holds the point, the highest face over it, and the nearest's offset."""
    boxes, links, faces = tree.boxes, tree.links, tree.faces
    node, winding, highest, nearest = 0, 0, -np.inf, np.inf
    while node < len(boxes):
        if _misses(boxes, node, x, y):
            node = links[node, 0]
            continue
        for face in range(links[node, 1], links[node, 2]):
            height, flags = height_on(faces, face, x, y), flags_of(faces, face)
            if height > z and not flags & OPEN:
                winding += 1 if faces[face, 11] > 0 else -1
                highest = max(highest, height)
            if abs(height - z) < nearest and not flags & CAP:
                nearest = abs(height - z)
        node += 1
    return winding > 0, highest, nearest


@njit(cache=True, _nrt=False)
def is_enclosed(tree: Tree, point: c.Vector) -> bool:
    return _plumb(tree, point[0], point[1], point[2])[0]


@njit(cache=True)
def _from_face(p: c.Vector, a: c.Vector, b: c.Vector, d: c.Vector, normal: c.Vector) -> c.Vector:
    """The vector to `p` from the nearest point of a triangle."""
    best, least = c.scaled(normal, c.dot(c.subtract(p, a), normal)), np.inf
    for start, end in ((a, b), (b, d), (d, a)):
        edge, offset = c.subtract(end, start), c.subtract(p, start)
        if c.dot(c.cross(edge, offset), normal) <= 0:
            share = min(max(c.dot(offset, edge) / (c.dot(edge, edge) + 1e-300), 0.0), 1.0)
            away = c.add(offset, edge, -share)
            if c.dot(away, away) < least:
                best, least = away, c.dot(away, away)
    return best


@njit(cache=True, inline="always")
def _squared_gap(boxes: np.ndarray, node: int, p: c.Vector) -> float:
    dx = max(boxes[node, 0] - p[0], p[0] - boxes[node, 3], 0.0)
    dy = max(boxes[node, 1] - p[1], p[1] - boxes[node, 4], 0.0)
    dz = max(boxes[node, 2] - p[2], p[2] - boxes[node, 5], 0.0)
    return dx * dx + dy * dy + dz * dz


@njit(cache=True, _nrt=False)
def ahead_of(tree: Tree, face: int, p: c.Vector) -> float:
    """Metres in front of its plane."""
    return c.dot(c.subtract(p, corner(tree.faces, face, 0)), corner(tree.faces, face, 3))


@njit(cache=True, _nrt=False)
def faces_within(tree: Tree, p: c.Vector, reach: float, found: np.ndarray) -> int:
    """Fill `found` and count them; −1 if they are too many, or if the point is in a solid.

    The first stands for all in its plane that have no border, so a floor counts as one.
    """
    boxes, links, faces, node, count = tree.boxes, tree.links, tree.faces, 0, 0
    most = (reach + tree.skin) ** 2
    while node < len(boxes):
        if _squared_gap(boxes, node, p) > most:
            node = links[node, 0]
            continue
        for face in range(links[node, 1], links[node, 2]):
            a, b, d = corner(faces, face, 0), corner(faces, face, 1), corner(faces, face, 2)
            normal, is_inner = corner(faces, face, 3), flags_of(faces, face) <= OPEN
            is_level = (
                count > 0 and is_inner and c.dot(normal, corner(faces, found[0], 3)) > 1 - 1e-10
            )
            if is_level and abs(ahead_of(tree, found[0], a)) < 1e-5:
                continue
            away = _from_face(p, a, b, d, normal)
            if c.dot(away, away) <= most and not flags_of(faces, face) & CAP:
                if count == len(found):
                    return -1
                found[count] = face
                count += 1
        node += 1
    return -1 if is_enclosed(tree, p) else count


@njit(cache=True, _nrt=False)
def clears(tree: Tree, found: np.ndarray, count: int, p: c.Vector, gap: float) -> bool:
    """Whether a point is plainly `gap` in front of, or above, all that `faces_within` found."""
    faces = tree.faces
    for k in range(count):
        face = found[k]
        top = max(faces[face, 2], faces[face, 5], faces[face, 8]) + tree.skin * (
            faces[face, 11] < -0.5
        )
        if ahead_of(tree, face, p) < gap and (k == 0 or p[2] - top < gap):
            return False
    return count >= 0


@njit(cache=True, _nrt=False)
def _nearest(
    tree: Tree, p: c.Vector, reach: float, is_inside: bool, floor: float
) -> tuple[int, c.Vector]:
    """The nearest face within `reach`, or −1, and the vector from it.

    From inside, only a face that has air beyond it counts, since parts may overlap.
    """
    boxes, links, faces = tree.boxes, tree.links, tree.faces
    node, least, found, best, facing = 0, reach * reach, -1, (0.0, 0.0, 0.0), 0.0
    while node < len(boxes):
        if _squared_gap(boxes, node, p) > least + 1e-12:
            node = links[node, 0]
            continue
        for face in range(links[node, 1], links[node, 2]):
            a, normal = corner(faces, face, 0), corner(faces, face, 3)
            ahead = c.dot(c.subtract(p, a), normal)
            if ahead * ahead > least + 1e-12 or flags_of(faces, face) & CAP:
                continue
            away = _from_face(p, a, corner(faces, face, 1), corner(faces, face, 2), normal)
            squared, square_on = c.dot(away, away), abs(ahead) + 1e-9 * (ahead > 0)
            # At an edge, the face that is met most squarely tells which side the point is on.
            if squared > least + 1e-12 or (squared > least - 1e-12 and square_on <= facing):
                continue
            if is_inside:
                beyond = c.add(c.add(p, away, -1.002), normal, 1e-3)
                if beyond[2] < floor or is_enclosed(tree, beyond):
                    continue
            least, found, best, facing = squared, face, away, square_on
        node += 1
    return found, best


@njit(cache=True, _nrt=False)
def nearest_among(
    tree: Tree, p: c.Vector, to_blocks: tuple[float, float, float, float], floor: float
) -> tuple[float, float, float, float]:
    """`distance.nearest_surface`'s answer for the blocks, with the solids added.

    `floor` is the top of the block under the point.
    """
    distance, away = to_blocks[0], (to_blocks[1], to_blocks[2], to_blocks[3])
    is_held, highest, plumb = _plumb(tree, p[0], p[1], p[2])
    if is_held or distance < 0:
        if distance >= 0 or is_enclosed(tree, c.add(p, away, -1.002)):
            distance = p[2] - max(highest, floor)
            away = (0.0, 0.0, distance)
        face, out = _nearest(tree, p, -distance, True, floor if to_blocks[0] >= 0 else -np.inf)
        if face >= 0:
            distance, away = -math.sqrt(c.dot(out, out)), out
        return distance, away[0], away[1], away[2]
    face, out = _nearest(tree, p, min(max(distance, tree.skin), plumb + 1e-5), False, floor)
    if face >= 0:
        gap = math.sqrt(c.dot(out, out))
        is_behind = c.dot(out, corner(tree.faces, face, 3)) < -0.5 * gap
        if is_behind and gap < SKIN and flags_of(tree.faces, face) & OPEN:
            return -gap, out[0], out[1], out[2]
        if gap < distance:
            return gap, out[0], out[1], out[2]
    return to_blocks


@njit(cache=True, inline="always")
def _insert(rows: np.ndarray, count: int, z: float, step: float, face: int) -> int:
    if count == len(rows):
        return count
    at = count
    while at and rows[at - 1, 0] < z:
        rows[at, 0], rows[at, 1], rows[at, 2] = rows[at - 1, 0], rows[at - 1, 1], rows[at - 1, 2]
        at -= 1
    rows[at, 0], rows[at, 1], rows[at, 2] = z, step, face
    return count + 1


@njit(cache=True, _nrt=False)
def crossings(tree: Tree, x: float, y: float, floor: float, rows: np.ndarray) -> int:
    """Fill `rows` with the tops and undersides that a vertical line meets, by turns from above.

    Each is a height and, in its third column, a face or −1 for the floor. The last is a top.
    """
    boxes, links, faces = tree.boxes, tree.links, tree.faces
    node, count = 0, _insert(rows, 0, floor, 2.0**20, -1)
    while node < len(boxes):
        if _misses(boxes, node, x, y):
            node = links[node, 0]
            continue
        for face in range(links[node, 1], links[node, 2]):
            z, flags = height_on(faces, face, x, y), flags_of(faces, face)
            if not np.isnan(z):
                step = 1.0 if faces[face, 11] > 0 else -1.0
                z -= JOIN if step < 0 else 2 * JOIN if flags & CAP else 0.0
                count = _insert(rows, count, z, step, face)
                if flags & OPEN:
                    count = _insert(rows, count, z - SKIN * step, -step, face)
        node += 1
    winding, kept = 0.0, 0
    for k in range(count):
        before, winding = winding, winding + rows[k, 1]
        if (before > 0) != (winding > 0):
            rows[kept, 0], rows[kept, 2] = rows[k, 0], rows[k, 2]
            kept += 1
    return kept


@njit(cache=True, nogil=True)
def column_at(tree: Tree, points: np.ndarray, floor: np.ndarray, room: float) -> np.ndarray:
    """(points, 3): the ground, the ceiling over it, and the underside of that ground."""
    result, rows = np.empty((len(points), 3)), np.empty((MOST_CROSSINGS, 3))
    for n in range(len(points)):
        count = crossings(tree, points[n, 0], points[n, 1], floor[n], rows)
        top, below = 0, -np.inf
        for k in range(2, count, 2):
            if rows[k - 1, 0] - rows[k, 0] >= room:
                if not rows[k - 1, 0] > points[n, 2]:
                    below = rows[k - 1, 0]
                    break
                top = k
        result[n, 0], result[n, 2] = rows[top, 0], below
        result[n, 1] = rows[top - 1, 0] if top else np.inf
    return result


@njit(cache=True, _nrt=False)
def clipped(
    polygon: np.ndarray, count: int, spare: np.ndarray, axis: int, low: float, high: float
) -> int:
    """Cut the first `count` corners of a convex `polygon` to a range along one axis, in place."""
    for sign, limit in ((-1.0, low), (1.0, high)):
        kept = 0
        for k in range(count):
            following = k + 1 if k + 1 < count else 0
            here = sign * (polygon[k, axis] - limit)
            there = sign * (polygon[following, axis] - limit)
            if here <= 0:
                for i in range(3):
                    spare[kept, i] = polygon[k, i]
                kept += 1
            if here * there < 0:
                share = here / (here - there)
                for i in range(3):
                    spare[kept, i] = polygon[k, i] + share * (polygon[following, i] - polygon[k, i])
                kept += 1
        count = kept
        for k in range(count):
            for i in range(3):
                polygon[k, i] = spare[k, i]
    return count
