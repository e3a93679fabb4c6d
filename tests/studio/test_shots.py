"""Directing in the real window: shots, moves and waypoints."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from parc_lib.motion.editing import at_frames, trim
from parc_lib.render.marks import PIN_HEIGHT
from parc_lib.shots import cutting
from parc_lib.shots.files import SHOTS_FOLDER, load_shot
from parc_lib.shots.shot import BodyKey, PlacedClip, PoseKey, Shot, Waypoint
from parc_lib.storage.steps import finish
from parc_lib.synthesis.settings import GenerationSettings
from studio.document.document import Document
from studio.document.project import Project, as_new_terrain
from studio.document.starter import starter_project
from studio.engine.clip_work import edit_steps
from studio.engine.protocol import EditClip
from studio.session.following import as_followed, shot_of

LEFT = Qt.MouseButton.LeftButton
WAY = Waypoint((1.2, 2.0), speed=0), Waypoint((5.2, 2.0), time=3.0)


def enter(box, number):
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, str(number))
    QTest.keyClick(box, Qt.Key.Key_Return)
    QApplication.processEvents()


def callouts(user):
    user.wait_for_route()
    QApplication.processEvents()
    return [one for one in user.window.callouts.widgets if one.isVisible()]


def from_menu(user, title):
    (chosen,) = (one for one in user.window.path.shot.bar.menu.actions() if one.text() == title)
    chosen.trigger()


def test_the_rooftop_shot_is_made_with_mouse_and_keys(user):
    preset, session = load_shot(SHOTS_FOLDER / "rooftop.yaml"), user.session
    assert starter_project().shot == preset.shot
    few = GenerationSettings(candidates=2, effort=0.25)
    session.document.start(Project(as_new_terrain(preset.terrain), generation=few))
    user.open_workspace("Path")
    user.press("Waypoints")
    panel = user.window.path.shot
    for cell, x, speed in [(2, 1, 0), (76, 30.4, 0), (6, 2.4, 1.3), (14, 5.6, 3.6)]:
        user.wait_for_route()
        user.click((cell + 3 * (x == 2.4), 7))  # clear of the start's pin
        enter(panel.place[0], x)
        enter(panel.boxes["speed"], speed)
    user.click((76, 7), above=PIN_HEIGHT)
    enter(panel.boxes["facing"], 135)

    user.wait_until(lambda: len(session.planning.obstacles) == 4)
    for wanted in preset.shot.waypoints[3:7]:
        QTest.mouseClick(next(one for one in callouts(user) if one.text() == "Any move ▾"), LEFT)
        menu = QApplication.activePopupWidget()
        if wanted.move == "speed_vault":
            user.wait_until(lambda: any(session.move_previews.made.values()))
            assert "wall_climb" not in menu.buttons
        QTest.mouseClick(menu.buttons[wanted.move], LEFT)
        user.window.activateWindow()
        enter(panel.place[0], wanted.xy[0])
    for own, wanted in zip(session.project.shot.waypoints, preset.shot.waypoints, strict=True):
        assert own == wanted
    assert {"Speed vault ▾", "Roll ▾", "Stop, 135°"} < {one.text() for one in callouts(user)}

    user.open_workspace("Generate")
    user.press("Next seed")
    user.wait_until(lambda: session.generation.batch)
    batch = session.generation.batch
    assert len(batch.generated.candidates) == 2
    asked = batch.generated.candidates[0].clip.origin.settings["asked_moves"]
    assert [one.partition("@")[0] for one in asked] == ["speed_vault", "jump", "wall_climb", "roll"]
    clip, other = batch.generated.candidates[0].clip, preset.shot.waypoints[:-1]
    assert shot_of(clip, clip.path) == as_followed(clip, preset.shot) == preset.shot
    assert as_followed(clip, Shot((*other, Waypoint((30.4, 3.0), 0, 90)))) is None
    for row in user.window.generate.candidates.table.rows:
        one = batch.generated.candidates[row.index]
        assert bool(row.misses) == bool(one.missed or one.unmet)


def test_what_cannot_be_met_is_said_at_its_place_and_stops_generate(user):
    user.session.document.edit("Set up", shot=Shot(WAY))
    user.open_workspace("Path")
    panel = user.window.path.shot
    user.click((13, 5), above=PIN_HEIGHT)
    enter(panel.boxes["time"], 0.5)
    (said,) = (one for one in callouts(user) if "4 m in 0.5 s needs 8 m/s" in one.text())
    assert abs(said.geometry().center().x() - user.pixel_of((13, 5), 0.9).x()) < 5
    assert panel.problems.isVisible() and panel.problems.text().startswith("Waypoint 2: 4 m in")
    user.open_workspace("Generate")
    assert not user.window.generate.panel.start_button.isEnabled()
    user.type("Ctrl+Z")
    assert not callouts(user) and user.window.generate.panel.start_button.isEnabled()


def test_shots_are_added_renamed_copied_deleted_and_pass_through_yaml(user, answer, clip, tmp_path):
    session, shot = user.session, Shot(WAY, (BodyKey(1.0, "head", (2, 2, 1.4)),))
    shot = replace(shot, keys=(*shot.keys, PoseKey(2.0, trim(clip, 3, 4))))
    session.document.edit("Set up", shot=shot)
    user.open_workspace("Path")
    from_menu(user, "Duplicate")
    answer("ask_for_name", " Slow  take ")
    from_menu(user, "Rename…")
    session.shots.edit_waypoint(1, time=5.0)
    from_menu(user, "New shot")
    assert [one.name for one in session.project.shots] == ["Shot 1", "Slow take", "Shot 3"]
    assert not session.project.waypoints
    from_menu(user, "Delete")
    assert session.project.shot.waypoints[1].time == 5
    user.window.path.shot.bar.box.activated.emit(0)
    assert session.project.shot == shot

    answer("choose_export", file := tmp_path / "chase.yaml")
    from_menu(user, "Save as YAML…")
    user.wait_until(file.exists)
    answer("choose_yaml", file)
    terrain = session.project.terrain
    from_menu(user, "Open YAML…")
    user.wait_until(lambda: session.project.named_shot.name == "chase")
    again = session.project.shot
    assert (again.waypoints, again.keys[0]) == (WAY, shot.keys[0])
    np.testing.assert_array_equal(again.keys[1].pose.joint_rot, shot.keys[1].pose.joint_rot)
    assert session.project.terrain is terrain
    user.type("Ctrl+Z")
    assert len(session.project.shots) == 2

    before = session.project
    file.write_text(file.read_text().replace("speed: 0", "speed: -1"))
    from_menu(user, "Open YAML…")
    user.wait_until(user.window.notice.isVisible)
    assert "chase.yaml, line 3" in user.window.notice.label.text() and session.project is before


def test_a_shot_whose_pose_is_damaged_opens_and_keeps_listing_it(clip, tmp_path):
    shot = Shot(WAY, (PoseKey(2.0, trim(clip, 3, 4)),), (PlacedClip(clip, 0.5),))
    document = Document(Project().changed(shot=shot))
    document.save(tmp_path / "project")
    file = document.project.named_shot.files[0].place
    whole = file.read_bytes()
    file.write_bytes(whole[:50])
    document.open(tmp_path / "project")
    ((_, lost),) = document.project.named_shot.lost
    assert file.name in lost.problem and not document.project.shot.keys
    np.testing.assert_array_equal(document.project.shot.clips[0].clip.root_pos, clip.root_pos)
    document.edit("Path", waypoints=((0.0, 0.0), WAY[1].xy))
    document.save()
    file.write_bytes(whole)
    document.open(tmp_path / "project")
    document.close()
    assert document.project.shot.keys[0].time == 2 and document.project.shot.waypoints[1] == WAY[1]


def test_many_jobs_at_once_do_not_widen_the_window(user, tmp_path):
    user.wait_until(lambda: not user.session.engine.jobs)
    for _ in range(8):
        user.session.shots.open(tmp_path / "missing.yaml")
    user.window.status.layout().activate()
    user.window.layout().activate()
    assert len(user.window.status.chips) == 8 and user.window.minimumSizeHint().width() <= 1366
    user.wait_until(lambda: not user.session.engine.jobs)
    assert "missing.yaml" in user.window.notice.label.text()


def test_a_cut_that_is_closed_by_new_steps_says_which_old_frames_remain(clip, monkeypatch):
    shorter = at_frames(clip, np.r_[0:8, 9.5, 15.5, 21.5, 24:31])
    monkeypatch.setattr(cutting, "cut", lambda *_: shorter)
    edited, _ = finish(edit_steps(EditClip(clip, "cut", (10, 20))))
    assert edited.old_frames.tolist() == [*range(8), 11.25, 15.5, 19.75, *range(24, 31)]
