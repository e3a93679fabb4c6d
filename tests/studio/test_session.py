"""The session's parts without a window, and with an engine whose answers the test gives."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from parc_lib.errors import ParcError
from parc_lib.motion import editing
from parc_lib.physics.recording import Recording
from parc_lib.storage.steps import finish
from studio.document.document import Document
from studio.document.entry import LibraryEntry
from studio.document.project import Project
from studio.engine.client import Engine, Job
from studio.engine.handlers import HANDLERS
from studio.engine.link import Inbox
from studio.engine.protocol import Command, ExportClips, ImportClips, LoadPolicy, Result
from studio.runs.dataset import training_clips, write_dataset
from studio.session.inspector import Inspector
from studio.session.model_choice import ModelChoice
from studio.session.shelf import Shelf
from studio.session.takes import Takes


@pytest.fixture
def document(clip, tmp_path):
    document = Document(Project(library=(LibraryEntry.of(clip, "slide"),)))
    document.save(tmp_path / "project")
    yield document
    document.close()


def result_of(command):
    return finish(HANDLERS[type(command)](command))


def test_a_model_that_loads_in_mid_stroke_leaves_the_stroke_a_draft(document):
    jobs, terrain = [], document.project.terrain
    engine = SimpleNamespace(submit=jobs.append)
    ModelChoice(document, engine, "policy", LoadPolicy, "Simulating").choose("mine.ckpt")
    document.draft(terrain=terrain.with_heights(terrain.heights + 1))
    jobs[0].on_result("mine")
    document.discard_draft()
    assert document.project.terrain is terrain and document.project.policy == "mine.ckpt"


def test_a_waiting_job_finds_a_clip_that_a_save_has_moved_to_the_trash(document, tmp_path):
    library = document.project.library
    export = ExportClips((("slide", library[0].source.place),), tmp_path / "out", ".npz")
    to_train_on = training_clips(library)
    document.edit("Delete for good", library=())
    document.save()
    assert result_of(export) == [] and (tmp_path / "out" / "slide.npz").exists()
    list(write_dataset(to_train_on, tmp_path / "run"))
    assert (tmp_path / "run" / "dataset" / "unsorted" / "slide.npz").exists()


def test_a_deleted_clip_never_replaces_the_one_that_was_accepted_again(document):
    (entry,) = document.project.library
    again, shelf = replace(entry, name="again", weight=5.0), Shelf(document)
    document.edit("Delete, and accept again", library=(again,), deleted=(entry,))
    shelf.select(entry)
    shelf.refine("Add pin", ())
    shelf.rename(entry, "renamed")
    assert document.project.library == (again,)


def test_a_project_that_cannot_be_reopened_keeps_its_lock(document):
    folder, second = document.folder.path, Document(Project())
    (file,) = folder.glob("terrains/*")
    file.unlink()
    with pytest.raises(ParcError):
        document.open(folder)
    document.save()
    second.open(folder)
    assert second.why_read_only


def test_an_imported_clip_is_listed_as_the_same_clip_made_here(clip, tmp_path):
    edited = editing.noted(clip, replace(clip, terrain=None), "trim")
    result_of(ExportClips((("slide", edited),), tmp_path, ".npz"))
    (entry,) = result_of(ImportClips((tmp_path / "slide.npz",), tmp_path / "clips")).entries
    assert entry == replace(LibraryEntry.of(edited, "slide", entry.id), source=entry.source)
    assert entry.is_edited and entry.source.place == tmp_path / "clips" / f"{entry.source.id}.npz"


def test_an_accepted_recording_knows_the_terrain_that_it_was_made_on(document, clip):
    inspector, terrain = Inspector(document, Takes(document)), document.project.terrain
    inspector.open_recording(Recording(replace(clip, terrain=terrain)), "performed")
    inspector.accept()
    inspector.trim(0, 10)
    inspector.accept()
    assert [entry.source.terrain_id for entry in document.project.library[1:]] == [terrain.id] * 2


def test_an_error_in_one_answer_loses_none_that_arrived_with_it():
    engine, inbox, answers = Engine(), Inbox(), []
    engine._link = SimpleNamespace(inbox=inbox, send=lambda one: inbox.put(Result(one.id, 0)))
    engine.submit(Job(Command(), "Failing", lambda value: 1 / value, pytest.fail))
    engine.submit(Job(Command(), "Working", answers.append, pytest.fail))
    with pytest.raises(ZeroDivisionError):
        engine._read_events()
    engine._read_events()  # as each event's own signal does
    assert answers == [0] and not engine.jobs
