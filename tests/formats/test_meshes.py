"""Meshes as other programs write them: their faces, their packing, their axis and their unit."""

import base64
import json
import struct
from pathlib import Path

import numpy as np
import pytest
import trimesh

from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, load_contents, load_terrain
from parc_lib.formats.terrains.exchange import export_terrain, import_terrain
from parc_lib.formats.terrains.settings import ExportSettings, ImportSettings
from parc_lib.render.export import export_clip
from parc_lib.terrain.heightfield import Terrain

CASES = Path(__file__).parents[1] / "cases"
TO_Y_UP = trimesh.transformations.rotation_matrix(-np.pi / 2, [1, 0, 0])
YARD = [[0, 0, -0.1], [8, 4, 0]], [[3, 1, 0], [5, 3, 0.6]]


def boxes(file, bounds, up="z", scale=1):
    mesh = trimesh.util.concatenate([trimesh.creation.box(bounds=one) for one in bounds])
    mesh.apply_transform(TO_Y_UP if up == "y" else np.eye(4)).apply_scale(scale).export(file)
    return file


def assert_same(terrain, other):
    np.testing.assert_allclose(terrain.heights, other.heights, atol=1e-3)
    assert (terrain.cell_size, *terrain.origin) == pytest.approx(
        (other.cell_size, *other.origin), abs=1e-3
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.partition("\n")[2].replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", " # été\n \t").replace("v ", "v\t").encode("cp1252"),
        lambda text: text.replace(" -2 -1\n", " \\\n -2/1/1 \\\n -1//1\n").encode("utf-16"),
    ],
)
def test_negative_indices_count_back_from_their_face(save, tmp_path):
    (tmp_path / "a.obj").write_bytes(save((CASES / "relative.obj").read_text()))
    heights = load_terrain(tmp_path / "a.obj").heights
    assert (heights.shape, heights[0, 0], heights[10, 5]) == ((20, 10), 0, 1)


def test_a_concave_face_covers_only_itself(tmp_path):
    expected = load_terrain(CASES / "concave_tri.obj")
    assert (expected.heights > 0).sum() == 51
    assert_same(load_terrain(CASES / "concave.obj"), expected)
    points = [line[2:] for line in (CASES / "concave.obj").read_text().splitlines()[:10]]
    head = ["ply", "format ascii 1.0", "element vertex 10", *(f"property float {a}" for a in "xyz")]
    head += ["element face 2", "property list uchar int vertex_indices", "end_header"]
    text = "\n ".join([*head, *points, "4 0 1 2 3", "6 4 5 6 7 8 9"])
    (tmp_path / "a.ply").write_text(text, encoding="utf-8-sig")
    assert_same(load_terrain(tmp_path / "a.ply"), expected)
    head = "\n".join([*head, ""]).replace("ascii", "binary_big_endian").encode()
    faces = struct.pack(">B4iB6i", 4, 0, 1, 2, 3, 6, 4, 5, 6, 7, 8, 9)
    (tmp_path / "a.ply").write_bytes(head + np.loadtxt(points, ">f4").tobytes() + faces)
    assert_same(load_terrain(tmp_path / "a.ply"), expected)


@pytest.mark.parametrize("name", ["yard_draco.glb", "yard_meshopt.glb", "yard_normalised.glb"])
def test_a_packed_gltf_reads_as_the_plain_one(name):
    plain = load_terrain(CASES / "yard.gltf")
    assert (plain.shape, plain.heights.max()) == ((20, 10), pytest.approx(0.6))
    assert_same(load_terrain(CASES / name), plain)


def yard_tree():
    return json.loads((CASES / "yard.gltf").read_text())


def add_accessor(tree, rows):
    raw = np.array(rows, "<f4").tobytes()
    tree["buffers"].append({"uri": f"data:;base64,{base64.b64encode(raw).decode()}"})
    tree["bufferViews"].append({"buffer": len(tree["buffers"]) - 1, "byteLength": len(raw)})
    kind = {"componentType": 5126, "count": len(rows), "type": f"VEC{len(rows[0])}"}
    tree["accessors"].append({"bufferView": len(tree["bufferViews"]) - 1, **kind})
    return len(tree["accessors"]) - 1


def read_tree(tree, folder):
    (folder / "a.gltf").write_text(json.dumps(tree), encoding="utf-8-sig")
    return load_terrain(folder / "a.gltf")


