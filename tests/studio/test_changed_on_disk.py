"""A sync or a `git pull` changes a project that is open. Neither side loses anything."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from parc_lib.formats.files import save_terrain
from parc_lib.terrain.heightfield import Terrain
from studio.document.document import Document
from studio.document.entry import ClipSource, LibraryEntry
from studio.document.folder import ProjectFolder
from studio.document.profile import Profile
from studio.document.project import Project
from studio.document.stamp import ChangedOnDiskError
from studio.document.take import Take
from studio.session.autosave import Autosave


@pytest.fixture
def sides(qapp, clip, tmp_path):
    """One project, open on two machines."""
    mine, theirs = Document(Project()), Document(Project())
    for name in "abc":
        add(mine, clip, name)
    mine.save(tmp_path / "mine")
    theirs.open(shutil.copytree(tmp_path / "mine", tmp_path / "theirs"))
    yield mine, theirs
    mine.close()
    theirs.close()


def add(document, clip, name):
    document.edit("Add", library=(*document.project.library, LibraryEntry.of(clip, name)))


def change(document, index, **changes):
    project = document.project
    document.edit("Edit", library=project.library_with(replace(project.library[index], **changes)))


def raise_to(document, height):
    terrain = document.project.terrain
    document.edit("Raise", terrain=terrain.with_heights(terrain.heights * 0 + height))


def sync(theirs, folder):
    """It mirrors their save, and leaves the time of `project.json` as it was."""
    theirs.save()
    before = (folder / "project.json").stat()
    for part in ("clips", "terrains"):
        shutil.rmtree(folder / part)
    shutil.copytree(theirs.folder.path, folder, dirs_exist_ok=True, ignore=lambda *_: [".lock"])
    os.utime(folder / "project.json", ns=(before.st_atime_ns, before.st_mtime_ns))


def read(folder):
    project = ProjectFolder(folder).read().project
    assert all(source.load() and not source.problem for source in project.sources)
    return project


def names(entries):
    return [entry.name for entry in entries]


def keep_both(document):
    with pytest.raises(ChangedOnDiskError):
        document.save()
    merge = document.keep_both()
    document.save()
    assert not document.is_modified and not document.undo_stack.canUndo()
    return merge, read(document.folder.path)


def test_what_only_one_side_changed_is_taken_from_that_side(sides, clip):
    mine, theirs = sides
    add(mine, clip, "mine")
    change(mine, 0, weight=2.0)
    mine.edit("Path", waypoints=((1.0, 2.0),))
    add(theirs, clip, "theirs")
    change(theirs, 1, name="renamed")
    a, b, c, new = theirs.project.library
    theirs.edit("Delete", library=(a, b, new), deleted=(c,), planner_seed=5)
    theirs.keep(takes=(Take("1", "take", ClipSource.of(clip)),))
    raise_to(theirs, 2)
    revision = mine.project.terrain.revision
    sync(theirs, mine.folder.path)
    merge, both = keep_both(mine)
    assert names(both.library) == ["a", "renamed", "mine", "theirs"]
    assert (names(both.deleted), names(both.takes), both.library[0].weight) == (["c"], ["take"], 2)
    assert (both.waypoints, both.planner_seed, both.terrain.heights.min()) == (((1, 2),), 5, 2)
    assert mine.project.terrain.revision > revision
    (before,) = map(read, merge.versions)  # in case theirs was merely out of date
    assert names(before.library) == ["a", "b", "c", "mine"] and before.terrain.heights.max() == 0


def test_what_both_sides_changed_is_kept_twice(sides, clip):
    for side, height in zip(sides, (1, 2), strict=True):
        raise_to(side, height)
        change(side, 0, source=ClipSource.of(replace(clip, root_pos=clip.root_pos * 0 + height)))
    mine, theirs = sides
    mine.edit("Remove", library=mine.project.library[:2])
    change(theirs, 2, weight=3.0)
    a, _, c = theirs.project.library
    theirs.edit("Remove", library=(a, c))
    sync(theirs, mine.folder.path)
    merge, both = keep_both(mine)
    assert names(both.library) == ["a", "a (from disk)", "b", "c"]
    assert [entry.source.load().root_pos.max() for entry in both.library[:2]] == [1, 2]
    assert (both.terrain.heights.max(), merge.overruled, merge.doubled) == (1, ["terrain"], 1)
    assert [read(path).terrain.heights.max() for path in merge.versions] == [2]


def test_a_terrain_file_that_was_edited_in_place_is_a_change_too(sides):
    mine, _ = sides
    (file,) = mine.folder.path.glob("terrains/*")
    save_terrain(Terrain.flat((3, 3)), file)
    raise_to(mine, 1)
    merge, _ = keep_both(mine)
    assert read(*merge.versions).terrain.shape == (3, 3)


def test_a_new_time_or_new_line_ends_are_no_change(sides):
    mine, _ = sides
    file = mine.folder.path / "project.json"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    os.utime(file, (1, 1))
    raise_to(mine, 1)
    mine.save()


@pytest.mark.parametrize("is_synced", [True, False])
def test_an_autosave_never_comes_back_on_top_of_another_save(sides, clip, tmp_path, is_synced):
    (mine, theirs), folder = sides, tmp_path / "mine"
    autosave = Autosave(mine, Profile(tmp_path / "profile"))
    add(mine, clip, "mine")
    add(theirs, clip, "theirs")
    autosave.write_now()
    if is_synced:
        sync(theirs, folder)
    else:  # as an earlier release noted it
        noted = [str(mine.folder.path), mine.folder.saved_at]
        (autosave.scratch.path / "home.json").write_text(json.dumps(noted))
    autosave.scratch.close()
    mine.close()
    autosave = Autosave(mine := Document(Project()), Profile(tmp_path / "profile"))
    autosave.recover(*autosave.abandoned())
    assert (mine.folder is None) == is_synced
    mine.save(tmp_path / "recovered")
    assert names(read(tmp_path / "recovered").library) == [*"abc", "mine"]
    assert names(read(folder).library) == [*"abc"] + ["theirs"] * is_synced


def test_save_asks_and_only_keep_both_touches_the_folder(user, answer, sides, clip, tmp_path):
    (first, theirs), folder, document = sides, tmp_path / "mine", user.session.document
    first.close()
    for reply in ("cancel", "copy", "both"):
        document.open(folder)
        add(document, clip, "mine")
        add(theirs, clip, reply)
        sync(theirs, folder)
        on_disk = (folder / "project.json").read_bytes()
        answer("ask_about_unsaved", "save")
        answer("ask_about_change", reply)
        answer("choose_new_project", tmp_path / "copy")
        assert user.window.files.may_discard() == (reply != "cancel") != document.is_modified
        assert ((folder / "project.json").read_bytes() == on_disk) == (reply != "both")
    assert names(read(tmp_path / "copy").library) == [*"abc", "cancel", "mine"]
    assert names(read(folder).library) == [*"abc", "cancel", "copy", "mine", "both"]
    assert not user.window.notice.isVisible() and not (folder / "versions").exists()


def test_a_project_that_cannot_be_read_any_more_is_left_alone(user, monkeypatch, tmp_path):
    user.session.document.save(tmp_path / "project")
    (file := tmp_path / "project" / "project.json").write_text("<<<<<<< HEAD")
    asked = []
    monkeypatch.setattr("studio.widgets.dialogs._message", lambda *given: asked.append(given))
    assert not user.window.files.save() and file.read_text() == "<<<<<<< HEAD"
    ((_, text, _, _, buttons),) = asked
    assert "not valid JSON" in text and list(buttons.values()) == ["Save a copy…"]
