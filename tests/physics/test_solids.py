"""Bodies meet solids where they are drawn, on each back end."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from parc_lib.character.points import body_points
from parc_lib.terrain.flatten import level_of
from parc_lib.terrain.solids import Solid
from parc_lib.terrain.world import world_of
from tests.motion.sample_clips import PELVIS_HEIGHT
from tests.physics.worlds import GRAVITY, hold, posed, started

FLOOR = Solid("box", (0, 0, -0.2), (8, 8, 0.2), 25)


def gap(simulator, level):
    points = body_points(simulator.character).in_world(simulator.bodies.pos, simulator.bodies.rot)
    return world_of(level).distance(points)[0].min()


def test_a_body_lies_on_a_turned_ramp_which_bears_it_along_its_normal(character, backend):
    level = level_of([FLOOR, Solid("ramp", (0, 0, 0), (4, 3, 4 * np.tan(np.radians(20))), 40)])
    lying = posed(character, (0, 0, 0.88))
    lying.root_rot[0] = Rotation.from_euler("yz", [70, 40], degrees=True).as_quat()
    simulator = started(character, level, lying)
    forces = hold(simulator, lying.dofs, 30)
    assert abs(gap(simulator, level)) < 0.01 and simulator.state.root_pos[0, 2] > 0.7
    weight = [0, 0, character.mass * GRAVITY]
    np.testing.assert_allclose(forces.contact_force[-8:].mean(0).sum(0), weight, atol=25)


@pytest.mark.parametrize("tiled", [False, True])
def test_a_body_stands_under_a_walkway_and_on_it(character, tiled, monkeypatch):
    monkeypatch.setattr("parc_lib.terrain.world._MOST_AT_ONCE", 0 if tiled else 99)
    level = level_of([FLOOR, Solid("box", (0, 0, 2), (2, 2, 0.1), 30)])
    for ground in (0, 2.1):
        standing = posed(character, (0, 0, ground + PELVIS_HEIGHT))
        simulator = started(character, level, standing)
        hold(simulator, standing.dofs, 10)
        assert simulator.state.root_pos[0, 2] == pytest.approx(ground + PELVIS_HEIGHT, abs=0.015)
