"""Kills, a full disk, a read-only folder, a moved project and two windows lose nothing saved."""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from parc_lib.errors import ParcError
from parc_lib.tracker.settings import SimulationSettings
from scripts import kill_trial
from scripts.kill_trial import edit, step_of
from studio.document.document import Document
from studio.document.profile import Profile
from studio.document.project import Project
from studio.document.take import Request, Take
from studio.session.autosave import Autosave

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs limits and permission bits")
_NOBODY = 65534


@pytest.fixture
def document(qapp, tmp_path):
    """At step 3, and saved in `tmp_path / "project"`."""
    document = Document(Project())
    for _ in range(3):
        edit(document)
    document.save(tmp_path / "project")
    yield document
    document.close()


def opened(path):
    document = Document(Project())
    document.open(path)
    return document


def read(path):
    (document := opened(path)).close()
    return document.project


def crash(document, autosave):
    autosave.write()
    autosave.finish()
    autosave.scratch.close()
    document.close()


def test_kills_at_random_moments(qapp, tmp_path):
    trial = [sys.executable, kill_trial.__file__, "--documents=8", "--windows=1", "--runs=0"]
    said = subprocess.run([*trial, "--longest=0.5"], capture_output=True, text=True)
    assert said.returncode == 0, said.stderr
    assert "'documents killed': 8" in said.stdout and "'windows killed': 1" in said.stdout


@contextmanager
def room_for(size):
    """Files cannot grow past `size` bytes."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@posix_only
@pytest.mark.parametrize("fills_at", ["clip", "terrain", "project.json"])
def test_a_full_disk_keeps_the_last_save_and_the_next_one_works(document, fills_at):
    folder, terrain = document.folder.path, document.project.terrain
    if fills_at == "clip":
        edit(document)
    waypoints = tuple((random.random(), 1.0) for _ in range(2000))
    document.edit("Path", terrain=terrain.with_heights(terrain.heights + 1), waypoints=waypoints)
    with room_for(100 if fills_at == "terrain" else 9000), pytest.raises(ParcError) as refusal:
        document.save()
    assert fills_at in str(refusal.value).removeprefix(f"Cannot write {folder}")
    assert step_of(read(folder)) == 3 and document.is_modified
    assert len(list(folder.glob("terrains/*"))) == 1 and not list(folder.rglob("*.part"))
    document.save()
    assert read(folder).waypoints == waypoints


@posix_only
def test_an_autosave_that_fails_warns_once_and_is_tried_again(document, tmp_path):
    autosave, warnings = Autosave(document, Profile(tmp_path / "profile")), []
    autosave.failed.connect(warnings.append)
    edit(document)
    for _ in range(2):
        autosave.timer.stop()
        with room_for(100):
            autosave.write()
            autosave.finish()
        QApplication.processEvents()
        assert autosave.timer.isActive()
    assert len(warnings) == 1 and "save your work yourself" in warnings[0]
    crash(document, autosave)
    assert step_of(autosave.abandoned()[0].open()) == 4


@contextmanager
def unprivileged():
    """Root may write anywhere."""
    os.seteuid(os.getuid() or _NOBODY)
    try:
        yield
    finally:
        os.seteuid(os.getuid())


@posix_only
def test_a_read_only_project_opens_and_is_saved_elsewhere(document, tmp_path):
    with tempfile.TemporaryDirectory() as name:  # which another user can reach
        document.save(folder := Path(name))
        document.close()
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o555)
        with unprivileged():
            document.open(folder)
            with pytest.raises(ParcError, match="cannot be written to"):
                document.save()
        edit(document)
        document.save(tmp_path / "copy")
        assert [step_of(read(one)) for one in (folder, tmp_path / "copy")] == [3, 4]


def test_models_inside_a_project_move_with_it_and_those_outside_stay(document, tmp_path):
    inside, outside = document.folder.path / "runs" / "é 1", str(tmp_path / "mine.ckpt")
    request = Request(SimulationSettings(policy=inside / "best.ckpt"), 0)
    document.keep(takes=(Take("a", "Waiting", document.project.library[0].source, request),))
    drive = document.project.drive.changed(physics=True, max_push=250)
    document.edit("Choose", generator=outside, policy=str(inside), drive=drive)
    document.save()
    document.close()
    project = read(moved := (tmp_path / "project").rename(tmp_path / "moved"))
    assert (project.generator, project.policy) == (outside, str(moved / "runs" / "é 1"))
    assert project.takes[0].request.settings.policy == moved / "runs" / "é 1" / "best.ckpt"
    assert step_of(project) == 3 and project.drive == drive


@posix_only  # Windows does not move a folder that has a file open
def test_a_project_that_is_moved_while_open_is_saved_in_its_new_place(
    user, answer, document, tmp_path
):
    old, new, other = (tmp_path / name for name in ("project", "moved", "other"))
    document.save(other)
    user.window.open_path(old)
    edit(user.session.document)
    user.session.document.edit("Choose", policy=str(old / "runs" / "a"))
    old.rename(new)
    answer("confirm", True)
    answer("report", None)
    for choice, is_saved in ((other, False), (new, True)):
        answer("choose_project", choice)
        assert user.window.files.save() == is_saved
    assert [step_of(one) for one in (read(other), read(new), user.session.project)] == [3, 4, 4]
    assert read(new).policy == str(new / "runs" / "a") and not old.exists()
    assert user.window.windowTitle() == "moved – PARC Studio"


def test_an_autosave_finds_its_project_once_that_is_opened_in_its_new_place(document, tmp_path):
    autosave = Autosave(document, Profile(tmp_path / "profile"))
    edit(document)
    crash(document, autosave)
    document = opened(moved := shutil.move(tmp_path / "project", tmp_path / "moved"))
    autosave = Autosave(document, Profile(tmp_path / "profile"))
    autosave.recover(*autosave.abandoned())
    document.save()
    assert step_of(read(moved)) == 4


def test_a_second_window_keeps_clips_that_the_first_has_dropped(document, tmp_path):
    second = opened(document.folder.path)
    edit(document)
    document.save()
    second.save(tmp_path / "copy")
    second.close()
    assert [step_of(read(tmp_path / name)) for name in ("project", "copy")] == [4, 3]


def test_a_second_window_never_replaces_what_the_first_saved_meanwhile(document, tmp_path):
    second = opened(folder := document.folder.path)
    autosave = Autosave(second, Profile(tmp_path / "profile"))
    edit(document)
    document.save()
    document.close()
    second.edit("Rename", library=(replace(second.project.library[0], name="Mine"),))
    second.folder.claim_again()
    assert second.why_read_only
    crash(second, autosave)
    autosave.recover(*autosave.abandoned())
    assert second.folder is None and second.project.library[0].source.load().scores == {"step": 1}
    assert step_of(read(folder)) == 4


def test_a_second_window_may_save_once_the_first_has_closed(user, document):
    user.window.open_path(folder := document.folder.path)
    assert "(read-only)" in user.window.windowTitle()
    edit(user.session.document)
    document.close()
    user.type("Ctrl+S")
    assert step_of(read(folder)) == 4 and "(read-only)" not in user.window.windowTitle()
