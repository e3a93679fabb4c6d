import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

from parc_lib.character import rotations
from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import InputError
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.files import load_capture, load_clip, load_contents, load_terrain, save_clip
from parc_lib.formats.glb_file import GlbFile
from parc_lib.formats.questions import ChoiceError
from parc_lib.formats.rigs.files import load_rig
from parc_lib.formats.rigs.writer import export_on_rig
from parc_lib.motion.editing import trim
from parc_lib.render.export import export_clip
from tests.rigs.dolls import Doll

UPRIGHT = [np.pi / 2, 0, 0]  # from SMPL's y to AMASS's z


def keyed(file, times, rows, kind="LINEAR", names=("Slide",)):
    """A doll whose hips follow these keys."""
    gltf = GlbFile.gathered(Doll().save(file))
    inputs = {
        "input": gltf.accessor(np.array(times)[:, None]),
        "output": gltf.accessor(np.array(rows)),
    }
    channel = {"sampler": 0, "target": {"node": 1, "path": "translation"}}
    for name in names:
        gltf.add(
            "animations", name=name, samplers=[inputs | {"interpolation": kind}], channels=[channel]
        )
    file.write_bytes(gltf.packed())
    return file


def misses(clip, source, character):
    return np.linalg.norm(clip.body_poses(character)[0] - source.body_poses(character)[0], axis=-1)


@pytest.mark.parametrize("kind", ["STEP", "LINEAR", "CUBICSPLINE"])
def test_keys_are_blended_as_gltf_says(tmp_path, kind):
    times, x, slopes, now = (
        [0.5, 1.0, 2.5],
        [0.0, 1.0, 0.5],
        [0.0, 3.0, -1.0],
        0.5 + np.arange(61) / 30,
    )
    values = np.ravel([slopes, x, slopes], "F") if kind == "CUBICSPLINE" else x
    capture = load_capture(keyed(tmp_path / "a.glb", times, np.outer(values, [1, 0, 0]), kind))
    expected = {
        "STEP": np.repeat(x, [15, 45, 1]),
        "LINEAR": np.interp(now, times, x),
        "CUBICSPLINE": CubicHermiteSpline(times, x, slopes)(now),
    }
    assert capture.fps == 30
    np.testing.assert_allclose(capture.pos[:, 0, 0], expected[kind], atol=1e-5)


def test_several_takes_get_a_question_and_keep_their_rate(tmp_path):
    file = keyed(tmp_path / "a.glb", np.arange(9) / 24, np.ones((9, 3)), names=("Idle", "Walk"))
    with pytest.raises(ChoiceError, match=r"Idle, Walk.*--take"):
        load_clip(file)
    clip = load_clip(file, bvh=BvhSettings(take="Walk"))
    assert (clip.num_frames, clip.fps, clip.origin.settings["take"]) == (9, 24, "Walk")


def test_our_own_glb_comes_back_whole(course_clip, character, tmp_path):
    clip = trim(course_clip("ledge"), 20, 30)
    export_clip(clip, tmp_path / "a.glb")
    back = load_clip(tmp_path / "a.glb")
    assert misses(back, clip, character).max() < 1e-4
    places = clip.terrain.centres().reshape(-1, 2)
    for terrain in (back.terrain, load_terrain(tmp_path / "a.glb")):
        np.testing.assert_allclose(
            terrain.height_at(places), clip.terrain.height_at(places), atol=1e-5
        )


@pytest.mark.parametrize("form", ["rig", "smpl", "smplh", "smplx"])
def test_exports_on_other_bodies_come_back_where_they_were(
    course_clip, doll_rig, character, tmp_path, form
):
    clip = trim(course_clip("ledge"), 15, 54)
    if form == "rig":
        export_on_rig(clip, doll_rig("rigify in pieces"), file := tmp_path / "a.glb")
    else:
        export_clip(clip, file := tmp_path / "a.npz", layout=form)
        with np.load(file) as arrays:
            assert arrays["poses"].shape == (39, {"smpl": 72, "smplh": 156, "smplx": 165}[form])
    contents = load_contents(file)
    assert contents.layout == form.replace("rig", "gltf") and contents.clip.fps == 30
    away = misses(contents.clip, clip, character)
    assert away[:, 0].mean() < 0.05 and away.mean() < 0.1  # trunks and feet differ in length


