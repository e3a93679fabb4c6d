"""Robots' layouts, out through the one export dialog and in again."""

from dataclasses import replace

import numpy as np
import pytest

from parc_lib.formats.files import load_contents
from parc_lib.formats.layouts import BODY_LAYOUTS
from parc_lib.render.export import export_clip
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import CharacterSource
from studio.document.entry import LibraryEntry
from studio.document.project import Project
from studio.engine.protocol import ImportClips
from studio.files.clip_formats import ExportDialog, formats_for
from studio.menus.layouts import LayoutDialog
from tests.formats import robots
from tests.formats.test_motion_tables import W_LAST, standing
from tests.studio.test_exchange import opened
from tests.studio.test_session import result_of

ROBOT = CharacterSource.of(robots.character())


def test_only_a_hinged_character_is_offered_the_robots_layouts(clip):
    assert {one.layout for one in formats_for(clip)} == {None, "mimickit", *BODY_LAYOUTS}
    assert {"unitree", "gmr", "mjlab"} < {one.layout for one in formats_for(robots.clip())}


def test_the_librarys_button_writes_a_layout_at_a_rate_with_its_terrain(user, answer, tmp_path):
    clip = replace(robots.clip(31), terrain=Terrain.flat((8, 8)))
    user.session.document.start(Project(library=(LibraryEntry.of(clip, "Strut"),)))
    user.open_workspace("Library")
    answer("choose_export", file := tmp_path / "strut.npz")
    user.press("Export…")
    dialog = opened(user, ExportDialog)
    dialog.format_box.setCurrentText("mjlab (*.npz)")
    editors = dialog.form.editors
    assert [key for key in editors if editors[key].isVisible()] == ["fps", "terrain_as"]
    editors["fps"].setValue(100)
    editors["terrain_as"].setCurrentText("OBJ")
    dialog.go.click()
    user.wait_until(file.exists)
    contents = load_contents(file, ROBOT.load())
    assert (contents.layout, contents.clip.num_frames) == ("mjlab", 101)
    assert (tmp_path / "strut.npz.terrain.obj").exists()
    user.window.exports.export_clips()  # which remembers, so leave it as later tests expect
    dialog = opened(user, ExportDialog)
    assert dialog.chosen[0].layout == "mjlab"
    dialog.form.show_settings(type(dialog.form.settings)())
    answer("choose_export", None)
    dialog.go.click()


@pytest.mark.parametrize("name", ["gmr.pkl", "mjlab.npz"])
def test_a_layout_is_read_for_the_projects_character(tmp_path, name):
    export_clip(robots.clip(), file := tmp_path / name, layout=file.stem, fps=30)
    (entry,) = result_of(ImportClips((file,), tmp_path / "clips", character=ROBOT)).entries
    np.testing.assert_allclose(entry.source.load().root_pos, robots.clip().root_pos, atol=1e-5)
    refusal = result_of(ImportClips((file,), tmp_path / "clips")).refusals[file]
    assert name in refusal and "project's character" in refusal


def test_a_csv_that_fits_two_layouts_is_asked_about(user, tmp_path):
    user.session.document.start(Project(character=ROBOT))
    np.savetxt(tmp_path / "stand.csv", standing()[:, W_LAST], delimiter=",")
    user.session.importer.start([tmp_path])
    dialog = opened(user, LayoutDialog)
    assert not user.session.project.library and "Unitree" in dialog.layout_box.currentText()
    dialog.form.editors["fps"].setValue(120)
    dialog.go.click()
    user.wait_until(lambda: user.session.project.library)
    clip = user.session.shelf.clip
    assert (clip.root_rot[0].tolist(), clip.fps, clip.character) == ([0, 0, 0, 1], 120, "strider")
