import math
import multiprocessing
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from parc_lib.drive.goals import Idle, Location, Reaching, Steering
from parc_lib.formats.files import save_clip
from parc_lib.motion.clip import PUSHED, Origin
from parc_lib.physics.stored import recording_of
from parc_lib.render import palette
from parc_lib.render.goal_marks import apron_marks, way_marks
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import BUILT_IN
from studio.document.entry import LibraryEntry
from studio.document.scratch import Scratch
from studio.engine.protocol import EditClip, Retarget
from studio.runs.dataset import training_clips

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
START = (6.0, 6.0)  # cell 15, 15


@pytest.fixture
def driver(user):
    """In the Drive workspace, with the character facing along x."""
    driving, viewport = user.session.driving, user.window.viewport
    user.session.document.edit("Path", waypoints=(START,))
    driving.set_settings(type(driving.settings)())
    viewport.set_following(True)
    user.type("7")
    camera, before = viewport.camera, replace(viewport.camera)
    camera.azimuth, camera.elevation, camera.distance = math.radians(-90), math.radians(40), 10
    drive_on(user, 0)
    yield user
    camera.azimuth, camera.elevation = before.azimuth, before.elevation
    camera.distance = before.distance
    user.type("1")


def drive_on(user, frames):
    """Until that many frames have been shown that were made after the present order was heard."""
    driving = user.session.driving
    user.wait_until(lambda: driving.is_ready or driving.problem)
    assert not driving.problem
    feed = driving.feed
    if frames:
        user.wait_until(lambda: driving.is_obeyed or driving.problem)
        until = feed.received + frames
        user.wait_until(lambda: feed.position >= until or driving.problem)
    return feed.shown


def keys(user, letters):
    for letter in letters:
        QTest.keySequence(user.window, letter)


def readout(user):
    panel = user.window.drive.panel
    panel.readout.refresh()
    return {name.text(): value.text() for name, value in panel.readout.lines}


def build_wall(user, cells, height):
    terrain = user.session.project.terrain
    heights = terrain.heights.copy()
    heights[cells] = height
    user.session.document.edit("Raise", terrain=terrain.with_heights(heights))


def test_a_late_frame_is_not_smoothed_but_a_paused_one_is(driver, monkeypatch):
    told, driving = [], driver.session.driving
    monkeypatch.setattr(driver.window.viewport, "set_frugal", told.append)
    drive_on(driver, 5)
    assert told and all(told)
    driving.toggle_pause()
    driver.wait_until(lambda: not told[-1])
    driving.toggle_pause()
    assert told[-1]


def test_keys_steer_and_reach_only_here_and_leaving_pauses_and_keeps_the_recording(driver):
    session, driving, panel = driver.session, driver.session.driving, driver.window.drive.panel
    assert not driver.window.timeline.isVisible() and not panel.keys.caps["W"].isEnabled()
    assert not driver.sees(palette.MOVEMENT)
    keys(driver, "RWXX" + "C" * 15 + "W" * 9 + "A" * 5)
    frame = drive_on(driver, 45)
    goal = frame.status.goal
    assert isinstance(goal, Steering) and goal.speed == 1.5
    assert np.degrees([goal.heading, goal.facing]) == pytest.approx([90, 50], abs=10)
    travel = frame.body_pos[0, :2] - START
    assert travel[1] > 0.8 and abs(travel[0]) < travel[1] / 2
    assert driver.sees(palette.MOVEMENT) > 50 and driver.sees(palette.FACING) > 50
    assert math.dist(driver.window.viewport.camera.target[:2], frame.body_pos[0, :2]) < 0.7
    shown = readout(driver)
    assert shown["Speed error"].endswith(" m/s") and shown["Facing error"].endswith("°")
    assert shown["Real-time factor"].endswith("×") and not driver.window.status.chips

    panel.body_box.setCurrentIndex(panel.body_box.findData("left_hand"))
    panel.body_box.activated.emit(panel.body_box.currentIndex())
    height = driving.order.height
    driver.press("U")
    goal = drive_on(driver, 3).status.goal
    assert isinstance(goal, Reaching) and goal.body == "left_hand"
    assert driving.goal.point[2] == pytest.approx(height + 0.1, abs=1e-5)
    assert readout(driver)["Reach error"].endswith(" m")

    driver.type("4")
    order, position = driving.order, driving.feed.position
    keys(driver, "XWU")
    driver.wait_until(lambda: session.project.library)
    assert driving.order is order and driving.feed.position == position
    assert driver.window.timeline.isVisible() and not panel.keys.isVisible()
    (entry,) = session.project.library
    clip = entry.source.load()
    assert (entry.name, entry.origin, entry.weight) == ("Drive 1", "generated", 1)
    np.testing.assert_allclose(clip.root_pos[-1], driving.feed.newest.body_pos[0], atol=1e-5)
    assert math.dist(clip.root_pos[0, :2], START) < 0.15 and clip.scores