@pytest.mark.parametrize("form", ["smplh", "smplx", "package"])
def test_amass_needs_no_body_model(character, tmp_path, form):
    poses, trans = np.zeros((4, 55 if form == "smplx" else 52, 3)), np.tile([2, 3, 0.95], (4, 1))
    poses[:, 0], poses[:, 4, 0], poses[:, 19, 1] = UPRIGHT, 1.0, 1.2  # left knee, right elbow
    flat = poses.reshape(4, -1)
    arrays = {
        "smplh": {"poses": flat, "trans": trans, "mocap_framerate": 120.00004, "gender": b"male"},
        "smplx": {"poses": flat, "trans": trans, "mocap_frame_rate": 120, "markers_latent": {}},
        "package": {"global_orient": poses[:, 0], "body_pose": poses[:, 1:22], "transl": trans},
    }[form]
    np.savez(file := tmp_path / "a.npz", **arrays, betas=np.zeros(16))
    clip = load_clip(file, source_fps=120 if form == "package" else None)
    angles = dict(
        zip(
            character.body_names[1:],
            np.linalg.norm(rotations.to_exp_map(clip.joint_rot[0]), axis=1),
            strict=True,
        )
    )
    assert clip.fps == 120 and rotations.heading(clip.root_rot[0]) == pytest.approx(
        -np.pi / 2, abs=0.02
    )
    assert angles["left_shin"] == pytest.approx(1.0, abs=0.2) and angles["right_shin"] < 0.35
    assert (
        angles["right_lower_arm"] == pytest.approx(1.2, abs=0.2) and angles["left_lower_arm"] < 0.35
    )


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"poses": np.zeros((2, 72)), "trans": np.zeros((2, 3))}, "--source-fps"),
        ({"poses": np.zeros((2, 60)), "trans": np.zeros((2, 3)), "fps": 30}, "SMPL has 72"),
        ({"poses": np.zeros((2, 72)), "fps": 30}, "trans is missing"),
        ({"betas": np.zeros(16)}, "no poses"),
    ],
)
def test_an_amass_file_that_lacks_something_says_what(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=f"a.npz.*{cause}"):
        load_clip(tmp_path / "a.npz")


def test_a_dataset_takes_animations_but_no_levels_rigs_exports_or_shapes(
    parc, course_clip, tmp_path
):
    keyed(tmp_path / "slide.glb", [0, 1], np.ones((2, 3)))
    Doll().save(tmp_path / "hero.glb")
    save_clip(clip := trim(course_clip("ledge"), 0, 3), "ledge.npz")
    export_clip(clip, "ledge.glb")
    parc.text("convert", "ledge.glb", "level.glb", "--terrain-only")
    np.savez("shape.npz", betas=np.zeros(16))
    assert [one.file.name for one in list_dataset([tmp_path])] == ["ledge.npz", "slide.glb"]


def test_a_real_take_keeps_its_length_and_turns_over(data, character):
    file = data / "rigs/quaternius/AnimationLibrary_Godot_Standard.gltf"
    clip = load_clip(file, bvh=BvhSettings(take="Roll_RM"))
    head, pelvis = clip.body_poses(character)[0][:, [character.body("head"), 0], 2].T
    assert clip.duration == pytest.approx(1.46, abs=0.01) and (head - pelvis).min() < -0.2


def test_an_fbx_gives_its_rig_and_its_take_in_metres(tmp_path):
    (file := tmp_path / "a.fbx").write_text(Doll().as_fbx())
    rig, capture = load_rig(file), load_capture(file)
    assert rig.height == pytest.approx(0.92 + 0.85 + 0.02, abs=1e-3)
    assert Doll().roles.items() <= rig.roles.items()
    hips = capture.pos[:, capture.names.index("mixamorig:Hips")]
    np.testing.assert_allclose(hips, np.linspace([0, 0.92, 0], [0, 0.92, 1], len(hips)), atol=1e-4)
    assert len(hips) == capture.fps + 1


def test_a_damaged_fbx_is_refused_by_name(tmp_path):
    (tmp_path / "a.fbx").write_bytes(b"Kaydara FBX Binary  \0\x1a\0" + bytes(range(99)))
    with pytest.raises(InputError, match=r"a\.fbx.*damaged"):
        load_clip(tmp_path / "a.fbx")
