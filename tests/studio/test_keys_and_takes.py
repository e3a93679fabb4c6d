"""Keys, ranges and takes in the real window."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from parc_lib.formats.files import load_clip
from parc_lib.motion.editing import edits_of, trim
from parc_lib.motion.marks import kept_of, marks_of
from parc_lib.render.shot_marks import AXES, GIZMO_LENGTH
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.synthesis.settings import GenerationSettings
from studio.document.entry import LibraryEntry
from studio.session import keeping
from studio.session.inspector import is_recording
from studio.session.redo import Redo
from tests.cases import COURSES
from tests.motion.sample_clips import standing
from tests.tracker.short_clips import FAST

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def made(user):
    generation = user.session.generation
    user.wait_until(lambda: not generation.is_running)
    assert not user.window.notice.isVisible(), user.window.notice.label.text()
    return generation.motion.clip


def generate(user, speed=1.4):
    few = GenerationSettings(candidates=2, speed=speed)
    user.session.document.edit("Set up", waypoints=((2.0, 2.0), (8.0, 2.0)), generation=few)
    user.open_workspace("Generate")
    user.type("G")
    return made(user)


def accepted(user):
    user.press("Accept")
    user.wait_until(lambda: user.session.refinery.job is None)
    return user.session.shelf.refined


def mouse(user, event, point, *buttons):
    pixel = QPoint(*user.window.viewport.camera.project(point).round().astype(int).tolist())
    user._send(event, pixel, *buttons)


def share_ends(one, other, head, tail):
    return all(
        np.array_equal(getattr(one, part)[frames], getattr(other, part)[frames])
        for part in ("root_pos", "root_rot", "joint_rot")
        for frames in (slice(head), slice(-tail, None))
    )


def test_a_dragged_hand_is_keyed_generated_around_and_met(user, character):
    session, first, hand = user.session, generate(user), character.body("right_hand")
    user.type("K")
    session.playback.seek(1.5)
    user.look()
    start = first.body_poses(character)[0][45, hand]
    mouse(user, QTest.mouseClick, start, LEFT, NO_KEYS)
    assert user.window.generate.tool.body == "right_hand" and user.sees(AXES[0]) > 10
    assert not session.project.shot.keys, "a click only selects"

    up = np.array([0, 0, 1.0])
    mouse(user, QTest.mousePress, start + 0.8 * GIZMO_LENGTH * up, LEFT, NO_KEYS)
    mouse(user, QTest.mouseMove, let_go := start + (0.8 * GIZMO_LENGTH + 0.3) * up)
    user.wait_until(lambda: session.keying.pose)
    user.look()
    followed = user.window.viewport.stage.poses.body_pos[0, 0, hand]
    assert followed == pytest.approx(start + 0.3 * up, abs=0.03)
    mouse(user, QTest.mouseRelease, let_go, LEFT, NO_KEYS)
    (key,) = session.project.shot.keys
    assert (key.time, key.body) == (1.5, "right_hand")
    assert key.at == pytest.approx(start + 0.3 * up, abs=0.02)
    assert share_ends(made(user), first, 15, first.num_frames - 76) and session.playback.frame == 45
    refined = accepted(user)
    assert np.linalg.norm(refined.body_poses(character)[0][45, hand] - key.at) < 0.02

    user.press("Remove")
    assert not session.project.shot.keys and made(user) is first


def test_a_pose_and_a_stretch_are_taken_from_a_library_clip(user):
    session, run = user.session, trim(load_clip(COURSES / "slalom.npz"), 10, 40)
    session.document.edit("Set up", library=(LibraryEntry.of(run, "run"),))
    generate(user, speed=3.0)
    user.type("K")
    page = user.window.generate.keys
    page.first.setValue(5)
    page.last.setValue(16)
    session.playback.seek(0.8)
    user.press("Key pose")
    (mark,) = marks_of(made(user))[-1:]
    np.testing.assert_allclose(mark.pose[1:], run.joint_rot[5], atol=1e-5)
    assert mark.time == 0.8
    user.press("Remove")
    made(user)

    session.playback.seek(0.8)
    user.press("Place clip")
    user.look()
    user.click((11, 5))
    clip, (one,) = made(user), session.project.shot.clips
    ((start, stop),) = kept_of(clip)
    np.testing.assert_array_equal(clip.root_pos[start:stop], one.clip.root_pos)
    np.testing.assert_array_equal(one.clip.joint_rot, run.joint_rot[5:17])
    assert one.clip.root_pos[[0, -1], 1] == pytest.approx([2, 2], abs=0.1), "it follows the path"


def test_a_range_of_a_take_is_made_again_and_so_is_one_on_edited_ground(user):
    session = user.session
    generate(user)
    before, entry = accepted(user), session.shelf.entry
    user.open_workspace("Library")
    user.window.library.pages.show_page(page := user.window.library.take)
    assert page.shot_note.text().startswith("A take of “Shot 1”")
    user.window.timeline.lanes.spanned.emit(40, 70)
    user.press("Regenerate")
    assert share_ends(made(user), before, 40, tail := before.num_frames - 70)
    assert share_ends(accepted(user), before, 40, tail) and len(session.project.library) == 2

    heights = (terrain := session.project.terrain).heights.copy()
    heights[14:16] = 0.2
    session.document.edit("Step", terrain=terrain.with_heights(heights))
    user.open_workspace("Library")
    session.shelf.select(entry)
    user.wait_until(lambda: session.affected.sources)
    user.press("Redo the stretch")
    clip, (start, stop) = made(user), session.generation.batch.order.redo.span
    assert 0 < start < stop < before.num_frames
    assert share_ends(clip, before, start, before.num_frames - stop)
    assert clip.terrain.revision == session.project.terrain.revision

    session.shots.add()
    user.open_workspace("Library")
    count = len(session.generation.batches)
    user.press("Direct")
    user.wait_until(lambda: len(session.generation.batches) > count)
    assert session.project.shot_id == entry.shot_id
    np.testing.assert_array_equal(session.keying.motion.clip.root_pos, before.root_pos)
    assert session.keying.motion.shot == session.project.shot


def test_the_latest_candidates_are_saved_within_a_bound(user, tmp_path, monkeypatch):
    monkeypatch.setattr(keeping, "MAX_KEPT", 3)
    session, generation = user.session, user.session.generation
    best = generate(user, speed=3.0)
    label = generation.motion.name
    user.type("N")
    made(user)
    assert [len(batch.candidates) for batch in session.project.batches] == [1, 2]
    user.press("Reject")
    other = generation.motion
    session.document.save(tmp_path / "project")
    session.document.open(tmp_path / "project")
    user.wait_until(lambda: len(generation.batches) == 2)
    assert not session.document.is_modified and generation.motion.name == other.name
    assert [row.label for row in user.window.generate.candidates.table.rows] == [other.name]
    generation.show_batch(generation.batches[0])
    assert generation.motion.name == label and not generation.batch.order.is_stale(
        session.project.terrain
    )
    np.testing.assert_array_equal(generation.motion.clip.joint_rot, best.joint_rot)


def test_physics_is_blended_into_a_range_and_a_recording_is_a_view_of_its_take(user, clip):
    session, still = user.session, replace(standing(16), terrain=clip.terrain)
    session.document.edit("Set up", library=(LibraryEntry.of(still, "still"),), simulation=FAST)
    user.open_workspace("Library")
    user.window.library.pages.show_page(page := user.window.library.take)
    session.editor.choose(4, 12)
    user.press("Blend physics")
    user.wait_until(lambda: session.editor.job is None)
    source, blended = (entry.source.load() for entry in session.project.library)
    assert share_ends(blended, source, 4, 4) and not np.array_equal(
        blended.root_pos, source.root_pos
    )
    assert not is_recording(blended) and edits_of(blended) == ["blend physics"]
    assert not page.views.buttons["Simulated"].isEnabled()

    session.simulate_selected()
    user.wait_until(lambda: not session.project.takes[0].is_pending)
    user.press("Raw")
    assert user.window.workspace is user.window.library
    user.press("Simulated")
    assert user.window.workspace is user.window.simulate
    assert session.inspector.take.entry_id == session.project.library[1].id


def test_pins_go_along_into_a_regenerated_range(user, character):
    session, hand = user.session, character.body("left_hand")
    generate(user, speed=3.0)
    clip = accepted(user)
    pos = clip.body_poses(character)[0][:, hand]
    pins = tuple(Pin(hand, frame, frame + 1, tuple(pos[frame].tolist())) for frame in (3, 30))
    session.generation.regenerate(Redo(replace(session.selected_motion, pins=pins), 20, 40))
    made(user)
    again = accepted(user)
    assert session.shelf.entry.pins == pins[:1] and share_ends(again, clip, 20, 5)
    assert np.linalg.norm(again.body_poses(character)[0][30, hand] - pos[30]) < 0.02
