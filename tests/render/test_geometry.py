import numpy as np
import pytest

from parc_lib.character.points import body_points
from parc_lib.motion.clip import Clip
from parc_lib.render import palette, solids
from parc_lib.render.animation import Animation
from parc_lib.render.camera import Camera
from parc_lib.render.light import SUN_SLANT, shadow_heights
from parc_lib.render.marks import path_marks, walk_line
from parc_lib.terrain.heightfield import Terrain

POINTS = np.random.default_rng(1).uniform(-4, 4, (40, 3))


def volume(solid):
    a, b, c = solid.points[solid.triangles.T]
    return (np.cross(a, b) * c).sum() / 6


def test_the_matrix_the_projection_and_the_ray_agree():
    camera = Camera(distance=20, size=(900, 500))
    clip = np.c_[POINTS, np.ones(len(POINTS))] @ camera.matrix().T
    pixels = (clip[:, :2] / clip[:, 3:] * [1, -1] + 1) / 2 * camera.size
    np.testing.assert_allclose(camera.project(POINTS), pixels, atol=1e-6)
    towards = POINTS[0] - camera.eye
    np.testing.assert_allclose(camera.ray(pixels[0]), towards / np.linalg.norm(towards))


@pytest.mark.parametrize("size", [(1200, 400), (400, 900)])
def test_framing_shows_every_point_and_wastes_little(size):
    camera = Camera(size=size)
    camera.frame(POINTS + 100)
    shares = camera.project(POINTS + 100) / size
    assert (shares > 0).all() and (shares < 1).all()
    assert np.ptp(shares, axis=0).max() > 0.85


def test_zooming_keeps_the_point_under_the_cursor():
    camera = Camera()
    before = camera.project(POINTS[0])
    camera.zoom(0.5, POINTS[0])
    np.testing.assert_allclose(camera.project(POINTS[0]), before)


def test_panning_moves_the_target_with_the_mouse():
    camera = Camera()
    camera.pan(30, -20)
    np.testing.assert_allclose(camera.project(np.zeros(3)), [430, 280])


def test_solids_are_closed_and_face_outward():
    assert volume(solids.boxes([1, 1, 1], [2, 3, 4])) == pytest.approx(6)
    exact = np.pi * 0.5**2 * 2 + 4 / 3 * np.pi * 0.5**3
    assert volume(solids.capsule(0.5, 1, sides=64)) == pytest.approx(exact, rel=0.01)


def test_block_shadows_match_a_march_toward_the_sun():
    terrain = Terrain(np.random.default_rng(2).uniform(0, 3, (5, 4)))
    fine = terrain.heights.repeat(8, 0).repeat(8, 1)
    fall = terrain.cell_size / 8 / SUN_SLANT
    marched = [
        [max(fine[i + k, j - k] - k * fall for k in range(min(40 - i, j + 1))) for j in range(32)]
        for i in range(40)
    ]
    np.testing.assert_allclose(shadow_heights(terrain), marched, atol=1e-5)


def test_a_jump_is_an_arc_of_its_own_colour():
    nodes = np.array([[x, 0, 0] for x in range(6)], float)
    marks = path_marks(nodes, [(1, 4)])
    assert [mark.colour for mark in marks] == [palette.PATH, palette.PATH, palette.JUMP]
    assert marks[2].solid.points[:, 2].max() > 0.5


def test_the_path_climbs_a_step_instead_of_cutting_through_it():
    line = walk_line(np.array([[0, 0, 0], [1, 0, 1], [2, 0, 0]], float))
    assert line.tolist() == [[0, 0, 0], [0, 0, 1], [1, 0, 1], [2, 0, 1], [2, 0, 0]]


def test_poses_blend_between_frames_and_a_short_clip_holds_its_last(character):
    def walk(frames):
        upright = np.tile([0, 0, 0, 1.0], (frames, character.num_bodies, 1))
        return Clip(np.outer(np.arange(frames), [1, 0, 0]), upright[:, 0], upright[:, 1:], fps=10)

    positions, _ = Animation.of_clips([walk(3), walk(9)], character).at(0.45, [0, 1])
    np.testing.assert_allclose(positions[:, 0, 0], [2, 4.5])


def test_a_standing_figure_rests_on_the_ground_with_its_arms_down(character):
    poses = Animation.standing(character, np.array([2, 3, 1.5]), heading=1.0)
    body_pos, body_rot = poses.body_pos[0, 0], poses.body_rot[0, 0]
    assert body_points(character).in_world(body_pos, body_rot)[:, 2].min() == pytest.approx(1.5)
    assert (body_pos[list(character.hands), 2] < body_pos[0, 2] + 0.1).all()


@pytest.mark.parametrize("reach", [[0, 0, 1.0], [0, 0, -1.0], [0.3, -0.4, 0.2]])
def test_an_arrow_is_a_closed_solid_from_its_start_to_its_tip(reach):
    start, length = np.array([1.0, 2, 3]), np.linalg.norm(reach)
    solid = solids.arrow(start, np.array(reach), 0.01, sides=200)
    np.testing.assert_allclose(solid.points[[0, -1]], [start, start + reach])
    shaft, head = np.pi * 0.01**2 * (length - 0.08), np.pi * 0.03**2 * 0.08 / 3
    assert volume(solid) == pytest.approx(shaft + head, rel=1e-3)
