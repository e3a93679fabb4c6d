"""Where refinement lays a hand that is on a ledge."""

import numpy as np
import pytest

from parc_lib.character.points import palm_of
from parc_lib.motion.terms.handholds import find_handholds
from parc_lib.solver.configuration import Configuration
from parc_lib.synthesis.refinement.refine import refine
from parc_lib.terrain.heightfield import Terrain
from tests.motion.sample_clips import standing

HAND, FEET, CELL = 5, [11, 14], 0.02  # the right hand, which the T-pose holds out along -y


def palm(clip, character):
    poses = Configuration.of(clip, character)
    return poses.body_pos[:, HAND] + poses.body_axes[:, HAND] @ palm_of(character, HAND)


def leaning(character, edge, depth):
    """The hand rests on a top that begins `edge` m before it along x."""
    x, y, z = palm(standing(), character)[0]
    heights = np.zeros((150, 100))
    heights[75 : 75 + round(depth / CELL), :35] = z - 0.04
    terrain = Terrain(heights, CELL, (x - edge - 74.5 * CELL, y - 0.45))
    contacts = np.zeros((10, character.num_bodies))
    contacts[:, [HAND, *FEET]] = 1
    return standing(terrain=terrain, contacts=contacts)


def holds_of(clip, character):
    return find_handholds(Configuration.of(clip, character), clip.terrain, clip.contacts)


@pytest.mark.parametrize(
    ("edge", "depth", "inside"),
    [(0.0, 1, 0.08), (-0.05, 1, 0.08), (0.15, 1, 0.15), (0.0, 0.06, 0.03)],
    ids=["on the edge", "short of it", "well on top", "on a rail"],
)
def test_the_spot_is_the_nearest_that_is_well_within_the_top(character, edge, depth, inside):
    clip = leaning(character, edge, depth)
    holds = holds_of(clip, character)
    assert holds.frames.tolist() == list(range(10))
    assert set(holds.bodies) == {HAND}
    moved = holds.target - palm(clip, character)
    assert abs(moved[:, :2] - [inside - edge, 0]).max() < 0.011


def test_a_hand_that_is_far_from_any_top_gets_no_spot(character):
    assert not len(holds_of(leaning(character, -0.3, 1), character).frames)


def test_refinement_moves_a_hand_in_from_the_edge(character):
    clip = leaning(character, 0.0, 1)
    moved = palm(refine(clip, character), character) - palm(clip, character)
    assert moved[:, 0] == pytest.approx(0.08, abs=0.015)
    assert abs(moved[:, 2]).max() < 0.01
