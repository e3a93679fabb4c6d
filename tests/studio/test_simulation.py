"""Simulating and inspecting, in the real window with the real engine."""

import json
import multiprocessing
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.clip import Clip
from parc_lib.physics.recording import Outcome, Recording
from parc_lib.physics.state import Forces
from parc_lib.physics.stored import KEY, recording_of, to_clip
from parc_lib.render import palette
from parc_lib.render.animation import Animation
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.settings import SimulationSettings
from studio.document.document import Document
from studio.document.entry import LibraryEntry
from studio.document.project import Project
from studio.widgets import dialogs

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(autouse=True)
def no_unexpected_dialog(monkeypatch):
    """One would wait for ever."""
    monkeypatch.setattr(dialogs, "_message", lambda _parent, text, *_: pytest.fail(text))


@pytest.fixture
def standing(character, clip):
    """Makes a library entry that stands still, which any tracker can perform."""
    height = Animation.standing(character, np.zeros(3), 0).body_pos[0, 0, 0, 2]

    def entry(name, frames):
        parts = [1.4, 1.0, height], clip.root_rot[0], clip.joint_rot[0]
        still = Clip(
            *(np.repeat([part], frames, 0) for part in parts), terrain=Terrain.flat((8, 6))
        )
        return LibraryEntry.of(still, name)

    return entry


@pytest.fixture
def failure(character, clip):
    """A recording that drifts from its reference, with a push on the left foot."""
    forces = Forces(np.ones((31, character.num_dofs)), *np.zeros((2, 31, character.num_bodies, 3)))
    foot = character.body("left_foot")
    forces.contact_force[:15, foot] = [0, 0, 600]
    forces.contact_point[:15, foot] = clip.root_pos[:15] * [1, 1, 0]
    reference = replace(clip, root_pos=clip.root_pos * [1.3, 1, 1])
    outcome = Outcome(False, 0.0, 0.45, "The pelvis strayed.", "search")
    return Recording(clip, reference, forces, character.dof_torque_limits, outcome=outcome)


def stock(user, *entries):
    fast = SimulationSettings(effort="fast", tracker="search")
    user.session.document.edit("Set up", library=entries, simulation=fast)
    user.open_workspace("Library")


def wait_for_recordings(user):
    user.wait_until(lambda: not any(take.is_pending for take in user.session.project.takes))
    return user.session.project.takes


def scrub(user, *seconds):
    canvas = user.window.simulate.inspector.plots.plots[-1].canvas
    points = [
        canvas.mapFromScene(canvas.getViewBox().mapViewToScene(QPointF(s, 0))) for s in seconds
    ]
    first, *rest = (canvas.mapTo(user.window, point - QPoint(0, 8)) for point in points)
    window, plain = user.window.windowHandle(), Qt.KeyboardModifier.NoModifier
    QTest.mousePress(window, LEFT, plain, first)
    for point in rest:
        QTest.mouseMove(window, point)
    QTest.mouseRelease(window, LEFT, plain, [first, *rest][-1])
    QApplication.processEvents()


def save_and_reopen(user, answer, folder):
    answer("choose_new_project", folder)
    answer("choose_project", folder)
    for keys in ("Ctrl+S", "Ctrl+N"):
        user.type(keys)
    assert not user.session.takes.all
    user.type("Ctrl+O")


def test_simulate_scrub_trim_accept_save_and_reopen(user, answer, standing, tmp_path):
    session, window = user.session, user.window
    stock(user, standing("=Stand", 19))
    user.type("S")
    assert window.workspace is window.simulate
    panel, told = window.simulate.inspector, []
    session.simulation.advanced.connect(listen := lambda: told.append(panel.verdict.text()))
    (take,) = wait_for_recordings(user)
    session.simulation.advanced.disconnect(listen)
    assert take.success and any("of 0.6 s" in text for text in told)
    assert "can be replayed" in panel.replay.text()
    assert all(plot.chart for plot in panel.plots.plots)
    assert (
        window.timeline.lanes.bars.isVisible() and window.timeline.lanes.labelled_bars.isVisible()
    )

    scrub(user, 0.4, 0.1)
    assert session.playback.frame == 3 and not session.playback.is_playing
    user.type("[")
    scrub(user, 0.5)
    assert [plot.canvas.playhead.x() for plot in panel.plots.plots] == [0.5] * 5
    user.type("]")
    assert "trimmed" in panel.replay.text()
    whole = session.inspector.recorded.recording
    for keys in ("A", "A"):
        user.type(keys)
    assert [e.name for e in session.project.library][1:] == ["=Stand, recorded, frames 3 to 15"]
    user.type("Ctrl+Z")
    assert len(session.project.library) == 1 and panel.accept_button.isEnabled()
    user.type("Ctrl+Shift+Z")
    answer("choose_export", tmp_path / "plots.csv")
    user.press("Export CSV…")
    lines = (tmp_path / "plots.csv").read_text("utf-8").splitlines()
    assert len(lines) == 14 and lines[1].startswith('"\'=Stand",3,')

    save_and_reopen(user, answer, tmp_path / "project")
    assert session.inspector.kept == (3, 16) and panel.accept_button.text() == "In the library"
    user.press("All")
    assert "can be replayed" in panel.replay.text()
    user.open_workspace("Library")
    session.shelf.select(session.project.library[1])
    user.press("Inspect")
    again = session.inspector.recorded.recording
    assert session.shelf.entry.origin == "recorded" and again.outcome.success
    np.testing.assert_array_equal(again.forces.torque, whole.forces.torque[3:16])
    np.testing.assert_array_equal(again.reference.root_pos, whole.reference.root_pos[3:16])


