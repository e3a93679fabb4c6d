"""The simulator on the CPU, through MuJoCo's thread pool."""

from collections.abc import Sequence

import mujoco
import numpy as np
from mujoco.batch import Batch

from parc_lib.character.skeleton import Character
from parc_lib.physics import coordinates
from parc_lib.physics.checks import check_batch, check_start, check_targets
from parc_lib.physics.model import build_model
from parc_lib.physics.nearby import place_boxes
from parc_lib.physics.nearby_solids import NearbySolids, place_solids
from parc_lib.physics.rig import pose_bodies, rig_of
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.state import TOUCH, Bodies, Forces, State
from parc_lib.storage.machine import usable_cores
from parc_lib.terrain.atlas import Atlas
from parc_lib.terrain.heightfield import Terrain

_BAD_NUMBERS = slice(
    int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADQACC) + 1
)


def _silence_warnings() -> None:
    """A search throws away rollouts that diverge; MuJoCo would log each in the working folder."""
    config = mujoco.MjLogConfig.get()
    config.logto_file = config.logto_console = False
    config.set()


class MujocoBatch:
    """A `Simulator`. Each simulation's coordinates start where it was last reset."""

    def __init__(
        self,
        character: Character,
        terrains: Sequence[Terrain],
        count: int,
        settings: PhysicsSettings,
        threads: int = 0,
        senses_contacts: bool = True,
    ) -> None:
        check_batch(count, terrains)
        _silence_warnings()
        self.count, self.character, self.settings = count, character, settings
        self._rig, self._atlas = rig_of(character), Atlas.of([one.blocks for one in terrains])
        self._solids = NearbySolids(terrains)
        self._model = build_model(character, settings, senses_contacts)
        self.stiffness, self.damping = self._model.stiffness, self._model.damping
        self.batch = Batch(self._model.mujoco, count, min(threads or usable_cores(), count))
        self._qpos, self._qvel, self._ctrl = self.batch.qpos, self.batch.qvel, self.batch.ctrl
        self._boxes = self.batch.expand("geom_pos"), self.batch.expand("geom_size")
        self._sensed = np.zeros((count, character.num_bodies, 6))  # force, then point
        self._senses_contacts = senses_contacts
        if senses_contacts:
            self._sensed = self.batch.sensordata.reshape(self._sensed.shape)
        self._to_dofs = coordinates.velocities_to_dofs(self._rig)
        # A copy of the sensors' forces, since MuJoCo's own cannot be restored.
        self.contact_force = np.zeros((count, character.num_bodies, 3))
        self._all, self._terrains = np.arange(count), np.zeros(count, np.int64)
        self._origins = np.zeros((count, 3))
        self.state, self.bodies = State.zeros(character, count), Bodies.zeros(character, count)
        self.reset(State.zeros(character, 1))

    @property
    def has_diverged(self) -> np.ndarray:
        """(count,), since a reset or restore. MuJoCo then teleports the body to its zero pose."""
        return self.batch.warning[:, _BAD_NUMBERS, 1].any(1)

    def reset(
        self, state: State, terrains: np.ndarray | int = 0, ids: np.ndarray | None = None
    ) -> None:
        ids = self._chosen(ids)
        check_start(state, terrains, len(self._atlas.layout))
        for live, given in zip(self.state, state, strict=True):
            live[ids] = given
        self._terrains[ids], self._origins[ids] = terrains, np.round(self.state.root_pos[ids])
        self.batch.state[ids], self.batch.warning[ids] = 0, 0
        coordinates.write_state(self._rig, self.state, self._origins, ids, self._qpos, self._qvel)
        self._read(ids, has_stepped=False)

    def step(self, targets: np.ndarray, ids: np.ndarray | None = None) -> None:
        chosen = self._chosen(ids)
        self._prepare(targets, chosen)
        self.batch.step(ids, self.settings.substeps)
        self._read(chosen, has_stepped=True)

    def step_measured(self, targets: np.ndarray, ids: np.ndarray | None = None) -> Forces:
        ids = self._chosen(ids)
        self._prepare(targets, ids)
        torques, sensed = [], []
        for _ in range(self.settings.substeps):
            torques.append(self._substep_within_limits(ids))
            sensed.append(self._sensed[ids])
        self._read(ids, has_stepped=True)
        strongest = np.take_along_axis(np.array(torques), np.abs(torques).argmax(0)[None], 0)[0]
        force, point = np.split(np.array(sensed), 2, axis=-1)
        weight = np.linalg.norm(force, axis=-1, keepdims=True)
        force, weight = force * (weight > TOUCH), weight * (weight > TOUCH)
        point = (weight * (point + self._origins[ids, None])).sum(0) / (weight.sum(0) + 1e-300)
        return Forces(strongest, force.mean(0), point)

    def push(self, forces: np.ndarray) -> None:
        """Hold outside forces (count, bodies, 3), N, at the bodies' centres, until changed."""
        self.batch.xfrc_applied[:, 1:, :3] = forces

    def snapshot(self, ids: np.ndarray | None = None) -> np.ndarray:
        """Columns: the terrain, the origin (3), MuJoCo's state, and any contact forces."""
        ids = self._chosen(ids)
        parts = [self._terrains[ids], self._origins[ids], self.batch.state[ids]]
        if self._senses_contacts:  # a policy may observe them, and no state implies them
            parts.append(self.contact_force[ids].reshape(len(ids), -1))
        return np.column_stack(parts)

    def restore(self, snapshot: np.ndarray, ids: np.ndarray | None = None) -> None:
        ids = self._chosen(ids)
        self._terrains[ids], self._origins[ids] = snapshot[..., 0], snapshot[..., 1:4]
        state, forces = np.split(snapshot[..., 4:], [self.batch.state.shape[1]], axis=-1)
        self.batch.state[ids], self.batch.warning[ids] = state, 0
        self._read(ids, has_stepped=False)
        if self._senses_contacts and forces.size:
            self.contact_force[ids] = forces.reshape(-1, *self.contact_force.shape[1:])

    def _chosen(self, ids: np.ndarray | None) -> np.ndarray:
        return self._all if ids is None else self._all[ids]

    def _prepare(self, targets: np.ndarray, ids: np.ndarray) -> None:
        targets = np.ascontiguousarray(targets, np.float64)
        check_targets(targets, self.state.dofs.shape)
        coordinates.write_controls(self._rig, self.state.dofs, targets, ids, self._ctrl)
        where = (self._atlas, self._terrains, self._origins)
        place_boxes(self._rig, self.bodies, *where, ids, self._model.first_slot, *self._boxes)
        if not self._solids.is_empty:
            near = self._solids.around(self.state.root_pos[ids], self._terrains[ids])
            slots = self._model.first_slot, *self._boxes, self.batch.expand("geom_quat")
            place_solids(self._rig, self.bodies, near, *where[1:], ids, *slots)

    def _substep_within_limits(self, ids: np.ndarray) -> np.ndarray:
        """Take one substep, and return the torques that really acted.

        MuJoCo clamps a servo by the state before the substep, then integrates it implicitly, so an
        impact can draw more than the limit. Such a substep is taken again with that servo pinned
        to its limit. A far target would not do that: MuJoCo wraps a ball's to half a turn.
        """
        batch, before = self.batch, self.batch.state[ids]
        limits = self.character.dof_torque_limits * self.settings.strength
        explicit, ranges = batch.actuator_force, None
        speeds = self._qvel[ids, 6:] @ self._to_dofs
        while True:  # each pass pins another servo
            batch.step(ids)
            after = self._qvel[ids, 6:] @ self._to_dofs
            implicit = self.stiffness * batch.model.opt.timestep * after
            implicit += self.damping * (after - speeds)
            torques = explicit[ids] - implicit * (abs(explicit[ids]) < limits)
            if not (is_over := abs(torques) > limits).any():
                break
            ranges, pinned = batch.expand("actuator_forcerange"), np.sign(torques) * limits
            ranges[ids] = np.where(is_over[..., None], pinned[..., None], ranges[ids])
            batch.state[ids] = before
        if ranges is not None:
            ranges[ids] = batch.model.actuator_forcerange
        return torques

    def _read(self, ids: np.ndarray, has_stepped: bool) -> None:
        coordinates.read_state(self._rig, self._qpos, self._qvel, self._origins, ids, self.state)
        pose_bodies(self._rig, self.state, ids, self.bodies)
        if self._senses_contacts:
            self.contact_force[ids] = self._sensed[ids, :, :3] if has_stepped else 0
