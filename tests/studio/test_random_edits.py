"""Whatever is done to a project, Undo takes it back exactly, and a save keeps it exactly.

To cover another kind of edit, write a function of the document and `draw` and mark it `@edit`.
"""

import dataclasses
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from parc_lib.errors import InputError
from parc_lib.storage.steps import finish
from parc_lib.terrain import filters, generators, regions, reshape
from parc_lib.terrain.brushes import BrushKind, BrushSettings, Stroke
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.simplify import simplify
from parc_lib.terrain.stamps import StampKind, StampSettings, stamp
from studio.document.document import Document
from studio.document.entry import ClipSource, LibraryEntry
from studio.document.project import Project, as_new_terrain
from studio.document.starter import reshaped_fields, terrain_fields
from studio.engine.handlers import HANDLERS
from studio.engine.protocol import Failure
from studio.session.clip_editor import ClipEditor
from studio.session.shelf import Shelf
from studio.viewport.region_tool import RegionTool

EDITS = []
SNAPS = st.sampled_from([0, 0.25])


def edit(function):
    EDITS.append(function)
    return function


def cells(terrain):
    return st.tuples(*(st.integers(0, size - 1) for size in terrain.shape))


def points(terrain):
    return cells(terrain).map(lambda cell: tuple(terrain.centre_of(cell).tolist()))


@edit
def paint(document, draw):
    terrain = document.project.terrain
    brush = BrushSettings(
        size=draw(st.integers(1, 6)), tip=draw(st.sampled_from(["square", "round"]))
    )
    kind = draw(st.sampled_from(get_args(BrushKind)))
    stroke = Stroke(terrain, kind, brush, draw(cells(terrain)), draw(SNAPS))
    for cell in draw(st.lists(cells(terrain), min_size=1, max_size=3)):
        stroke.drag_to(cell)
        document.draft(terrain=stroke.result())
    if draw(st.booleans()):
        document.commit("Paint")
    document.discard_draft()


@edit
def put_a_stamp(document, draw):
    terrain, kind = document.project.terrain, draw(st.sampled_from(get_args(StampKind)))
    ends = draw(cells(terrain)), draw(cells(terrain))
    patch = stamp(terrain, kind, *ends, StampSettings(straight=draw(st.booleans())), draw(SNAPS))
    document.edit("Stamp", terrain=patch.put_on(terrain))


@edit
def move_or_copy_a_region(document, draw):
    terrain = document.project.terrain
    region = regions.select(terrain, draw(cells(terrain)), draw(cells(terrain)))
    to = regions.rotated(region, draw(st.sampled_from([0, 30, 90, 180]))).at(draw(cells(terrain)))
    moved = regions.move(terrain, region, to) if draw(st.booleans()) else to.put_on(terrain)
    document.edit("Region", terrain=moved)


@edit
def work_on_a_selection(document, draw):
    """With the window's own tool."""
    tool, terrain = RegionTool(document), document.project.terrain
    tool.select(regions.select(terrain, draw(cells(terrain)), draw(cells(terrain))))
    tool.copy()
    steps = [tool.paste, tool.clear, lambda: tool.mirror(1), lambda: tool.turn(45)]
    draw(st.sampled_from([*steps, lambda: tool.lift(0.3)]))()
    document.changed.disconnect(tool._follow)


@edit
def filter_the_heights(document, draw):
    apply = draw(st.sampled_from([filters.max_filter, filters.min_filter, simplify]))
    document.edit("Filter", terrain=apply(document.project.terrain))


@edit
def change_the_grid(document, draw):
    terrain, sides = document.project.terrain, st.integers(1, 20)
    blends = st.sampled_from(get_args(reshape.Blend))
    changed = draw(
        st.builds(reshape.crop, st.just(terrain), cells(terrain), cells(terrain))
        | st.builds(reshape.pad, st.just(terrain), st.integers(0, 3), st.integers(0, 3))
        | st.builds(reshape.resize, st.just(terrain), st.tuples(sides, sides), st.booleans())
        | st.builds(reshape.resample, st.just(terrain), st.sampled_from([0.25, 0.4, 1]), blends)
    )
    document.edit("Reshape", **reshaped_fields(changed, document.project.waypoints))


@edit
def replace_the_terrain(document, draw):
    rng = np.random.default_rng(draw(st.integers(0, 9)))
    terrain = generators.make_boxes((12, 9), 0.4, generators.BoxesSettings(), rng)
    document.edit("Make", **terrain_fields(terrain, document.project.waypoints))


