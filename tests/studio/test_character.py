"""The project's own character, in the real window and with the real engine."""

import re
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from parc_lib.character.mjcf import humanoid, load_character
from parc_lib.errors import InputError
from parc_lib.motion.casting import character_of, standing_still
from parc_lib.motion.clip import LOST
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.policy import Policy
from studio.document.character import BUILT_IN, CharacterSource
from studio.document.entry import LibraryEntry
from studio.document.project import Project
from studio.session import training
from studio.session.playback import Playback
from tests.character.giant import write_giant
from tests.studio.test_training import enter, pick
from tests.tracker.short_clips import CASES, FAST

LEFT = Qt.MouseButton.LeftButton
STICK = CASES / "serial_hinges.xml"
PATH = (1.2, 1.2), (3.2, 1.2)


@pytest.fixture(autouse=True)
def still(monkeypatch):
    monkeypatch.setattr(Playback, "restart", lambda *_: None)  # drawing would take most time


@pytest.fixture
def stick():
    return CharacterSource.of(load_character(STICK))


def drop(user, file):
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(file)])
    how = Qt.DropAction.CopyAction, dragged, LEFT, Qt.KeyboardModifier(0)
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(user.window.windowHandle(), kind(QPointF(5, 5), *how))


def dialog_of(user):
    user.wait_until(lambda: user.window.character_menu.dialog or user.window.notice.isVisible())
    assert user.window.character_menu.dialog, user.window.notice.label.text()
    return user.window.character_menu.dialog


def confirm(user, dialog):
    QTest.mouseClick(dialog.go, LEFT)
    user.wait_until(lambda: user.window.character_menu.dialog is None)


def drawn(user):
    QApplication.processEvents()
    return user.window.viewport.stage.poses.character


def test_a_dropped_model_becomes_the_character_in_one_step_and_moves_with_the_project(
    user, tmp_path
):
    session, menu = user.session, user.window.character_menu
    session.document.edit("Path", waypoints=PATH)
    drop(user, file := write_giant(tmp_path))
    dialog = dialog_of(user)
    assert dialog.boxes["left_foot"].currentText() == "left_foot"
    assert session.project.character == BUILT_IN
    confirm(user, dialog)
    file.unlink()
    assert menu.button.text() == drawn(user).name == "giant"
    assert session.project.planner.max_jump_xy_dist == 3.45
    session.document.undo_stack.undo()
    assert drawn(user) is humanoid() and session.project.planner.max_jump_xy_dist == 3
    session.document.undo_stack.redo()

    session.document.save(tmp_path / "here")
    session.document.start(Project())
    user.window.open_path((tmp_path / "here").rename(tmp_path / "there"))
    assert drawn(user).name == "giant" and not session.document.is_modified
    menu.reset.trigger()
    assert menu.button.text() == "Built-in humanoid" and drawn(user) is humanoid()
    assert session.project.planner.max_jump_xy_dist == 3


def test_roles_are_corrected_and_missing_torque_limits_are_asked_for(user, answer, tmp_path):
    file, menu = tmp_path / "limp.xml", user.window.character_menu
    file.write_text(re.sub("<actuator>.*</actuator>", "", STICK.read_text(), flags=re.DOTALL))
    answer("choose_character", file)
    menu.choose.trigger()
    dialog = dialog_of(user)
    motors, cells = dialog.motors, dialog.motors.table.view.model()
    assert motors.torque_box.isVisible() and "no torque limit" in dialog.verdict.text()
    knee = cells.index(motors.table.rows.index("left_knee"), 1)
    cells.setData(knee, "-3")
    assert "left_knee: torque" in dialog.verdict.text() and knee.data() == "none"
    cells.setData(knee, "90,5")
    enter(motors.torque_box, "60")
    assert knee.data() == "90.5" and not motors.lacking

    dialog.pages.turn_over()
    dialog.boxes["left_shin"].setCurrentText("right_knee")
    assert "does not hang from" in dialog.verdict.text() and not dialog.go.isEnabled()
    dialog.boxes["left_shin"].setCurrentText("left_knee")
    dialog.boxes["head"].setCurrentText("pelvis")
    dialog.activateWindow()
    dialog.boxes["head"].setFocus()
    user.wait_until(dialog.boxes["head"].hasFocus)
    QTest.mouseClick(
        dialog.view, LEFT, pos=dict(dialog.view.outlines())[1].boundingRect().center().toPoint()
    )
    assert dialog.boxes["head"].currentText() == "head"
    dialog.boxes["left_thigh"].setCurrentText("left_hip_pitch")
    confirm(user, dialog)
    character = user.session.character
    assert character.body_names[character.roles["left_thigh"]] == "left_hip_pitch"
    assert set(character.dof_torque_limits) == {60, 90.5}

    menu.review.trigger()
    dialog = dialog_of(user)
    assert (
        dialog.boxes["left_thigh"].currentText() == "left_hip_pitch" and not dialog.motors.lacking
    )
    user.session.document.start(Project())
    assert menu.dialog is None


def test_a_model_that_is_broken_or_has_no_legs_changes_nothing(user, tmp_path):
    file, menu = tmp_path / "arm.urdf", user.window.character_menu
    file.write_text("<robot><link")
    drop(user, file)
    user.wait_until(user.window.notice.isVisible)
    assert f"{file} is not valid URDF" in user.window.notice.label.text()
    user.window.notice.hide()
    link = (
        '<link name="{}"><collision><geometry><sphere radius=".1"/></geometry></collision></link>'
    )
    joint = '<joint name="j" type="continuous"><parent link="a"/><child link="b"/></joint>'
    file.write_text(f'<robot name="arm">{link.format("a")}{link.format("b")}{joint}</robot>')
    drop(user, file)
    dialog = dialog_of(user)
    assert "No pair of legs" in dialog.verdict.text() and not dialog.go.isEnabled()
    user.press("Cancel")
    assert menu.dialog is None and not user.session.document.is_modified


