"""Refining, pins, new endings and other generators, with the real engine."""

import multiprocessing
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.checkpoint_folder import SHIPPED_GENERATOR
from parc_lib.render import palette
from parc_lib.synthesis.settings import GenerationSettings
from studio.document.entry import LibraryEntry
from studio.document.project import Project

LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
LEFT_FOOT_LANE = 2


@pytest.fixture
def refiner(user, clip):
    """In the Library, with a clip whose feet are under the ground."""
    sunk = replace(clip, root_pos=clip.root_pos - [0, 0, 0.12])
    user.session.document.edit("Set up", library=(LibraryEntry.of(sunk, "sunk"),))
    user.open_workspace("Library")
    user.type("Home")
    return user


def settle(user):
    user.wait_until(lambda: user.session.refinery.job is None)
    return user.session.shelf


def generate(user, keys="G"):
    if keys == "G":
        course = {"waypoints": ((2.0, 2.0), (5.2, 2.0))}
        user.session.document.edit("Set up", generation=GenerationSettings(candidates=2), **course)
        user.open_workspace("Generate")
    before = user.session.generation.batch
    user.type(keys)
    user.wait_until(lambda: not user.session.generation.is_running)
    batch = user.session.generation.batch
    assert batch is not before, user.window.notice.label.text()
    return batch


def on_lanes(user, lane, frame):
    lanes = user.window.timeline.lanes
    return lanes.mapFromScene(lanes.getViewBox().mapViewToScene(QPointF(frame / 30, lane)))


def share_frames(one, other, count):
    parts = "root_pos", "root_rot", "joint_rot"
    return all(np.array_equal(getattr(one, p)[:count], getattr(other, p)[:count]) for p in parts)


def test_accepting_refines_and_both_versions_are_compared_exported_and_saved(
    user, answer, tmp_path
):
    session = user.session
    batch = generate(user)
    raw = batch.generated.candidates[batch.selected].clip
    session.generation.accept()
    assert session.shelf.clip is raw and session.refinery.job.command.id in user.window.status.chips
    steps = session.document.undo_stack.count()
    user.open_workspace("Library")
    refined, panel = settle(user).clip, user.window.library.panel
    assert refined.origin.kind == "refined" and session.document.undo_stack.count() == steps
    depths = [column["max_depth"].text() for column in panel.sheet.columns]
    assert depths == [f"{100 * one.scores['max_depth']:.1f} cm" for one in (raw, refined)]

    for version, expected in (("Raw", raw), ("Refined", refined)):
        user.press(version)
        answer("choose_export", file := tmp_path / f"{version}.npz")
        user.export_as("PARC Studio (*.npz)")
        user.wait_until(file.exists)
        assert share_frames(load_clip(file), expected, None)
    user.type("C")
    user.look()
    assert user.window.viewport.stage.ghosts == [1]
    user.type("C")

    session.document.save(tmp_path / "project")
    session.document.open(tmp_path / "project")
    assert share_frames(session.shelf.raw, raw, None)
    assert share_frames(session.shelf.refined, refined, None) and session.refinery.job is None


def test_an_imported_clip_is_scored_and_one_without_terrain_can_be_refined(user, clip, tmp_path):
    files = [tmp_path / "bare.npz", tmp_path / "grounded.npz"]
    save_clip(replace(clip, terrain=None), files[0])
    save_clip(clip, files[1])
    user.open_workspace("Library")
    user.session.importer.start(files)
    user.wait_until(lambda: user.session.project.library)
    settle(user)
    bare, grounded = user.session.project.library
    assert not bare.source.scores and grounded.source.scores["foot_slide"] == pytest.approx(1, 0.01)
    user.press("Refine")
    assert settle(user).clip.terrain is not None and not user.window.notice.isVisible()


def test_a_result_reaches_only_its_own_entry_through_delete_and_undo(refiner, clip):
    session = refiner.session
    session.shelf.refine("Refine", ())
    session.shelf.delete(None)
    session.document.edit("Another", library=(LibraryEntry.of(clip, "sunk"),))
    assert settle(refiner).refined is None
    refiner.type("Ctrl+Z")
    refiner.type("Ctrl+Z")
    refined = settle(refiner).refined
    assert (
        refined.scores["max_depth"] < 0.02 < session.shelf.entry.source.scores.get("max_depth", 1)
    )
    refiner.type("Ctrl+Z")
    assert session.shelf.refined is None
    refiner.type("Ctrl+Y")
    assert session.shelf.refined is refined


def test_a_refinement_survives_saving_another_project_and_a_killed_engine(refiner, tmp_path):
    session, document = refiner.session, refiner.session.document
    session.shelf.refine("Refine", ())
    document.save(tmp_path / "project")
    document.start(Project())
    settle(refiner)
    assert not session.project.library and not document.is_modified

    document.open(tmp_path / "project")
    next(c for c in multiprocessing.active_children() if c.pid == session.engine.pid).kill()
    refiner.wait_until(lambda: session.shelf.refined)
    assert "*" in refiner.window.windowTitle(), "the result is not on disk yet"
    document.save()
    assert len(list((tmp_path / "project" / "clips").iterdir())) == 2


def test_a_cancelled_refinement_leaves_the_raw_clip_and_can_be_asked_for_again(refiner):
    session, panel = refiner.session, refiner.window.library.refine
    panel.form.editors["w_contact"].setValue(12)
    session.shelf.refine("Refine", ())
    session.refinery.cancel(session.shelf.entry.refinement)
    assert settle(refiner).refined is None and "cancelled" in panel.status.text()
    refiner.press("Refine")
    assert settle(refiner).clip.origin.settings["refinement"]["w_contact"] == 12


