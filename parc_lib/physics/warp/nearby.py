# mypy: ignore-errors
# ruff: noqa: RUF046, UP018 (Warp takes a bare number for a constant, so variables start as casts)
"""Warp's twin of `physics.nearby`, which explains the boxes. A thread takes one body.

A thread has no room for a window of cells, so a cell counts as done if a box so far holds its top.
"""

import warp as wp

from parc_lib.physics.nearby import DEPTH, MARGIN, PARKED, WIDEST
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.physics.warp.coordinates import DeviceRig, Readings

wp.set_module_options({"enable_backward": False})


@wp.struct
class Ground:
    heights: wp.array[float]  # as in `Atlas`
    layout: wp.array2d[wp.float64]
    terrains: wp.array[wp.int64]  # for each simulation
    origins: wp.array[wp.vec3]
    first_slot: wp.array[int]
    cells: wp.array2d[wp.vec4i]  # scratch for each slot: its box's first cells and ends
    tops: wp.array2d[float]  # and its height


@wp.struct
class _Window:
    first: int  # in `heights`
    shape: wp.vec2i  # of the terrain
    start: wp.vec2i  # the terrain's cell that is (0, 0) here
    along: wp.vec2i


@wp.func
def _height(ground: Ground, window: _Window, a: int, b: int) -> float:
    row = wp.clamp(window.start[0] + a, 0, window.shape[0] - 1)
    column = wp.clamp(window.start[1] + b, 0, window.shape[1] - 1)
    return ground.heights[window.first + row * window.shape[1] + column]


@wp.func
def _is_solid(ground: Ground, window: _Window, cells: wp.vec4i, top: float) -> bool:
    if cells[0] < 0 or cells[2] < 0 or cells[1] > window.along[0] or cells[3] > window.along[1]:
        return False
    for a in range(cells[0], cells[1]):
        for b in range(cells[2], cells[3]):
            if _height(ground, window, a, b) < top:
                return False
    return True


@wp.func
def _grow(ground: Ground, window: _Window, a: int, b: int, top: float) -> wp.vec4i:
    box = wp.vec4i(a, a + 1, b, b + 1)
    area = int(0)
    while (box[1] - box[0]) * (box[3] - box[2]) > area:
        area = (box[1] - box[0]) * (box[3] - box[2])
        if _is_solid(ground, window, wp.vec4i(box[0] - 1, box[0], box[2], box[3]), top):
            box = box + wp.vec4i(-1, 0, 0, 0)
        if _is_solid(ground, window, wp.vec4i(box[1], box[1] + 1, box[2], box[3]), top):
            box = box + wp.vec4i(0, 1, 0, 0)
        if _is_solid(ground, window, wp.vec4i(box[0], box[1], box[2] - 1, box[2]), top):
            box = box + wp.vec4i(0, 0, -1, 0)
        if _is_solid(ground, window, wp.vec4i(box[0], box[1], box[3], box[3] + 1), top):
            box = box + wp.vec4i(0, 0, 0, 1)
    return box


@wp.func
def _is_done(ground: Ground, i: int, slots: wp.vec2i, a: int, b: int, top: float) -> bool:
    for slot in range(slots[0], slots[1]):
        box = ground.cells[i, slot]
        if ground.tops[i, slot] == top and a >= box[0] and a < box[1]:  # noqa: SIM102
            if b >= box[2] and b < box[3]:
                return True
    return False


@wp.func
def swept_bounds(rig: DeviceRig, bodies: Readings, i: int, body: int):
    low = wp.vec3(wp.inf)
    high = -low
    for ball in range(rig.first_ball[body], rig.first_ball[body + 1]):
        hull = rig.hull[ball]
        arm = wp.quat_rotate(bodies.rot[i, body], wp.vec3(hull[0], hull[1], hull[2]))
        now = bodies.local_pos[i, body] + arm
        then = now + (bodies.vel[i, body] + wp.cross(bodies.spin[i, body], arm)) / CONTROL_RATE
        low = wp.min(low, wp.min(now, then) - wp.vec3(hull[3] + MARGIN))
        high = wp.max(high, wp.max(now, then) + wp.vec3(hull[3] + MARGIN))
    return low, high


@wp.func
def _cells_between(low: float, high: float, zero: wp.float64, size: wp.float64):
    """The first cell, their number, and where the first is. Cell 0 is at `zero`, maybe far off."""
    if not wp.abs(low) + wp.abs(high) < 1e6:
        return 0, 0, 0.0
    first = int(wp.floor((wp.float64(low) - zero) / size + wp.float64(0.5)))
    count = int(wp.floor((wp.float64(high) - zero) / size + wp.float64(0.5))) - first + 1
    first += wp.max(count - WIDEST, 0) // 2
    return first, wp.min(count, WIDEST), float(zero + wp.float64(first) * size)


@wp.kernel
def place_boxes(
    rig: DeviceRig,
    bodies: Readings,
    ground: Ground,
    centres: wp.array2d[wp.vec3],
    halves: wp.array2d[wp.vec3],
):
    i, body = wp.tid()
    first_slot = ground.first_slot[body]
    stop = ground.first_slot[body + 1]
    for slot in range(first_slot, stop):
        centres[i, slot] = wp.vec3(0.0, 0.0, PARKED)
    if first_slot == stop:
        return
    layout = ground.layout[int(ground.terrains[i])]
    origin = ground.origins[i]
    size = float(layout[5])
    low, high = swept_bounds(rig, bodies, i, body)
    i0, along_x, x0 = _cells_between(low[0], high[0], layout[3] - wp.float64(origin[0]), layout[5])
    j0, along_y, y0 = _cells_between(low[1], high[1], layout[4] - wp.float64(origin[1]), layout[5])
    shape = wp.vec2i(int(layout[1]), int(layout[2]))
    window = _Window(int(layout[0]), shape, wp.vec2i(i0, j0), wp.vec2i(along_x, along_y))
    middle = bodies.local_pos[i, body] + wp.quat_rotate(bodies.rot[i, body], rig.mass_centres[body])

    for slot in range(first_slot, stop):
        least = float(wp.inf)
        nearest = wp.vec2i(-1, -1)
        for a in range(along_x):
            dx = wp.max(wp.abs(middle[0] - x0 - float(a) * size) - size / 2.0, 0.0)
            for b in range(along_y):
                height = _height(ground, window, a, b)
                dy = wp.max(wp.abs(middle[1] - y0 - float(b) * size) - size / 2.0, 0.0)
                dz = wp.max(middle[2] - (height - origin[2]), 0.0)
                distance = dx * dx + dy * dy + dz * dz
                if height - origin[2] > low[2] and distance < least:  # noqa: SIM102
                    if not _is_done(ground, i, wp.vec2i(first_slot, slot), a, b, height):
                        least = distance
                        nearest = wp.vec2i(a, b)
        if nearest[0] < 0:
            return
        top = _height(ground, window, nearest[0], nearest[1])
        box = _grow(ground, window, nearest[0], nearest[1], top)
        ground.cells[i, slot] = box
        ground.tops[i, slot] = top
        half = (top - origin[2] - low[2] + DEPTH) / 2.0
        centres[i, slot] = wp.vec3(
            x0 + float(box[0] + box[1] - 1) * size / 2.0,
            y0 + float(box[2] + box[3] - 1) * size / 2.0,
            top - origin[2] - half,
        )
        halves[i, slot] = wp.vec3(
            float(box[1] - box[0]) * size / 2.0, float(box[3] - box[2]) * size / 2.0, half
        )
