"""Keep the playhead on one moment of a library clip, whichever version of it is shown."""

from studio.session.playback import Playback
from studio.session.shelf import Shelf
from studio.session.timing import Timing


class PlayheadKeeper:
    def __init__(self, shelf: Shelf, playback: Playback) -> None:
        self.is_active = False  # the clock is the shelf's only while the Library is in use
        self._shelf, self._playback = shelf, playback
        # Where it was last put, and the exact raw frame: rounding must not add up over switches.
        self._left_at: tuple[Timing, float, float] | None = None
        shelf.version_changed.connect(self._follow)

    def _follow(self, before: Timing) -> None:
        playback, clip, timing = self._playback, self._shelf.clip, self._shelf.timing
        if not self.is_active or clip is None:
            return
        moment = float(before.to_raw(playback.seconds * clip.fps))
        if self._left_at and self._left_at[:2] == (before, playback.seconds):
            moment = self._left_at[2]
        seconds = float(timing.from_raw(moment)) / clip.fps
        playback.set_length(clip.num_frames, clip.fps)
        if playback.is_playing:
            playback.restart(seconds)
        else:
            playback.seek(seconds)
        self._left_at = timing, playback.seconds, moment
