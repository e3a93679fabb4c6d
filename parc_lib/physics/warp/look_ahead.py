"""The search's simulator: rollouts on MuJoCo Warp, and the steps that it keeps on MuJoCo."""

from collections.abc import Sequence

import mujoco
import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.physics.arrays import on_host
from parc_lib.physics.mujoco_batch import MujocoBatch
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.warp.batch import WarpBatch
from parc_lib.terrain.heightfield import Terrain

_BAD_ACCELERATION = int(mujoco.mjtWarning.mjWARN_BADQACC)


class LookAhead(MujocoBatch):
    """Only `step` runs on Warp. So a recording, made of measured steps, replays without a GPU."""

    def __init__(
        self,
        character: Character,
        terrains: Sequence[Terrain],
        count: int,
        settings: PhysicsSettings,
        device: str,
        threads: int = 0,
        senses_contacts: bool = True,
    ) -> None:
        super().__init__(character, terrains, count, settings, threads, senses_contacts)
        self._warp = WarpBatch(character, terrains, count, settings, device, senses_contacts)

    def step(self, targets: np.ndarray, ids: np.ndarray | None = None) -> None:
        warp, chosen, had_diverged = self._warp, self._chosen(ids), self.has_diverged
        warp.restore(self.snapshot(ids), ids)
        warp.step(targets, ids)
        self.restore(on_host(warp.snapshot(ids)), ids)
        has_diverged = had_diverged | on_host(warp.has_diverged)
        self.batch.warning[chosen, _BAD_ACCELERATION, 1] = has_diverged[chosen]
