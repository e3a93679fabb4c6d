"""The real window, engine and weights."""

import multiprocessing

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from parc_lib.render import palette
from parc_lib.synthesis.ranking import RankingWeights
from parc_lib.synthesis.settings import GenerationSettings

SHORT_PATH = ((2.0, 2.0), (4.4, 2.0))
LONG_PATH = ((0.8, 0.8), (11.6, 0.8), (11.6, 11.6), (0.8, 11.6))


def start_generating(user, waypoints=SHORT_PATH, candidates=4):
    settings = GenerationSettings(candidates=candidates)
    user.session.document.edit("Set up", waypoints=waypoints, generation=settings)
    user.open_workspace("Generate")
    user.type("G")


def generate(user):
    start_generating(user)
    user.wait_until(lambda: not user.session.generation.is_running)
    return user.session.generation.batch


def click_row(user, line):
    view = user.window.generate.candidates.table.view
    centre = view.visualRect(view.model().index(line, 1)).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=centre)


def test_paint_plan_generate_accept_save_and_reopen(user, answer, tmp_path):
    session, window = user.session, user.window
    user.open_workspace("Path")
    flat = user.look()
    user.open_workspace("Terrain")
    user.drag((14, 12), (14, 16), (14, 20))
    assert session.project.terrain.heights[13:16, 11:22] == pytest.approx(0.3)
    user.open_workspace("Path")
    at = user.pixel_of((14, 16))
    assert abs(user.look() - flat)[at.y(), at.x()].max() > 10

    assert user.sees(palette.PATH) == 0
    user.click((9, 16))
    user.click((20, 16))
    route = user.wait_for_route()
    np.testing.assert_allclose(route.nodes[[0, -1], :2], [[3.6, 6.4], [8.0, 6.4]], atol=1e-5)
    assert min(user.sees(colour) for colour in (palette.PATH, palette.START, palette.GOAL)) > 20

    user.open_workspace("Generate")
    window.generate.panel.form.editors["candidates"].setValue(6)
    crowds = set()
    session.playback.changed.connect(watch := lambda: crowds.add(len(window.viewport.stage.crowd)))
    QTest.mouseClick(window.generate.panel.start_button, Qt.MouseButton.LeftButton)
    user.wait_until(lambda: session.generation.batch)
    session.playback.changed.disconnect(watch)
    assert 6 in crowds, "the candidates played while they were being made"
    assert len(window.generate.candidates.table.rows) == 6
    assert min(user.sees(palette.SIDES[side]) for side in ("left", "right")) > 30

    batch = session.generation.batch
    best = batch.generated.candidates[batch.selected].clip
    user.press("Accept")
    user.wait_until(lambda: session.refinery.job is None)  # whose result would be a new change
    painted = session.project.terrain.heights
    assert window.windowTitle() == "Untitled* – PARC Studio"
    answer("choose_new_project", tmp_path / "my course")
    user.type("Ctrl+S")
    assert window.windowTitle() == "my course – PARC Studio"

    user.type("Ctrl+N")
    assert not session.project.library and not session.project.terrain.heights.any()
    answer("choose_project", tmp_path / "my course")
    user.type("Ctrl+O")
    np.testing.assert_array_equal(session.project.terrain.heights, painted)
    np.testing.assert_array_equal(user.wait_for_route().nodes, route.nodes)
    user.open_workspace("Library")
    np.testing.assert_array_equal(session.shelf.raw.joint_rot, best.joint_rot)
    user.type("Home")
    first = user.look()
    assert user.sees(palette.SIDES["right"]) > 30
    session.playback.seek(1.0)
    assert (abs(user.look() - first).max(-1) > 20).sum() > 1000


def test_a_killed_engine_is_reported_and_restarted_and_nothing_is_lost(user):
    session, generation = user.session, user.session.generation
    batch = generate(user)
    user.press("Accept")
    start_generating(user, LONG_PATH, candidates=64)
    user.wait_until(lambda: generation.preview)
    project, steps, old_pid = (
        session.project,
        session.document.undo_stack.count(),
        session.engine.pid,
    )

    (engine,) = (child for child in multiprocessing.active_children() if child.pid == old_pid)
    engine.kill()
    user.wait_until(user.window.notice.isVisible)
    assert "engine stopped while generating" in user.window.notice.label.text()
    assert session.engine.pid not in (None, old_pid)
    assert not generation.is_running and generation.batch is batch
    assert session.project is project and session.document.undo_stack.count() == steps

    again = generate(user)
    assert again is not batch
    np.testing.assert_array_equal(again.generated.poses.body_pos, batch.generated.poses.body_pos)


def test_planning_goes_on_during_a_generation_which_can_be_cancelled(user):
    generation = user.session.generation
    start_generating(user, LONG_PATH, candidates=64)
    user.wait_until(lambda: generation.preview)
    assert generation.job.command.id in user.window.status.chips
    user.session.document.edit("Shorten", waypoints=SHORT_PATH)
    assert user.wait_for_route().length < 4 and generation.is_running
    user.press("Cancel")
    user.wait_until(lambda: not generation.is_running)
    assert generation.batch is None
    assert not user.window.notice.isVisible() and not user.window.status.chips


def test_a_result_for_an_older_terrain_is_kept_and_marked_until_undo(user):
    session = user.session
    terrain, previews = session.project.terrain, []

    def lift_at_the_first_preview():  # polling could miss it: the result may come in the same turn
        previews.append(session.generation.preview)
        session.document.edit("Lift", terrain=terrain.with_heights(terrain.heights + 1))
        previews.append(session.generation.preview)

    session.generation.began.connect(
        lift_at_the_first_preview, Qt.ConnectionType.SingleShotConnection
    )
    start_generating(user)
    user.wait_until(lambda: session.generation.batch)
    assert previews[0] is not None and previews[1] is None
    panel = user.window.generate.candidates
    assert panel.stale_note.isVisible() and len(panel.table.rows) == 4
    assert user.window.viewport.stage.terrain is terrain
    user.type("Ctrl+Z")
    assert not panel.stale_note.isVisible()


def test_candidates_can_be_re_ranked_compared_rejected_and_accepted_once(user):
    batch, table = generate(user), user.window.generate.candidates.table
    weights = user.window.generate.panel.weights
    for key in RankingWeights.model_fields.keys() - {"jerk", "depth_limit"}:
        weights.editors[key].setValue(0)
    sound = [row.scores for row in table.rows if not row.judged.faults]
    order = [(not one.is_clean(), one.jerk) for one in sound]  # what needs no refining is first
    assert order == sorted(order)
    assert all(row.cost == row.parts["jerk"] for row in table.rows)
    table.view.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    assert [row.rank for row in table.rows] == [4, 3, 2, 1]
    table.view.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)

    first, second, third, _ = (row.index for row in table.rows)
    click_row(user, 0)
    user.press("Ghost")
    click_row(user, 1)
    user.look()
    stage = user.window.viewport.stage
    assert (stage.lead, list(stage.ghosts)) == (second, [first])

    user.press("Reject")
    assert second not in [row.index for row in table.rows] and batch.selected == third
    user.type("Ctrl+Z")
    assert len(table.rows) == 4 and batch.selected == second
    user.type("A")
    user.type("A")
    assert len(user.session.project.library) == 1
    user.type("Ctrl+Z")
    assert not user.session.project.library
