import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from parc_lib.errors import ParcError
from parc_lib.synthesis.ranking import RankingWeights
from studio.document.document import Document
from studio.document.entry import LibraryEntry
from studio.document.project import Project
from studio.document.sampling import sampling_chances
from studio.document.starter import starter_project


@pytest.fixture
def document(clip, tmp_path):
    """Saved in `tmp_path / "project"`, with two clips."""
    library = tuple(LibraryEntry.of(clip, name) for name in ("first", "second é"))
    document = Document(Project(library=library).changed(waypoints=((1.0, 2.0), (3.0, 4.5))))
    document.save(tmp_path / "project")
    yield document
    document.close()


def lift(document):
    terrain = document.project.terrain
    document.edit("Lift", terrain=terrain.with_heights(terrain.heights + 1))


def read(path):
    reader = Document(Project())
    reader.open(path)
    reader.close()
    return reader.project


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_project_reopens_as_it_was_saved(document, clip):
    lift(document)
    document.edit("Settings", weights=RankingWeights(jerk=7), generation_seed=5, planner_seed=3)
    document.save()
    saved, opened = document.project, read(document.folder.path)
    assert replace(opened, terrain=saved.terrain, library=saved.library) == saved
    np.testing.assert_array_equal(opened.terrain.heights, saved.terrain.heights)
    assert (opened.terrain.id, opened.terrain.revision) == (saved.terrain.id, 1)
    assert [entry.name for entry in opened.library] == ["first", "second é"]
    np.testing.assert_array_equal(opened.library[1].source.load().root_pos, clip.root_pos)
    assert len(list((document.folder.path / "terrains").iterdir())) == 1


def test_undoing_back_to_the_saved_state_counts_as_saved(document):
    lift(document)
    assert document.is_modified
    document.undo_stack.undo()
    assert not document.is_modified


def test_a_large_terrains_history_loses_its_older_half_and_keeps_the_rest(document, monkeypatch):
    grid, stack, seen = document.project.terrain.heights, document.undo_stack, []
    monkeypatch.setattr("studio.document.history.UNDO_BYTES", 5 * grid.nbytes)
    document.changed.connect(lambda _: seen.append(document.project))
    for _ in range(6):
        lift(document)
    assert len(seen) == 6 and stack.count() == 3
    history = seen.copy()
    while stack.canUndo():
        stack.undo()
    while stack.canRedo():
        stack.redo()
    assert seen[6:] == [history[step] for step in (4, 3, 2, 3, 4, 5)]


def test_an_edit_after_undo_never_reuses_a_revision(document):
    lift(document)
    undone = document.project.terrain.revision
    document.undo_stack.undo()
    lift(document)
    assert document.project.terrain.revision != undone


def test_nudging_one_setting_is_one_undo_step(document):
    for seed in (1, 2, 3):
        document.edit("Seed", merge=True, generation_seed=seed)
    document.undo_stack.undo()
    assert document.project.generation_seed == 0


@pytest.mark.parametrize("renames_before_crash", range(5))
def test_a_crash_while_saving_leaves_the_old_project_or_the_new(
    document, clip, monkeypatch, renames_before_crash
):
    lift(document)
    document.edit("Swap", library=(document.project.library[0], LibraryEntry.of(clip, "third")))
    rename, allowance = Path.replace, iter(range(renames_before_crash))

    def rename_or_crash(source, target):
        if next(allowance, None) is None:
            raise KeyboardInterrupt
        return rename(source, target)

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Path, "replace", rename_or_crash)
        document.save()
    opened = read(document.folder.path)
    state = opened.terrain.heights.max(), opened.library[1].name
    assert state == ((1, "third") if renames_before_crash >= 3 else (0, "second é"))
    assert all(entry.source.load().num_frames == 31 for entry in opened.library)


def test_a_deleted_clip_survives_saving_if_the_deletion_is_undone(document):
    document.edit("Delete", library=())
    document.save()
    assert not list((document.folder.path / "clips").iterdir())
    document.undo_stack.undo()
    document.save()
    assert [entry.source.load().num_frames for entry in read(document.folder.path).library] == [
        31,
        31,
    ]


def test_a_damaged_clip_is_reported_and_kept_by_save_and_save_as(document, tmp_path):
    damaged = document.project.library[0].source.place
    damaged.write_bytes(remains := damaged.read_bytes()[:100])
    document.open(document.folder.path)
    assert [bool(entry.problem) for entry in document.project.library] == [True, False]
    for destination in (None, tmp_path / "copy"):
        lift(document)
        document.save(destination)
        first, second = read(document.folder.path).library
        assert first.source.place.read_bytes() == remains and second.source.load()


def test_a_second_window_reads_but_cannot_write_until_the_first_closes(document):
    path, second = document.folder.path, Document(Project())
    second.open(path)
    before = files_in(path)
    lift(second)
    with pytest.raises(ParcError, match="Another window"):
        second.save()
    assert files_in(path) == before
    document.close()
    second.open(path)
    assert not second.why_read_only
    second.close()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99, "novelty": 1}, "Update PARC Studio"),
        ({"format_version": None}, "no format version"),
        ({"terrain": "../elsewhere"}, "terrain"),
        ({"waypoints": [[1, "x"]]}, "waypoints"),
    ],
)
def test_a_project_that_cannot_be_read_is_refused_untouched(document, change, message):
    path = document.folder.path
    document.close()
    (path / ".lock").unlink(missing_ok=True)
    manifest = path / "project.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | change))
    before, project = files_in(path), document.project
    with pytest.raises(ParcError, match=message):
        document.open(path)
    assert files_in(path) == before and document.project is project


def test_save_as_never_writes_over_another_project(document):
    before = files_in(document.folder.path)
    with pytest.raises(ParcError, match="already holds"):
        Document(Project()).save(document.folder.path)
    assert files_in(document.folder.path) == before


def test_the_first_launch_has_a_course_and_nothing_to_save():
    document = Document(starter_project())
    assert len(document.project.waypoints) >= 2 and document.project.terrain.heights.any()
    assert not document.is_modified


def test_classes_and_weights_are_saved_and_share_out_the_draws(document):
    first, second = document.project.library
    vault = replace(first, id="a", motion_class="vault", weight=3.0)
    document.edit("Sort", library=(first, second, vault, replace(vault, id="b", weight=0.0)))
    document.save()
    chances = sampling_chances(read(document.folder.path).library)
    np.testing.assert_allclose(chances, [1 / 8, 1 / 8, 6 / 8, 0])
