"""Edit the library's selected clip. Each edit is one undo step."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from parc_lib.errors import ParcError
from parc_lib.motion import editing, placing
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.terrain.blocks import turned
from parc_lib.terrain.heightfield import Terrain
from studio.document.document import Document
from studio.document.entry import ClipSource, LibraryEntry
from studio.document.versions import Edited, Span, in_step
from studio.engine.client import Engine, Job, job_title
from studio.engine.protocol import BlendPhysics, ClipTool, EditClip, Failure
from studio.session.shelf import Shelf
from studio.session.timing import Timing

_KEEP_PINS_HELD = {"trim", "retime", "resample", "mirror", "move", "paint contacts", "relabel"}

Answer = tuple[Edited, str] | Failure


@dataclass(frozen=True, eq=False)
class _Target:
    """An entry as it was when an edit began."""

    entry: LibraryEntry
    shown: Clip
    other: Clip | None
    shows_refined: bool
    timing: Timing  # of the refined version
    refined_source: ClipSource | None

    def other_span(self, span: Span) -> Span:
        """The same part of the motion, which takes in an end of one clip if it does the other's."""
        assert self.other is not None
        convert = self.timing.span_to_raw if self.shows_refined else self.timing.span_from_raw
        start, stop = convert(*span)
        is_to_end = span[1] == self.shown.num_frames
        return start if span[0] else 0, self.other.num_frames if is_to_end else stop