def test_a_click_sets_a_goal_round_a_wall_and_an_unreachable_one_changes_nothing(driver):
    driving = driver.session.driving
    build_wall(driver, np.s_[18, 13:18], 6.0)
    drive_on(driver, 0)
    driver.type("Space")
    driver.drag((21, 12), (21, 10))
    assert driver.sees(palette.TARGET) > 50  # before the engine has heard of it
    driver.type("Space")
    goal = drive_on(driver, 1).status.goal
    assert isinstance(goal, Location) and goal.xy == pytest.approx((8.4, 4.8), abs=0.03)
    assert math.degrees(goal.facing) == pytest.approx(-90, abs=8)
    assert len(goal.path) > 2 and goal.path[:, 2].max() == 0 and driver.sees(palette.PATH) > 100
    assert goal.pace == pytest.approx(1.5, abs=0.1)

    driver.click((18, 13), above=-5.5)
    driver.wait_until(lambda: driving.refusal)
    assert driver.window.drive.panel.goal.text() == driving.refusal
    assert driving.goal == goal and driving.order.xy == goal.xy
    driver.click((12, 12), Qt.MouseButton.RightButton)
    assert isinstance(driving.goal, Idle)
    driver.press("Reset")
    assert math.dist(drive_on(driver, 0).body_pos[0, :2], START) < 0.1


def test_a_body_is_shoved_and_dragged_down_and_such_recordings_are_never_trained_on(driver, clip):
    session, driving, panel = driver.session, driver.session.driving, driver.window.drive.panel
    session.document.edit("Add", library=(LibraryEntry.of(clip, "Plain"),))
    driver.type("4")  # where Space plays the clip
    keys(driver, "7P")
    frame = drive_on(driver, 0)
    assert panel.physics_box.isChecked()
    for is_paused in (True, False):
        driver.type("Space")
        assert driving.is_paused == is_paused
    driver.type("R")
    hand = frame.body_pos[session.character.body("right_hand")]
    pixel = driver.window.viewport.camera.project(hand).round().astype(int).tolist()
    frames, add = [], driving.feed.add  # a shove may be over between two looks at the newest
    driving.feed.add = lambda frame: (frames.append(frame), add(frame))
    driver._send(QTest.mouseClick, QPoint(*pixel), LEFT, NO_KEYS)
    driver.wait_until(lambda: any(frame.push for frame in frames))
    _, force = next(frame.push for frame in frames if frame.push)
    np.testing.assert_allclose(force, [0, 600, 0], atol=1e-6)
    driver.press("Reset")
    frame = drive_on(driver, 0)
    driver.type("R")
    head, camera = session.character.body("head"), driver.window.viewport.camera
    grip = QPoint(*camera.project(frame.body_pos[head]).round().astype(int).tolist())
    driver._send(QTest.mousePress, grip, LEFT, NO_KEYS)
    driver._send(QTest.mouseMove, grip + QPoint(-450, 150))
    driver.wait_until(lambda: driving.feed.shown.push)
    force = driving.feed.shown.push[1]
    assert np.linalg.norm(force) == pytest.approx(600) and force[0] < -500
    assert driver.sees(palette.PUSH) > 50 and readout(driver)["Push"] == "600 N"
    driver.wait_until(lambda: "Getting up" in panel.state.text() or driving.problem)
    driver._send(QTest.mouseRelease, grip, LEFT, NO_KEYS)
    assert readout(driver)["Torso too low by"].endswith(" m") and driving.push is None
    assert driving.order.task == "idle" and "pushed" in panel.recording.text()

    driver.type("P")  # another driver takes over from the fallen pose, so the recording ends
    assert drive_on(driver, 0).body_pos[0, 0] < START[0] - 0.3
    entry = session.project.library[2]
    assert entry.is_pushed and recording_of(entry.source.load()).forces is not None
    driver.type("4")
    assert driver.window.library.panel.table.state(entry) == "pushed"
    session.shelf.weigh(3)
    assert [one.name for one in training_clips(session.project.library)] == ["Plain"]


