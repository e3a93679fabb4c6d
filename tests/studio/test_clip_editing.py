from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from parc_lib.formats.files import load_clip
from parc_lib.motion.clip import Origin
from parc_lib.render.flaw_marks import SUNK
from parc_lib.terrain.reshape import pad
from studio.document.entry import LibraryEntry
from studio.document.project import Project
from tests.cases import COURSES

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
NO_KEYS, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier
LEFT_FOOT_LANE, OTHER_LANE = 2, 4


def course_clip(name):
    return load_clip(COURSES / f"{name}.npz")


def begin(user, *clips):
    """In the Edit page, with the first clip's terrain as the project's too."""
    library = tuple(LibraryEntry.of(clip, f"Clip {n}") for n, clip in enumerate(clips))
    terrain = clips[0].terrain or Project().terrain
    user.session.document.start(Project(terrain, library=library))
    user.open_workspace("Library")
    user.type("E")
    user.type("Home")
    return user.session.shelf


def sweep(user, lane, first, last, button=LEFT, keys=NO_KEYS):
    lanes = user.window.timeline.lanes
    scene = (lanes.getViewBox().mapViewToScene(QPointF(f / 30, lane)) for f in (first, last))
    start, end = (lanes.viewport().mapTo(user.window, lanes.mapFromScene(at)) for at in scene)
    QTest.mousePress(user.window.windowHandle(), button, keys, start)
    QTest.mouseMove(user.window.windowHandle(), end)
    QTest.mouseRelease(user.window.windowHandle(), button, keys, end)


def finish(user):
    user.wait_until(lambda: user.session.editor.job is None)


def test_frames_are_chosen_in_the_timeline_then_trimmed_cut_and_brought_back(user, clip):
    shelf = begin(user, clip)
    sweep(user, 0, 25, 4, keys=SHIFT)
    user.press("Trim")
    assert (shelf.clip.root_pos == clip.root_pos[4:26]).all() and shelf.entry.seconds == 21 / 30
    for keys in ("Home", "Right", "Right", "[", "Right", "Right", "]", "X"):
        user.type(keys)
    finish(user)
    assert (
        shelf.clip.num_frames == 22 - 3
        and "trim, cut" in user.window.library.panel.details.about.text()
    )
    user.type("Ctrl+Z")
    user.type("Ctrl+Z")
    assert shelf.clip is clip and not user.session.document.is_modified


def test_contacts_are_painted_erased_and_relabelled(user, clip, character):
    shelf, foot = begin(user, clip), character.body("left_foot")
    user.type("B")
    sweep(user, LEFT_FOOT_LANE, 20, 24)
    sweep(user, LEFT_FOOT_LANE, 12, 2, RIGHT)
    assert np.flatnonzero(shelf.clip.contacts[:, foot]).tolist() == [0, 1, 13, 14, *range(20, 25)]
    sweep(user, OTHER_LANE, 6, 6)
    assert "shin" in character.body_names[np.flatnonzero(shelf.clip.contacts[6]).item()]
    user.press("Relabel")
    finish(user)
    assert np.flatnonzero(shelf.clip.contacts.all(0)).tolist() == sorted(character.feet)
    assert user.session.document.undo_stack.count() == 4


def test_terrain_is_fitted_and_then_corrected_by_hand(user):
    shelf = begin(user, replace(course_clip("platform"), terrain=None, path=None))
    user.press("Fit terrain")
    finish(user)
    fitted, own = shelf.clip.terrain, user.session.project.terrain
    assert np.ptp(fitted.heights) > 0.3
    user.look()
    user.type("W")
    xy = shelf.clip.root_pos[0, :2]
    pixel = user.window.viewport.camera.project([*xy, fitted.height_at(xy)])
    QTest.mouseClick(user.canvas, LEFT, pos=QPoint(*pixel.round().astype(int).tolist()))
    dug = fitted.heights - shelf.clip.terrain.heights
    assert dug[*fitted.cell_at(xy)] == pytest.approx(0.1, abs=1e-3) and (dug > 0).sum() == 9
    assert user.session.project.terrain is own


