"""The terrain that goes out beside a motion, as other programs read it."""

from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

from parc_lib.errors import InputError
from parc_lib.formats.files import load_terrain
from parc_lib.render.export import export_clip
from parc_lib.terrain.heightfield import Terrain
from tests.formats import robots

ROUGH = Terrain(np.random.default_rng(0).integers(-2, 3, (9, 7)) * 0.3, 0.25, (10.0, -3.0))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(terrain=ROUGH, **options):
    return export_clip(replace(robots.clip(3), terrain=terrain), "a.pkl", layout="gmr", **options)


def assert_tops(triangles):
    """The faces that look up are the cells, each at its height."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    centres = triangles[normals[:, 2] > 0].mean(1)
    assert_allclose(centres[:, 2], ROUGH.height_at(centres), atol=1e-5)
    assert normals[:, 2].clip(0).sum() / 2 == pytest.approx(9 * 7 * 0.25**2)
    assert_allclose([triangles.min((0, 1))[:2], triangles.max((0, 1))[:2]], ROUGH.extent)


def test_mujoco_meets_each_cell_at_its_height_right_up_to_its_edges():
    assert "a.pkl.terrain.xml" in export()
    model = mujoco.MjModel.from_xml_path("a.pkl.terrain.xml")
    mujoco.mj_forward(model, data := mujoco.MjData(model))
    assert (model.geom_type == mujoco.mjtGeom.mjGEOM_BOX).all() and model.geom_contype.all()
    corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) * 0.1249
    for xy in (ROUGH.centres().reshape(-1, 1, 2) + corners).reshape(-1, 2):
        drop = mujoco.mj_ray(model, data, [*xy, 5], [0, 0, -1], None, 1, -1, None)
        assert 5 - drop == pytest.approx(ROUGH.height_at(xy), abs=1e-5)


def test_a_level_floor_is_one_box():
    heights = np.zeros((30, 20))
    heights[10:15, 5:9] = 0.6
    export(Terrain(heights))
    assert mujoco.MjModel.from_xml_path("a.pkl.terrain.xml").ngeom == 2


def test_an_obj_has_z_up_and_comes_back():
    export(terrain_as="obj")
    assert_tops(trimesh.load_mesh("a.pkl.terrain.obj").triangles)
    assert_allclose(load_terrain("a.pkl.terrain.obj").heights, ROUGH.heights, atol=1e-5)


def test_usd_opens_as_a_collider_in_metres_with_z_up():
    pytest.importorskip("pxr", reason="needs usd-core")
    from pxr import Usd, UsdGeom, UsdPhysics

    export(terrain_as="usd")
    stage = Usd.Stage.Open("a.pkl.terrain.usd")
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == ("Z", 1)
    (prim,) = stage.GetDefaultPrim().GetChildren()
    assert prim.HasAPI(UsdPhysics.CollisionAPI)
    assert UsdPhysics.MeshCollisionAPI(prim).GetApproximationAttr().Get() == "none"
    mesh = UsdGeom.Mesh(prim)
    points, indices = mesh.GetPointsAttr().Get(), mesh.GetFaceVertexIndicesAttr().Get()
    assert mesh.ValidateTopology(indices, mesh.GetFaceVertexCountsAttr().Get(), len(points))[0]
    assert_tops(np.array(points, float)[np.array(indices)].reshape(-1, 3, 3))


@pytest.mark.parametrize(("form", "suffix"), [("mjcf", "xml"), ("obj", "obj"), ("usd", "usd")])
def test_only_an_unedited_export_is_replaced(form, suffix):
    file = Path(f"a.pkl.terrain.{suffix}")
    export(Terrain.flat((2, 2)), terrain_as=form)
    flat = file.read_text()
    export(terrain_as=form)
    assert file.read_text() != flat
    Path("a.pkl").unlink()
    for text in (flat.replace("0.2", "0.3"), "mine"):
        file.write_text(text)
        with pytest.raises(InputError, match=f"would replace {file}"):
            export(terrain_as=form)
        assert file.read_text() == text and not Path("a.pkl").exists()


def test_too_many_boxes_are_refused_before_anything_is_written():
    with pytest.raises(InputError, match="--terrain-as obj"):
        export(Terrain(np.random.default_rng(0).random((130, 130))))
    assert not list(Path().iterdir())
