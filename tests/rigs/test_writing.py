import json

import numpy as np
import pytest
from PIL import Image
from pygltflib import GLTF2

from parc_lib.errors import ParcError
from parc_lib.formats.files import load_capture, save_clip
from parc_lib.formats.rigs import blender
from parc_lib.formats.rigs.files import load_rig
from parc_lib.formats.rigs.writer import export_on_rig
from parc_lib.motion.contacts import runs_of
from parc_lib.motion.editing import trim
from parc_lib.motion.rigs.retarget import retarget_to_rig
from parc_lib.motion.rigs.settings import RigExportSettings
from tests.rigs.dolls import Doll
from tests.rigs.played import Played, opened


@pytest.fixture(scope="module")
def vault(course_clip):
    return trim(course_clip("hurdles"), 5, 45)


def written(clip, rig, file, root_motion):
    export_on_rig(clip, rig, file, RigExportSettings(root_motion=root_motion))
    return Played(file, metres=rig.metres_per_unit)


@pytest.mark.parametrize("title", ["mixamo in centimetres", "rigify in pieces"])
def test_another_reader_puts_every_bone_where_we_do(doll_rig, vault, tmp_path, title):
    rig = doll_rig(title)
    ours, bones = retarget_to_rig(vault, rig).poses.nodes(), list(rig.model.bones)
    theirs = written(vault, rig, tmp_path / "a.glb", "hips").world
    np.testing.assert_allclose(theirs[:, bones], ours[:, bones], atol=1e-4)


def test_all_that_the_file_held_is_still_there(data, vault, tmp_path):
    file = data / "rigs/cesium/CesiumMan.glb"
    export_on_rig(vault, load_rig(file), tmp_path / "vault.glb")
    (before, old_bytes), (after, new_bytes) = opened(file), opened(tmp_path / "vault.glb")
    for kind in ("nodes", "skins", "meshes", "materials", "images", "scenes"):
        assert getattr(after, kind) == getattr(before, kind)
    assert after.animations[0].name == "vault" and after.animations[1:] == before.animations
    assert new_bytes.startswith(old_bytes)


@pytest.mark.parametrize("title", ["mixamo in centimetres", "nameless, facing back"])
def test_a_root_bone_travels_on_the_ground_and_in_place_leaves_it_out(
    doll_rig, vault, tmp_path, title
):
    rig = doll_rig(title)
    hips, rooted, still = (
        written(vault, rig, tmp_path / f"{m}.glb", m) for m in ("hips", "root", "in-place")
    )
    bones = list(rig.roles.values())
    np.testing.assert_allclose(rooted.places(*bones), hips.places(*bones), atol=1e-4)
    root, pelvis = rooted.places("root", rig.roles["pelvis"]).swapaxes(0, 1)
    assert np.hypot(*(root - pelvis).T[:2]).max() < 0.15 and np.ptp(root[:, 0]) > 2
    assert abs(root[:, 2] - vault.terrain.heights.min()).max() < 0.02
    assert rooted.names.index("root") in rooted.gltf.skins[0].joints
    assert np.hypot(*still.places(rig.roles["pelvis"]).T[:2]).max() < 0.15
    left, right = still.places(rig.roles["left_thigh"], rig.roles["right_thigh"]).swapaxes(0, 1)
    assert np.mean((left - right)[:, 0]) * (-1 if "back" in title else 1) > 0.15  # as it was bound


def test_the_command_writes_takes_and_events(parc, vault, character, tmp_path):
    save_clip(vault, "vault.npz")
    save_clip(trim(vault, 0, 8), "run.npz")
    Doll().save("hero.glb")
    made = parc.json(
        "convert", "vault.npz", "run.npz", "a.glb", "--rig", "hero.glb", "--events", "e.json"
    )
    assert [(take["name"], take["frames"]) for take in made["takes"]] == [("vault", 40), ("run", 8)]
    events = Played("a.glb", "vault").take.extras["events"]
    assert events == json.loads((tmp_path / "e.json").read_text())["vault"]
    ((start, stop),) = runs_of(vault.contacts[:, character.body("left_hand")] > 0.5)
    spans = {one["name"]: [round(30 * one["start"]), round(30 * one["end"])] for one in events}
    assert spans["left_hand"] == [start, stop - 1] and "dash_vault" in spans
    parc.text("convert", "run.npz", "b.gltf", "--rig", "a.glb", "--to-scale")
    assert parc.json("info", "b.gltf")["takes"] == ["run", "vault"]
    assert "need --rig" in parc.error("convert", "vault.npz", "run.npz", "c.glb")
    assert "no VRM" in parc.error("convert", "run.npz", "c.vrm", "--rig", "hero.glb")
    assert "nearest is 'mixamorig:Head'" in parc.error(
        "info", "hero.glb", "--role", "head=mixamorig:Haed"
    )


def test_a_film_shows_the_rig_in_its_own_colour(parc, vault):
    save_clip(trim(vault, 0, 3), "run.npz")
    gltf = GLTF2.load_binary(Doll().save("hero.glb"))
    gltf.materials = [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 1, 1]}}]
    gltf.meshes[0].primitives[0].material = 0
    gltf.save_binary("hero.glb")
    parc.text("render", "run.npz", "--rig", "hero.glb", "--out", "a.png", "--size", "160x120")
    red, green, blue = np.asarray(Image.open("a.png").convert("RGB")).astype(int).T
    assert 200 < (np.minimum(red, blue) - green > 80).sum() < 2000


def test_without_blender_it_says_how_to_get_it(doll_rig, vault, tmp_path, monkeypatch):
    monkeypatch.setenv("PARC_BLENDER", str(tmp_path / "missing"))
    with pytest.raises(ParcError, match=r"blender.org.*pip install bpy"):
        export_on_rig(vault, doll_rig("nameless dwarf"), tmp_path / "a.fbx")
    assert not list(tmp_path.iterdir())


def test_ufbx_finds_every_bone_of_blenders_fbx_where_we_put_it(doll_rig, vault, tmp_path):
    try:
        blender.command()
    except ParcError:
        pytest.skip("needs Blender")
    rig, clip = doll_rig("unreal, A-pose, twist bones"), trim(vault, 18, 28)
    ours = written(clip, rig, tmp_path / "a.glb", "root")
    export_on_rig(clip, rig, tmp_path / "a.fbx")
    capture = load_capture(tmp_path / "a.fbx")
    x, y, z = np.moveaxis(capture.pos, -1, 0)
    np.testing.assert_allclose(np.stack([x, -z, y], -1), ours.places(*capture.names), atol=1e-4)
    again = load_rig(tmp_path / "a.fbx")
    assert again.roles == rig.roles and again.height == pytest.approx(rig.height, abs=1e-4)