class ClipEditor(QObject):
    """An edit is made to the raw and the refined version alike, and the pins go with it."""

    changed = Signal()
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, engine: Engine, shelf: Shelf) -> None:
        super().__init__()
        self.job: Job | None = None
        self._span: tuple[tuple[str, int], int, int] | None = None  # a `_subject`, start and stop
        self._document, self._engine, self._shelf = document, engine, shelf
        shelf.version_changed.connect(self._carry_span)
        shelf.changed.connect(self.changed)

    @property
    def clip(self) -> Clip | None:
        return None if self._shelf.is_deleted else self._shelf.clip

    @property
    def span(self) -> tuple[int, int]:
        """The first frame that is chosen, and the one after the last. At first, all are."""
        if self._span and self._span[0] == self._subject:
            return self._span[1:]
        return 0, self._subject[1]

    @property
    def has_span(self) -> bool:
        return self.span != (0, self._subject[1])

    @property
    def _subject(self) -> tuple[str, int]:
        """The entry's id and its number of frames. A span holds only while these do."""
        entry, clip = self._shelf.entry, self.clip
        return (entry.id, clip.num_frames) if entry and clip else ("", 1)

    def choose(self, start: int, stop: int) -> None:
        frames = self._subject[1]
        start = min(max(start, 0), frames - 1)
        self._span = self._subject, start, min(max(stop, start + 1), frames)
        self.changed.emit()

    def choose_from(self, frame: int) -> None:
        self.choose(frame, self.span[1] if frame < self.span[1] else self._subject[1])

    def choose_to(self, frame: int) -> None:
        self.choose(self.span[0] if frame >= self.span[0] else 0, frame + 1)

    def trim(self) -> None:
        self._apply("trim", lambda clip, span: Edited(editing.trim(clip, *span), np.arange(*span)))

    def cut(self) -> None:
        self._ask("cut", lambda span: span)

    def retime(self, speed: float) -> None:
        def retimed(clip: Clip, span: Span) -> Edited:
            shown = editing.retimed_frames(clip, speed, *span)
            return Edited(editing.retime(clip, speed, *span), shown)

        self._apply("retime", retimed)

    def resample(self, fps: float) -> None:
        def resampled(clip: Clip, _: Span) -> Edited:
            return Edited(editing.resample(clip, fps), editing.resampled_frames(clip, fps))

        self._apply("resample", resampled)

    def mirror(self) -> None:
        def mirrored(clip: Clip, _: Span) -> Edited:
            character = character_of(clip)

            def carry(pin: Pin) -> Pin:
                point = pin.point and (pin.point[0], -pin.point[1], pin.point[2])
                return replace(pin, body=character.mirror_bodies[pin.body], point=point)

            return Edited(editing.mirror(clip, character), carry=carry)

        self._apply("mirror", mirrored)

    def move(self, shift: ArrayLike, degrees: float = 0.0, with_terrain: bool = False) -> None:
        angle, shown = math.radians(degrees), self.clip
        if shown is None or not (degrees or np.any(shift)):
            return

        def moved(clip: Clip, _: Span) -> Edited:
            way = placing.shift_about_origin(shown, shift, angle)  # both turn about one point

            def carry(pin: Pin) -> Pin:
                if pin.point is None:
                    return pin
                x, y, z = np.append(turned(np.array(pin.point[:2]), angle), pin.point[2]) + way
                return replace(
                    pin, point=(round(float(x), 3), round(float(y), 3), round(float(z), 3))
                )

            return Edited(placing.move_about_origin(clip, way, angle, with_terrain), carry=carry)

        self._apply("move", moved)

    def paint(self, bodies: list[int], start: int, stop: int, touching: bool) -> None:
        """Of several bodies, only the lowest is made to touch."""
        if (shown := self.clip) is None:
            return

        def painted(clip: Clip, span: Span) -> Edited:
            chosen = bodies
            if touching and len(bodies) > 1:
                body_pos = editing.trim(shown, start, stop).body_poses(character_of(shown))[0]
                chosen = [bodies[body_pos[:, bodies, 2].mean(0).argmin()]]
            return Edited(editing.paint_contacts(clip, chosen, *span, touching))

        self._apply("paint contacts", painted, (start, stop))

    def set_terrain(self, terrain: Terrain) -> None:
        self._apply(
            "paint terrain", lambda clip, _: Edited(placing.with_own_terrain(clip, terrain))
        )

    def remove_hesitation(self) -> None:
        self._ask("remove hesitation", lambda _: ())

    def relabel(self) -> None:
        self._ask("relabel", lambda _: ())

    def fit_terrain(self, gaps: bool) -> None:
        self._ask("fit terrain", lambda _: (gaps,))

    def stitch(self, second: LibraryEntry, search: float) -> None:
        """The result is a new entry, and both clips stay as they are."""
        own, level = self.clip and self.clip.terrain, self._document.project.terrain
        is_crop = own and own.id and (own.id, own.revision) == (level.id, level.revision)
        arguments = second.latest.place, search, level if is_crop else None
        self._ask("stitch", lambda _: arguments, added=second.name)

    def blend_physics(self) -> None:
        """Into the chosen frames of the version shown. The result is a new entry."""
        if self.job or (target := self._begin()) is None:
            return

        def add(entry: LibraryEntry, blended: Edited, sentence: str) -> None:
            made = entry.sibling(blended.clip, f"{entry.name} + physics")
            library = (*self._document.project.library, made)
            self._document.edit_aside("Blend physics", library=library)
            self.told.emit(sentence)

        project = self._document.project
        how = project.simulation.changed(policy=project.policy or None), project.simulation_seed
        self._submit(target, BlendPhysics(target.shown, *self.span, *how), add)

    def _carry_span(self, before: Timing) -> None:
        """The same part of the motion stays chosen in another version."""
        if self._span and self._span[0] == (self._subject[0], len(before.raw_frames)):
            _, start, stop = self._span
            first, last = self._shelf.timing.from_raw(before.to_raw([start, stop - 1])).round()
            self._span = self._subject, int(first), int(last) + 1

    def _begin(self) -> _Target | None:
        shelf = self._shelf
        if shelf.entry is None or (shown := self.clip) is None:
            return None
        other, timing = shelf.other, Timing.of(shelf.refined, shelf.raw)
        if other and other.terrain is None:  # refining fitted some
            other = replace(other, terrain=shown.terrain)
        return _Target(shelf.entry, shown, other, shelf.shows_refined, timing, shelf.entry.refined)

    def _apply(
        self, tool: str, edit: Callable[[Clip, Span], Edited], span: Span | None = None
    ) -> None:
        if target := self._begin():
            span = span or self.span
            try:
                edited = edit(target.shown, span)
                other = edit(target.other, target.other_span(span)) if target.other else None
            except ParcError as error:
                self.failed.emit(f"“{target.entry.name}” was not edited. {error}")
            else:
                self._keep(target.entry, target, tool, edited, other)

    def _ask(
        self, tool: ClipTool, arguments: Callable[[Span], tuple[Any, ...]], added: str = ""
    ) -> None:
        """The engine edits the version shown, and then the other."""
        if self.job or (target := self._begin()) is None:
            return
        span = self.span

        def take_shown(entry: LibraryEntry, edited: Edited, sentence: str) -> None:
            def finish(entry: LibraryEntry, other: Edited | None, _: str = "") -> None:
                self.told.emit(sentence)
                self._keep(entry, target, tool, edited, other, added)

            if tool == "remove hesitation" and edited.clip.duration == target.shown.duration:
                self.told.emit(sentence)
            elif target.other is None or added:
                finish(entry, None)
            elif tool == "fit terrain" and (fitted := edited.clip.terrain):  # one for both
                grounded = placing.with_own_terrain(target.other, fitted)
                self._submit(target, EditClip(grounded, "relabel", ()), finish)
            else:
                command = EditClip(target.other, tool, arguments(target.other_span(span)))
                self._submit(target, command, finish)

        self._submit(target, EditClip(target.shown, tool, arguments(span)), take_shown)

    def _submit(
        self,
        target: _Target,
        command: EditClip | BlendPhysics,
        then: Callable[[LibraryEntry, Edited, str], None],
    ) -> None:
        answer = partial(self._receive, target, command.clip is not target.shown, then)
        self.job = Job(command, job_title("Editing", target.entry.name), answer, answer)
        self._engine.submit(self.job)
        self.changed.emit()

    def _receive(
        self,
        target: _Target,
        is_other: bool,
        then: Callable[[LibraryEntry, Edited, str], None],
        answer: Answer,
    ) -> None:
        self.job, asked, library = None, target.entry, self._document.project.library
        entry = next((e for e in library if e.id == asked.id and e.source is asked.source), None)
        if isinstance(answer, Failure):
            version = f" That is its {'raw' if target.shows_refined else 'refined'} version."
            signal = self.told if answer.cancelled else self.failed
            where = version * (is_other and not answer.cancelled)
            signal.emit(f"“{asked.name}” was not edited. {answer.message}{where}")
        elif entry is None:
            self.told.emit(f"“{asked.name}” changed in the meantime, so it was not edited.")
        else:
            then(entry, *answer)
        self.changed.emit()

    def _keep(
        self,
        entry: LibraryEntry,
        target: _Target,
        tool: str,
        edited: Edited,
        other: Edited | None,
        added: str = "",
    ) -> None:
        if edited.clip is target.shown:
            return
        project = self._document.project
        edited = replace(edited, clip=editing.noted(target.shown, edited.clip, tool))
        if added:
            library = (*project.library, entry.sibling(edited.clip, f"{entry.name} + {added}"))
        else:
            library = project.library_with(_edited_entry(entry, target, tool, edited, other))
        self._document.edit_aside(tool.capitalize(), library=library)
        is_recording = "recorded" in (entry.origin, edited.clip.origin.kind)
        if is_recording and not editing.edits_of(target.shown):
            self.told.emit("The edited recording can no longer be replayed. Undo brings it back.")


def _edited_entry(
    entry: LibraryEntry, target: _Target, tool: str, edited: Edited, other: Edited | None
) -> LibraryEntry:
    if other is None or target.other is None:
        pins = entry.pins
        if target.shows_refined:  # its raw file is lost, so this version takes its place
            pins = tuple(map(target.timing.pin_from_raw, pins))
        return entry.edited(edited.clip, edited.pins(pins))
    other = replace(other, clip=editing.noted(target.other, other.clip, tool))
    raw, refined = (other, edited) if target.shows_refined else (edited, other)
    timed = in_step(refined, raw, target.timing.raw_frames)
    # A refinement that has ended since the edit began is not the one that was edited.
    pins_hold = tool in _KEEP_PINS_HELD and entry.refined is target.refined_source
    return entry.edited(raw.clip, raw.pins(entry.pins), timed, pins_hold)
