import numpy as np
import pytest

from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import base_height, block_faces

ROUGH = Terrain(np.random.default_rng(0).integers(-3, 4, (7, 5)) * 0.3, 0.5, (-2.0, 3.0))


def area_vectors(faces):
    a, b, c = faces.corners.reshape(-1, 3).astype(float)[faces.triangles().T]
    return np.cross(b - a, c - a) / 2, (a + b + c) / 3


def test_the_faces_enclose_the_volume_of_the_blocks():
    areas, centres = area_vectors(block_faces(ROUGH))
    volume = (ROUGH.heights - base_height(ROUGH)).sum() * ROUGH.cell_size**2
    # By the divergence theorem, along x and y alone, in which the missing bottom plays no part.
    np.testing.assert_allclose((areas * centres).sum(0)[:2], volume, rtol=1e-5)
    assert areas[:, 2].sum() == pytest.approx(7 * 5 * 0.25)


def test_triangles_face_the_way_their_normals_point():
    faces = block_faces(ROUGH)
    areas, _ = area_vectors(faces)
    directions = areas / np.linalg.norm(areas, axis=1, keepdims=True)
    np.testing.assert_allclose(directions, faces.normals.repeat(2, 0), atol=1e-6)


def test_regions_add_up_to_the_whole():
    parts = [block_faces(ROUGH, region).corners for region in (np.s_[:3, :], np.s_[3:99, :])]
    whole = block_faces(ROUGH).corners
    assert sorted(np.concatenate(parts).tolist()) == sorted(whole.tolist())


def test_a_lone_block_has_ridges_on_top_and_valleys_at_its_foot():
    heights = np.zeros((3, 3))
    heights[1, 1] = 1
    faces = block_faces(Terrain(heights), np.s_[1:2, 1:2])
    assert faces.creases.tolist() == [[1, 1, 1, 1]] + 4 * [[-1, 1, 1, 1]]


def test_level_ground_has_no_inner_walls_or_creases():
    faces = block_faces(Terrain.flat((3, 3)), np.s_[1:2, 1:2])
    assert faces.creases.tolist() == [[0, 0, 0, 0]]
