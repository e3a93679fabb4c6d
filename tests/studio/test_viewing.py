"""The timeline's zoom, lanes and range, and the ways of looking at a motion."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from parc_lib.formats.files import load_clip
from parc_lib.motion.casting import character_of
from parc_lib.motion.marks import Mark, with_marks
from parc_lib.motion.moves import Move
from parc_lib.motion.recognition import find_moves
from parc_lib.motion.scores import score_clip
from parc_lib.planning.route import Route
from parc_lib.render import palette
from parc_lib.render.camera import Camera
from parc_lib.render.scene import EARLIER, LATER
from parc_lib.render.section import profile
from parc_lib.synthesis.candidates import Candidate
from studio.document.entry import LibraryEntry, Refinement
from studio.document.project import Project
from studio.engine.poses import SentPoses
from studio.engine.protocol import Generated
from studio.panels.motion_curves import curves_of
from studio.session.batch import Batch, Order
from studio.viewport.picking import pick_cell
from studio.viewport.tool import Pointer

LEFT, MIDDLE = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton
NO_KEYS, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier
CASES = Path(__file__).parent.parent / "cases"


@pytest.fixture
def animator(user):
    yield user
    window = user.window
    for switch in (window.viewing.onion, window.viewing.split, *window.timeline.options):
        if switch.isChecked():
            switch.trigger()
    window.timeline.zoom.show(0, np.inf)
    window.viewport.camera.azimuth, window.viewport.camera.elevation = (
        Camera.azimuth,
        Camera.elevation,
    )
    window.viewport.turned.emit()
    window.viewport.set_following(True)


def shelve(user, clip):
    user.session.document.start(Project(library=(LibraryEntry.of(clip, "Take"),)))
    user.open_workspace("Library")
    user.session.playback.seek(0)
    return user.window.timeline


def propose(user, *clips, moves=()):
    """As if Generate had made them."""
    made = [Candidate(clip, score_clip(clip, character_of(clip)), moves) for clip in clips]
    route = Route(clips[0].root_pos[[0, -1]].astype(float), (), 0.0)
    order = Order(user.session.project, clips[0].terrain, route)
    batch = Batch(1, order, Generated(made, SentPoses.of_clips(clips)), selected=0)
    user.open_workspace("Generate")
    user.session.generation.show_batch(batch)
    user.wait_until(lambda: user.session.playback.num_frames == clips[0].num_frames)
    user.session.playback.seek(0)
    return batch


def drag(user, widget, *places, button=LEFT, keys=NO_KEYS):
    handle, places = user.window.windowHandle(), [widget.mapTo(user.window, at) for at in places]
    QTest.mousePress(handle, button, keys, places[0])
    for place in places[1:]:
        QTest.mouseMove(handle, place)
    QTest.mouseRelease(handle, button, keys, places[-1])
    QApplication.processEvents()


def at(strip, frame, y=8):
    return QPoint(round(strip.x_of(frame)), y)


def test_the_timeline_zooms_about_the_cursor_slides_and_keeps_up_with_the_playhead(animator):
    timeline, playback = (
        shelve(animator, load_clip(CASES / "rooftop.npz")),
        animator.session.playback,
    )
    ruler, lanes, size = timeline.ruler, timeline.lanes, animator.canvas.size()
    place = QPointF(at(ruler, 60))
    still = Qt.MouseButton.NoButton, NO_KEYS, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(ruler, QWheelEvent(place, place, QPoint(), QPoint(0, 6000), *still))
    QApplication.processEvents()
    frames = [round(frame) for frame, _ in ruler.ticks()]
    assert ruler.frame_at(place.x()) == 60 and set(np.diff(frames)) == {1} and len(frames) <= 9
    assert (60, "60") in ruler.ticks() and timeline.scroll_bar.isVisible()
    in_lanes = lanes.mapFromScene(lanes.getViewBox().mapViewToScene(QPointF(62 / 30, 0)))
    assert in_lanes.x() == pytest.approx(ruler.x_of(62), abs=2) and animator.canvas.size() == size
    drag(animator, ruler, at(ruler, 62), at(ruler, 59), button=MIDDLE)
    assert ruler.frame_at(place.x()) == 63 and playback.frame == 0
    animator.type("End")
    assert ruler.area.left() < ruler.x_of(playback.num_frames - 1) <= ruler.area.right() + 1e-6
    animator.type("Ctrl+0")
    animator.type("Ctrl+T")
    assert not timeline.zoom.is_zoomed and (60, "2") in ruler.ticks()


def test_the_lanes_show_a_clips_moves_keys_and_kept_frames(animator):
    clip = load_clip(CASES / "rooftop.npz")
    marks = [Mark((1, 2), speed=0, frame=10), Mark((1, 2, 3), "left_hand", time=0.5)]
    timeline = shelve(animator, with_marks(clip, marks, [(20, 30)]))
    shot, playback = timeline.shot, animator.session.playback
    moves = find_moves(clip, character_of(clip))
    animator.wait_until(lambda: len(shot.items) > 3)
    *found, kept, waypoint, key = shot.items
    assert [item[1:3] for item in found] == [move[1:] for move in moves]
    assert (kept.first, kept.last) == (20, 29)
    assert "frame 10: at (1.00, 2.00) m, a stop" in shot.tip_at(shot.box_of(waypoint).center())
    drag(animator, shot, shot.box_of(key).center().toPoint() + QPoint(3, 0))
    assert playback.frame == 15 and key.name == "Left hand key"
    animator.type("Ctrl+Left")
    assert playback.frame == 10
    drag(animator, shot, shot.box_of(found[-1]).center().toPoint())
    assert animator.session.editor.span == playback.span == (moves[-1].first, moves[-1].last + 1)
    animator.type("Alt+A")
    assert playback.span is None and not animator.session.editor.has_span


def test_a_range_is_dragged_in_generate_adjusted_looped_and_dropped(animator, clip):
    batch, timeline = (
        propose(animator, clip, clip, moves=(Move("jump", 3, 6),)),
        animator.window.timeline,
    )
    shot, playback = timeline.shot, animator.session.playback
    assert [item.name for item in shot.items] == ["Jump"]
    drag(animator, timeline.lanes, at(shot, 20), at(shot, 12), keys=SHIFT)
    assert batch.span == playback.span == (12, 21)
    drag(animator, shot, at(shot, 20.5), at(shot, 24))
    animator.session.generation.select(1)
    QApplication.processEvents()
    assert playback.span == (12, 25)
    playback.advance(0.1)
    assert playback.frame == 15
    animator.open_workspace("Path")
    assert playback.span is None
    animator.open_workspace("Generate")
    assert playback.span == (12, 25)
    drag(animator, shot, at(shot, 28))
    assert batch.span is None and playback.span is None


def test_the_curves_give_speed_and_height(animator, clip):
    frames = np.arange(31)
    rising = replace(
        clip, root_pos=np.column_stack([frames / 10, 1 + 0 * frames, 1 + frames / 100])
    )
    np.testing.assert_allclose(curves_of(rising).speed, 3, atol=1e-4)
    curves = shelve(animator, rising).curves
    assert not curves.isVisible()
    animator.type("Alt+C")
    assert curves.isVisible() and curves.readings(20) == ("3.0 m/s", "1.20 m")
    picture, x = curves.grab().toImage(), round(curves.x_of(10))
    assert any(picture.pixelColor(x, y).blue() > 130 for y in range(curves.height() // 2))


def test_the_side_view_is_flat_sees_through_a_wall_and_the_middle_button_leaves_it(animator, clip):
    heights = clip.terrain.heights.copy()
    heights[:, 0], heights[6] = 4, 0.5  # a wall on the near side, and a step ahead
    terrain = clip.terrain.with_heights(heights)
    shelve(animator, replace(clip, terrain=terrain))
    camera, side = animator.window.viewport.camera, animator.window.viewing.angles["side"]
    animator.type("Ctrl+3")
    assert animator.sees(palette.SIDES["right"]) > 200 and side.isChecked()
    near, far, ahead = camera.project([[2, 0.5, 1.5], [2, 1.5, 1.5], [3, 1.5, 1.5]])
    assert abs(near - far).max() < 0.5 and ahead[0] > far[0] + 50
    np.testing.assert_allclose(profile(terrain, camera)[:, 0, 2], heights[:, 2])
    assert pick_cell(terrain, camera, camera.project([2.4, 1, 0.3])).cell[1] >= 2
    pointer = Pointer(camera, tuple(camera.project([2.4, 1, 2])))
    np.testing.assert_allclose(pointer.on_level(0), [2.4, 1], atol=0.02)
    animator.type("Ctrl+1")
    assert camera.eye[0] > 100 and not side.isChecked()
    animator.type("Ctrl+1")
    assert (camera.azimuth, camera.elevation) == (Camera.azimuth, Camera.elevation)
    animator.type("Ctrl+3")
    drag(animator, animator.canvas, QPoint(200, 200), QPoint(240, 220), button=MIDDLE)
    assert not camera.is_flat and not side.isChecked() and animator.window.viewport.follows
    turn, target = camera.azimuth, camera.target
    drag(animator, animator.canvas, QPoint(200, 200), QPoint(240, 220), button=MIDDLE, keys=SHIFT)
    assert camera.azimuth == turn and np.linalg.norm(camera.target - target) > 0.1


def test_the_onion_skin_is_red_behind_and_green_ahead(animator, clip):
    shelve(animator, replace(clip, root_pos=np.linspace([0, 1, 0.9], [3, 1, 0.9], 31)))
    animator.type("Ctrl+3")

    def columns(colour, seconds):
        animator.session.playback.seek(seconds)
        red, green, _ = np.moveaxis(animator.look() - bare[seconds], -1, 0)
        return ((red - green if colour == EARLIER else green - red) > 35).nonzero()[1]

    bare = {}
    for seconds in (0, 0.5):
        animator.session.playback.seek(seconds)
        bare[seconds] = animator.look()
    animator.type("Alt+O")
    middle = animator.canvas.width() / 2
    assert (
        np.median(columns(EARLIER, 0.5))
        < middle - 30
        < middle + 30
        < np.median(columns(LATER, 0.5))
    )
    assert len(columns(EARLIER, 0)) < len(columns(EARLIER, 0.5)) / 10


def test_two_candidates_stand_side_by_side_each_in_the_middle_of_its_pane(animator, clip):
    away = replace(clip, root_pos=clip.root_pos + np.array([0.8, 0, 0]))
    batch, viewport = propose(animator, clip, clip, away), animator.window.viewport
    animator.session.generation.toggle_ghost(2, 6)
    animator.type("Alt+S")
    assert [label.text() for label in viewport.pane_names.labels] == ["A01, selected", "A03"]
    x, half = animator.where_seen(palette.SIDES["right"]).nonzero()[1], animator.canvas.width() / 2
    assert x[x > half].mean() - half == pytest.approx(x[x < half].mean(), abs=5)
    batch.rejected |= {1, 2}
    animator.session.generation.toggle_ghost(2, 6)
    animator.wait_until(lambda: viewport.stage.beside is None)
    assert not viewport.pane_names.labels[0].isVisible()


def test_raw_and_refined_are_paired_and_pictured_as_they_are_seen(animator, answer, clip, tmp_path):
    lifted = LibraryEntry.of(replace(clip, root_pos=clip.root_pos + np.array([0, 0, 0.5])), "Up")
    done = Refinement(Project().refinement, (), lifted.source)
    entry = replace(LibraryEntry.of(clip, "Take"), refinement=done)
    animator.session.document.start(Project(library=(entry,)))
    animator.open_workspace("Library")
    animator.session.shelf.prefer_refined(True)
    animator.session.playback.seek(0.5)
    for keys in ("Alt+S", "Alt+O", "Ctrl+3"):
        animator.type(keys)
    labels, seen = animator.window.viewport.pane_names.labels, animator.look()
    assert [label.text() for label in labels] == ["Refined", "Raw"]
    left, right = (seen[:, x, 2] > 80 for x in (len(seen[0]) // 4 + 60, 3 * len(seen[0]) // 4 + 60))
    assert left.nonzero()[0].max() > right.nonzero()[0].max() + 20  # the ground's lower edge
    answer("choose_export", file := tmp_path / "pair.png")
    animator.type("F12")
    animator.wait_until(file.exists)
    picture = Image.open(file).resize(seen.shape[1::-1], Image.Resampling.BOX)
    assert abs(np.asarray(picture) - seen).mean() < 2