def test_a_long_simulation_gives_way_is_queued_behind_and_can_be_cancelled(user, standing):
    session = user.session
    stock(user, standing("Long", 3000), standing("Short", 4))
    user.type("S")
    user.wait_until(lambda: session.simulation.advance and user.window.viewport.stage.ghosts)
    session.shelf.select(session.project.library[1])
    user.type("S")
    assert "behind 1 other clip" in user.window.simulate.inspector.verdict.text()
    session.document.edit("Path", waypoints=((2.0, 2.0), (4.4, 2.0)))
    session.shelf.refine("Refine", ())
    user.wait_until(lambda: session.shelf.refined and session.planning.route)
    assert session.simulation.running.name == "Long"

    session.engine.cancel(session.simulation.job)  # as the job list does
    assert [take.name for take in wait_for_recordings(user)] == ["Short"]
    user.type("Ctrl+Z")
    assert session.simulation.running.name == "Long"
    user.type("Esc")
    user.wait_until(lambda: session.simulation.job is None)
    assert len(session.project.takes) == 1 and not user.window.notice.isVisible()


def test_a_recording_outlives_undo_and_is_asked_about(user, standing, monkeypatch):
    stock(user, standing("Stand", 4))
    user.type("S")
    takes = wait_for_recordings(user)
    user.type("Ctrl+Z")
    assert not user.session.project.library and user.session.project.takes == takes
    user.press("Discard")
    assert user.window.simulate.inspector.plots.empty.isVisible()
    user.type("Ctrl+Z")
    asked = []
    monkeypatch.setattr(dialogs, "ask_about_unsaved", lambda *words: asked.append(words[-1]))
    user.type("Ctrl+N")
    assert asked == ["1 new recording"] and user.session.project.takes == takes


def test_a_clip_that_cannot_be_simulated_says_why_and_the_queue_goes_on(user, standing):
    stock(user, standing("Pose", 1), standing("Stand", 4))
    for entry in user.session.project.library:
        user.session.shelf.select(entry)
        user.type("S")
    refused, done = wait_for_recordings(user)
    assert "single pose" in refused.request.problem and done.success
    assert "“Pose” was not simulated" in user.window.notice.label.text()


def test_a_failure_is_explained_and_accepted_only_trimmed_or_confirmed(user, answer, failure):
    session = user.session
    user.window.simulate.open(failure, "Rollout")
    panel = user.window.simulate.inspector
    assert not session.document.is_modified
    user.type("X")
    assert session.playback.frame == 30 and "The pelvis strayed." in panel.verdict.text()
    answer("confirm", False)
    panel.first_box.setValue(4)
    user.type("A")
    assert not session.project.library, "the failure is still in it"
    panel.last_box.setValue(20)
    user.type("Home")
    user.type("W")
    assert session.playback.frame == 20 and "50.0 cm" in panel.verdict.text()
    user.type("A")
    answer("confirm", True)
    user.press("All")
    user.type("A")
    names = [entry.name for entry in session.project.library]
    assert names == ["Rollout, frames 4 to 20", "Rollout, failed"]


def test_the_inspector_tells_of_straying_and_of_saturation_in_the_kept_frames(user, failure):
    failure.forces.torque[:10, 1] = failure.torque_limits[1]
    user.window.simulate.open(replace(failure, outcome=Outcome(True, 0.0, 0.26)))
    panel = user.window.simulate.inspector
    assert "Completed, but does not pass: strays 26 cm" in panel.verdict.text()
    assert "32% of frames, most often torso y" in panel.saturation.toolTip()
    panel.first_box.setValue(10)
    assert "No motor" in panel.saturation.toolTip()


