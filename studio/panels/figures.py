"""What the figures in a run's log are called, and which page of curves each belongs on."""

from collections.abc import Collection
from dataclasses import dataclass

from studio.panels.run_words import lasting, short
from studio.widgets.controls import as_title


@dataclass(frozen=True)
class Figure:
    key: str
    title: str
    tip: str
    unit: str = ""
    scale: float = 1.0  # from the log's unit to `unit`

    def text(self, value: float) -> str:
        """`value` is in `unit`."""
        if self.unit == "s" and value >= 90:
            return lasting(value)
        return f"{short(value)} {self.unit}".strip().replace("k /s", "k/s")


def _trial_figures(prefix: str, title: str, clips: str) -> tuple[Figure, ...]:
    tip = f"In trials of the clips {clips}, from their first frame:"
    return (
        Figure(f"{prefix}_success", f"{title} success", f"{tip} those completed.", "%", 100),
        Figure(f"{prefix}_progress", f"{title} progress", f"{tip} how far it got.", "%", 100),
        Figure(f"{prefix}_error", f"{title} error", f"{tip} the bodies' mean error.", "cm", 100),
    )


_KNOWN = (
    Figure("loss", "Loss", "The sum of the weighted terms, on the training clips."),
    Figure("held_out_loss", "Held-out loss", "The loss on clips that are kept out of training."),
    Figure("return", "Return", "The summed reward of an episode."),
    Figure("episode_length", "Episode length", "In control steps, of which 30 are 1 s.", "steps"),
    Figure("success", "Success", "Training episodes that ended without a failure.", "%", 100),
    Figure("error", "Error", "The bodies' mean distance from the reference.", "cm", 100),
    *_trial_figures("trial", "Trial", "trained on"),
    *_trial_figures("held_out", "Held-out", "held out"),
    Figure("test_return", "Test return", "The summed reward of PARC's test episodes."),
    Figure("test_episode_length", "Test episode length", "In control steps.", "steps"),
    Figure("actor_loss", "Actor loss", "What the policy's update minimises."),
    Figure("critic_loss", "Critic loss", "The error of the value estimates."),
    Figure("kl", "KL divergence", "How far an iteration moved the policy.", "nats"),
    Figure("action_std", "Exploration noise", "Its deviation, where actions span ±1."),
    Figure("temperature", "Temperature", "SAC's weight of the entropy."),
    Figure("learning_rate", "Learning rate", "The actor's step size."),
    Figure("lr", "Learning rate", "The optimiser's step size."),
    Figure("samples_per_second", "Throughput", "Samples a second, learning included.", "/s"),
    Figure("seconds_left", "Time left", "At the speed of that moment.", "s"),
    Figure("collect_seconds", "Simulating", "The time that an iteration spends in physics.", "s"),
    Figure("learn_seconds", "Learning", "The time that an iteration spends on updates.", "s"),
)
_PAGES = {
    "Overview": "loss held_out_loss return episode_length success error trial_success "
    "held_out_success test_return test_episode_length samples_per_second seconds_left",
    "Trials": "trial_success held_out_success trial_progress held_out_progress trial_error "
    "held_out_error",
    "Losses": "loss held_out_loss actor_loss critic_loss kl action_std temperature "
    "learning_rate lr",
    "Speed": "samples_per_second seconds_left collect_seconds learn_seconds",
}
_FAMILIES = {
    "reward_": ("Reward terms", "A term of the reward, for each step and before its weight."),
    "terms.": ("Loss terms", "A term of the loss, with its weight."),
    "": ("Other", "As the run logs it."),
}
_ORDER = "Overview", "Reward terms", "Losses", "Loss terms", "Trials", "Speed", "Other"


def pages_of(keys: Collection[str]) -> dict[str, list[Figure]]:
    """Those with something to show. A key that is unknown here is plotted all the same."""
    known = {figure.key: figure for figure in _KNOWN}
    pages = {page: [known[k] for k in _PAGES.get(page, "").split() if k in keys] for page in _ORDER}
    for key in keys:
        if key not in known:
            prefix = next(one for one in _FAMILIES if key.startswith(one))
            page, tip = _FAMILIES[prefix]
            pages[page].append(Figure(key, as_title(key.removeprefix(prefix)), tip))
    return {page: figures for page, figures in pages.items() if figures}