@edit
def change_the_waypoints(document, draw):
    """Insert, delete or move one."""
    waypoints = list(document.project.waypoints)
    at, removed = draw(st.integers(0, len(waypoints))), draw(st.integers(0, 1))
    waypoints[at : at + removed] = draw(st.lists(points(document.project.terrain), max_size=1))
    document.edit("Waypoints", waypoints=tuple(waypoints))


@edit
def change_the_planner(document, draw):
    planner = document.project.planner.changed(max_z_diff=draw(st.floats(0, 3)))
    document.edit("Planner", merge=True, planner=planner, planner_seed=draw(st.integers(0, 99)))


def shelf_on_some_clip(document, draw):
    shelf, project = Shelf(document), document.project
    document.changed.disconnect(shelf._follow)  # it serves one edit
    listed = draw(st.sampled_from([project.library, project.deleted or project.library]))
    shelf.select(draw(st.sampled_from(listed)) if listed else None)
    return shelf


class EngineAtHand:
    """Does the engine's own work, at once."""

    def submit(self, job):
        try:
            job.on_result(finish(HANDLERS[type(job.command)](job.command)))
        except InputError as error:
            job.on_failure(Failure(job.command.id, str(error)))


@edit
def edit_a_clip(document, draw):
    shelf = shelf_on_some_clip(document, draw)
    editor = ClipEditor(document, EngineAtHand(), shelf)
    editor.choose(*sorted(draw(st.tuples(st.integers(0, 31), st.integers(0, 31)))))
    tools = [editor.trim, editor.cut, editor.mirror, editor.relabel, editor.remove_hesitation]
    tools += [
        lambda: editor.retime(draw(st.sampled_from([0.5, 1.7]))),
        lambda: editor.resample(draw(st.sampled_from([24, 60]))),
        lambda: editor.move((1, -2, 0.3), draw(st.sampled_from([0, 90, 33])), draw(st.booleans())),
        lambda: editor.paint([draw(st.integers(0, 14))], *editor.span, draw(st.booleans())),
        lambda: editor.set_terrain(document.project.terrain),
        lambda: editor.fit_terrain(gaps=False),
        lambda: editor.stitch(shelf.entry, 0.5),
    ]
    if editor.clip:
        draw(st.sampled_from(tools))()


EDITS += [edit_a_clip] * 3  # it stands for twelve tools


@edit
def sort_the_library(document, draw):
    shelf = shelf_on_some_clip(document, draw)
    commands = [shelf.duplicate, shelf.restore, shelf.refine_selection, lambda: shelf.delete(None)]
    commands += [lambda: shelf.classify("vaults"), lambda: shelf.weigh(draw(st.floats(0, 9)))]
    draw(st.sampled_from(commands))()


@edit
def undo_or_redo(document, draw):
    document.undo_stack.setIndex(draw(st.integers(0, document.undo_stack.count())))


def contents(value):
    """Plain data, copied, so that it also shows an edit that wrote into an older project."""
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, ClipSource):  # which moves from memory to a file when it is saved
        return value.id, contents(value.scores), contents(value.load())
    if dataclasses.is_dataclass(value):
        return {f.name: contents(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: contents(item) for key, item in value.items()}
    return [contents(item) for item in value] if isinstance(value, list | tuple) else value


def reopened(folder):
    reader = Document(Project())
    reader.open(folder)
    reader.close()
    return reader.project


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.data())
def test_undoing_and_reopening_restore_a_project_exactly(clip, data):
    rough = Terrain(np.random.default_rng(0).uniform(-1, 1, (14, 11)), 0.4, (-1.0, 0.2))
    library = tuple(LibraryEntry.of(clip, name) for name in ("first", "second"))
    document = Document(
        Project(as_new_terrain(rough), library=library).changed(waypoints=((0.2, 1.0), (3.0, 3.0)))
    )
    stack, history = document.undo_stack, [contents(document.project)]
    for apply in data.draw(st.lists(st.sampled_from(EDITS), min_size=4, max_size=16)):
        before = document.project
        apply(document, data.draw)
        if apply is undo_or_redo or document.project == before:
            assert contents(document.project) == history[stack.index()]
        else:
            history[stack.index() :] = [contents(document.project)]

    with tempfile.TemporaryDirectory() as scratch:
        folder, last = Path(scratch) / "project", stack.index()
        document.save(folder)
        assert contents(reopened(folder)) == history[last]
        for index in reversed(range(last)):
            stack.undo()
            assert contents(document.project) == history[index]
        document.save()
        assert contents(reopened(folder)) == history[0]
        stack.setIndex(last)
        assert contents(document.project) == history[last]
        document.close()
