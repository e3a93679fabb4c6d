"""The Train workspace, in the real window, with the real engine and real runs."""

import json
import shutil
import time
from dataclasses import replace

import pytest
import yaml
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from parc_lib.formats.files import load_clip
from parc_lib.storage.run_status import is_alive
from studio.app import open_window
from studio.document.entry import LibraryEntry
from studio.runs.kinds import GENERATOR, TRACKER
from studio.session import training
from studio.session.playback import Playback
from studio.widgets import dialogs
from tests.cases import COURSES

LEFT, CTRL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


@pytest.fixture(autouse=True)
def tidy(monkeypatch, tmp_path):
    monkeypatch.setattr(dialogs, "_message", lambda _parent, text, *_: pytest.fail(text))
    monkeypatch.setattr(training, "NICENESS", 0)  # or a busy machine would starve the run
    monkeypatch.setattr(Playback, "restart", lambda *_: None)  # drawing would take most time
    yield
    for folder in tmp_path.glob("*/runs/*/"):
        while is_alive(folder):
            (folder / "stop").touch()
            time.sleep(0.1)


def enter(box, text):
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)


def pick(box, text):
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def click_cell(table, line, column=0, keys=Qt.KeyboardModifier.NoModifier):
    place = table.view.visualRect(table.view.model().index(line, column)).center()
    QTest.mouseClick(table.view.viewport(), LEFT, keys, place)


def plot_of(user, key):
    curves = user.window.train.monitor.curves
    return next((p for p in curves.plots if p.isVisible() and p.figure.key == key), None)


def drawn(user, key):
    """Where the first curve's points are, across."""
    return plot.traces[0].smooth.getData()[0].tolist() if (plot := plot_of(user, key)) else []


def wait_for_state(user, state):
    monitor = user.window.train.monitor
    user.wait_until(lambda: monitor.state.text() in (state, "Failed"))
    assert monitor.state.text() == state, monitor.reason.text()


