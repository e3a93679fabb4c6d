"""Keep what the engine finds in the clip on show: its flaws, or its moves."""

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from parc_lib.motion.clip import Clip
from studio.engine.client import Engine, Job
from studio.engine.protocol import Command

Found = TypeVar("Found")


class ClipWatch(QObject, Generic[Found]):
    changed = Signal()

    def __init__(self, engine: Engine, ask: Callable[[Clip], Command], title: str) -> None:
        super().__init__()
        self._engine, self._ask, self._title = engine, ask, title
        self._clip: Clip | None = None
        self._found: Found | None = None
        engine.restarted.connect(self._ask_again)

    def of(self, clip: Clip | None) -> Found | None:
        """None until it is known, and for a clip without terrain."""
        if clip is not self._clip:
            self._clip, self._found = clip, None
            if clip is not None and clip.terrain is not None:
                keep = partial(self._keep, clip)
                self._engine.submit(Job(self._ask(clip), self._title, keep, lambda _: None))
        return self._found

    def _keep(self, clip: Clip, found: Found) -> None:
        if clip is self._clip:
            self._found = found
            self.changed.emit()

    def _ask_again(self) -> None:
        if self._found is None:
            self._clip = None
            self.changed.emit()
