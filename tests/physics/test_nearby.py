"""The boxes around a body are the heightfield."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from parc_lib.character.mjcf import humanoid
from parc_lib.character.points import body_points
from parc_lib.physics.nearby import PARKED, place_boxes
from parc_lib.physics.rig import bodies_of, rig_of
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.terrain.atlas import Atlas
from parc_lib.terrain.heightfield import Terrain
from tests.physics.worlds import FLAT, posed, tumbling


def boxes_near(character, terrain, state, slots):
    """For each body, the lowest and highest corners of its boxes, in the world."""
    first_slot, origins = slots * np.arange(character.num_bodies + 1), np.round(state.root_pos)
    centres, halves = np.zeros((2, 1, first_slot[-1], 3))
    where = (Atlas.of([FLAT, terrain]), np.array([1]), origins, np.array([0]))
    place_boxes(rig_of(character), bodies_of(character, state), *where, first_slot, centres, halves)
    for centre, half in zip(*(a.reshape(-1, slots, 3) for a in (centres, halves)), strict=True):
        used = centre[:, 2] != PARKED
        yield (centre + origins - half)[used], (centre + origins + half)[used]


def inside(points, low, high):
    return ((points[:, None] > low) & (points[:, None] < high)).all(-1).any(-1)


@st.composite
def scenes(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.tuples(st.integers(1, 30), st.integers(1, 30)))
    levels = rng.uniform(-1, 1.5, draw(st.sampled_from([1, 2, 4, 1000])))
    origin = draw(st.sampled_from([0, 3.3, -1e5])) + rng.normal(size=2)
    terrain = Terrain(rng.choice(levels, shape), draw(st.floats(0.08, 1)), tuple(origin))
    low, high = terrain.extent
    return terrain, (*rng.uniform(low - 1, high + 1), rng.uniform(0, 1)), rng


@given(scenes())
def test_whatever_a_body_can_reach_in_a_step_is_solid_just_where_the_terrain_is(scene):
    character, (terrain, place, rng) = humanoid(), scene
    state, points = tumbling(character, rng, 1, place), body_points(character)
    bodies = bodies_of(character, state)
    for body, (low, high) in enumerate(boxes_near(character, terrain, state, 200)):
        now = points.in_world(bodies.pos, bodies.rot)[0, points.body == body]
        travel = rng.random((len(now), 1)) * bodies.vel[0, body] / CONTROL_RATE
        probes = np.concatenate([now, now + travel + rng.uniform(-0.02, 0.02, now.shape)])
        assert np.array_equal(inside(probes, low, high), probes[:, 2] < terrain.height_at(probes))


@given(scenes())
def test_with_one_slot_the_box_is_still_within_the_terrain(scene):
    character, (terrain, place, rng) = humanoid(), scene
    for low, high in boxes_near(character, terrain, tumbling(character, rng, 1, place), 1):
        probes = rng.uniform(low, high, (50, *low.shape)).reshape(-1, 3)
        assert (probes[:, 2] <= terrain.height_at(probes)).all()


def test_a_level_floor_is_one_box_and_nothing_is_near_a_body_in_the_air(character):
    near = boxes_near(character, Terrain.flat((99, 99), 0.05), posed(character), 5)
    counts = dict(zip(character.body_names, (len(low) for low, _ in near), strict=True))
    assert (counts["left_foot"], counts["right_foot"], counts["head"]) == (1, 1, 0)
