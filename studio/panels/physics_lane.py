"""The timeline's lane for `unexplained`: how much in each frame, coloured by its cause."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from parc_lib.motion.flaws import Flaws
from parc_lib.motion.verdict import Cause
from parc_lib.render import palette
from parc_lib.render.flaw_marks import SKID
from studio.widgets import theme
from studio.widgets.controls import Label, row, swatch, tooltip
from studio.widgets.time_plot import keep_drawn

CALM = 1.0  # m/s²; real recordings reach this now and then
COLOURS = {Cause.FLIGHT: palette.FLIGHT, Cause.BALANCE: palette.OFF_BALANCE, Cause.SLIPPING: SKID}
ROWS = 1.6  # its height, in contact lanes
TIP = (
    "Acceleration that no push from the terrain explains. A full bar is gravity's 9.8 m/s², "
    f"and up to {CALM:g} m/s² is calm."
)

_CALM_COLOUR = "#7a818d"  # which both themes show
_FULL = 9.81  # m/s²
_MOST_BARS = 1000
_WHY = {
    Cause.FLIGHT: "Nothing touches the terrain, yet the body does not move as a thrown one would.",
    Cause.BALANCE: "No push from where it touches would move the body so.",
    Cause.SLIPPING: "It needs more grip than the terrain gives.",
}


def physics_key() -> QWidget:
    parts: list[QWidget] = [Label("Unexplained:", "muted")]
    for cause in Cause:
        parts += [swatch(COLOURS[cause]), words := Label(cause.words, "muted")]
        words.setToolTip(tooltip(_WHY[cause]))
    parts += [swatch(_CALM_COLOUR), Label(f"calm, up to {CALM:g} m/s²", "muted")]
    for label in parts[::2]:
        label.setContentsMargins(0, 0, 8, 0)
    key = row(None, *parts, None, spacing=4)
    key.setObjectName("key")
    key.setToolTip(tooltip(TIP))
    key.setContentsMargins(0, 0, 0, 3)
    return key


class PhysicsLane:
    """Items of a plot whose y counts lanes downward."""

    def __init__(self, plot: pg.PlotWidget) -> None:
        self._flaws: Flaws | None = None
        self._top: float | None = None
        self.track, self.calm_bars = _bars(plot, theme.PANEL), _bars(plot, _CALM_COLOUR)
        self.bars = {cause: _bars(plot, COLOURS[cause]) for cause in Cause}

    def show(self, flaws: Flaws | None, top: float | None) -> None:
        """`top` is where the lane begins, or None to hide it."""
        if flaws is self._flaws and top == self._top:
            return
        self._flaws, self._top = flaws, top
        for bars in (self.track, self.calm_bars, *self.bars.values()):
            bars.hide()
        if top is not None:
            floor, height = top + ROWS - 0.14, ROWS - 0.28
            self.track.setOpts(x0=[0], x1=[1e5], y0=[floor - height], height=[height])
            self.track.show()
            if flaws:
                self._fill(flaws, floor, height)

    def tip_at(self, frame: int) -> str:
        if self._flaws is None or not 0 <= frame < len(self._flaws.unexplained):
            return f"{TIP}\nIt is measured for a clip that has terrain."
        amount, cause = self._flaws.unexplained[frame], Cause(self._flaws.causes[frame])
        why = f"{cause.words}. {_WHY[cause]}" if amount > CALM else "which is calm."
        return f"Frame {frame}: {amount:.1f} m/s² unexplained, {why}"

    def _fill(self, flaws: Flaws, floor: float, height: float) -> None:
        """In a long clip, a bar stands for the worst of several frames."""
        count = len(flaws.unexplained)
        each = -(-count // _MOST_BARS)
        firsts = np.arange(0, count, each)
        padded = np.pad(flaws.unexplained, (0, -count % each))
        worst = firsts + padded.reshape(-1, each).argmax(1)
        amounts, causes = flaws.unexplained[worst], flaws.causes[worst]
        heights = height * np.minimum(amounts / _FULL, 1)
        groups = [(self.calm_bars, amounts <= CALM)]
        groups += [(bars, (amounts > CALM) & (causes == c)) for c, bars in self.bars.items()]
        for bars, chosen in groups:
            if chosen.any():
                x0, tall = (firsts[chosen] - 0.5) / flaws.fps, heights[chosen]
                bars.setOpts(x0=x0, x1=x0 + each / flaws.fps, y0=floor - tall, height=tall)
                bars.show()


def _bars(plot: pg.PlotWidget, colour: str) -> pg.BarGraphItem:
    bars = pg.BarGraphItem(x0=[0], x1=[0], y0=[0], height=[0], pen=pg.mkPen(None), brush=colour)
    plot.addItem(bars)
    bars.hide()
    keep_drawn(bars)
    return bars
