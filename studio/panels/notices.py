"""Which of the session's troubles the notice shows, and when each is withdrawn."""

from studio.panels.status import Notice
from studio.session.session import Session


class SessionNotice(Notice):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._shelf = session.shelf
        self._refused_clip: object = None
        session.warned.connect(self.post)
        session.document.replaced.connect(self.hide)
        session.generation.failed.connect(lambda text: self.post(text, "generating"))
        session.generation.began.connect(lambda: self.withdraw("generating"))
        session.refinery.failed.connect(lambda text: self.post(text, "refining"))
        session.refinery.refined.connect(lambda: self.withdraw("refining"))
        for refusal in (session.pinning.refused, session.editor.failed):
            refusal.connect(self._refuse_for_clip)
        session.shelf.changed.connect(self._follow_refused_clip)

    @property
    def _clip_in_hand(self) -> object:
        entry = self._shelf.entry
        return entry and (entry.id, entry.source, entry.pins)

    def _refuse_for_clip(self, text: str) -> None:
        self._refused_clip = self._clip_in_hand
        self.post(text, "clip")

    def _follow_refused_clip(self) -> None:
        """A refusal speaks of the clip as it was, and would mislead beside any other."""
        if self._clip_in_hand != self._refused_clip:
            self.withdraw("clip")