def test_driving_outlasts_a_model_that_cannot_drive_and_the_engines_death(
    driver, shipped_generator, tmp_path
):
    from parc_lib.generator.model import MotionGenerator, save_generator

    session, driving, own = driver.session, driver.session.driving, shipped_generator
    settings = own.settings.changed(use_aims=False, aimed_bodies=())
    save_generator(MotionGenerator(settings, own.character, own.mean, own.std), tmp_path / "a.ckpt")
    keys(driver, "XX" + "C" * 10)
    session.document.edit("Choose", generator=str(tmp_path / "a.ckpt"))
    driver.wait_until(lambda: driving.problem)
    assert "only follows paths" in driver.window.drive.panel.state.text()
    driver.type("Ctrl+Z")
    drive_on(driver, 0)
    driver.type("R")
    drive_on(driver, 20)
    next(c for c in multiprocessing.active_children() if c.pid == session.engine.pid).kill()
    driver.wait_until(lambda: session.project.library)
    last = session.project.library[0].source.load().root_pos[-1]
    assert session.project.library[0].seconds > 0.5 and last[0] > START[0] + 0.1
    assert "Drive 1" in driver.window.drive.panel.recording.text()
    np.testing.assert_allclose(drive_on(driver, 0).body_pos[0], last, atol=0.1)
    assert drive_on(driver, 2).status.goal.speed == 1


def test_closing_the_project_keeps_a_recording_and_asks_about_it(driver, answer, tmp_path):
    session = driver.session
    session.document.save(tmp_path / "project")
    driver.type("R")
    driver.wait_until(lambda: session.driving.recorder.reel.seconds > 0.1)
    answer("ask_about_unsaved", "save")
    driver.window.files.new()
    drive_on(driver, 0)
    assert not session.project.library
    session.document.open(tmp_path / "project")
    assert [entry.source.load().num_frames > 2 for entry in session.project.library] == [True]


def test_a_recording_under_way_is_autosaved_and_each_copy_replaces_the_last(driver):
    autosave, lengths = driver.session.autosave, []
    driver.type("R")
    reel = driver.session.driving.recorder.reel
    for _ in range(2):
        enough = reel.seconds + 0.1
        driver.wait_until(lambda enough=enough: reel.seconds > enough)
        autosave.write()
        autosave.finish()
        (entry,) = Scratch(autosave.scratch.path).open().library
        lengths.append(entry.source.load().num_frames)
    assert 2 < lengths[0] < lengths[1] and len(list(autosave.scratch.clips.iterdir())) == 1
    assert autosave.timer.isActive() and not driver.session.project.library


def test_a_pushed_clip_stays_marked_through_import_saving_and_editing(user, clip, tmp_path):
    session, pushed = (
        user.session,
        replace(clip, origin=Origin("recorded", settings={PUSHED: True})),
    )
    save_clip(pushed, tmp_path / "fall.npz")
    session.importer.start([tmp_path / "fall.npz"])
    user.wait_until(lambda: session.project.library)
    session.editor.move((1, 0, 0))
    session.document.save(tmp_path / "project")
    session.document.open(tmp_path / "project")
    (entry,) = session.project.library
    assert entry.is_edited and entry.is_pushed and entry.weight == 0


def test_what_is_made_from_a_pushed_clip_is_marked_too(clip):
    from studio.engine.handlers import HANDLERS

    def result_of(command):
        steps = HANDLERS[type(command)](command)
        while True:
            try:
                next(steps)
            except StopIteration as end:
                return end.value

    pushed = replace(clip, origin=Origin("recorded", settings={PUSHED: True}))
    joined = result_of(EditClip(clip, "stitch", (pushed, 0.5, None)))[0].clip
    retargeted, clean = result_of(Retarget((pushed, clip), BUILT_IN))
    marks = [LibraryEntry.of(one, "").is_pushed for one in (joined, retargeted, clean)]
    assert marks == [True, True, False]


def test_a_jump_is_drawn_as_an_arc_and_ground_past_the_border_only_near_it():
    heights = np.zeros((9, 9))
    heights[3:5] = -3
    terrain, path = Terrain(heights), np.linspace([0, 1.6, 0], [3.2, 1.6, 0], 9)
    assert [mark.colour for mark in way_marks(path, terrain)].count(palette.JUMP) == 1
    assert not apron_marks(terrain, (4, 4))
    (apron,) = apron_marks(terrain, (8, 4))
    assert not terrain.contains(apron.solid.points).any()


def test_generate_offers_a_speed_and_standing_ends_among_its_main_settings(user):
    user.open_workspace("Generate")
    editors = user.window.generate.panel.form.editors
    assert editors["speed"].isVisible() and editors["speed"].text() == "auto"
    editors["speed"].setValue(1.2)
    QTest.mouseClick(editors["stand_at_ends"], LEFT, pos=QPoint(6, 7))
    settings = user.session.project.generation
    assert (settings.speed, settings.stand_at_ends) == (1.2, True)
