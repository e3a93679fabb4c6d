"""The loop and PARC's own tracker, in the Train workspace of the real window."""

import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from parc_lib.formats.files import load_clip, load_terrain, save_clip
from parc_lib.pipeline.loop.layout import IterationFolder
from parc_lib.pipeline.loop.settings import LoopSettings
from parc_lib.terrain.generators import BoxesSettings, make_boxes
from studio.document.entry import LibraryEntry
from studio.runs import launch
from studio.runs.kinds import GENERATOR, LOOP, TRACKER
from tests.cases import COURSES
from tests.isaac.stand_in import COLUMNS, make_checkout, padded
from tests.studio.test_training import (
    click_cell,
    drawn,
    enter,
    made_up_run,
    open_run,
    pick,
    tidy,  # noqa: F401
    wait_for_state,
)

LEDGE = COURSES / "ledge.npz"


def cells(table, *columns):
    model = table.view.model()
    return [[model.index(line, k).data() for k in columns] for line in range(model.rowCount())]


def open_cell(table, line):
    click_cell(table, line)
    QTest.keyClick(table.view, Qt.Key.Key_Return)


def finish(iteration, stage, note="", **result):
    iteration.write_entry(stage, {"done": True, "share": 1.0, "note": note, "result": result})


@pytest.fixture
def reviewing(tmp_path):
    """The first iteration of a loop that has come as far as its review of three clips."""
    folder = made_up_run(tmp_path / "Boxes", LOOP, [], dataset=[LEDGE], iterations=1, review=True)
    start, first = IterationFolder(folder, 0), IterationFolder(folder, 1)
    finish(start, "evaluate", fwd=1.5, tpl=30.0, success=0.25)
    for stage, kind in (("train_gen", GENERATOR), ("train_tracker", TRACKER)):
        made_up_run(first.of(stage), kind, [{"samples": 5, "loss": 2}, {"samples": 9, "loss": 1}])
        shutil.copy(kind.shipped, model := first.of(stage) / "best.ckpt")
        finish(first, stage, model=str(model.relative_to(folder)))
    finish(first, "kin_gen", "4 clips, on 2 of 3 terrains")
    finish(first, "record", "3 of 4 clips")
    first.write_entry("review", {"share": 0.0})
    for name in "abc":
        save_clip(load_clip(LEDGE), first.of("review") / "waiting" / f"{name}_dm.pkl")
    return first


def test_one_button_starts_the_loop_on_the_library_and_the_terrain(user, answer, tmp_path):
    terrain = make_boxes((20, 20), 0.4, BoxesSettings(), np.random.default_rng(0))
    library = (LibraryEntry.of(load_clip(LEDGE), "ledge"),)
    user.session.document.edit("Set up", library=library, terrain=terrain)
    user.open_workspace("Train")
    pick(user.window.train.panel.new_run.kind_box, "Loop")
    answer("choose_new_project", tmp_path / "project")
    user.press("Start")
    monitor = user.window.train.monitor
    user.wait_until(lambda: monitor.name.text() == "Loop quick" or user.window.notice.isVisible())
    assert not user.window.notice.isVisible(), user.window.notice.label.text()
    user.press("Stop")
    wait_for_state(user, "Stopped")
    folder = tmp_path / "project" / "runs" / "Loop quick"
    settings = LoopSettings.load(folder / "config.yaml")
    assert settings.dataset == (folder / "dataset" / "dataset.yaml",)
    assert settings.terrains == (folder / "terrains" / "project.npz",)
    assert np.array_equal(load_terrain(settings.terrains[0]).heights, terrain.heights)
    assert [state for (state,) in cells(monitor.stages.table, 2)] == ["Pending"] * 7


def test_a_loop_that_was_moved_resumes_on_its_own_copies(tmp_path, monkeypatch):
    old = [f"C:\\was\\here\\{name}" for name in ("dataset\\dataset.yaml", "terrains\\a.npz")]
    folder = made_up_run(tmp_path / "run", LOOP, [], dataset=[old[0]], terrains=[old[1], LEDGE])
    own = folder / "dataset" / "dataset.yaml", folder / "terrains" / "a.npz"
    for file in own:
        file.parent.mkdir()
        file.touch()
    monkeypatch.setattr(launch, "_spawn", lambda *_: None)
    launch.resume_run(folder, 0)
    settings = LoopSettings.load(folder / "config.yaml")
    assert (*settings.dataset, *settings.terrains) == (*own, LEDGE)


