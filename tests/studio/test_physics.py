"""Drafts, the physics lane, the slider, the arc and retiming, with the real engine."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.casting import standing_still
from parc_lib.motion.clip import Origin
from parc_lib.motion.editing import at_frames, resample, retime, trim
from parc_lib.motion.verdict import MEASURES, Cause, Scores
from parc_lib.render import palette
from parc_lib.synthesis.refinement.timing import SOURCE_FRAMES, source_frames
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain
from studio.document.document import Document
from studio.document.entry import ClipSource, LibraryEntry, Refinement
from studio.document.project import Project
from studio.panels.judgement import judge_finished
from studio.session.timing import Timing
from tests.cases import COURSES

LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
LEFT_FOOT_LANE, PHYSICS_LANE = 2, 5.3
SLOWED = np.concatenate([np.arange(0, 10, 0.5), np.arange(10, 31)])  # ten frames become twenty


def shelve(user, *entries):
    user.session.document.start(Project(library=entries))
    user.open_workspace("Library")
    user.session.shelf.prefer_refined(True)
    user.type("Home")
    return settle(user)


def settle(user):
    user.wait_until(lambda: user.session.refinery.job is None)
    return user.session.shelf


def on_lanes(user, lane, frame):
    lanes = user.window.timeline.lanes
    return lanes.mapFromScene(lanes.getViewBox().mapViewToScene(QPointF(frame / 30, lane)))


def slide(user, *shares, release=True):
    slider = user.window.library.refine.dial.slider
    at = [QPoint(round(7 + share * (slider.width() - 14)), 8) for share in shares]
    QTest.mousePress(slider, LEFT, pos=at[0])
    for point in at[1:]:
        QTest.mouseMove(slider, point)
    if release:
        QTest.mouseRelease(slider, LEFT, pos=at[-1])
    return slider


@pytest.fixture
def hovering(character):
    """Three seconds of standing, lifted smoothly by 25 cm through the middle one."""
    clip = at_frames(standing_still(character), np.zeros(91))
    lift = np.interp(np.arange(91), [25, 35, 55, 65], [0, 0.25, 0.25, 0])
    root = clip.root_pos + np.column_stack([np.full((91, 2), 1.2), lift])
    return replace(clip, root_pos=root, terrain=Terrain.flat((8, 8)))


@pytest.fixture
def slowed(clip):
    """An entry whose refined version has a known timing."""
    origin = Origin("refined", settings={SOURCE_FRAMES: SLOWED.tolist()})
    refined = ClipSource.of(replace(at_frames(clip, SLOWED), origin=origin))
    asked = Refinement(Project().refinement, (), refined)
    return replace(LibraryEntry.of(clip, "slowed"), refinement=asked)


def test_candidates_are_drafts_until_accept_refines_and_retimes_them(user):
    user.open_workspace("Library")
    user.open_workspace("Generate")
    session, panel, lanes = (
        user.session,
        user.window.generate.candidates,
        user.window.timeline.lanes,
    )
    course = {"waypoints": ((2.0, 2.0), (6.0, 2.0))}
    session.document.edit("Set up", generation=GenerationSettings(candidates=3), **course)
    user.type("G")
    user.wait_until(lambda: session.generation.batch and lanes.physics.calm_bars.isVisible())
    best = panel.table.rows[0]
    assert best.judged.word in ("Good", "Fair") and "draft" in panel.sheet.verdict.text()
    assert (
        best.parts["unexplained"] == session.project.weights.unexplained * best.scores.unexplained
    )
    assert panel.sheet.values["unexplained"].text() == f"{best.scores.unexplained:.2f} m/s²"
    assert not panel.table.view.horizontalScrollBar().isVisible() and user.window.width() == 1366
    assert user.window.timeline.physics_key.isVisible()

    session.generation.accept()
    table = user.window.library.panel.table
    assert table.verdict(session.shelf.entry) == best.judged.word
    shelf = settle(user)
    recipe = shelf.refined.origin.settings["refinement"]
    assert (recipe["physics"], recipe["retime"]) == (1, True)
    strict = judge_finished(Scores.from_dict(shelf.refined.scores))
    assert table.verdict(shelf.entry) == strict.word not in ("Good", "Fair")
    assert shelf.entry.seconds == shelf.refined.duration
    user.open_workspace("Terrain")
    assert not user.window.timeline.physics_key.isVisible()
    assert not lanes.physics.calm_bars.isVisible()


def test_a_hovering_clip_fails_and_the_lane_shows_where_and_why(user, hovering):
    shelf, lanes = shelve(user, LibraryEntry.of(hovering, "hover")), user.window.timeline.lanes
    panel, flying = user.window.library.panel, lanes.physics.bars[Cause.FLIGHT]
    user.wait_until(flying.isVisible)
    assert panel.table.verdict(shelf.entry) in ("Glides", "Floats")
    assert "flies as no thrown body would (9.8 m/s²) in frames 2" in panel.sheet.verdict.text()
    marked = set((30 * flying.opts["x0"] + 0.5).round())
    calm = set((30 * lanes.physics.calm_bars.opts["x0"] + 0.5).round())
    assert set(range(38, 53)) <= marked <= set(range(25, 66)) and set(range(20)) <= calm

    at = on_lanes(user, PHYSICS_LANE, 45)
    QApplication.sendEvent(
        lanes.viewport(), QHelpEvent(QEvent.Type.ToolTip, at, lanes.mapToGlobal(at))
    )
    assert "Frame 45: 9.8 m/s² unexplained, in flight" in QToolTip.text()
    QToolTip.hideText()
    user.type("N")
    assert 22 <= user.session.playback.frame <= 30

    user.type("E")
    user.type("B")
    QTest.mouseClick(lanes.viewport(), LEFT, pos=at)
    assert user.session.playback.frame == 45 and shelf.clip is hovering, "it paints nothing"
    user.type("B")


def test_the_arc_tells_flight_from_support_and_before_from_after(user, hovering):
    moving = replace(hovering, root_pos=hovering.root_pos + np.linspace(0, [1.4, 0, 0], 91))
    higher = ClipSource.of(replace(moving, root_pos=moving.root_pos + np.array([0, 0, 0.3])))
    entry = replace(LibraryEntry.of(moving, "hover"), earlier=higher)
    shelve(user, entry).prefer_refined(False)
    user.type("H")
    colours = palette.FLIGHT, palette.CENTRE, palette.GHOSTS[0]
    assert min(map(user.sees, colours)) > 10
    user.type("A")
    assert max(map(user.sees, colours)) < 5
    user.type("A")
    user.type("H")


def test_the_slider_refines_keyed_animation_on_release_as_one_step(user, tmp_path):
    source = trim(load_clip(COURSES / "slalom.npz"), 0, 60)
    keyed = resample(replace(source, terrain=None, contacts=None, path=None, origin=Origin()), 24)
    bob = 0.06 * np.sin(np.arange(keyed.num_frames) / 2)[:, None] ** 2 * [0, 0, 1]
    save_clip(replace(keyed, root_pos=keyed.root_pos + bob), tmp_path / "keyed.npz")
    user.open_workspace("Library")
    session, dial = user.session, user.window.library.refine.dial
    session.importer.start([tmp_path / "keyed.npz"])
    user.wait_until(lambda: session.project.library)
    steps = session.document.undo_stack.count()

    slider = slide(user, 0.0, 0.3, 0.5, release=False)
    session.shelf.reload()
    assert dial.share.text() == "50 %" and session.shelf.entry.refinement is None
    QTest.mouseRelease(slider, LEFT)
    assert session.document.undo_stack.count() == steps + 1
    half = settle(user).refined
    assert half.origin.settings["refinement"]["physics"] == 0.5 and half.fps == 24
    slide(user, 0.0)
    loose = settle(user).refined
    slide(user, 1.0)
    assert settle(user).refined.scores["unexplained"] < loose.scores["unexplained"] / 2
    assert loose.num_frames == keyed.num_frames and not user.window.notice.isVisible()

    user.type("Ctrl+Z")
    user.type("Ctrl+Z")
    assert dial.share.text() == "50 %" and session.project.refinement.physics == 1
    assert np.array_equal(session.shelf.refined.root_pos, half.root_pos)
    session.document.save(tmp_path / "project")
    session.document.open(tmp_path / "project")
    user.press("Refine")
    assert settle(user).refined.origin.settings["refinement"]["physics"] == 0.5


def test_the_retime_box_decides_whether_a_hurried_clip_gets_more_frames(user):
    hurried = retime(load_clip(COURSES / "wall.npz"), 1.5)
    shelf, box = (
        shelve(user, LibraryEntry.of(hurried, "a")),
        user.window.library.refine.dial.retime_box,
    )
    assert box.isVisible() and box.isChecked()
    user.press("Refine")
    refined = settle(user).refined
    assert refined.num_frames > hurried.num_frames and shelf.entry.seconds == refined.duration
    assert np.array_equal(shelf.timing.raw_frames, source_frames(refined))
    assert "Retimed" in user.window.library.refine.status.text()
    QTest.mouseClick(box, LEFT, pos=QPoint(8, box.height() // 2))
    assert settle(user).refined.num_frames == hurried.num_frames
    user.type("Ctrl+Z")
    assert box.isChecked() and shelf.refined.num_frames == refined.num_frames


def test_the_playhead_ghost_and_chosen_frames_keep_to_one_moment(user, slowed, clip, tmp_path):
    session, playback = user.session, user.session.playback
    shelve(user, slowed)
    playback.seek(35 / 30)
    session.editor.choose(8, 31)
    user.type("V")
    assert (playback.frame, playback.num_frames, session.editor.span) == (25, 31, (4, 21))
    user.type("V")
    assert (playback.frame, playback.num_frames, session.editor.span) == (35, 41, (8, 31))
    playback.seek(7 / 30)
    user.type("C")
    for frames in (31, 41):
        user.type("V")
        user.look()
        lead, ghost = user.window.viewport.stage.poses.body_pos
        assert len(lead) == frames and ghost == pytest.approx(lead, abs=1e-5)
    assert playback.frame == 7, "which falls between two raw frames"
    user.type("C")

    session.document.save(tmp_path / "project")
    session.document.open(tmp_path / "project")
    assert (session.shelf.entry.seconds, session.shelf.entry.raw_seconds) == (40 / 30, 1)


def test_pins_are_shown_in_retimed_frames_and_stored_in_raw_ones(user, slowed, character):
    session, lanes = user.session, user.window.timeline.lanes
    shelf, editor = shelve(user, slowed), user.window.library.refine.pins
    retimed, foot = shelf.refined, character.body("left_foot")

    def cancel():  # which keeps the version whose timing is known
        session.refinery.cancel(shelf.entry.refinement)
        return [(pin.start, pin.stop) for pin in session.pinning.pins]

    QTest.mousePress(lanes.viewport(), LEFT, SHIFT, on_lanes(user, LEFT_FOOT_LANE, 8))
    QTest.mouseRelease(lanes.viewport(), LEFT, SHIFT, on_lanes(user, LEFT_FOOT_LANE, 22))
    assert cancel() == [(4, 13)]
    held = retimed.body_poses(character)[0][8, foot]
    assert session.pinning.pins[0].point == pytest.approx(held, abs=1e-3)
    user.look()
    assert (editor.first.value(), editor.last.value()) == (8, 22)
    assert lanes.pin_bars.opts["x1"] == pytest.approx([22.5 / 30])
    editor.first.stepUp()
    assert cancel() == [(5, 13)] and editor.first.value() == 10
    editor.point[2].setValue(0.06)
    assert cancel() == [(5, 13)]
    user.type("V")
    assert (editor.first.value(), editor.last.value()) == (5, 12)

    user.type("V")
    session.editor.paint([foot], 35, 38, touching=True)
    assert shelf.raw.contacts[25:28, foot].all() and shelf.refined.contacts[35:38, foot].all()
    assert cancel() == [(5, 13)] and session.pinning.shown_pins[0].stop == 23


def test_a_pin_holds_through_real_retiming(user, character):
    hurried = retime(load_clip(COURSES / "slalom.npz"), 1.3)
    shelf, pinning = shelve(user, LibraryEntry.of(hurried, "a")), user.session.pinning
    user.press("Refine")
    foot = character.body("left_foot")
    frame = int(np.flatnonzero(settle(user).refined.contacts[:, foot] > 0.5)[-12])
    pinning.add_at(foot, frame)
    refined, (pin,) = settle(user).refined, pinning.shown_pins
    assert not shelf.entry.refinement.problem and abs(pin.start - frame) < 10
    assert (
        abs(refined.body_poses(character)[0][pin.start : pin.stop, foot] - pin.point).max() < 0.04
    )


def test_a_version_does_not_inherit_the_timing_of_its_raw_clip(slowed):
    raw = slowed.refined.load()
    again = replace(raw, root_pos=raw.root_pos + 0.01)
    assert Timing.of(again, raw).raw_frames.tolist() == list(range(41))


def test_an_earlier_project_is_rescored_and_says_that_it_had_no_physics(user, clip, tmp_path):
    settings, file = Project().refinement, tmp_path / "project.json"
    asked = Refinement(settings, (), ClipSource.of(replace(clip, scores={"penetration": 1.0})))
    done = replace(LibraryEntry.of(clip, "done"), refinement=asked)
    waiting = LibraryEntry.of(clip, "waiting").to_refine(settings, ())
    document = Document(Project(library=(done, waiting)))
    document.save(tmp_path)
    document.close()
    old = json.loads(file.read_text()) | {"format_version": 3}
    for stored in (old["refinement"], *old["refined_with"]):
        del stored["physics"], stored["retime"]
    file.write_text(json.dumps(old))

    user.session.document.open(tmp_path)
    user.open_workspace("Library")
    shelf, panel = settle(user), user.window.library.refine
    made = [entry.refinement.settings for entry in user.session.project.library]
    assert [(one.physics, one.retime) for one in made] == [(0, False), (1, True)]
    assert shelf.entry.refined.scores.keys() >= set(MEASURES)
    assert panel.dial.slider.value() == 0 and "without physics" in panel.status.text()
    user.press("Refine")
    assert settle(user).entry.refinement.settings == settings
