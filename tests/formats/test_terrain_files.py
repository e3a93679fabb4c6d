"""Heightmaps, arrays, tables and meshes, against files that are written and read by other means."""

import numpy as np
import pytest
import trimesh
from PIL import Image

from parc_lib.errors import InputError
from parc_lib.formats.files import load_terrain, save_terrain
from parc_lib.formats.terrains.exchange import export_terrain, import_terrain
from parc_lib.formats.terrains.settings import WRITTEN, ExportSettings, ImportSettings
from parc_lib.terrain.heightfield import Terrain

ROUGH = Terrain(np.random.default_rng(0).uniform(-1, 2, (7, 5)), 0.25, (-3.0, 10.0))
MESHES = ".obj", ".glb", ".gltf", ".stl", ".ply"


@pytest.mark.parametrize("suffix", WRITTEN)
def test_every_written_format_comes_back(suffix, tmp_path):
    save_terrain(ROUGH, file := tmp_path / f"rough{suffix}")
    back = load_terrain(file)
    np.testing.assert_allclose(back.heights, ROUGH.heights, atol=3 / 65535)
    if suffix not in (".npy", ".csv", ".tsv"):  # which hold only heights
        assert (back.cell_size, *back.origin) == pytest.approx((0.25, -3, 10))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_an_image_is_a_map_from_black_to_white(kind, suffix, tmp_path):
    pixels = np.array([[5, 0, 0], [0, 0, 1]], kind) * (np.iinfo(kind).max // 5)
    Image.fromarray(pixels).save(file := tmp_path / f"map{suffix}")
    terrain = import_terrain(file, ImportSettings(black=-1, white=4, cell_size=0.1))
    np.testing.assert_allclose(terrain.heights, [[-1, 4], [-1, -1], [0, -1]], atol=1e-6)


def test_an_8_bit_image_spans_black_to_white(tmp_path):
    export_terrain(Terrain([[0, 1], [5, 2]]), tmp_path / "a.png", ExportSettings(bits=8))
    with Image.open(tmp_path / "a.png") as image:
        assert np.asarray(image).tolist() == [[51, 102], [0, 255]]


def test_a_lab_image_is_read_by_its_lightness(tmp_path):
    Image.new("LAB", (1, 1), (51, 10, 200)).save(tmp_path / "a.tif")
    assert load_terrain(tmp_path / "a.tif").heights[0, 0] == pytest.approx(0.4)


def test_a_table_of_comments_is_refused_whatever_its_decimal_mark(tmp_path):
    (tmp_path / "a.csv").write_text("# nothing yet\n")
    with pytest.raises(InputError, match="no rows of numbers"):
        import_terrain(tmp_path / "a.csv", ImportSettings(decimal="comma"))


def test_a_file_beside_it_gives_every_command_its_scale(tmp_path):
    np.save(tmp_path / "hills.npy", [[100, 250]])
    (tmp_path / "hills.npy.yaml").write_text("scale: 0.01\ncell_size: 0.1\n")
    terrain = load_terrain(tmp_path / "hills.npy")
    assert (terrain.heights.tolist(), terrain.cell_size) == ([[1, 2.5]], 0.1)


def test_a_large_grid_is_averaged_down_and_covers_the_same_ground(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(8).reshape(4, 2))
    terrain = import_terrain(tmp_path / "a.npy", ImportSettings(max_side=2, cell_size=1))
    assert terrain.heights.tolist() == [[1.5], [5.5]]
    np.testing.assert_allclose(terrain.extent, [[-0.5, -0.5], [3.5, 1.5]])


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1.25,2\n3,4,-5.5\n",
        "\ufeffHeights of the yard\r\n\r\n0,5;1,25;2\r\n3;4;−5,5\r\n",
        "0.500;1.250;2.000\n3.000;4.000;-5.500\n",
        'sep=;\n"0,5";"1,25";"2";\n;;;\n"3";"4";"-5,5";\n;;;\n',
        "    0.50;    1.25;    2.00\n    3.00;    4.00;   -5.50\n",
        "# from savetxt\n5e-1 1.25 2\n3 4 -5.5",
        ",0,1,2\n0,0.5,1.25,2\n1,3,4,-5.5\n",
        "y,x,z (m),note\n1,0,0.5,checked\n1,1,1.25\n1,2,2\n0,0,3\n0,1,4\n0,2,-5.5\n",
    ],
)
def test_a_table_is_read_however_it_was_saved(text, tmp_path):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert load_terrain(tmp_path / "a.csv").heights.tolist() == [[3, 0.5], [4, 1.25], [-5.5, 2]]


