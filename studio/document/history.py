"""The undo stack, bounded in steps and in the terrain that they hold."""

from typing import cast

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QUndoCommand, QUndoStack

UNDO_LIMIT = 300
UNDO_BYTES = 512 << 20  # of terrain; past this the older half of the steps goes


class Step:
    """One change that can be undone."""

    label = ""
    heights: np.ndarray | None = None  # of the terrain that it keeps alive

    def redo(self) -> None:
        raise NotImplementedError

    def undo(self) -> None:
        raise NotImplementedError

    def absorb(self, later: "Step") -> bool:
        """Become one step with the next, which has just been done, if they belong together."""
        return False


class History(QUndoStack):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setUndoLimit(UNDO_LIMIT)

    def add(self, step: Step) -> None:
        """Do it, and remember it."""
        self.push(_Command(step))
        steps = [cast(_Command, self.command(index)).step for index in range(self.count())]
        held = {id(one.heights): one.heights.nbytes for one in steps if one.heights is not None}
        if sum(held.values()) > UNDO_BYTES:
            self.clear()  # Qt cannot drop only the oldest
            for kept in steps[len(steps) // 2 :]:
                self.push(_Command(kept, is_carried_over=True))


class _Command(QUndoCommand):
    def __init__(self, step: Step, is_carried_over: bool = False) -> None:
        super().__init__(step.label)
        self.step, self._is_carried_over, self._is_done = step, is_carried_over, is_carried_over

    def redo(self) -> None:
        if not self._is_done:
            self._is_done = True
            self.step.redo()

    def undo(self) -> None:
        self._is_done = False
        self.step.undo()

    def id(self) -> int:
        return 1  # so that Qt offers every pair for merging

    def mergeWith(self, other: QUndoCommand) -> bool:
        later = cast(_Command, other)
        return not later._is_carried_over and self.step.absorb(later.step)
