"""Under the library's table: where the clip shown came from and how it scores, and the classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from PySide6.QtWidgets import QWidget

from parc_lib.errors import InputError
from parc_lib.motion.clip import LOST, PUSHED, Clip
from parc_lib.motion.editing import edits_of
from parc_lib.physics import stored
from studio.document.entry import LibraryEntry
from studio.document.sampling import sampling_chances
from studio.panels.judgement import Judgement, judge_version
from studio.panels.score_sheet import ScoreComparison
from studio.session.inspector import is_recording
from studio.session.session import Session
from studio.widgets.controls import Label, action, button, check_box, stack
from studio.widgets.table import Column, Table

_MOST_LOST = 6


def lost_in(clip: Clip) -> list[str]:
    """What retargeting could not keep. A foreign file may hold anything under that key."""
    lost = clip.origin.settings.get(LOST)
    return [str(one).rstrip(".") for one in lost] if isinstance(lost, list) else []


@lru_cache(maxsize=2)
def _describe(clip: Clip, was_recorded: bool) -> str:
    origin = clip.origin
    model = f" ({origin.model})" if origin.model else ""
    seed = "" if origin.seed is None else f", seed {origin.seed}"
    lines = [f"{clip.num_frames:,} frames at {clip.fps:g} fps, {origin.kind}{model}{seed}"]
    if clip.mjcf:
        lines.append(f"For {clip.character}.")
    if lost := lost_in(clip):
        more = f"; and {len(lost) - _MOST_LOST} more" * (len(lost) > _MOST_LOST)
        lines.append(f"Not kept in retargeting: {'; '.join(lost[:_MOST_LOST])}{more}.")
    if edits := edits_of(clip):
        lines.append(f"Edited: {', '.join(edits)}.")
    if clip.terrain is None:
        lines.append("It has no terrain of its own, and is shown on a floor.")
    if origin.settings.get(PUSHED):
        lines.append("It was pushed, so it is kept out of training and cannot be replayed.")
    elif was_recorded or is_recording(clip):
        try:
            lines.append(stored.why_not_replayable(stored.recording_of(clip)))
        except InputError as error:
            lines.append(str(error))
    return "\n".join(lines).strip()


class ClipDetails(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, shelf = session, session.shelf
        self.about = Label(wrap=True)
        self._versions = [
            button(title, f"{tip}  [V switches]", partial(shelf.prefer_refined, title == "Refined"))
            for title, tip in (
                ("Raw", "Show the clip as it was accepted, imported or edited."),
                ("Refined", "Show the refined clip."),
            )
        ]
        for version in self._versions:
            version.setCheckable(True)
        tip = "Draw the version that is not shown as a ghost, in step with this one.  [C]"
        self.ghost_box = check_box("Other as ghost", tip)
        self.sheet = ScoreComparison(self.ghost_box, *self._versions)
        stack(self, self.about, self.sheet)

    def add_keys_to(self, panel: QWidget) -> None:
        """They work while these details are folded away, too."""
        action(panel, "Switch version", "Show the other version.", self._switch_version, "V")
        action(panel, "Ghost", "Show the other version as a ghost.", self.ghost_box.click, "C")

    def refresh(self) -> None:
        shelf = self._session.shelf
        entry, clip = shelf.entry, shelf.clip
        if clip and not shelf.problem:
            self.about.say(_describe(clip, bool(shelf.raw and is_recording(shelf.raw))), "muted")
        else:
            self.about.say(shelf.problem, "bad")
        for is_refined, version in enumerate(self._versions):
            version.setEnabled((shelf.refined if is_refined else shelf.raw) is not None)
            version.setChecked(clip is not None and is_refined == shelf.shows_refined)
            self.sheet.show_column(is_refined, self._judged(entry, bool(is_refined)))
        first = "Original" if entry and entry.origin == "refined" else "Raw"
        self._versions[0].setText("Edited" if entry and entry.is_edited else first)
        self.ghost_box.setEnabled(shelf.other is not None)
        unscored = "Not scored yet." if clip and clip.terrain else "No terrain to score it against."
        self.sheet.show_verdict(self._judged(entry, shelf.shows_refined), unscored if clip else "")

    def _judged(self, entry: LibraryEntry | None, is_refined: bool) -> Judgement | None:
        if entry is None:
            return None
        source = entry.refined if is_refined else entry.source
        return judge_version(entry, source, self._session.project)

    def _switch_version(self) -> None:
        self._session.shelf.prefer_refined(not self._session.shelf.shows_refined)


@dataclass
class ClassTotal:
    name: str
    clips: int = 0
    seconds: float = 0.0
    chance: float = 0.0


def class_totals(library: Sequence[LibraryEntry]) -> list[ClassTotal]:
    names = sorted({entry.motion_class for entry in library}, key=str.casefold)
    totals = {name: ClassTotal(name) for name in names}
    for entry, chance in zip(library, sampling_chances(library).tolist(), strict=True):
        total = totals[entry.motion_class]
        total.clips += 1
        total.seconds += entry.seconds
        total.chance += chance
    return list(totals.values())


def class_table() -> Table:
    def number(title: str, tip: str, field: str, scale: float, form: str) -> Column:
        def value(total: ClassTotal) -> float:
            return scale * getattr(total, field)

        return Column(title, tip, 11, lambda t: form.format(value(t)), value, is_number=True)

    columns = (
        Column("Class", "Click one to list only its clips.", 0, lambda total: total.name),
        number("Clips", "How many clips it has.", "clips", 1, "{:,}"),
        number("Length", "How long they last together.", "seconds", 1 / 60, "{:,.2f} min"),
        number("Drawn", "Its share of the draws in training.", "chance", 100, "{:.1f} %"),
    )
    table = Table(columns, key=lambda total: total.name)
    table.empty.setText("Import a folder, whose subfolders become classes, or type a class above.")
    return table
