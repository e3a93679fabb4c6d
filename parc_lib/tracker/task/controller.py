"""Between a simulator and a policy: observations one way, joint targets the other."""

import numpy as np

from parc_lib.errors import InputError
from parc_lib.physics.rig import rig_of
from parc_lib.physics.simulator import Simulator
from parc_lib.tracker.reference import offset_scale
from parc_lib.tracker.task import compact_observation
from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.task.reflection import Reflection
from parc_lib.tracker.task.sensing import Senses
from parc_lib.tracker.task.settings import SenseSettings

_WIDEST_RESIDUAL = 4.0  # in units of `offset_scale`, which is what an action of 1 means


class Controller:
    """`frames` has one of the motions' frames for each of the simulator's first simulations."""

    def __init__(self, motions: Motions, settings: SenseSettings) -> None:
        character = motions.character
        self.motions, self.settings = motions, settings
        self.senses, self._rig = Senses.of(character, settings), rig_of(character)
        if settings.mirror and settings.ray_num_left != settings.ray_num_right:
            raise InputError("mirror: it needs as many rays to the left as to the right.")
        rays = (1 + 2 * settings.ray_num_left) * settings.mirror
        self._seen = compact_observation.reflection_of(character, self.senses, rays)
        self._done = Reflection.of_dofs(character) if settings.mirror else None
        self.observation_size, self.action_size = len(self._seen.signs), character.num_dofs
        self._scale = _WIDEST_RESIDUAL * offset_scale(character)

    def observe(
        self, simulator: Simulator, frames: np.ndarray, ids: np.ndarray | None = None
    ) -> np.ndarray:
        """A row for each of `frames`, or only for `ids` of them."""
        motions, ids = self.motions, np.arange(len(frames)) if ids is None else ids
        frames = frames[ids]
        rows = np.empty((len(frames), self.observation_size), np.float32)
        compact_observation.observe(
            self._rig,
            self.senses,
            simulator.state,
            simulator.bodies,
            motions.reference,
            motions.atlas,
            ids,
            motions.clip_of[frames],
            frames,
            motions.last_of[frames],
            rows,
        )
        if self.settings.mirror:
            self._seen.apply(rows, motions.left_leads[frames])
        return rows

    def targets(self, actions: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """Actions are clipped to ±1."""
        actions = np.clip(actions, -1, 1)
        if self._done is not None:
            self._done.apply(actions, self.motions.left_leads[frames])
        return self.motions.reference.targets[frames] + actions * self._scale