def test_a_clip_is_dragged_over_its_terrain(user, clip):
    shelf = begin(user, clip)
    user.look()
    user.type("G")
    user.drag((2, 2), (3, 2), (4, 3))
    assert shelf.clip.root_pos[0] - clip.root_pos[0] == pytest.approx([0.8, 0.4, 0], abs=0.06)
    assert user.session.document.undo_stack.count() == 1


def test_flaws_show_in_the_viewport_and_the_timeline(user, clip):
    root = clip.root_pos.copy()
    root[20:25, 2] -= 0.3
    begin(user, replace(clip, root_pos=root))
    lanes = user.window.timeline.lanes
    user.wait_until(lanes.sunk_bars.isVisible)
    assert lanes.sunk_bars.opts["x0"] == pytest.approx(19.5 / 30)
    assert lanes.skid_bars.opts["y"].round().tolist() == [LEFT_FOOT_LANE] and user.sees(SUNK) < 5
    user.type("N")
    assert user.session.playback.frame == 20 and user.sees(SUNK) > 20
    user.type("H")
    user.wait_until(lambda: not lanes.sunk_bars.isVisible())
    assert user.sees(SUNK) < 5
    user.type("H")


def test_stitching_adds_a_clip_on_the_projects_terrain_and_leaves_both(user):
    slalom = course_clip("slalom")
    level = replace(pad(slalom.terrain, 40, 40, fill=0), id="ab")
    slalom = replace(slalom, terrain=level.crop_around(slalom.root_pos, 2))
    shelf = begin(user, course_clip("gaps"), slalom)
    user.session.document.start(replace(user.session.project, terrain=level))
    before = user.session.project.library
    shelf.select(before[0], [before[1].id])
    user.press("Stitch")
    finish(user)
    assert "off the edge" in user.window.notice.label.text()
    user.press("Swap")
    user.press("Stitch")
    finish(user)
    assert user.session.project.library == (*before, shelf.entry)
    assert shelf.entry.name == "Clip 1 + Clip 0" and shelf.entry.seconds > before[1].seconds
    assert (shelf.clip.terrain.heights == level.height_at(shelf.clip.terrain.centres())).all()


def test_a_late_result_does_not_overwrite_a_newer_edit(user, clip):
    shelf, editor = begin(user, clip), user.session.editor
    editor.relabel()
    editor.mirror()
    finish(user)
    assert shelf.clip.origin.settings["edits"] == ["mirror"]


def test_an_edited_recording_says_that_it_cannot_be_replayed(user, clip):
    begin(user, replace(clip, origin=Origin("recorded")))
    user.type("M")
    assert "no longer be replayed" in user.window.status.currentMessage()
    assert "no longer be replayed" in user.window.library.panel.details.about.text()


def test_a_terrain_edit_marks_the_clips_it_affects_and_they_refine_onto_it(user, tmp_path):
    clip = course_clip("ledge")
    clip = replace(clip, terrain=replace(clip.terrain, id="ab"))
    shelf, session = begin(user, clip, course_clip("ledge")), user.session
    session.document.save(tmp_path / "project")
    session.document.open(tmp_path / "project")
    table, terrain = user.window.library.panel.table, session.project.terrain

    def raise_ground(cells):
        heights = terrain.heights.copy()
        heights[cells] += 0.2
        session.document.edit("Raise", terrain=terrain.with_heights(heights))
        user.wait_until(lambda: not session.affected.is_pending)
        return [table.state(entry) == "terrain changed" for entry in table.rows]

    assert raise_ground((0, 0)) == [False, False]
    assert raise_ground(terrain.heights > terrain.heights.min()) == [True, False]
    user.press("Refine 1 onto it")
    user.wait_until(lambda: shelf.refined and not session.affected.is_pending)
    assert shelf.clip.terrain.heights.max() == pytest.approx(terrain.heights.max() + 0.2)
    assert table.verdict(shelf.entry) == "Pass" and not session.affected.sources
    user.type("Ctrl+Z")
    user.wait_until(lambda: session.affected.sources)
