import json
import shutil

import numpy as np
import pytest
from PIL import Image

from parc_lib.formats.files import load_clip, load_contents
from parc_lib.formats.glb_file import GlbFile
from parc_lib.formats.rigs.files import load_rig
from parc_lib.motion.editing import trim
from parc_lib.motion.rigs.poses import RigPoses, follow
from parc_lib.motion.rigs.settings import RigSettings
from parc_lib.render import palette
from parc_lib.render.animation import Animation
from parc_lib.render.following import Following
from parc_lib.terrain.distance import signed_distance
from studio.document.document import Document
from studio.document.entry import LibraryEntry
from studio.document.folder import ProjectFolder
from studio.document.project import Project
from studio.document.rig import RigSource
from studio.document.scratch import Scratch
from studio.files.clip_formats import ExportDialog
from studio.panels.rig_dialog import RigDialog
from studio.session.playback import Playback
from studio.widgets.choice_dialog import ChoiceDialog
from tests.cases import COURSES
from tests.rigs.dolls import Doll
from tests.rigs.played import Played
from tests.rigs.test_motion_in import keyed
from tests.studio.test_exchange import opened
from tests.studio.test_library import drop

MAGENTA = "#ff1aff"  # as a skin draws pure magenta


def painted(file, doll=None, copies=1):
    """A doll that only its texture makes magenta."""
    gltf = GlbFile.gathered((doll or Doll()).save(file, copies))
    Image.new("RGB", (2, 2), "magenta").save(image := file.with_suffix(".png"))
    gltf.add("images", bufferView=gltf.add_view(image.read_bytes()), mimeType="image/png")
    paint = {"baseColorTexture": {"index": gltf.add("textures", source=0)}}
    for mesh in gltf.tree["meshes"]:
        (part,) = mesh["primitives"]
        count = gltf.tree["accessors"][part["attributes"]["POSITION"]]["count"]
        part["attributes"]["TEXCOORD_0"] = gltf.accessor(np.zeros((count, 2)))
        part["material"] = gltf.add("materials", pbrMetallicRoughness=paint)
    file.write_bytes(gltf.packed())
    return file


def source_of(file, **settings):
    return RigSource.of({file.name: file.read_bytes()}, RigSettings(**settings))


@pytest.fixture
def doll(tmp_path):
    return source_of(painted(tmp_path / "doll.glb", Doll(legs=0.7)))


@pytest.fixture(scope="module")
def wall():
    return trim(load_clip(COURSES / "wall.npz"), 25, 65)


@pytest.fixture
def dressed(user, doll, wall):
    library = tuple(LibraryEntry.of(trim(wall, 0, frames), "Wall") for frames in (40, 9))
    user.session.document.start(Project(library=library, rig=doll))
    user.open_workspace("Library")
    user.session.shelf.select(library[0])
    user.session.playback.seek(0.2)
    user.wait_until(lambda: user.session.look.rig)
    return user


def choose(user, *names):
    dialog = opened(user, ChoiceDialog)
    dialog.list.clearSelection()
    for item in map(dialog.list.item, range(dialog.list.count())):
        item.setSelected(item.text() in names)
    dialog.go.click()


def test_a_dropped_rig_is_asked_about_corrected_once_and_undone(user, clip, tmp_path):
    session, file = user.session, painted(tmp_path / "pair.glb", copies=2)
    session.document.start(Project(library=(LibraryEntry.of(clip, "Glide"),)))
    user.open_workspace("Library")
    drop(user.window, file)
    choose(user, "Doll1")
    dialog = opened(user, RigDialog)
    shin, neck = (dialog.boxes[part].currentText() for part in ("left_shin", "head"))
    assert shin.startswith("mixamorig:LeftLeg")
    dialog.boxes["left_shin"].setCurrentText(neck)
    dialog.go.click()
    user.wait_until(lambda: dialog.verdict.property("tone") == "bad")
    assert session.project.rig is None
    dialog.boxes["left_shin"].setCurrentText(shin)
    box = dialog.boxes["head"]
    box.setCurrentIndex(next(k for k in range(box.count()) if "Neck" in box.itemText(k)))
    for button in (dialog.match, dialog.save, dialog.go):
        button.click()
    user.wait_until(lambda: session.project.rig)
    rig, beside = session.look.rig, load_rig(file)
    assert "Neck" in rig.roles["head"] and beside.roles == rig.roles
    assert rig.leg_length == pytest.approx(0.83, abs=0.015) and beside.settings.skin == "Doll1"
    assert user.sees(MAGENTA) > 200 and not user.sees(palette.SIDES["right"])
    file.unlink()
    user.type("Ctrl+Z")
    assert session.project.rig is None and not user.sees(MAGENTA)
    user.type("Ctrl+Y")
    user.wait_until(lambda: user.window.viewport.stage.skinned)
    assert session.look.rig.roles == rig.roles
    user.type("Alt+R")
    assert not user.sees(MAGENTA) and user.sees(palette.SIDES["right"])
    user.type("Alt+R")


