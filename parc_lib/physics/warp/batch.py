"""The simulator on a GPU, or on Warp's CPU device, in single precision."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import mujoco
import numpy as np
import torch
import warp as wp
from torch import Tensor

from parc_lib.character.rotations import Array
from parc_lib.character.skeleton import Character
from parc_lib.physics.arrays import on_host
from parc_lib.physics.checks import check_batch, check_start, check_targets
from parc_lib.physics.coordinates import velocities_to_dofs
from parc_lib.physics.model import build_model
from parc_lib.physics.nearby_solids import Colliders
from parc_lib.physics.rig import rig_of
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.state import TOUCH, Bodies, Forces, State
from parc_lib.physics.warp.worlds import Worlds
from parc_lib.terrain.atlas import Atlas
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.world import world_of

_VIEW: Any = wp.to_torch  # shares the memory


class WarpBatch:
    """A `Simulator` whose results are tensors on `device`. It shares snapshots with `MujocoBatch`.

    Warp steps every simulation, so stepping a few costs as much as stepping all.
    """

    def __init__(
        self,
        character: Character,
        terrains: Sequence[Terrain],
        count: int,
        settings: PhysicsSettings,
        device: str,
        senses_contacts: bool = True,
    ) -> None:
        check_batch(count, terrains)
        self.count, self.character, self.settings = count, character, settings
        model, rig = build_model(character, settings, senses_contacts), rig_of(character)
        self.stiffness, self.damping = model.stiffness, model.damping
        colliders = Colliders.of([world_of(one).colliders for one in terrains])
        ground = Atlas.of([one.blocks for one in terrains]), colliders
        self.worlds = worlds = Worlds(model, rig, *ground, count, device)
        self._device, self._num_terrains = torch.device(device), len(terrains)
        data, readings = worlds.data, worlds.readings
        self.bodies = bodies = Bodies(*(_VIEW(getattr(readings, key)) for key in Bodies._fields))
        pos, rot, vel, spin = (part[:, 0] for part in bodies[:4])
        self.state = State(pos, rot, _VIEW(readings.dofs), vel, spin, _VIEW(readings.dof_vel))
        self.has_diverged, self._targets = _VIEW(worlds.has_diverged), _VIEW(worlds.targets)
        self.contact_force = self._targets.new_zeros((count, character.num_bodies, 3))
        self._sensed = self._targets.new_zeros((count, character.num_bodies, 6))  # force, point
        self._senses_contacts = senses_contacts
        if senses_contacts:
            self._sensed = _VIEW(data.sensordata).view_as(self._sensed)
        self._terrains, self._origins = _VIEW(worlds.ground.terrains), _VIEW(worlds.ground.origins)
        self._motion = [_VIEW(part) for part in (data.qpos, data.qvel, data.qacc_warmstart)]
        _, self._qvel, self._warm_start = self._motion
        self._state_size = mujoco.mj_stateSize(model.mujoco, mujoco.mjtState.mjSTATE_INTEGRATION)
        self._to_dofs = self._tensor(velocities_to_dofs(rig))
        self._timestep = model.mujoco.opt.timestep
        self._all = torch.arange(count, device=self._device)
        self.reset(State.zeros(character, 1))

    def reset(
        self, state: State, terrains: np.ndarray | int = 0, ids: np.ndarray | None = None
    ) -> None:
        chosen, given = self._chosen(ids), [self._tensor(part, torch.float64) for part in state]
        terrains = on_host(terrains) if isinstance(terrains, Tensor) else terrains
        check_start(given, terrains, self._num_terrains)
        origins = given[0].round()
        parts = (given[0] - origins, *given[1:])
        local = State._make(part.float().expand(len(chosen), -1).contiguous() for part in parts)
        self._terrains[chosen] = self._tensor(terrains, torch.int64)
        self._origins[chosen], self._warm_start[chosen] = origins.float(), 0
        self.worlds.write(chosen, local)
        self._start_from_here(chosen)

    def step(self, targets: Array, ids: np.ndarray | None = None) -> None:
        with self._stepping(targets, ids):
            for _ in range(self.settings.substeps):
                self.worlds.substep()

    def step_measured(self, targets: Array, ids: np.ndarray | None = None) -> Forces:
        chosen, torques, sensed = self._chosen(ids), [], []
        with self._stepping(targets, ids):
            for _ in range(self.settings.substeps):
                torques.append(self._substep_within_limits()[chosen])
                sensed.append(self._sensed[chosen])
        each: Any = torch.stack(torques)
        force, point = torch.stack(sensed).chunk(2, dim=-1)
        weight = force.norm(dim=-1, keepdim=True)
        force, weight = force * (weight > TOUCH), weight * (weight > TOUCH)
        point = (weight * (point + self._origins[chosen, None])).sum(0) / (weight.sum(0) + 1e-30)
        strongest = each.take_along_dim(each.abs().argmax(0, keepdim=True), 0)[0]
        return Forces._make([strongest, force.mean(0), point])

    def push(self, forces: Array) -> None:
        """Hold outside forces (count, bodies, 3), N, at the bodies' centres, until changed."""
        _VIEW(self.worlds.data.xfrc_applied)[:, 1:, :3] = self._tensor(forces)

    def snapshot(self, ids: np.ndarray | None = None) -> Array:
        time = self._origins.new_zeros((self.count, 1))
        rest = time.expand(-1, self._state_size - 1 - sum(part.shape[1] for part in self._motion))
        parts = [self._terrains[:, None].float(), self._origins, time, *self._motion, rest]
        parts += [self.contact_force.flatten(1)] * self._senses_contacts
        return torch.cat(parts, dim=1)[self._chosen(ids)]

    def restore(self, snapshot: Array, ids: np.ndarray | None = None) -> None:
        chosen, rows = self._chosen(ids), torch.atleast_2d(self._tensor(snapshot))
        self._terrains[chosen], self._origins[chosen] = rows[:, 0].long(), rows[:, 1:4]
        at = 5  # after the terrain, the origin and the time
        for part in self._motion:
            part[chosen] = rows[:, at : (at := at + part.shape[1])]
        self._start_from_here(chosen)
        if self._senses_contacts and (forces := rows[:, 4 + self._state_size :]).numel():
            self.contact_force[chosen] = forces.unflatten(1, (-1, 3))

    def _tensor(self, values: Any, dtype: torch.dtype = torch.float32) -> Tensor:
        if isinstance(values, np.ndarray):
            values = values.copy()  # torch takes no reversed or read-only array
        return torch.as_tensor(values, dtype=dtype, device=self._device)

    def _chosen(self, ids: np.ndarray | None) -> Tensor:
        return self._all if ids is None else self._all[self._tensor(ids, torch.int64)]

    def _start_from_here(self, chosen: Tensor) -> None:
        self.has_diverged[chosen], self.contact_force[chosen] = False, 0
        _VIEW(self.worlds.data.xfrc_applied)[chosen] = 0
        self.worlds.read()

    @contextmanager
    def _stepping(self, targets: Array, ids: np.ndarray | None) -> Iterator[None]:
        """Afterwards, the simulations that are not among `ids` are put back."""
        targets = self._tensor(targets)
        check_targets(targets, self._targets.shape)
        kept = []
        if ids is not None and len(ids) < self.count:
            others = self._chosen(np.setdiff1d(np.arange(self.count), ids))
            changed = (*self._motion, self.has_diverged, self.contact_force)
            kept = [(part, others, part[others]) for part in changed]
        self._targets.copy_(targets)
        self.worlds.prepare()
        yield
        self.contact_force.copy_(self._sensed[..., :3])
        for part, others, before in kept:
            part[others] = before
        self.worlds.read()

    def _substep_within_limits(self) -> Tensor:
        """As `MujocoBatch`'s, which says why a substep may be taken again."""
        worlds, live = self.worlds, (*self._motion, self.has_diverged)
        explicit = _VIEW(worlds.data.actuator_force)
        ranges = _VIEW(worlds.model.actuator_forcerange)
        usual, before = ranges.clone(), [part.clone() for part in live]
        limits, speeds = usual[..., 1], self._qvel[:, 6:] @ self._to_dofs
        stiffness, damping = self._tensor(self.stiffness), self._tensor(self.damping)
        while True:
            worlds.substep()
            after = self._qvel[:, 6:] @ self._to_dofs
            implicit = stiffness * self._timestep * after + damping * (after - speeds)
            torques = explicit - implicit * (explicit.abs() < limits)
            is_over = (torques.abs() > limits) & (ranges[..., 0] < ranges[..., 1])
            if not is_over.any():
                break
            ranges[is_over] = (torques.sign() * limits)[is_over][:, None]
            for part, saved in zip(live, before, strict=True):
                part.copy_(saved)
        ranges.copy_(usual)
        return torques
