"""A switch and a key for the marks that show where a clip sinks, slides or defies physics."""

import numpy as np
from PySide6.QtWidgets import QWidget

from parc_lib.motion.flaws import SINKING, SLIDING, Flaws
from parc_lib.render.flaw_marks import SKID, SUNK
from studio.panels.physics_lane import CALM
from studio.session.session import Session
from studio.widgets.controls import (
    ElidedLabel,
    action,
    check_box,
    count_of,
    row,
    stack,
    swatch,
    tool_button,
)

_SHOWN = "layout/flaws shown"
_APART = 0.25  # s within which two flaws are one


def flaw_starts(flaws: Flaws) -> np.ndarray:
    """The frames where it begins to sink or slide, or else to move as nothing explains."""
    apart, starts = _APART * flaws.fps, flaws.starts
    frames = np.flatnonzero(flaws.unexplained > CALM)
    begun = frames[np.diff(frames, prepend=-np.inf) > apart]
    is_alone = np.equal(*np.searchsorted(starts, [begun - apart, begun + apart]))
    return np.union1d(starts, begun[is_alone])


class FlawKey(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._flaws: Flaws | None = None
        tip = (
            f"Mark points over {100 * SINKING:g} cm into the terrain, and planted feet that move "
            f"at over {SLIDING:g} m/s.  [H]"
        )
        self.box = check_box("Show flaws", tip)
        self.box.setChecked(session.profile.recall(_SHOWN, True))
        self.box.toggled.connect(lambda shown: session.profile.remember(_SHOWN, shown))
        action(self, "Show flaws", "Mark where the clip sinks and slides.", self.box.click, "H")
        tip = "Go to where it next sinks, slides or defies physics."
        self.next = action(self, "Next flaw", tip, self._go_on, "N")
        self.sinks, self.slides = ElidedLabel(), ElidedLabel()
        self._lines = row(swatch(SUNK), self.sinks), row(swatch(SKID), self.slides)
        switches = row(self.box, None, tool_button(self.next))
        stack(self, switches, *self._lines, spacing=1).setContentsMargins(12, 0, 12, 2)
        self.box.toggled.connect(self._fit)
        self._fit()

    def show_flaws(self, flaws: Flaws | None, otherwise: str) -> None:
        self._flaws = flaws
        self.next.setEnabled(flaws is not None and len(flaw_starts(flaws)) > 0)
        sinks = slides = otherwise
        if flaws is not None:
            sinks = _summary("Sinks", flaws.depth, f"{100 * flaws.depth.max():.0f} cm")
            slides = _summary("Slides", flaws.slide, f"{flaws.slide.max():.1f} m/s")
        self.sinks.show_text(sinks)
        self.slides.show_text(slides)

    def _fit(self) -> None:
        for line in self._lines:
            line.setVisible(self.box.isChecked())

    def _go_on(self) -> None:
        playback = self._session.playback
        if self._flaws is not None and len(starts := flaw_starts(self._flaws)):
            later = starts[starts > playback.frame]
            playback.seek(int(later[0] if len(later) else starts[0]) / self._flaws.fps)


def _summary(verb: str, amounts: np.ndarray, worst: str) -> str:
    frames = int(amounts.any(1).sum())
    return f"{verb} in {count_of(frames, 'frame')}, up to {worst}" if frames else f"{verb} nowhere"
