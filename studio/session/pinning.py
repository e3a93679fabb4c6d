"""The pins of the selected library clip. Each change is an undo step, and refines it again."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from parc_lib.character.skeleton import Character
from parc_lib.motion.casting import character_of
from parc_lib.synthesis.refinement.settings import Pin
from studio.document.document import Document
from studio.session.shelf import Shelf

_HOLD = 0.2  # s that a new pin lasts where its body touches nothing


class Pinning(QObject):
    """Its methods take the frames of the version shown. Pins are stored in the raw clip's."""

    changed = Signal()
    refused = Signal(str)

    def __init__(self, document: Document, shelf: Shelf) -> None:
        super().__init__()
        self._document, self._shelf = document, shelf
        self._chosen: tuple[str, int] | None = None  # an entry's id, and the index of its pin
        shelf.changed.connect(self.changed)

    @property
    def character(self) -> Character:
        clip = self._shelf.clip
        return character_of(clip) if clip else self._document.project.character.load()

    @property
    def pins(self) -> tuple[Pin, ...]:
        return self._shelf.entry.pins if self._shelf.entry and self._shelf.clip else ()

    @property
    def shown_pins(self) -> tuple[Pin, ...]:
        """`pins`, in the frames of the version shown."""
        return tuple(map(self._shelf.timing.pin_from_raw, self.pins))

    @property
    def selected(self) -> int | None:
        """Some pin is selected whenever there is one."""
        if not (entry := self._shelf.entry) or not self.pins:
            return None
        index = self._chosen[1] if self._chosen and self._chosen[0] == entry.id else 0
        return min(index, len(self.pins) - 1)

    def select(self, index: int) -> None:
        if self._shelf.entry:
            self._chosen = self._shelf.entry.id, index
            self.changed.emit()

    def select_at(self, body: int, frame: int) -> None:
        for index, pin in enumerate(self.shown_pins):
            if pin.body == body and pin.start <= frame < pin.stop:
                self.select(index)

    def add_at(self, body: int, frame: int) -> None:
        """Pin the whole contact that `frame` is part of, or else a moment from `frame` on."""
        if (clip := self._shelf.clip) is None:
            return
        start, stop = frame, frame + max(round(_HOLD * clip.fps), 1)
        if clip.contacts is not None and clip.contacts[frame, body] > 0.5:
            free = np.flatnonzero(clip.contacts[:, body] <= 0.5)
            start = int(free[free < frame].max(initial=-1)) + 1
            stop = int(free[free > frame].min(initial=clip.num_frames))
        self.add(body, start, min(stop, clip.num_frames), held_at=frame)

    def add(self, body: int, start: int, stop: int, held_at: int | None = None) -> None:
        """The point is where the version shown has the body at `held_at`, by default `start`."""
        if (clip := self._shelf.clip) is None:
            return
        body_pos = clip.body_poses(character_of(clip))[0]
        x, y, z = (
            round(float(v), 3) for v in body_pos[start if held_at is None else held_at, body]
        )
        pin = Pin(body, *self._shelf.timing.span_to_raw(start, stop), (x, y, z))
        if self._allows(pin, self.pins):
            self._shelf.refine("Add pin", (*self.pins, pin))
            self.select(len(self.pins) - 1)

    def move(self, index: int, point: tuple[float, float, float]) -> None:
        self._change(index, "Move pin", replace(self.pins[index], point=point))

    def edit(self, index: int, first: int, last: int, point: tuple[float, float, float]) -> None:
        """The end that was moved pushes the other along. Edits in a row are one undo step."""
        pin, shown = self.pins[index], self.shown_pins[index]
        start = self._moved(pin.start, shown.start, first)
        stop = self._moved(pin.stop - 1, shown.stop - 1, last) + 1
        if start != pin.start:
            stop = max(stop, start + 1)
        self._change(index, "Edit pin", Pin(pin.body, min(start, stop - 1), stop, point), True)

    def _moved(self, raw: int, shown: int, wanted: int) -> int:
        """By a raw frame at least, or a step within a slowed stretch would be rounded back."""
        if wanted == shown:
            return raw
        timing = self._shelf.timing
        nearest = round(float(timing.to_raw(wanted)))
        moved = max(nearest, raw + 1) if wanted > shown else min(nearest, raw - 1)
        return min(max(moved, 0), round(timing.raw_frames[-1]))

    def _change(self, index: int, label: str, pin: Pin, merge: bool = False) -> None:
        before, after = self.pins[:index], self.pins[index + 1 :]
        if pin != self.pins[index] and self._allows(pin, before + after):
            self._shelf.refine(label, (*before, pin, *after), merge)
        self.changed.emit()

    def remove(self, index: int) -> None:
        self._shelf.refine("Remove pin", self.pins[:index] + self.pins[index + 1 :])

    def _allows(self, pin: Pin, others: tuple[Pin, ...]) -> bool:
        """Refuse at once what needs no engine to see. It checks the point."""
        name = self.character.body_names[pin.body].replace("_", " ")
        for other in others:
            if other.body == pin.body and other.start < pin.stop and pin.start < other.stop:
                start, stop = self._shelf.timing.span_from_raw(other.start, other.stop)
                span = f"{start} to {stop - 1}"
                self.refused.emit(f"The {name} is already pinned over frames {span}.")
                return False
        return True