@pytest.mark.parametrize(
    ("doll", "is_skinned", "cause"),
    [(Doll(), False, "no skin"), (Doll(on_all_fours=True), True, "quadruped")],
)
def test_what_is_no_rig_is_refused_by_name(user, qtbot, answer, tmp_path, doll, is_skinned, cause):
    answer("choose_rig", doll.save(tmp_path / "odd.glb", is_skinned=is_skinned))
    with qtbot.waitSignal(user.session.warned, timeout=150_000) as warning:
        user.window.rig_menu.choose.trigger()
    assert "odd.glb" in warning.args[0] and cause in warning.args[0]
    assert user.session.project.rig is None


def test_a_library_clip_has_the_rigs_soles_and_palms_on_its_terrain(dressed, wall, character):
    viewport = dressed.window.viewport
    dressed.wait_until(lambda: isinstance(viewport.stage.skinned, RigPoses))
    poses = viewport.stage.skinned
    model, nodes = poses.rig.model, poses.nodes()
    for end in ("left_foot", "right_hand"):
        is_own = np.isin(poses.rig.owners[model.vertex_bones], poses.rig.bodies_of(end))
        frames = np.flatnonzero(wall.contacts[:, character.body(end)] > 0.5)
        skin = np.array([model.vertices(nodes[frame])[is_own] for frame in frames])
        assert abs(signed_distance(wall.terrain, skin).min(1)).max() < 0.03


def test_the_rig_is_in_other_workspaces_and_in_films(dressed, answer, tmp_path):
    answer("choose_export", file := tmp_path / "view.gif")
    dressed.window.exports.export_video()
    dialog = opened(dressed, ExportDialog)
    settings = dialog.form.settings
    dialog.form.show_settings(settings.changed(width=320, height=180, end=0.1))
    dialog.go.click()
    dressed.window.exports._film_choice = dialog.chosen[0], settings  # as later tests expect
    dressed.wait_until(file.exists)
    red, green, blue = np.asarray(Image.open(file).convert("RGB")).astype(int).T
    assert ((red > 3 * green) & (blue > 3 * green) & (red > 90)).sum() > 30
    for title in ("Simulate", "Drive"):
        dressed.open_workspace(title)
        assert dressed.sees(MAGENTA) > 100


def test_several_clips_are_exported_as_takes_in_place_with_events(dressed, answer, tmp_path):
    first, second = dressed.session.project.library
    dressed.session.shelf.select(first, [second.id])
    answer("choose_export", file := tmp_path / "moves.glb")
    dressed.window.exports.export_clips()
    dialog = opened(dressed, ExportDialog)
    dialog.format_box.setCurrentText("Rig as GLB (*.glb)")
    dialog.form.editors["root_motion"].setCurrentText("In-place")
    dialog.form.editors["events"].setChecked(True)
    dialog.go.click()
    dressed.wait_until((events := tmp_path / "moves.glb.events.json").exists)
    events = json.loads(events.read_bytes())
    assert sorted(len(Played(file, take).times) for take in events) == [9, 40]
    assert all(events.values()) and set(events) == {"Wall", "Wall 2"}
    assert np.ptp(Played(file).places("mixamorig:Hips")[:, 0, :2], axis=0).max() < 0.1


