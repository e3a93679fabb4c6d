"""Record driving into the library.

The engine's recording has forces and controls. The window keeps the poses too, and falls back on
them if the engine dies, if the project is about to close and cannot wait, and for autosaves.
"""

import itertools
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from parc_lib.motion.clip import PUSHED, Clip, Origin
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.terrain.heightfield import Terrain
from studio.document.document import Document
from studio.document.entry import LibraryEntry
from studio.engine.client import Engine, Job
from studio.engine.protocol import DriveFrame, EndRecording, Failure

LONGEST_RECORDING = 600.0  # s
_MARGIN = 2.0  # m of terrain


@dataclass(eq=False)
class Reel:
    terrain: Terrain
    has_physics: bool
    poses: list[Clip]  # of one frame each
    is_pushed: bool = False

    @property
    def seconds(self) -> float:
        return (len(self.poses) - 1) / CONTROL_RATE

    def add(self, frame: DriveFrame) -> None:
        self.poses.append(frame.pose)
        self.is_pushed |= frame.push is not None

    def clip(self) -> Clip:
        so_far = list(self.poses)  # an autosave asks from its own thread
        root_pos, root_rot, joint_rot, contacts = (
            np.concatenate([getattr(pose, name) for pose in so_far])
            for name in ("root_pos", "root_rot", "joint_rot", "contacts")
        )
        origin = Origin(
            "recorded" if self.has_physics else "generated", settings={PUSHED: self.is_pushed}
        )
        ground = self.terrain.crop_around(root_pos, _MARGIN)
        poses = root_pos, root_rot, joint_rot
        return Clip(*poses, CONTROL_RATE, contacts.round(), ground, origin=origin)


class DriveRecorder(QObject):
    changed = Signal()
    told = Signal(str)

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self.reel: Reel | None = None
        self.outcome = ""  # of the last recording, in words
        self._ending: list[Reel] = []  # stopped, but the engine has not yet answered
        self._document, self._engine = document, engine

    def unfinished(self) -> list[Reel]:
        return [*self._ending, *filter(None, [self.reel])]

    def start(self, terrain: Terrain, has_physics: bool, first: DriveFrame) -> None:
        self.reel, self.outcome = Reel(terrain, has_physics, [first.pose]), ""
        self.changed.emit()

    def stop(self) -> None:
        if reel := self.reel:
            self.reel = None
            self._ending.append(reel)
            keep = partial(self._keep, reel)
            self._engine.submit(Job(EndRecording(), "Finishing the recording", keep, keep))
            self.changed.emit()

    def keep_at_once(self) -> None:
        self.stop()
        for reel in list(self._ending):
            self._keep(reel, None)

    def forget(self) -> None:
        self.reel, self._ending, self.outcome = None, [], ""

    def _keep(self, reel: Reel, answer: Clip | Failure | None) -> None:
        if reel not in self._ending:
            return
        self._ending.remove(reel)
        self.outcome = "Nothing was recorded, since no time had passed."
        if reel.seconds > 0:
            library = self._document.project.library
            taken = {entry.name for entry in library}
            names = (f"Drive {count}" for count in itertools.count(1))
            clip = answer if isinstance(answer, Clip) else reel.clip()
            entry = LibraryEntry.of(clip, next(name for name in names if name not in taken))
            self._document.edit_aside("Record driving", library=(*library, entry))
            self.outcome = f"Added to the library: {entry.name}, {clip.duration:.1f} s."
            if entry.is_pushed:
                self.outcome += " It was pushed, so training leaves it out."
            if reel.has_physics and clip is not answer:
                self.outcome += " It was cut off, and has no forces."
        self.told.emit(self.outcome)
        self.changed.emit()
