"""Heightmaps and meshes on the command line."""

import numpy as np
import pytest
import trimesh
from PIL import Image

from parc_lib.formats.files import load_terrain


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
