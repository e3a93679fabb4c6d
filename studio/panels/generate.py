"""The Generate button, its settings and the ranking weights."""

from studio.document.manifest import MAX_SEED
from studio.session.session import Session
from studio.widgets.controls import Label, button, column, row
from studio.widgets.form import SeedField, SettingsForm
from studio.widgets.panel import Panel


class GeneratePanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__("Generate", 30)
        self._session = session
        document, generation = session.document, session.generation
        self.form = SettingsForm(session.project.generation, {"max_seconds": "Time limit"})
        self.form.edited.connect(
            lambda new: document.edit("Generation settings", True, generation=new)
        )
        self.seed = SeedField("The same seed, terrain, path and settings give the same motions.")
        self.seed.edited.connect(lambda new: document.edit("Seed", True, generation_seed=new))
        self.weights = SettingsForm(session.project.weights, {"penetration": "Depth"})
        self.weights.edited.connect(lambda new: document.edit("Ranking", True, weights=new))

        tip = "Propose motions along the path."
        self.start_button = button("Generate", tip, generation.start, "G", primary=True)
        self.start_button.setMinimumHeight(32)
        self._again = button("Next seed", "Generate with the next seed.", self._next_seed, "N")
        self.cancel_button = button("Cancel", "Stop generating.", generation.cancel, "Esc")
        self._obstacle = Label(wrap=True)

        settings = column(self.seed, self.form, spacing=0)
        buttons = self.start_button, row(self._again, self.cancel_button)
        self.add_section("Generator", settings, *buttons, self._obstacle)
        note = Label("Each weight prices one fault. The table re-sorts at once.", "muted", True)
        self.add_section("Ranking weights", self.weights, note)
        for signal in (document.changed, generation.changed, session.planning.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _next_seed(self) -> None:
        seed = (self._session.project.generation_seed + 1) % (MAX_SEED + 1)
        self._session.document.edit("Seed", True, generation_seed=seed)
        self._session.generation.start()

    def _refresh(self) -> None:
        project, generation = self._session.project, self._session.generation
        self.form.show_settings(project.generation)
        self.weights.show_settings(project.weights)
        self.seed.show_seed(project.generation_seed)
        for starter in (self.start_button, self._again):
            starter.setEnabled(not generation.is_running and not generation.obstacle)
        self.cancel_button.setEnabled(generation.is_running)
        self._obstacle.say(generation.obstacle, "warning")
        self._obstacle.setVisible(bool(generation.obstacle))