def test_every_instance_is_placed(tmp_path):
    tree, nodes = yard_tree(), yard_tree()["nodes"]
    attributes = {
        "TRANSLATION": add_accessor(tree, [np.subtract(n["translation"], 1) for n in nodes]),
        "ROTATION": add_accessor(tree, [[0, 0.5**0.5, 0, 0.5**0.5]] * 3),
        "SCALE": add_accessor(tree, [node["scale"] for node in nodes]),
    }
    extensions = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    tree["nodes"] = [{"mesh": 0, "translation": [1, 1, 1], "extensions": extensions}]
    tree |= {"scenes": [{"nodes": [0]}], "extensionsRequired": [*extensions, "KHR_materials_unlit"]}
    assert_same(read_tree(tree, tmp_path), load_terrain(CASES / "yard.gltf"))


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_are_faces(mode, order, tmp_path):
    tree, corners = yard_tree(), np.array([[-1, 1, -1], [1, 1, -1], [1, 1, 1], [-1, 1, 1]])
    lid = {"attributes": {"POSITION": add_accessor(tree, corners[order])}, "mode": mode}
    tree["meshes"][0]["primitives"] = [lid]
    assert_same(read_tree(tree, tmp_path), load_terrain(CASES / "yard.gltf"))


def test_a_required_extension_that_we_lack_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"a\.gltf.*ACME_voxels"):
        read_tree(yard_tree() | {"extensionsRequired": ["ACME_voxels"]}, tmp_path)


def test_our_own_glb_gives_its_terrain_without_the_character(tmp_path):
    clip = load_clip(CASES / "glides_over_rail.npz")
    export_clip(clip, tmp_path / "a.glb")
    assert_same(load_terrain(tmp_path / "a.glb"), clip.terrain)


@pytest.mark.parametrize("suffix", [".obj", ".stl", ".ply", ".glb"])
@pytest.mark.parametrize("up", ["y", "z"])
def test_a_yard_stands_upright_whichever_axis_is_up(up, suffix, tmp_path):
    contents = load_contents(boxes(tmp_path / f"a{suffix}", YARD, up))
    assert (contents.reading.up, contents.reading.metres_per_unit) == (up, 1)
    assert_same(contents.terrain, load_terrain(CASES / "z_up_yard.obj"))
    assert contents.terrain.shape == (20, 10)


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize(
    "bounds",
    [
        [[[-3, -3, -0.2], [3, 3, 0]], [[-1, -1, 0], [1, 1, 9]]],  # a tower
        [[[-1, -1, 0], [0.6, -0.3, 0.95]]],  # a crate on the ground
        [[[0, 0, -1], [900, 600, 0]], [[9, 9, 0], [12, 12, 2]]],  # a district
    ],
)
def test_other_plain_shapes_show_their_axis(bounds, up, tmp_path):
    file = boxes(tmp_path / "a.obj", bounds, up)
    assert load_contents(file, foreign=ImportSettings(max_side=20)).reading.up == up


@pytest.mark.parametrize(
    "bounds",
    [
        [[[0, 0, 0], [2, 2, 2]]],
        [[[0, -0.1, 0], [6, 0.1, 1.2]]],  # a wall, or a narrow floor
        [[[0, 0, -0.1], [20, 2, 0]], [[0, 0, 0], [20, 0.1, 6]], [[0, 1.9, 0], [20, 2, 6]]],
    ],
)
def test_an_unclear_axis_is_asked_for(bounds, tmp_path):
    with pytest.raises(InputError, match=r"a\.obj.*--up"):
        load_terrain(file := boxes(tmp_path / "a.obj", bounds))
    assert import_terrain(file, ImportSettings(up="z")).heights.max() > 1


@pytest.mark.parametrize("suffix", [".obj", ".glb"])
@pytest.mark.parametrize("unit", [0.01, 0.001, 0.0254, 1000])
def test_a_mesh_that_is_not_in_metres_asks_for_its_unit(unit, suffix, tmp_path):
    with pytest.raises(InputError, match="--unit"):
        load_terrain(file := boxes(tmp_path / f"a{suffix}", YARD, "y", 1 / unit))
    assert import_terrain(file, ImportSettings(scale=unit)).shape == (20, 10)


@pytest.mark.parametrize("suffix", [".obj", ".stl", ".ply", ".glb", ".gltf"])
def test_our_own_mesh_notes_its_axis_and_unit(suffix, tmp_path):
    terrain, file = Terrain([[1.0, 2], [1, 4]], 0.5), tmp_path / f"a{suffix}"
    export_terrain(terrain, file, ExportSettings(scale=0.001, up="-x"))
    assert_same(load_terrain(file), terrain)


def test_level_faces_alone_in_centimetres_ask_for_their_unit(tmp_path):
    text = "v 0 0 0\nv 400 0 0\nv 0 0 400\nv 0 60 0\nv 90 60 0\nv 0 60 90\nf 1 2 3\nf 4 5 6"
    (tmp_path / "a.obj").write_text(text)
    with pytest.raises(InputError, match="--unit"):
        load_terrain(tmp_path / "a.obj")
