"""One iteration of the selected loop: its clips, their review, and its models."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import ParcError
from parc_lib.pipeline.loop.layout import IterationFolder
from parc_lib.pipeline.loop.state import (
    IterationState,
    ReviewedClip,
    Verdict,
    give_verdict,
    reviewed_clips,
)
from studio.runs.run import Run
from studio.session.monitor import Monitor
from studio.session.session import Session


def _clips_of(folder: IterationFolder, joined: bool) -> list[ReviewedClip]:
    if reviewed := reviewed_clips(folder):
        return reviewed
    try:
        entries = list_dataset([folder.of("add")]) if joined else []
    except ParcError:  # nothing joined
        return []
    return [ReviewedClip(folder.number, entry.file, "accepted") for entry in entries]


class Iterations(QObject):
    """It follows the loop, until the user chooses an iteration, and again when a review opens."""

    changed = Signal()

    def __init__(self, session: Session, monitor: Monitor) -> None:
        super().__init__()
        self.run: Run | None = None
        self.clips: list[ReviewedClip] = []
        self.clip: ReviewedClip | None = None  # that the viewport plays
        self._session, self._monitor = session, monitor
        self._chosen: int | None = None
        self._listed: object = None  # what `clips` depend on
        self._under_review: int | None = None
        monitor.changed.connect(self._follow)

    @property
    def begun(self) -> Sequence[IterationState]:
        all_of = self.run.iterations if self.run else ()
        has_begun = (one for one in all_of[1:] if any(s.state != "pending" for s in one.stages))
        return [*all_of[:1], *has_begun]

    @property
    def current(self) -> IterationState | None:
        """The chosen one, or else the newest that has clips to show."""
        by_number = {one.number: one for one in self.begun}
        fruitful = [number for number, one in by_number.items() if _has_joined(one)]
        wanted = self._chosen, self._under_review, *reversed(fruitful), *reversed(by_number)
        return next((by_number[number] for number in wanted if number in by_number), None)

    @property
    def is_open_to_review(self) -> bool:
        return self.current is not None and self.current.number == self._under_review

    @property
    def models(self) -> dict[str, str]:
        """By the project's field: those that the loop had at the end of the current iteration."""
        found: dict[str, str] = {}
        for one in self.begun:
            if self.current and one.number <= self.current.number:
                made = {"generator": one.generator, "policy": one.policy}
                found |= {field: str(file) for field, file in made.items() if file}
        return found

    @property
    def accepted(self) -> dict[Path, str]:
        """With the class that they would have in the library. Empty while their files may move."""
        if self.run is None or self.current is None or not _has_joined(self.current):
            return {}
        name = f"{self.run.name} {self.current.number}"
        return {clip.file: name for clip in self.clips if clip.verdict == "accepted"}

    def choose(self, number: int) -> None:
        self._chosen = number
        self._follow()

    def select(self, clip: ReviewedClip) -> None:
        self.clip = clip
        self.changed.emit()

    def judge(self, clips: Sequence[ReviewedClip], verdict: Verdict) -> None:
        """Then go on to the next clip that waits."""
        if self.run is None or self.clip is None:
            return
        try:
            for clip in clips:
                give_verdict(clip, verdict)
        except ParcError as error:
            self._session.warned.emit(str(error))
        line = self.clips.index(self.clip)
        later = self.clips[line:] + self.clips[:line]
        waiting = (one for one in later if one.verdict == "waiting" and one not in clips)
        self.clip = next(waiting, self.clip)
        self._monitor.find(self.run.folder)

    def use_models(self) -> None:
        choices = {"generator": self._session.generation.model, "policy": self._session.policy}
        for field, place in self.models.items():
            if choices[field].place != place:
                choices[field].choose(place)

    def _follow(self) -> None:
        run = self._monitor.selected
        loop = run.loop if run else None
        under_review = loop.in_review[0].iteration if loop and loop.in_review else None
        if run is not self.run or under_review not in (None, self._under_review):
            self._chosen = self.clip = None
        self.run, self._under_review = run, under_review
        current = self.current
        listed = current and (current.folder, _has_joined(current), loop and loop.in_review)
        if listed != self._listed:
            self._listed, self.clips = listed, []
            if run and current:
                folder = IterationFolder(run.folder, current.number)
                self.clips = _clips_of(folder, _has_joined(current))
        same = [one for one in self.clips if self.clip and one.file.name == self.clip.file.name]
        waiting = [one for one in self.clips if one.verdict == "waiting"]
        self.clip = next(iter(same or waiting or self.clips), None)
        self.changed.emit()


def _has_joined(iteration: IterationState) -> bool:
    return any(stage.name == "add" and stage.state == "done" for stage in iteration.stages)