def test_smpl_goes_out_and_comes_back(user, clip, answer, tmp_path):
    user.session.document.start(Project(library=(LibraryEntry.of(clip, "Glide"),)))
    user.open_workspace("Library")
    answer("choose_export", file := tmp_path / "glide.npz")
    user.export_as("AMASS, SMPL-X (*.npz)")
    user.wait_until(file.exists)
    assert load_contents(file).layout == "smplx"
    drop(user.window, file)
    user.wait_until(lambda: len(user.session.project.library) == 2)


def test_a_dropped_animation_gives_the_takes_that_are_chosen(user, tmp_path):
    names = "Idle", "Walk", "Run"
    drop(user.window, keyed(tmp_path / "a.glb", [0, 0.2], np.ones((2, 3)), names=names))
    choose(user, "Import its motion")
    choose(user, "Idle", "Run")
    user.wait_until(lambda: user.session.project.library)
    takes = [
        (e.name, e.source.load().origin.settings["take"]) for e in user.session.project.library
    ]
    assert takes == [("Idle", "Idle"), ("Run", "Run")]


def test_following_a_stretch_at_a_time_is_following_the_whole(tmp_path, wall, character):
    rig, poses = load_rig(Doll().save(tmp_path / "a.glb")), Animation.of_clips([wall])
    whole = follow(rig, character, poses.body_pos[0], poses.body_rot[0], wall.fps)
    for seconds in (-1, 0.3, 0.99, 1.0, 1.21, 9):
        ours = Following(rig, poses, 0).at(seconds)
        np.testing.assert_allclose(ours.nodes(), whole.at(seconds).nodes(), atol=1e-6)


def reopened(folder):
    return ProjectFolder(folder).read().project.rig


def test_a_rig_survives_a_move_and_an_autosave(qapp, doll, tmp_path):
    rig = RigSource.of({"a.fbx": b"bones", "textures/a.png": b"paint"}, RigSettings(height=2))
    document = Document(Project(rig=rig))
    document.save(tmp_path / "here")
    document.edit("Choose rig", rig=doll)
    scratch = Scratch.make(tmp_path / "scratch")
    scratch.autosave(document.project, document.folder)
    for one in (scratch, document):
        one.close()
    moved = reopened((tmp_path / "here").rename(tmp_path / "there"))
    assert (moved, moved.contents) == (rig, (b"bones", b"paint"))
    assert Scratch(tmp_path / "scratch").read().project.rig.contents == doll.contents


def test_keep_both_loses_neither_sides_rig(qapp, doll, tmp_path):
    mine, theirs = Document(Project()), Document(Project())
    mine.save(here := tmp_path / "here")
    theirs.open(shutil.copytree(here, tmp_path / "there"))
    theirs.edit("Choose rig", rig=doll)
    theirs.save()
    theirs.close()
    shutil.copytree(tmp_path / "there", here, dirs_exist_ok=True)
    mine.edit("Choose rig", rig=(own := RigSource.of({"own.glb": b"own"}, RigSettings())))
    merge = mine.keep_both()
    mine.save()
    mine.close()
    assert merge.overruled == ["rig"] and reopened(here) == own
    assert reopened(merge.versions[0]).contents == doll.contents


@pytest.mark.parametrize("name", ["gone.glb", "../../../doll.glb"])
def test_a_project_opens_without_its_rigs_file_and_keeps_it_listed(qapp, doll, tmp_path, name):
    document = Document(Project(rig=doll))
    document.save(here := tmp_path / "here")
    file = here / "project.json"
    file.write_text(file.read_text().replace("doll.glb", name))
    document.open(here)
    document.save()
    assert name in reopened(here).problem and not reopened(here).contents
    document.edit("Choose rig", rig=doll)
    document.save()
    document.close()
    assert reopened(here) == doll


@pytest.mark.parametrize(("is_frugal", "tick_ms"), [(True, 42), (False, 30)])
def test_playback_reaches_30_fps_if_it_has_the_cores_to_itself(qapp, is_frugal, tick_ms):
    playback = Playback()
    playback.pace(0.025, is_frugal)
    assert playback.tick_ms == tick_ms
