import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from pygltflib import GLTF2

from parc_lib.errors import InputError
from parc_lib.formats.glb_file import GlbFile
from parc_lib.formats.questions import ChoiceError
from parc_lib.formats.rigs.files import load_rig, save_rig
from parc_lib.motion.rigs.building import sized_like
from parc_lib.motion.rigs.settings import RigSettings
from tests.rigs.dolls import DOLLS, Doll


def edited(file, change, suffix=".glb"):
    gltf = GLTF2.load_binary(file)
    change(gltf)
    gltf.save_binary(file.with_suffix(suffix))
    return file.with_suffix(suffix)


def unpacked(folder, image="skin.png", buffer="doll.bin"):
    """A .gltf that names its buffer and a texture."""
    folder.mkdir()
    gltf = GLTF2.load_binary(Doll().save(folder / "doll.glb"))
    (folder / "doll.bin").write_bytes(gltf.binary_blob())
    Image.new("RGB", (2, 2), "red").save(folder / "skin.png")
    tree = json.loads(gltf.to_json()) | {"images": [{"uri": image}]}
    tree["buffers"][0]["uri"] = buffer
    (folder / "doll.gltf").write_text(json.dumps(tree))
    return folder / "doll.gltf"


@pytest.mark.parametrize("title", DOLLS)
def test_roles_and_size_are_found_unaided(doll_rig, title):
    doll, rig = DOLLS[title], doll_rig(title)
    expected = doll.roles | {"head": doll.name("head"), "right_toe": doll.name("toe", "right")}
    assert expected.items() <= rig.roles.items()
    assert rig.height == pytest.approx(0.08 + doll.legs + 1.7 * doll.trunk, abs=0.002)
    assert rig.metres_per_unit == pytest.approx(1 / doll.size)
    assert (rig.root is not None) == bool(doll.has_root or doll.loose)


def test_a_correction_beside_the_file_is_used_and_travels_with_the_rig(tmp_path):
    doll = Doll("unreal", twists="in")
    file = doll.save(tmp_path / "hero.glb")
    (tmp_path / "hero.rig.yaml").write_text("height: 1.2\nroles:\n  head: neck_01\n")
    rig = pickle.loads(pickle.dumps(load_rig(file)))
    file.unlink()
    again = load_rig(save_rig(rig, tmp_path / "moved"))
    assert (again.roles["head"], again.height) == ("neck_01", pytest.approx(1.2))
    assert again.glb == rig.glb


@pytest.mark.parametrize("version", ["VRM", "VRMC_vrm"])
def test_a_vrms_own_list_of_bones_counts(tmp_path, version):
    doll = Doll("nameless", turn=180)
    neck = 1 + list(doll.bones()).index(doll.name("neck"))
    bones = [{"bone": "head", "node": neck}] if version == "VRM" else {"head": {"node": neck}}
    extension = {version: {"humanoid": {"humanBones": bones}}}
    file = edited(doll.save(tmp_path / "a.glb"), lambda g: g.extensions.update(extension), ".vrm")
    assert load_rig(file).roles["head"] == doll.name("neck")


def test_two_characters_get_a_question_but_two_skins_on_one_skeleton_do_not(tmp_path):
    file = Doll().save(tmp_path / "two.glb", copies=2)
    with pytest.raises(ChoiceError, match=r"two.glb.*Doll0, Doll1.*--skin") as question:
        load_rig(file)
    assert question.value.choices == ("Doll0", "Doll1")
    assert min(load_rig(file, RigSettings(skin="Doll1")).model.bones) > 20

    def share(gltf):
        gltf.skins[1].joints = gltf.skins[0].joints

    assert len(load_rig(edited(file, share)).model.parts) == 2


@pytest.mark.parametrize(
    ("doll", "is_skinned", "cause"),
    [
        (Doll(), False, "no skin"),
        (Doll(on_all_fours=True), True, "quadruped"),
        (Doll("nameless", arms=0.84, on_all_fours=True), True, "quadruped"),
    ],
)
def test_what_is_no_skinned_person_is_refused(tmp_path, doll, is_skinned, cause):
    with pytest.raises(InputError, match=f"odd.glb.*{cause}"):
        load_rig(doll.save(tmp_path / "odd.glb", is_skinned=is_skinned))


def test_the_files_that_it_names_are_taken_in(tmp_path):
    file = unpacked(tmp_path / "hero")
    rig, image = load_rig(file), file.with_name("skin.png").read_bytes()
    shutil.rmtree(file.parent)
    assert image in rig.glb
    assert load_rig(save_rig(rig, tmp_path)).roles == rig.roles


@pytest.mark.parametrize("name", ["../secret.png", "..%2Fsecret.png", "{}/secret.png", "link.png"])
def test_no_file_is_read_from_outside_its_folder(tmp_path, name):
    Image.new("RGB", (2, 2)).save(tmp_path / "secret.png")
    file = unpacked(tmp_path / "hero", image=name.format(tmp_path))
    file.with_name("link.png").symlink_to(tmp_path / "secret.png")
    with pytest.raises(InputError, match="outside its folder"):
        load_rig(file)


def test_a_skin_past_the_limit_is_refused_before_it_is_read(tmp_path):
    def claim(gltf):
        gltf.accessors[gltf.meshes[0].primitives[0].indices].count = 10**9

    with pytest.raises(InputError, match="limit of 2,000,000 triangles"):
        load_rig(edited(Doll().save(tmp_path / "a.glb"), claim))


def test_it_can_take_the_size_of_a_character(doll_rig, character):
    rig = sized_like(doll_rig("nameless dwarf"), character)
    assert rig.leg_length == pytest.approx(0.421546 + 0.40987, abs=1e-4)
    assert np.isclose(rig.metres_per_unit * doll_rig("nameless dwarf").height, rig.height)


def test_loading_and_following_need_neither_numba_nor_torch(tmp_path):
    script = """
import sys, numpy as np, parc_lib as parc
from parc_lib.motion.rigs.poses import follow
pos, rot = parc.humanoid().zero_pose
follow(parc.load_rig(sys.argv[1]), parc.humanoid(), pos[None], rot[None]).at(0).slot_matrices()
assert not {"numba", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, Doll().save(tmp_path / "a.glb")], check=True)


def test_accents_stored_apart_and_indices_with_a_point_read_alike(tmp_path):
    tree = json.loads(GlbFile.gathered(Doll().save(tmp_path / "a.glb")).embedded(), parse_int=float)
    tree["skins"][0]["name"], tree["nodes"][4]["name"] = "E\u0301lise", "Te\u0302te"
    (file := tmp_path / "a.gltf").write_text(json.dumps(tree))
    rig = load_rig(file, RigSettings(skin="\u00c9lise", roles={"head": "T\u00eate"}))
    assert rig.roles["head"] == "Te\u0302te" and rig.height == pytest.approx(1.77, abs=0.01)