def test_a_frame_that_is_being_typed_outlasts_a_refresh(user, failure):
    user.window.simulate.open(failure)
    box = user.window.simulate.inspector.first_box
    box.selectAll()
    QTest.keyClicks(box, "12")
    user.session.inspector.changed.emit()
    QTest.keyClick(box, Qt.Key.Key_Return)
    assert user.session.inspector.kept == (12, 31)


def test_each_layer_is_drawn_until_it_is_switched_off(user, failure):
    user.window.simulate.open(failure)
    user.look()
    user.session.playback.seek(0.4)
    user.window.viewport.set_frugal(True)  # so that every frame is drawn the same way
    assert user.sees(palette.FORCE) > 20 and user.sees(palette.CENTRE) > 20
    boxes = user.window.simulate.panel.layers.values()
    for box in boxes:
        before = user.look()
        user.press(box.text())
        assert (abs(user.look() - before).max(-1) > 20).sum() > 8, box.text()
    assert user.sees(palette.FORCE) == 0
    for box in boxes:
        box.setChecked(True)


def test_plots_show_one_body_against_its_limits_and_zoom_together(user, failure, character):
    user.window.simulate.open(failure)
    panel = user.window.simulate.inspector
    plots = panel.plots.plots
    for body in range(character.num_bodies):
        panel.body_box.setCurrentIndex(body + 1)
        assert bool(plots[1].chart) == (body - 1 in character.dof_joints)
    scrub(user, 0.2)
    assert plots[1].chart.limits == (-90, 90)
    assert plots[2].readout.parts == [(palette.SIDES["left"], "left foot 600 N")]
    at = QPointF(plots[0].canvas.rect().center())
    still = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 240), *still, False)
    QApplication.sendEvent(plots[0].canvas.viewport(), wheel)
    user.session.playback.seek(1.0)
    assert plots[4].canvas.viewRange()[0] == pytest.approx([0.36, 1.0])
    panel.body_box.setCurrentIndex(0)


def test_parcs_recording_opens_with_what_it_has(user, answer, data):
    file = data / "parc" / "clips" / "dec2024_teaser_717_1_opt_dm.pkl"
    answer("choose_file", file)
    for opening in (lambda: user.type("Ctrl+R"), lambda: user.window.open_path(file)):
        user.open_workspace("Terrain")
        opening()
        panel = user.window.simulate.inspector
        assert panel.isVisible() and "PARC made this" in panel.replay.text()
        assert [bool(plot.chart) for plot in panel.plots.plots] == [False] * 3 + [True] * 2
    user.type("W")
    assert "jerks" in panel.verdict.text()
    for keys in ("]", "A"):
        user.type(keys)
    assert "PARC made this" in panel.replay.text()
    assert user.session.shelf.entry.origin == user.session.shelf.clip.origin.kind == "recorded"


def test_a_damaged_recording_is_named_and_changes_nothing(user, answer, failure, tmp_path):
    clip = to_clip(failure)
    clip.extras[KEY]["forces"]["torque"] = np.zeros(3)
    save_clip(clip, tmp_path / "damaged.npz")
    (tmp_path / "text.npz").write_text("not a clip")
    for name in ("damaged.npz", "text.npz"):
        answer("choose_file", tmp_path / name)
        user.type("Ctrl+R")
        assert name in user.window.notice.label.text() and not user.session.takes.all


def test_a_project_from_before_simulation_still_opens(tmp_path):
    document, file = Document(Project(generation_seed=4)), tmp_path / "project.json"
    document.save(tmp_path)
    added = "policy", "simulation", "simulation_seed", "takes"
    old = {key: value for key, value in json.loads(file.read_text()).items() if key not in added}
    file.write_text(json.dumps(old | {"format_version": 1}))
    document.open(tmp_path)
    assert document.project.generation_seed == 4 and document.project.takes == ()
    document.close()


def test_the_queue_outlives_a_reopening_and_the_engines_death(user, answer, standing, tmp_path):
    session = user.session
    stock(user, standing("Stand", 4))
    user.wait_until(lambda: not session.engine.jobs)
    session.engine.stop()
    user.type("S")
    save_and_reopen(user, answer, tmp_path / "project")
    assert session.project.takes[0].source is session.project.library[0].source
    session.engine.start()
    assert session.simulation.job
    next(c for c in multiprocessing.active_children() if c.pid == session.engine.pid).kill()
    (take,) = wait_for_recordings(user)
    assert "stopped while simulating Stand" in user.window.notice.label.text()
    assert take.success and session.document.is_modified
    user.type("Ctrl+S")
    assert recording_of(load_clip(take.source.place)).controls