def test_clips_are_reviewed_compared_and_taken_into_the_project(
    user, answer, reviewing, monkeypatch
):
    user.open_workspace("Train")
    answer("choose_run", reviewing.loop)
    user.press("Open…")
    monitor, review = user.window.train.monitor, reviewing.of("review")
    assert monitor.page == "New clips" and not monitor.scroller.horizontalScrollBar().maximum()
    assert monitor.progress.text() == "3 clips to review"
    user.wait_until(lambda: user.window.viewport.stage.poses is not None)
    assert user.window.train.view().caption == "a_dm"
    user.type("X")
    assert user.window.train.view().caption == "b_dm"
    user.press("Inspect")
    assert user.window.workspace is user.window.simulate
    assert user.session.inspector.take.name == "b_dm"
    user.open_workspace("Train")
    user.press("Accept")
    user.press("Accept the rest")
    assert sorted(str(one.relative_to(review)) for one in review.glob("*/*")) == [
        "accepted/b_dm.pkl",
        "accepted/c_dm.pkl",
        "rejected/a_dm.pkl",
    ]

    for stage in ("review", "add"):
        finish(reviewing, stage)
    finish(reviewing, "evaluate", fwd=0.5, tpl=40.0, success=0.5)
    user.wait_until(lambda: monitor.state.text() == "Finished")
    monitor.show_page("Table")
    assert cells(monitor.comparison.table, 0, 1, 2, 3, 5) == [
        ["Start", "1.500", "30.0", "–", "25%"],
        ["1", "0.500", "40.0", "–", "50%"],
    ]
    assert cells(monitor.comparison.paper, 0, 1, 5)[3] == ["4", "0.596", "68%"]
    user.press("Add 2 clips to the library")
    user.wait_until(lambda: user.session.project.library)
    library = [(one.name, one.motion_class) for one in user.session.project.library]
    assert library == [("b_dm", "Boxes 1"), ("c_dm", "Boxes 1")]
    assert not monitor.loop_harvest.bring_button.isEnabled()
    user.press("Use its models")
    user.wait_until(lambda: monitor.loop_harvest.use_button.text() == "Models in use")
    assert user.session.project.generator == str(reviewing.of("train_gen") / "best.ckpt")
    assert user.session.project.policy == str(reviewing.of("train_tracker") / "best.ckpt")

    monitor.show_page("Stages")
    assert cells(monitor.stages.table, 1, 2, 3)[2] == [
        "Generate and refine",
        "Done",
        "4 clips, on 2 of 3 terrains",
    ]
    runs = user.window.train.panel.table
    user.wait_until(lambda: len(runs.rows) == 3)
    assert cells(runs, 0, 1) == [
        [name, "Finished"] for name in ("Boxes", "  Generator 1", "  Tracker 1")
    ]
    open_cell(monitor.stages.table, 3)
    user.wait_until(lambda: drawn(user, "loss") == [5, 9])
    assert monitor.name.text() == "Boxes: Tracker 1"
    assert not monitor.scroller.horizontalScrollBar().maximum()
    monkeypatch.setattr(user.window.train.training, "resume", (resumed := []).append)
    user.press("One more")
    assert LoopSettings.load(resumed[0].folder / "config.yaml").iterations == 2


def test_a_loop_whose_files_are_damaged_says_so(user, answer, reviewing):
    (reviewing.path / "stages.json").write_text(json.dumps({"record": {"share": "half"}}))
    user.open_workspace("Train")
    answer("choose_run", reviewing.loop)
    user.press("Open…")
    assert user.window.train.monitor.reason.text().startswith("Its folder cannot be read.")


def test_a_log_of_parcs_is_plotted_as_it_grows(user, answer, tmp_path):
    with (tmp_path / "log.txt").open("w", newline="") as log:
        log.write(padded(COLUMNS) + padded([0, 0.1, 100, 1, 2]) + "100".ljust(25) + "0.2".ljust(25))
        log.write("20")
        log.flush()
        monitor = open_run(user, answer, tmp_path)
        assert drawn(user, "return") == [100] and monitor.state.text() == "Watched"
        log.write(padded(["0", 3, 4]))
    user.wait_until(lambda: drawn(user, "return") == [100, 200])
    assert not (monitor.stop_button.isEnabled() or monitor.resume_button.isEnabled())


@pytest.mark.skipif(sys.platform != "linux", reason="Isaac Gym needs Linux")
def test_parcs_tracker_is_launched_on_the_library_and_its_recordings_come_back(
    user, answer, tmp_path
):
    entry = LibraryEntry.of(load_clip(LEDGE), "first")
    second = replace(entry, id="2", name="second", motion_class="wall")
    user.session.document.edit("Set up", library=(entry, second))
    user.open_workspace("Train")
    form, monitor = user.window.train.panel.new_run, user.window.train.monitor
    pick(form.kind_box, "Isaac Gym")
    enter(form.form.editors["max_samples"], "1e9")
    answer("choose_new_project", tmp_path / "project")
    user.press("Start")
    user.wait_until(lambda: "name the interpreter" in user.window.notice.label.text())
    answer("choose_any_file", type(tmp_path)(sys.executable))
    answer("choose_folder", make_checkout(tmp_path / "PARC"))
    pick(form.inputs.boxes["python"], "Interpreter…")
    pick(form.inputs.boxes["checkout"], "Folder…")
    assert user.session.profile.recall("isaac/checkout", "") == str(tmp_path / "PARC")
    user.press("Start")
    wait_for_state(user, "Running")
    user.wait_until(lambda: drawn(user, "return")[:2] == [8192, 6 * 8192])
    user.press("Record now")
    wait_for_state(user, "Stopped")
    user.press("Add 1 clip to the library")
    user.wait_until(lambda: len(user.session.project.library) == 3)
    new = user.session.project.library[-1]
    assert (new.name, new.motion_class, new.origin) == ("second_dm", "wall", "recorded")
    assert monitor.resume_button.isEnabled()
