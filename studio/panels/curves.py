"""A page of live curves, for the selected run and those that it is compared with."""

from collections import deque
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QScrollArea,
    QSlider,
    QStackedWidget,
    QWidget,
)

from parc_lib.storage.series import Across
from studio.panels.curve_plot import CurvePlot, Look, Span
from studio.panels.figures import Figure, pages_of
from studio.panels.run_words import colour_of
from studio.session.monitor import Monitor
from studio.widgets.controls import (
    ComboBox,
    ElidedLabel,
    Label,
    count_of,
    empty_note,
    row,
    stack,
    tooltip,
)

_REDRAW_MS, _MOST_PLOTS = 400, 40
_WIDEST_SMOOTHING = 0.06  # of the points shown


class Curves(QWidget):
    """One plot is drawn in each turn of the event loop, so that input never waits for them all."""

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._monitor = monitor
        self.figures: list[Figure] = []
        self.plots: list[CurvePlot] = []
        self._zoom: Span | None = None
        self._undrawn: deque[int] = deque()
        self._shown = monitor.shown
        self.note, self.empty, self._stack = ElidedLabel(), empty_note(), QStackedWidget()
        scroll, holder = QScrollArea(widgetResizable=True), QWidget()
        self._grid = QGridLayout(holder)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(4)
        scroll.setWidget(holder)
        self._stack.addWidget(self.empty)
        self._stack.addWidget(scroll)
        layout = stack(self, self._controls(), self._stack, self.note)
        layout.setStretchFactor(self._stack, 1)
        self._soon = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._soon.timeout.connect(self._redraw)
        self._drawer = QTimer(self, interval=0)
        self._drawer.timeout.connect(self._draw_next)
        monitor.grew.connect(self._redraw_soon)
        monitor.read_on.connect(self._describe)
        monitor.changed.connect(self._follow_selection)

    @property
    def is_drawn(self) -> bool:
        return not (self._undrawn or self._soon.isActive() or self._monitor.is_reading)

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def _controls(self) -> QWidget:
        self.page_box, self.across_box = ComboBox(minimumContentsLength=10), ComboBox()
        self.log_box = QCheckBox("Log scale")
        self.across_box.addItem("Over samples", "samples")
        self.across_box.addItem("Over time", "seconds")
        self.smoothing = QSlider(Qt.Orientation.Horizontal)
        self.smoothing.setRange(0, 100)
        self.smoothing.setValue(40)
        self.smoothing.setMinimumWidth(48)
        self.smoothing.setMaximumWidth(140)
        tips: dict[QWidget, str] = {
            self.page_box: "Which figures to plot.",
            self.across_box: "Time is the time spent training, without pauses and stops.",
            self.smoothing: "A centred mean, which does not lag. The faint curve is the raw one.",
            self.log_box: "A logarithmic scale, which leaves out values of 0 or less.",
        }
        for control, tip in tips.items():
            control.setToolTip(tooltip(tip))
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.across_box.currentIndexChanged.connect(partial(self._zoom_to, None))
        for signal in (self.page_box.currentIndexChanged, self.smoothing.valueChanged):
            signal.connect(self._redraw)
        self.log_box.toggled.connect(self._redraw)
        smooth = Label("Smooth", "muted")
        return row(self.page_box, self.across_box, None, smooth, self.smoothing, self.log_box)

    def _follow_selection(self) -> None:
        if self._shown != self._monitor.shown:
            self._shown = self._monitor.shown
            self._zoom_to(None)
        else:
            self._describe()

    def _zoom_to(self, span: Span | None, *_: object) -> None:
        if span is None or span[1] - span[0] > 1e-6 * max(abs(span[1]), 1):
            self._zoom = span
            self._redraw()

    def _redraw_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        pages = pages_of(dict.fromkeys(k for run in self._monitor.shown for k in run.log.series))
        box, page = self.page_box, self.page_box.currentText()
        if pages:
            box.show_items(list(pages))
            with QSignalBlocker(box):
                box.setCurrentText(page)
        box.setVisible(box.count() > 0)
        self.figures = pages.get(box.currentText(), [])[:_MOST_PLOTS]
        for plot in self.plots[len(self.figures) :]:
            plot.hide()
        # Those that are still waiting go first, or a busy slider would starve the last plots.
        waiting = dict.fromkeys([*self._undrawn, *range(len(self.figures))])
        self._undrawn = deque(index for index in waiting if index < len(self.figures))
        self._stack.setCurrentIndex(bool(self.figures))
        self._describe()
        self._drawer.start()

    def _draw_next(self) -> None:
        if not (self._undrawn and self._monitor.shown):
            self._undrawn.clear()
            self._drawer.stop()
            return
        if self._undrawn[0] >= len(self.plots):
            self._add_plot()
            return
        index, monitor = self._undrawn.popleft(), self._monitor
        figure = self.figures[index]
        runs = [(r.log.series.get(figure.key), colour_of(r, monitor) or "") for r in monitor.shown]
        self.plots[index].draw(figure, runs, self._look())
        self.plots[index].show()

    def _look(self) -> Look:
        across: Across = self.across_box.currentData()
        end = max(run.log.reach(across) for run in self._monitor.shown)
        smoothing = _WIDEST_SMOOTHING * (self.smoothing.value() / 100) ** 2
        span = self._zoom or (0.0, 1.02 * max(end, 1.0))
        return Look(across, span, smoothing, self.log_box.isChecked())

    def _add_plot(self) -> None:
        plot = CurvePlot()
        plot.hide()
        plot.canvas.zoomed.connect(self._zoom_to)
        plot.canvas.pointed.connect(self._point_at)
        self._grid.addWidget(plot, *divmod(len(self.plots), 2))
        self.plots.append(plot)

    def _point_at(self, place: float | None) -> None:
        for plot in self.plots[: len(self.figures)]:
            plot.point_at(place)

    def _describe(self) -> None:
        lead, logs = self._monitor.selected, [run.log for run in self._monitor.shown]
        if lead and lead.status.is_alive:
            self.empty.setText("The curves begin with the run's first report.")
        else:
            self.empty.setText("This run has logged no figures." if lead else "")
        words = [count_of(sum(log.rows for log in logs), "row")]
        if (share := min((log.share_read for log in logs), default=1.0)) < 1:
            words.append(f"{100 * share:.0f} % read, the rest outlined")
        if damaged := sum(log.damaged_rows for log in logs):
            words.append(f"{count_of(damaged, 'damaged line')} skipped")
        hint = "Double-click to see all." if self._zoom else "Drag across a plot to zoom."
        self.note.show_text(f"{', '.join(words)}. {hint}" if self.figures or damaged else "")