@pytest.mark.parametrize("suffix", MESHES)
def test_a_mesh_in_centimetres_with_y_up_stands_upright(suffix, tmp_path):
    floor = trimesh.creation.box(bounds=[[0, -10, -200], [300, 0, 0]])
    block = trimesh.creation.box(bounds=[[200, 0, -50], [300, 80, 0]])
    scene = trimesh.Scene([floor, block])
    if suffix == ".gltf":  # with its buffers in files of their own
        for name, content in trimesh.exchange.gltf.export_gltf(scene).items():
            (tmp_path / name).write_bytes(content)
    else:
        scene.export(tmp_path / f"model{suffix}")
    settings = ImportSettings(scale=0.01, up="y", cell_size=0.5)
    terrain, expected = import_terrain(tmp_path / f"model{suffix}", settings), np.zeros((6, 4))
    expected[4:, 0] = 0.8
    np.testing.assert_allclose(terrain.heights, expected, atol=1e-6)
    assert terrain.origin == pytest.approx((0.25, 0.25))


def test_a_slope_is_read_at_the_centres_and_a_thin_wall_is_kept(tmp_path):
    slope = trimesh.Trimesh([[0, 0, 0], [4, 0, 2], [4, 2, 2], [0, 2, 0]], [[0, 1, 2], [0, 2, 3]])
    wall = trimesh.creation.box(bounds=[[1.1, 0, 0], [1.2, 2, 3]])
    trimesh.util.concatenate(slope, wall).export(tmp_path / "a.stl")
    heights = import_terrain(tmp_path / "a.stl", ImportSettings(cell_size=1)).heights
    np.testing.assert_allclose(heights.T, [[0.25, 3, 1.25, 1.75]] * 2)


@pytest.mark.parametrize("up", ["x", "y", "z", "-y"])
def test_a_written_mesh_has_the_blocks_volume_in_its_unit_and_axes(up, tmp_path):
    terrain, file = Terrain([[1.0, 2], [1, 4]], 0.5), tmp_path / "a.ply"
    export_terrain(terrain, file, ExportSettings(scale=0.01, up=up))
    mesh = trimesh.load_mesh(file)
    assert mesh.volume == pytest.approx(1e6 * 0.25 * (8 - 4 * 0.5))  # its base is 0.5 m up
    heights = mesh.vertices[:, "xyz".index(up[-1])] * (-1 if "-" in up else 1)
    assert (heights.min(), heights.max()) == pytest.approx((50, 400))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".npy", ".glb", ".gltf", ".stl", ".ply"])
def test_a_file_that_is_cut_short_is_refused_by_name(suffix, tmp_path):
    save_terrain(ROUGH, file := tmp_path / f"half{suffix}")
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10])
    with pytest.raises(InputError, match=f"half{suffix}"):
        load_terrain(file)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "2,2\n3,4\n5\n", "Line 3 has 1 columns"),
        ("a.csv", "0,1\n3,4\n", "heights or column numbers"),
        ("a.csv", "3,2,1\n3,n/a,4\n", "Line 2, column 2"),
        ("a.csv", "1,250;2,500\n3,750;4,000\n", "thousands or decimals"),
        ("a.csv", "1.204;1.210\n1.190;1.201\n", "1.204 could be thousands or decimals"),
        ("a.csv", "1.204,998\n1.190,1.201\n", "1.204 could be thousands or decimals"),
        ("a.csv", "x,y\n0,0\n0,1\n", "no values under z"),
        ("a.csv", "x,y,z\n0,0,\n0,1,\n", "Line 2, column 3 is empty"),
        ("a.csv", "3,2\n1,\0\n", "not text"),
        ("a.png", "words", "not a PNG"),
        ("a.obj", "v 0 0 0\n", "no faces"),
        ("a.obj", "v 0 0 0\nv 9000 0 0\nv 0 0 9000\nf 1 2 3\n", "Set scale"),
        ("a.ply", "", "empty"),
        ("a.dem", "1", "no known format"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(name, content, cause, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        load_terrain(tmp_path / name)


@pytest.mark.parametrize(
    ("values", "cause"), [([[0, np.nan]], r"\(0, 1\)"), ([1, 2], "grid"), ([[None]], "numbers")]
)
def test_a_bad_array_is_refused_with_the_cause(values, cause, tmp_path):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(InputError, match=cause):
        load_terrain(tmp_path / "a.npy")
