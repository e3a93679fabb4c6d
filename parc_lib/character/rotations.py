"""Rotations, written once for NumPy and torch.

Quaternions are (x, y, z, w) in the last axis, z is up, and leading axes broadcast. Every function
is finite in value and gradient at 0 and at 180 degrees: each square root and arctangent gets a
safe argument *before* `where` picks a branch, since an unused branch can still poison a gradient.
"""

from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace

Array: TypeAlias = Any
"""A NumPy array or a torch tensor."""

_SMALL = 1e-8  # squared lengths below this take the series expansion


def library_of(array: Array) -> Any:
    """NumPy needs no wrapper, and importing one would delay the window."""
    return np if isinstance(array, np.ndarray | np.generic) else array_namespace(array)


def _dot(a: Array, b: Array) -> Array:
    if isinstance(a, np.ndarray):  # NumPy sums over a short axis slowly
        return np.einsum("...i,...i->...", a, b)[..., None]
    return (a * b).sum(-1)[..., None]


def _cross(a: Array, b: Array) -> Array:
    if (xp := library_of(a)) is not np:  # each library's faster way
        return xp.linalg.cross(*xp.broadcast_arrays(a, b))
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    parts = [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]
    return np.stack(parts, axis=-1)


def normalise(v: Array) -> Array:
    """Unit vectors along the last axis; zero stays zero."""
    return v / library_of(v).sqrt(_dot(v, v) + 1e-20)


def multiply(a: Array, b: Array) -> Array:
    """The rotation b, then a."""
    av, aw, bv, bw = a[..., :3], a[..., 3:], b[..., :3], b[..., 3:]
    parts = [aw * bv + bw * av + _cross(av, bv), aw * bw - _dot(av, bv)]
    return library_of(a).concat(parts, axis=-1)


def inverse(q: Array) -> Array:
    return library_of(q).concat([-q[..., :3], q[..., 3:]], axis=-1)


def rotate(q: Array, v: Array) -> Array:
    twice = 2 * _cross(q[..., :3], v)
    return v + q[..., 3:] * twice + _cross(q[..., :3], twice)


def from_exp_map(v: Array) -> Array:
    """The quaternion of a rotation vector (axis × angle)."""
    xp = library_of(v)
    squared = _dot(v, v)
    small = squared < _SMALL
    angle = xp.sqrt(xp.where(small, xp.ones_like(squared), squared))
    scale = xp.where(small, 0.5 - squared / 48, xp.sin(angle / 2) / angle)
    w = xp.where(small, 1 - squared / 8, xp.cos(angle / 2))
    return xp.concat([v * scale, w], axis=-1)


def with_positive_w(q: Array) -> Array:
    return library_of(q).where(q[..., 3:] < 0, -q, q)


def to_exp_map(q: Array) -> Array:
    """The shortest rotation vector of a unit quaternion."""
    xp = library_of(q)
    q = with_positive_w(q)
    v, w = q[..., :3], q[..., 3:]
    squared = _dot(v, v)
    small = squared < _SMALL
    sine = xp.sqrt(xp.where(small, xp.ones_like(squared), squared))
    return v * xp.where(small, 2 + squared / 3, 2 * xp.atan2(sine, w) / sine)


def turn_vector(start: Array, end: Array) -> Array:
    """The rotation vector, in the world, that takes one orientation to another."""
    return to_exp_map(multiply(end, inverse(start)))


def squared_angle_between(a: Array, b: Array) -> Array:
    """The squared geodesic angle, (...). Unlike the angle, it is smooth where a equals b."""
    v = to_exp_map(multiply(inverse(a), b))
    return (v * v).sum(-1)


def slerp(a: Array, b: Array, fraction: Array) -> Array:
    """Go `fraction` (broadcast against (..., 1)) of the short way from a to b."""
    return multiply(a, from_exp_map(to_exp_map(multiply(inverse(a), b)) * fraction))


def heading(q: Array) -> Array:
    """The xy angle of the rotated x axis, (...); 0 where that axis is vertical."""
    xp = library_of(q)
    x, y, z, w = q[..., 0], q[..., 1], q[..., 2], q[..., 3]
    along, across = 1 - 2 * (y * y + z * z), 2 * (x * y + w * z)
    vertical = along * along + across * across < 1e-12
    return xp.atan2(
        xp.where(vertical, xp.zeros_like(across), across),
        xp.where(vertical, xp.ones_like(along), along),
    )


def wrapped(angle: Array) -> Array:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def about_z(angle: Array) -> Array:
    xp = library_of(angle)
    zero = xp.zeros_like(angle)
    return xp.stack([zero, zero, xp.sin(angle / 2), xp.cos(angle / 2)], axis=-1)


def to_matrix(q: Array) -> Array:
    """(..., 3, 3), whose columns are the rotated axes."""
    x, y, z, w = q[..., 0], q[..., 1], q[..., 2], q[..., 3]
    entries = [
        *(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        *(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        *(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    ]
    return library_of(q).stack(entries, axis=-1).reshape(*q.shape[:-1], 3, 3)


def from_matrix(m: Array) -> Array:
    """The quaternion, w ≥ 0, of a rotation matrix (..., 3, 3)."""
    xp = library_of(m)
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = ([m[..., i, j] for j in range(3)] for i in range(3))
    # Each row is the quaternion times one of its own components; the longest is the most exact.
    rows = [
        xp.stack([1 + xx - yy - zz, xy + yx, xz + zx, zy - yz], axis=-1),
        xp.stack([xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx], axis=-1),
        xp.stack([xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy], axis=-1),
        xp.stack([zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz], axis=-1),
    ]
    best = rows[0]
    for row in rows[1:]:
        best = xp.where(_dot(row, row) > _dot(best, best), row, best)
    return with_positive_w(normalise(best))


def to_6d(q: Array) -> Array:
    """The rotated x axis, then the rotated z axis: an encoding without jumps."""
    matrix = to_matrix(q)
    return library_of(q).concat([matrix[..., 0], matrix[..., 2]], axis=-1)


def from_6d(axes: Array) -> Array:
    """The rotation nearest to two rough axes as `to_6d` gives them."""
    x = normalise(axes[..., :3])
    z = normalise(axes[..., 3:] - _dot(axes[..., 3:], x) * x)
    return from_matrix(library_of(axes).stack([x, _cross(z, x), z], axis=-1))
