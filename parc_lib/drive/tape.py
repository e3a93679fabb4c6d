"""What a driven character has done since recording began."""

from dataclasses import replace

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.drive.body import Body
from parc_lib.errors import InputError
from parc_lib.generator.features import Poses
from parc_lib.motion.clip import PUSHED, Clip, Origin
from parc_lib.motion.scores import score_clip
from parc_lib.physics.rollout import recording_from
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.physics.state import Forces
from parc_lib.physics.stored import to_clip
from parc_lib.terrain.heightfield import Terrain

_MARGIN = 2.0  # m


class Tape:
    def __init__(
        self, character: Character, terrain: Terrain, pose: Poses, body: Body | None
    ) -> None:
        self._character, self._terrain, self._body = character, terrain, body
        self._poses, self._is_pushed = [pose], False
        self._targets: list[np.ndarray] = []
        self._forces: list[Forces] = []
        if body:
            # The same state, without the solver's memory, which a replay would not have.
            self._initial = body.state
            body.simulator.reset(self._initial)
            self._states = [body.state]

    def add(self, pose: Poses) -> None:
        self._poses.append(pose)

    def add_step(self, target: np.ndarray, forces: Forces, is_pushed: bool) -> None:
        assert self._body is not None
        self._states.append(self._body.state)
        self._targets.append(target)
        self._forces.append(forces)
        self._is_pushed |= is_pushed

    def clip(self, origin: Origin) -> Clip:
        """With physics it is a recording, which replays unless the character was pushed."""
        if len(self._poses) < 2:
            raise InputError("Nothing has been recorded yet: take a step first.")
        if self._body is None:
            poses = Poses.join(self._poses, axis=0)
            terrain = self._terrain.crop_around(poses.root_pos, _MARGIN)
            clip = Clip(
                poses.root_pos,
                poses.root_rot,
                poses.joint_rot,
                CONTROL_RATE,
                poses.contacts.round(),
                terrain,
                character=self._character.name,
                origin=origin,
            )
            return replace(clip, scores=score_clip(clip, self._character).as_dict())
        # All the terrain is kept: a crop's edges would round differently, and a replay would drift.
        controls = self._initial, np.array(self._targets), self._body.simulator.settings
        recording = recording_from(
            self._character, self._terrain, *controls, self._states, self._forces
        )
        marks = origin.settings | {PUSHED: self._is_pushed}
        clip = replace(
            recording.clip,
            origin=replace(origin, kind="recorded", settings=marks),
            scores=score_clip(recording.clip, self._character).as_dict(),
        )
        return to_clip(
            replace(recording, clip=clip, controls=None if self._is_pushed else recording.controls)
        )