def test_motion_is_generated_refined_ended_anew_and_simulated_for_the_character(user, stick):
    session, generation, character = user.session, user.session.generation, stick.load()
    brief = GenerationSettings(candidates=2, max_seconds=1.5)
    session.document.edit("Set up", waypoints=PATH, generation=brief, simulation=FAST)
    session.character_choice.adopt(stick)
    user.open_workspace("Generate")
    previewed = set()

    def note():
        previewed.add(generation.preview.character)

    generation.previewed.connect(note)
    generation.start()
    user.wait_until(lambda: not generation.is_running)
    generation.previewed.disconnect(note)
    (stand_in,) = previewed
    assert stand_in.height == pytest.approx(stick.size() * humanoid().height)
    assert drawn(user) is character

    user.press("Accept")
    user.wait_until(lambda: not session.project.library[0].refinement.is_pending)
    user.open_workspace("Library")
    session.pinning.add(character.roles["left_foot"], 2, 5)
    user.wait_until(lambda: not session.project.library[0].refinement.is_pending)
    assert session.shelf.shows_refined and len(session.shelf.entry.pins) == 1
    assert drawn(user) is character

    session.character_choice.adopt(BUILT_IN)  # a clip stays its own character's
    session.playback.seek(0.3)
    user.press("Regenerate from here")
    user.wait_until(lambda: not generation.is_running)
    ending = generation.batch.generated.candidates[0].clip
    assert generation.batch.order.redo and character_of(ending) is character
    np.testing.assert_allclose(ending.root_pos[:9], session.shelf.clip.root_pos[:9])

    session.editor.choose(0, 6)
    session.editor.trim()
    session.simulate_selected()
    user.wait_until(lambda: not session.project.takes[0].is_pending and session.inspector.recorded)
    assert session.project.takes[0].success and drawn(user) is character


def test_retargeting_to_a_character_file_says_what_was_not_kept(user, clip, answer, tmp_path):
    session, file = user.session, tmp_path / "weak.yaml"
    file.write_text(f"model: {STICK}\nmotors: {{left_knee: {{torque: 33}}}}")
    contacts = clip.contacts.copy()
    contacts[:, humanoid().body("left_hand")] = 1  # in mid-air
    session.document.edit("Add", library=(LibraryEntry.of(replace(clip, contacts=contacts), "a"),))
    user.open_workspace("Library")
    answer("choose_character", file)
    user.window.retargeting.actions[0].trigger()
    user.wait_until(user.window.notice.isVisible)
    lost = session.shelf.clip.origin.settings[LOST][0]
    assert "does not reach" in lost and f"“a”: {lost}" in user.window.notice.label.text()
    assert lost in user.window.library.panel.details.about.text()
    assert 33 in drawn(user).dof_torque_limits and session.project.character == BUILT_IN


def test_a_tracker_is_trained_for_the_character_and_never_from_shipped_weights(
    user, stick, tmp_path, monkeypatch
):
    monkeypatch.setattr(training, "NICENESS", 0)  # or a busy machine would starve the run
    session, clip = user.session, standing_still(stick.load())
    entry = LibraryEntry.of(replace(clip, terrain=Terrain.flat((4, 4))), "stand")
    session.document.edit("Set up", library=(entry,))
    session.document.save(tmp_path / "project")
    user.open_workspace("Train")
    form, monitor = user.window.train.panel.new_run, user.window.train.training.monitor
    pick(form.kind_box, "Tracker")
    pick(form.inputs.model_box, "Shipped model")
    session.character_choice.adopt(stick)
    assert form.inputs.model_box.words == [form.inputs.model_box.choice] == ["Nothing"]
    pick(form.inputs.character_box, "Built-in humanoid")
    assert "Shipped model" in form.inputs.model_box.words
    pick(form.inputs.character_box, "This project's")
    for key, text in {"num_envs": "4", "max_samples": "64", "threads": "1"}.items():
        form.form.draft.change(key, text)
    form.form.refill()
    user.press("Start")
    user.wait_until(
        lambda: monitor.selected and monitor.selected.status.state in ("finished", "crashed")
    )
    assert monitor.selected.status.state == "finished", monitor.selected.status.note
    session.policy.choose(str(monitor.selected.folder))
    user.wait_until(lambda: session.project.policy or user.window.notice.isVisible())
    assert session.project.policy, user.window.notice.label.text()
    with pytest.raises(InputError, match="stick"):
        Policy(humanoid(), session.project.policy)

    pick(form.kind_box, "Loop")
    user.press("Start")
    assert "First train a generator and a policy for stick" in form.note.text()
    assert len(list(tmp_path.glob("project/runs/*/"))) == 1


def test_drive_says_that_it_keeps_to_the_built_in_humanoid(user, stick):
    user.open_workspace("Drive")
    note = user.window.drive.panel.other_character
    assert not note.isVisible()
    user.session.character_choice.adopt(stick)
    user.wait_until(lambda: user.session.driving.feed)
    assert note.isVisible() and "not stick" in note.text()
    assert user.window.viewport.stage.poses.body_pos.shape[2] == humanoid().num_bodies
