"""Our files through other people's readers. scripts/check_blender.py does the same in Blender."""

import pickle
import pickletools

import bvhio
import numpy as np
import pytest
from pygltflib import GLTF2
from scipy.spatial.transform import Rotation

from parc_lib.character.mjcf import humanoid, load_character
from parc_lib.character.points import body_points
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.files import load_clip
from parc_lib.render.export import export_clip
from tests.character.giant import write_giant
from tests.formats.captures import turning_and_rolling

FROM_Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # for row vectors


@pytest.fixture(params=["humanoid", "giant"])
def cast(request, tmp_path):
    character = humanoid() if request.param == "humanoid" else load_character(write_giant(tmp_path))
    return turning_and_rolling(character, frames=25), character


@pytest.mark.parametrize(("unit", "metres", "up"), [("auto", 1, "auto"), ("cm", 0.01, "z")])
def test_another_reader_finds_a_bvhs_joints_where_ours_are(cast, tmp_path, unit, metres, up):
    (clip, character), file = cast, tmp_path / "roll.bvh"
    export_clip(clip, file, BvhSettings(unit=unit, up=up))
    root, to_ours = (
        bvhio.readAsHierarchy(str(file)),
        metres * (np.eye(3) if up == "z" else FROM_Y_UP),
    )
    joints = {joint.Name: joint for joint, _, _ in root.layout()}

    def places():
        return np.array([joints[name].PositionWorld for name in character.body_names]) @ to_ours

    for frame, ours in enumerate(clip.body_poses(character)[0]):
        root.loadPose(frame)
        np.testing.assert_allclose(places(), ours, atol=1e-3)
    root.loadRestPose()
    head, foot = places()[[character.body("head"), character.body("left_foot")]]
    assert head[2] - foot[2] > 1.2
    back = load_clip(file, character).body_poses(character)[0]
    np.testing.assert_allclose(back, clip.body_poses(character)[0], atol=1e-3)


def test_another_reader_finds_a_glbs_joints_skin_and_terrain(cast, tmp_path):
    (clip, character), file = cast, tmp_path / "roll.glb"
    export_clip(clip, file)
    gltf = GLTF2.load(file)

    def array(index):
        accessor = gltf.accessors[index]
        view, kind = gltf.bufferViews[accessor.bufferView], accessor.componentType
        raw = gltf.binary_blob()[view.byteOffset : view.byteOffset + view.byteLength]
        return np.frombuffer(raw, {5123: "<u2", 5126: "<f4"}[kind]).reshape(accessor.count, -1)

    (animation,), (skin,), world = gltf.animations, gltf.skins, {}
    samplers = {
        (c.target.node, c.target.path): animation.samplers[c.sampler] for c in animation.channels
    }
    np.testing.assert_allclose(array(animation.samplers[0].input)[:, 0], np.arange(25) / 30)

    def pose(index, parent):
        node, local = gltf.nodes[index], np.tile(np.eye(4), (25, 1, 1))
        moves, turns = (samplers.get((index, path)) for path in ("translation", "rotation"))
        local[:, :3, 3] = array(moves.output) if moves else node.translation or 0
        if turns:
            local[:, :3, :3] = Rotation.from_quat(array(turns.output).copy()).as_matrix()
        world[node.name] = world[index] = parent @ local
        for child in node.children:
            pose(child, world[index])

    for index in gltf.scenes[gltf.scene].nodes:
        pose(index, np.eye(4))
    ours, turns = clip.body_poses(character)
    theirs = np.stack([world[name][:, :3, 3] for name in character.body_names], 1)
    np.testing.assert_allclose(theirs @ FROM_Y_UP, ours, atol=1e-3)

    body, ground = gltf.meshes
    unbind = array(skin.inverseBindMatrices).reshape(-1, 4, 4).mT
    skinning = np.array([world[joint][7] for joint in skin.joints]) @ unbind
    rest, joints = (
        np.concatenate([array(getattr(part.attributes, name)) for part in body.primitives])
        for name in ("POSITION", "JOINTS_0")
    )
    posed = (skinning[joints[:, 0]] @ np.c_[rest, np.ones(len(rest))][..., None])[:, :3, 0]
    surface = body_points(character).in_world(ours[7], turns[7])
    for side in (np.min, np.max):
        np.testing.assert_allclose(side(posed @ FROM_Y_UP, 0), side(surface, 0), atol=0.03)
    assert rest[:, 1].min() == pytest.approx(0, abs=1e-5)
    corners = array(ground.primitives[0].attributes.POSITION) @ FROM_Y_UP
    np.testing.assert_allclose(corners.max(0), [2.75, -0.75, 1.1], atol=1e-5)


@pytest.mark.parametrize("mimickit", [False, True])
def test_pickles_name_nothing_that_numpy_1_lacks_and_come_back(cast, tmp_path, mimickit):
    (clip, character), file = cast, tmp_path / "roll.pkl"
    export_clip(clip, file, mimickit=mimickit)
    fields = pickle.loads(file.read_bytes())
    for raw in [file.read_bytes(), *(part for part in fields.values() if isinstance(part, bytes))]:
        words = [word for _, word, _ in pickletools.genops(raw) if isinstance(word, str)]
        assert not [word for word in words if "numpy._core" in word]
    if mimickit:
        assert np.shape(fields["frames"]) == (25, 34) and fields["fps"] == 30
    back = load_clip(file)
    assert back.character == character.name
    np.testing.assert_allclose(*(c.body_poses(character)[0] for c in (back, clip)), atol=1e-4)
