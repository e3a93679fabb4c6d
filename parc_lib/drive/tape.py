"""What a driven character has done since recording began."""

from dataclasses import replace

import numpy as np

from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.drive.body import Body
from parc_lib.errors import InputError
from parc_lib.motion.casting import with_character
from parc_lib.motion.clip import PUSHED, Clip, Origin
from parc_lib.motion.scores import score_clip
from parc_lib.physics.rollout import Rollout
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.physics.state import Forces
from parc_lib.physics.stored import to_clip
from parc_lib.terrain.heightfield import Terrain

_MARGIN = 2.0  # m of terrain around a clip that was not simulated


class Tape:
    def __init__(
        self, character: Character, terrain: Terrain, pose: Poses, body: Body | None
    ) -> None:
        self._character, self._terrain = character, terrain
        self._poses, self._is_pushed = [pose], False
        # The body starts again from its own state, without the solver's memory, as a replay will.
        # All the terrain is kept: a crop's edges would round differently, and a replay would drift.
        self._rollout = Rollout(body.simulator, terrain, body.state) if body else None

    def add(self, pose: Poses) -> None:
        self._poses.append(pose)

    def add_step(self, target: np.ndarray, forces: Forces, is_pushed: bool) -> None:
        assert self._rollout is not None
        self._rollout.keep(target, forces)
        self._is_pushed |= is_pushed

    def clip(self, origin: Origin) -> Clip:
        """With physics it is a recording, which replays unless the character was pushed."""
        if len(self._poses) < 2:
            raise InputError("Nothing has been recorded yet: take a step first.")
        if self._rollout is None:
            poses = Poses.join(self._poses, axis=0)
            motion = poses.root_pos, poses.root_rot, poses.joint_rot, CONTROL_RATE
            terrain = self._terrain.crop_around(poses.root_pos, _MARGIN)
            return self._finished(Clip(*motion, poses.contacts.round(), terrain), origin)
        recording, marks = self._rollout.recording(), origin.settings | {PUSHED: self._is_pushed}
        clip = self._finished(recording.clip, replace(origin, kind="recorded", settings=marks))
        controls = None if self._is_pushed else recording.controls
        return to_clip(replace(recording, clip=clip, controls=controls))

    def _finished(self, clip: Clip, origin: Origin) -> Clip:
        clip = with_character(clip, self._character)
        return replace(clip, origin=origin, scores=score_clip(clip, self._character).as_dict())
