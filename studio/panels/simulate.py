"""The Simulate button and its settings, the list of recordings, and what the viewport draws."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from parc_lib.render import overlay, palette
from studio.document.take import Take
from studio.panels.model_box import ModelBox
from studio.panels.take import TakeViews
from studio.panels.take_words import state_of
from studio.session.session import Session
from studio.widgets import dialogs, theme
from studio.widgets.controls import ComboBox, button, column, row, swatch, tooltip
from studio.widgets.form import SeedField, SettingsForm
from studio.widgets.panel import Panel
from studio.widgets.table import Column, Table

_TONES = {"Performed": theme.GOOD, "Failed": theme.BAD, "Error": theme.BAD, "Waiting": theme.MUTED}
_LAYERS = {
    "ghost": ("Reference", palette.GHOSTS[0], "The clip that was to be performed, as a ghost."),
    "contacts": ("Contact points", palette.CONTACT, "Where the terrain pushes on each body."),
    "forces": (
        "Contact forces",
        palette.FORCE,
        f"An arrow of {overlay.ARROW_PER_WEIGHT:g} m is the character's weight. "
        f"None is longer than {overlay.LONGEST_ARROW:g} m.",
    ),
    "centre": ("Centre of mass", palette.CENTRE, "The whole character's, seen through its body."),
    "trails": (
        "Trails",
        palette.SIDES["left"],
        f"The last {overlay.TRAIL_SECONDS:g} s of the hands, the feet and the centre of mass.",
    ),
}


class SimulatePanel(Panel):
    layers_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__("Simulate", 32)
        self._session = session
        self.add_section("Simulation", *self._request_controls())
        self.table = Table(self._columns(), key=lambda take: take.id)
        self.table.empty.setText("Press Simulate, or open a recording.")
        self.table.chosen.connect(lambda take: session.inspector.select(take.id))
        opener = button("Open…", "Inspect a recording's .npz, or PARC's _dm.pkl.", self._open)
        tip = "Take it off this list. Undo brings it back, and the library keeps its own."
        self._discard_button = button("Discard", tip, self._remove, "Del")
        self.views = TakeViews(session, is_in_simulate=True)
        buttons = row(opener, self._discard_button)
        self.add_section("Recordings", self.table, self.views, buttons, stretch=self.table)
        self.layers = {layer: QCheckBox(title) for layer, (title, _, _) in _LAYERS.items()}
        self.add_section("Show", column(*map(self._layer_line, self.layers), spacing=2))
        for signal in (session.document.changed, session.shelf.changed, self.shown):
            signal.connect(self._show_request)
        for signal in (session.inspector.changed, session.simulation.advanced, self.shown):
            signal.connect(self._show_takes)

    def _request_controls(self) -> list[QWidget]:
        session, document = self._session, self._session.document
        tip = "The library's clip to perform, in the version it shows."
        self.clip_box = ComboBox(tip, placeholderText="The library is empty", maxVisibleItems=20)
        self.clip_box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.clip_box.activated.connect(lambda i: session.shelf.select(session.project.library[i]))
        self.form = SettingsForm(session.project.simulation, without={"policy"})
        self.form.edited.connect(
            lambda new: document.edit("Simulation settings", merge=True, simulation=new)
        )
        self._seed = SeedField("The same seed, clip and settings give the same recording.")
        self._seed.edited.connect(
            lambda new: document.edit("Simulation seed", merge=True, simulation_seed=new)
        )
        self.policy_box = ModelBox(session.policy, "The learned tracker: ours, or one of yours.")
        tip = "Have a physical character perform the clip. Several can wait their turn."
        self.start_button = button("Simulate", tip, session.simulate_selected, "S", primary=True)
        tip = "Stop the selected simulation, or else the one under way."
        self._cancel_button = button("Cancel", tip, self._cancel, "Esc")
        settings = column(self._seed, self.form, spacing=0)
        buttons = row(self.start_button, self._cancel_button)
        return [self.clip_box, self.policy_box, settings, buttons]

    def _layer_line(self, layer: str) -> QWidget:
        box, (_, colour, tip) = self.layers[layer], _LAYERS[layer]
        box.setToolTip(tooltip(tip))
        box.setChecked(True)
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.toggled.connect(self.layers_changed)
        return row(box, None, swatch(colour))

    def _columns(self) -> list[Column]:
        def state(take: Take) -> str:
            return state_of(take, self._session)

        return [
            Column("Name", "The project saves what was simulated here.", 0, lambda take: take.name),
            Column(
                "State",
                "How far it has come, or how it ended.",
                10,
                state,
                colour=lambda take: _TONES.get(state(take)),
            ),
        ]

    def _open(self) -> None:
        if path := dialogs.choose_file(self, "Open a recording"):
            self._session.inspector.open_file(path)

    def _cancel(self) -> None:
        take, takes = self._session.inspector.take, self._session.takes
        pending = (one for one in (take, *takes.all) if one and one.is_pending)
        if doomed := next(pending, None):
            takes.remove(doomed)

    def _remove(self) -> None:
        if take := self._session.inspector.take:
            self._session.inspector.select(self.table.neighbour())
            self._session.takes.remove(take)

    def _show_request(self) -> None:
        if self.isHidden():
            return
        project, shelf, box = self._session.project, self._session.shelf, self.clip_box
        self.form.show_settings(project.simulation)
        self._seed.show_seed(project.simulation_seed)
        self.policy_box.refresh()
        box.show_items([entry.name for entry in project.library])
        ids, shown = [entry.id for entry in project.library], shelf.entry and shelf.entry.id
        box.setCurrentIndex(ids.index(shown) if shown in ids else -1)
        self.start_button.setEnabled(shelf.clip is not None)

    def _show_takes(self) -> None:
        if self.isHidden():
            return
        takes, inspector = self._session.takes.all, self._session.inspector
        self.table.show_rows(takes, inspector.take.id if inspector.take else None)
        self._cancel_button.setEnabled(any(take.is_pending for take in takes))
        self._discard_button.setEnabled(inspector.take is not None)
        found = inspector.recorded
        self.layers["ghost"].setEnabled(not found or found.recording.reference is not None)
        for layer in ("contacts", "forces"):
            self.layers[layer].setEnabled(not found or found.recording.forces is not None)