def made_up_run(folder, kind, rows, **settings):
    folder.mkdir(parents=True)
    (folder / "config.yaml").write_text(kind.settings(**settings).as_yaml())
    (folder / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def open_run(user, answer, folder):
    user.open_workspace("Train")
    answer("choose_run", folder)
    user.press("Open…")
    monitor = user.window.train.monitor
    monitor.show_page("Curves")
    user.wait_until(lambda: monitor.curves.is_drawn)
    return monitor


def test_a_run_grows_outlives_its_window_stops_and_resumes(user, qtbot, answer, tmp_path):
    first = type(user)(open_window(), qtbot)
    clip = load_clip(COURSES / "platform.npz")
    library = [
        replace(LibraryEntry.of(clip, name), motion_class=motion_class, weight=weight)
        for name, motion_class, weight in (("a/<b>", "up", 3), ("c", "on", 1), ("d", "on", 0))
    ]
    first.session.document.edit("Set up", library=tuple(library))
    first.open_workspace("Train")
    form = first.window.train.panel.new_run
    pick(form.kind_box, "Tracker")
    QTest.keyClicks(form.name_box, "First try")
    first.press("All settings…")
    for key, text in {"num_envs": "16", "samples_per_trial": "1,024", "threads": "1"}.items():
        enter(form.all_settings.form.editors[key], text)
    first.press("Done")
    form.form.editors["max_samples"].selectAll()
    QTest.keyClicks(form.form.editors["max_samples"], "1e9")  # typed, but never entered
    answer("choose_new_project", tmp_path / "project")
    first.press("Start")
    first.wait_until(lambda: drawn(first, "error") or first.window.notice.isVisible())
    early = drawn(first, "error")
    first.wait_until(lambda: len(drawn(first, "error")) > len(early))
    folder = tmp_path / "project" / "runs" / "First try"
    assert yaml.safe_load((folder / "config.yaml").read_text())["max_samples"] == 10**9
    assert yaml.safe_load((folder / "dataset" / "dataset.yaml").read_text())["motions"] == [
        {"file": "up/a b.npz", "weight": 0.75},
        {"file": "on/c.npz", "weight": 0.25},
    ]

    assert first.window.close() and first.session.engine.pid is None
    first.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    size = (folder / "metrics.jsonl").stat().st_size
    user.wait_until(lambda: (folder / "metrics.jsonl").stat().st_size > size)
    user.window.open_path(tmp_path / "project")
    user.open_workspace("Train")
    monitor = user.window.train.monitor
    wait_for_state(user, "Running")
    user.wait_until(lambda: len(drawn(user, "error")) > len(early) + 1)
    assert monitor.name.text() == "First try" and drawn(user, "error")[: len(early)] == early

    user.press("Pause")
    user.wait_until(lambda: "Paused" in (folder / "run.log").read_text())
    user.press("Resume")
    wait_for_state(user, "Running")
    user.press("Stop")
    wait_for_state(user, "Stopped")
    user.wait_until(lambda: monitor.curves.is_drawn)
    stopped = drawn(user, "error")
    assert not is_alive(folder) and not monitor.stop_button.isEnabled()

    # Its config still names its old place, as that of a run copied from another machine does.
    folder = folder.rename(folder.with_name("Moved"))
    user.wait_until(lambda: monitor.name.text() == "Moved")
    user.press("Resume")
    user.wait_until(lambda: len(drawn(user, "error")) > len(stopped))
    resumed = drawn(user, "error")
    assert resumed[: len(stopped)] == stopped and resumed == sorted(set(resumed))
    user.press("Stop")
    wait_for_state(user, "Stopped")

    user.press("Use as the policy")
    user.wait_until(lambda: user.session.project.policy)
    assert user.session.project.policy == str(folder / "best.ckpt")
    assert monitor.use_button.text() == "In use as the policy"
    monitor.show_page("Clips")
    assert [(one.name, one.motion_class) for one in monitor.clips.table.rows] == [
        ("a b", "up"),
        ("c", "on"),
    ]
    click_cell(monitor.clips.table, 1)
    user.wait_until(lambda: user.window.workspace is user.window.simulate)
    inspector = user.session.inspector
    assert inspector.take.name == "c, by Moved"
    assert inspector.recorded.recording.outcome.tracker == "policy"
    assert user.window.simulate.panel.policy_box.currentText() == "Moved: best"


def test_runs_from_elsewhere_are_overlaid_zoomed_and_followed(user, answer, tmp_path):
    def rows(slope):
        steps = range(1, 101)
        return ({"samples": 10 * k, "seconds": 2 * k, "error": slope * k} for k in steps)

    slow = made_up_run(tmp_path / "b slow", TRACKER, rows(0.001))
    open_run(user, answer, slow)
    monitor = open_run(user, answer, made_up_run(tmp_path / "a fast", TRACKER, rows(0.002)))
    curves = monitor.curves
    click_cell(user.window.train.panel.table, 1, keys=CTRL)
    user.wait_until(lambda: curves.is_drawn)
    plot = plot_of(user, "error")
    assert [text for _, text in plot.readout.parts] == ["20 cm", "10 cm"]
    assert monitor.name.text() == "a fast"

    curves.across_box.setCurrentText("Over time")
    user.wait_until(lambda: curves.is_drawn)
    assert drawn(user, "error") == list(range(2, 202, 2))
    view, canvas = plot.canvas.getViewBox(), plot.canvas.viewport()
    start, end = (QPoint(int(view.mapViewToScene(QPoint(x, 0)).x()), 30) for x in (50, 100))
    QTest.mousePress(canvas, LEFT, pos=start)
    QTest.mouseRelease(canvas, LEFT, pos=end)
    user.wait_until(lambda: curves.is_drawn)
    assert view.viewRange()[0] == pytest.approx([50, 100], abs=2)
    plot.canvas.pointed.emit(80.0)
    assert [text for _, text in plot.readout.parts] == ["8 cm", "4 cm"]
    plot.canvas.pointed.emit(None)
    curves.across_box.setCurrentText("Over samples")

    with (slow / "metrics.jsonl").open("a") as log:
        log.write('{"samples": 1010, "error": 0.5}\n{"samples": 1020, "error": 0.7')
        log.flush()
        user.wait_until(lambda: plot.readout.parts[1][1] == "50 cm")
        log.write("5}\n")
    user.wait_until(lambda: plot.readout.parts[1][1] == "75 cm")
    assert "202 rows." in curves.note.text()
    user.press("Remove")
    user.wait_until(lambda: monitor.name.text() == "b slow")
    assert (tmp_path / "a fast" / "metrics.jsonl").exists()


def test_a_run_that_fails_shows_why(user, answer, tmp_path):
    folder = made_up_run(tmp_path / "run", TRACKER, [], dataset_file=[tmp_path / "gone"])
    monitor = open_run(user, answer, folder)
    assert "without a message" in monitor.reason.text()
    user.press("Resume")
    user.wait_until(lambda: "gone does not exist" in monitor.reason.text())
    assert monitor.state.text() == "Failed" and monitor.reason.isVisible()


def test_bad_choices_are_refused_and_leave_nothing_behind(user, answer, tmp_path):
    open_run(user, answer, tmp_path)
    notice, form = user.window.notice.label, user.window.train.panel.new_run
    assert "is not a training run" in notice.text()
    pick(form.kind_box, "Tracker")
    enter(form.form.editors["max_samples"], "-5")
    assert form.note.text().startswith("max_samples: input should be greater")
    assert form.form.editors["max_samples"].text() == "200,000"
    answer("choose_new_project", tmp_path / "project")
    user.press("Start")
    assert "No clip in the library" in notice.text()
    (tmp_path / "empty").mkdir()
    answer("choose_folder", tmp_path / "empty")
    pick(form.dataset_box, "Folder of clips…")
    user.press("Start")
    user.wait_until(lambda: "holds no" in notice.text())
    assert list((tmp_path / "project" / "runs").iterdir()) == []
    pick(form.dataset_box, "Library")


def test_removing_the_projects_own_run_keeps_it_in_the_trash(user, answer, tmp_path):
    user.session.document.save(project := tmp_path / "project")
    open_run(user, answer, made_up_run(project / "runs" / "old", TRACKER, [{"samples": 1}]))
    answer("confirm", True)
    user.press("Remove")
    user.wait_until(lambda: not user.window.train.panel.table.rows)
    assert (project / "trash" / "old" / "metrics.jsonl").read_text() == '{"samples": 1}\n'


def test_a_generators_checkpoints_are_previewed_and_one_is_put_to_use(user, answer, tmp_path):
    row = {"step": 2, "total_steps": 2, "samples": 8, "loss": 3.0, "terms": {"root_pos": 1.0}}
    folder = made_up_run(tmp_path / "run", GENERATOR, [row])
    (folder / "checkpoints").mkdir()
    shutil.copy(GENERATOR.shipped, folder / "checkpoints" / "model_10.ckpt")
    (folder / "checkpoints" / "model_9.ckpt").write_text("damaged")
    monitor = open_run(user, answer, folder)
    previews, page = user.window.train.training.previews, monitor.previews
    assert monitor.state.text() == "Finished" and monitor.curves.page_box.findText("Loss terms") > 0
    monitor.show_page("Previews")
    user.wait_until(lambda: previews.of(page.table.rows[1], previews.course))
    cells = [page.table.view.model().index(*at).data() for at in ((0, 0), (0, 1), (1, 1))]
    assert cells[0] == "Epoch 10" and cells[1].startswith("4 reach") and cells[2] == "Failed"
    click_cell(page.table, 0, 3)
    user.wait_until(lambda: user.window.viewport.stage.terrain is previews.courses[2].terrain)
    assert len(user.window.viewport.stage.poses.body_pos) == 4

    user.press("Use as the generator")
    user.wait_until(lambda: user.session.project.generator.endswith("model_10.ckpt"))
    pick(monitor.checkpoint_box, "Epoch 9")
    user.press("Use as the generator")
    user.wait_until(lambda: "The generator is unchanged" in user.window.notice.label.text())
    assert user.session.project.generator.endswith("model_10.ckpt")
