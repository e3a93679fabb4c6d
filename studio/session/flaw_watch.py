"""Keep the flaws of the clip on show, as the engine finds them."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from parc_lib.motion.clip import Clip
from parc_lib.motion.flaws import Flaws
from studio.engine.client import Engine, Job
from studio.engine.protocol import Failure, FindFlaws


class FlawWatch(QObject):
    changed = Signal()

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self._clip: Clip | None = None
        self._flaws: Flaws | None = None
        engine.restarted.connect(self._ask_again)

    def of(self, clip: Clip | None) -> Flaws | None:
        """None until they are known, and for a clip without terrain."""
        if clip is not self._clip:
            self._clip, self._flaws = clip, None
            if clip is not None and clip.terrain is not None:
                answer = partial(self._keep, clip)
                self._engine.submit(Job(FindFlaws(clip), "Finding flaws", answer, answer))
        return self._flaws

    def _keep(self, clip: Clip, answer: Flaws | Failure) -> None:
        if clip is self._clip and isinstance(answer, Flaws):
            self._flaws = answer
            self.changed.emit()

    def _ask_again(self) -> None:
        if self._flaws is None:
            self._clip = None
            self.changed.emit()
