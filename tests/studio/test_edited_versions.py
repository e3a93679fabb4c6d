"""Edits keep both versions of a clip, in step, and its pins."""

from dataclasses import replace

import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.motion.clip import Origin
from parc_lib.motion.editing import at_frames
from parc_lib.storage.steps import finish
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.synthesis.refinement.timing import SOURCE_FRAMES
from studio.document.document import Document
from studio.document.entry import PINS_WAIT, ClipSource, LibraryEntry
from studio.document.project import Project
from studio.document.versions import Edited
from studio.engine.handlers import HANDLERS
from studio.engine.protocol import Failure
from studio.session.clip_editor import ClipEditor
from studio.session.shelf import Shelf

HIGHER = np.array([0, 0, 0.01])


class EngineAtHand:
    def submit(self, job):
        try:
            job.on_result(finish(HANDLERS[type(job.command)](job.command)))
        except InputError as error:
            job.on_failure(Failure(job.command.id, str(error)))


@pytest.fixture
def bench(qapp, clip, character):
    """A clip with a pinned hand, whose refined version is slower and 1 cm higher."""
    shown = np.linspace(0, 30, 41)
    origin = Origin("refined", settings={SOURCE_FRAMES: shown.tolist()})
    slow = at_frames(clip, shown)
    refined = replace(slow, root_pos=slow.root_pos + HIGHER, origin=origin)
    hand = character.body("left_hand")
    pin = Pin(hand, 18, 25, tuple(clip.body_poses(character)[0][18, hand].tolist()))
    entry = LibraryEntry.of(clip, "a").to_refine(Project().refinement, (pin,))
    entry.refinement.result = ClipSource.of(refined)
    document = Document(Project(library=(entry,)))
    shelf = Shelf(document)
    yield document, shelf, ClipEditor(document, EngineAtHand(), shelf)
    document.close()


EDITS = {
    "retime": lambda editor: editor.retime(0.5),
    "hurry": lambda editor: editor.retime(1.5),
    "resample": lambda editor: editor.resample(60),
    "trim": lambda editor: editor.trim(),
    "mirror": lambda editor: editor.mirror(),
    "move": lambda editor: editor.move((0.2, 0.1, 0), 20),
    "carry": lambda editor: editor.move((5, 0, 1), 90, with_terrain=True),
    "relabel": lambda editor: editor.relabel(),
    "fit terrain": lambda editor: editor.fit_terrain(gaps=False),
}


@pytest.mark.parametrize("shows_refined", [True, False])
@pytest.mark.parametrize("name", EDITS)
def test_an_edit_keeps_both_versions_in_step_and_the_pin_on_its_hand(
    bench, character, tmp_path, name, shows_refined
):
    document, shelf, editor = bench
    terrain = shelf.raw.terrain
    shelf.prefer_refined(shows_refined)
    editor.choose(8, 29)
    EDITS[name](editor)
    assert shelf.entry.is_edited and document.undo_stack.count() == 1
    if name not in ("mirror", "carry", "fit terrain"):
        assert shelf.raw.terrain is shelf.refined.terrain is terrain
    document.save(tmp_path / "project")
    document.open(tmp_path / "project")
    shelf.prefer_refined(True)
    (pin,) = shelf.entry.pins
    in_step = at_frames(shelf.raw, shelf.timing.raw_frames).root_pos + HIGHER
    assert shelf.refined.root_pos == pytest.approx(in_step, abs=0.02)
    assert shelf.raw.origin.kind == "imported" and shelf.refined.origin.kind == "refined"
    held = shelf.raw.body_poses(character)[0][pin.start, pin.body]
    assert held == pytest.approx(pin.point, abs=0.03)
    assert shelf.entry.refinement.problem == PINS_WAIT * (name == "fit terrain")


def test_a_cut_takes_the_same_moment_out_of_both_versions(bench):
    _, shelf, editor = bench
    editor.choose(8, 12)
    editor.cut()
    assert (shelf.refined.num_frames, shelf.raw.num_frames) == (37, 28)
    assert [(pin.start, pin.stop) for pin in shelf.entry.pins] == [(15, 22)]
    assert shelf.entry.refinement.problem == PINS_WAIT


def test_a_refused_edit_changes_nothing(bench):
    document, _, editor = bench
    before, refusals = document.project, []
    editor.failed.connect(refusals.append)
    editor.choose(4, 36)
    editor.cut()
    editor.move((9, 0, 0))
    assert document.project is before and len(refusals) == 2


def test_pins_that_a_speed_up_brings_together_do_not_overlap(clip):
    shown = np.linspace(0, 30, 4)
    pins = Edited(at_frames(clip, shown), shown).pins((Pin(5, 12, 14), Pin(5, 9, 12)))
    assert [(pin.start, pin.stop) for pin in pins] == [(2, 3), (1, 2)]