def test_a_pin_is_drawn_on_a_lane_held_dragged_saved_and_undone(refiner, character, tmp_path):
    session, lanes = refiner.session, refiner.window.timeline.lanes
    assert refiner.sees(palette.PINNED) == 0
    QTest.mousePress(lanes.viewport(), LEFT, SHIFT, on_lanes(refiner, LEFT_FOOT_LANE, 4))
    QTest.mouseRelease(lanes.viewport(), LEFT, SHIFT, on_lanes(refiner, LEFT_FOOT_LANE, 9))
    (pin,) = session.pinning.pins
    assert (pin.body, pin.start, pin.stop) == (character.body("left_foot"), 4, 10)

    refiner.press("Place")
    refiner.click((3, 3))
    (placed,) = session.pinning.pins
    assert placed.point == pytest.approx((1.2, 1.2, 0.05), abs=0.03)
    held = settle(refiner).clip.body_poses(character)[0][4:10, pin.body]
    assert abs(held - placed.point).max() < 0.03
    assert refiner.sees(palette.PINNED) > 10 and lanes.pin_bars.isVisible()

    refiner.drag((3, 3), (4, 3), above=0.05)
    assert session.pinning.pins[0].point == pytest.approx((1.6, 1.2, 0.05), abs=0.05)
    refiner.type("Ctrl+Z")
    refiner.press("Remove")
    assert not session.pinning.pins
    refiner.type("Ctrl+Z")
    session.document.save(tmp_path / "project")
    session.document.open(tmp_path / "project")
    assert session.pinning.pins == (placed,) and session.shelf.refined


def test_a_refused_pin_says_why_and_keeps_the_earlier_result(refiner):
    session, panel = refiner.session, refiner.window.library.refine
    at = QPoint(on_lanes(refiner, LEFT_FOOT_LANE, 7))
    QTest.mouseDClick(refiner.window.timeline.lanes.viewport(), LEFT, pos=at)
    assert [(pin.start, pin.stop) for pin in session.pinning.pins] == [(0, 15)]
    panel.pins.point[2].setValue(0.05)
    earlier = settle(refiner).refined
    panel.pins.point[2].setValue(-0.5)
    assert settle(refiner).refined is earlier is not None
    assert "inside the terrain" in panel.status.text()
    panel.pins.limb_box.setCurrentIndex(LEFT_FOOT_LANE)
    refiner.press("Pin here")
    assert "already pinned" in refiner.window.notice.label.text() and len(session.pinning.pins) == 1


def test_a_new_ending_keeps_the_earlier_frames_exactly_and_goes_to_a_moved_goal(user, character):
    session = user.session
    first = generate(user)
    parent = first.generated.candidates[first.selected].clip
    session.playback.seek(10 / 30)
    again = generate(user, "R")
    np.testing.assert_allclose(again.order.route.nodes, parent.path)
    assert all(share_frames(one.clip, parent, 11) for one in again.generated.candidates)
    user.press("Accept")
    user.open_workspace("Library")
    refined = settle(user).refined
    assert share_frames(session.shelf.raw, parent, 11)
    assert not share_frames(refined, parent, 11), "a draft's frames need refining too"

    terrain = session.project.terrain
    heights = terrain.heights.copy()
    heights[13:] = 0.2
    moved = {"terrain": terrain.with_heights(heights), "waypoints": ((2.0, 2.0), (5.2, 3.6))}
    session.document.edit("Move", **moved)
    session.playback.seek(15 / 30)
    ending = generate(user, "R").generated.candidates[0].clip
    assert user.window.workspace is user.window.generate and share_frames(ending, refined, 16)
    np.testing.assert_allclose(ending.path[-1], [5.2, 3.6, 0.2], atol=1e-5)
    assert ending.terrain.revision == session.project.terrain.revision

    user.press("Accept")
    user.open_workspace("Library")
    assert share_frames(settle(user).refined, refined, 16), "these have been refined"
    foot = character.body("left_foot")
    session.pinning.add(foot, 4, 6)
    x, y, z = session.pinning.pins[0].point
    session.pinning.move(0, (x, y + 0.1, z))
    held = settle(user).refined.body_poses(character)[0][session.pinning.shown_pins[0].start, foot]
    assert held == pytest.approx([x, y + 0.1, z], abs=0.03)


def test_a_clip_from_elsewhere_gets_its_ending_on_its_own_terrain(refiner):
    session = refiner.session
    session.document.edit("Few", generation=GenerationSettings(candidates=2, max_seconds=1))
    clip = session.shelf.clip
    session.playback.seek(10 / 30)
    batch = generate(refiner, "R")
    assert batch.order.terrain is clip.terrain and not batch.order.is_stale(session.project.terrain)
    assert share_frames(batch.generated.candidates[0].clip, clip, 11)


def test_another_generator_is_used_and_a_bad_file_changes_nothing(user, answer, tmp_path):
    user.open_workspace("Generate")
    session, box = user.session, user.window.generate.panel.generator_box
    (tmp_path / "bad.ckpt").write_text("not weights")
    answer("choose_checkpoint", tmp_path / "bad.ckpt")
    box.activated.emit(box.findData("file"))
    user.wait_until(user.window.notice.isVisible)
    assert "bad.ckpt" in user.window.notice.label.text() and not session.document.is_modified

    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "model_7.ckpt").write_bytes(SHIPPED_GENERATOR.read_bytes())
    answer("choose_run", tmp_path / "run")
    box.activated.emit(box.findData("run"))
    user.wait_until(lambda: session.project.generator)
    assert box.currentText() == "run"
    assert generate(user).generated.candidates[0].clip.origin.model.startswith("model_7.ckpt")
