"""Heightmaps and meshes on the command line."""

from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from parc_lib.formats.files import load_terrain

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture(autouse=True)
def step_image(tmp_path):
    Image.fromarray(np.array([[0, 0, 51, 51]] * 3, np.uint8)).save(tmp_path / "step.png")


def test_each_flag_goes_to_the_file_that_has_a_use_for_it(parc):
    flags = "--white", 5, "--cell-size", 0.5, "--unit", "cm", "--up", "y"
    parc.text("convert", "step.png", "step.stl", *flags)
    np.testing.assert_allclose(trimesh.load_mesh("step.stl").extents, [200, 150, 150])
    parc.text("convert", "step.stl", "step.npz", "--scale", 0.01, "--up", "y")
    terrain = load_terrain("step.npz")
    assert (terrain.heights[:, 0].tolist(), terrain.cell_size) == ([0, 0, 1, 1], 0.5)


def test_other_commands_read_and_write_these_formats(parc):
    route = parc.json("plan", "step.png", "--start", "0,0.4", "--goal", "1.2,0.4")
    assert route["nodes"][-1] == pytest.approx([1.2, 0.4, 0.4])
    parc.text("terrain", "boxes", "--size", "12,9", "--out", "boxes.glb")
    assert parc.json("info", "boxes.glb")["terrain_shape"] == [12, 9]


@pytest.mark.parametrize(
    ("flag", "value", "cause"), [("--up", "y", "--up has no use"), ("--cell-size", 0, "cell_size")]
)
def test_a_flag_that_cannot_count_is_refused(parc, tmp_path, flag, value, cause):
    assert cause in parc.error("convert", "step.png", "out.npz", flag, value)
    assert not (tmp_path / "out.npz").exists()


def test_a_meshs_axis_and_unit_are_always_said(parc):
    yard = CASES / "z_up_yard.obj"
    assert "z up, 1 unit is 1 m" in parc.text("info", yard)
    result = parc.json("convert", yard, "yard.npz", "--scale", 2)
    assert (result["up"], result["metres_per_unit"]) == ("z", 2)
    status, _, said = parc.run("plan", yard, "--start", "1,1", "--goal", "2,1")
    assert status == 0 and "z up, 1 unit is 1 m" in said


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.npy", "a.gltf"])
def test_a_clip_does_not_lose_its_motion_unasked(parc, tmp_path, name):
    clip = CASES / "glides_over_rail.npz"
    assert "would lose the motion" in parc.error("convert", clip, name)
    assert not (tmp_path / name).exists()
    parc.text("convert", clip, name, "--terrain-only")
    assert load_terrain(name).shape == load_terrain(clip).shape
