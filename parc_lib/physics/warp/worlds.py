"""MuJoCo Warp's arrays and the kernels that advance them. `WarpBatch` sees them as tensors."""

import gc
import logging
from typing import Any

import mujoco_warp  # type: ignore[import-untyped]
import warp as wp
from torch import Tensor

from parc_lib.physics.model import Model
from parc_lib.physics.nearby_solids import Colliders
from parc_lib.physics.rig import Rig
from parc_lib.physics.state import State
from parc_lib.physics.warp import coordinates, nearby, nearby_solids
from parc_lib.terrain.atlas import Atlas

_log = logging.getLogger(__name__)
# Room for each simulation. Contacts come from one pool, so those two need only hold on average.
_CONTACTS, _BOX_PAIRS, _CONSTRAINTS = 128, 24, 448
_SPARE_WORLDS = 2  # in the pools, since a few simulations do not average out
_STEPS_PER_CHECK = 100  # of the room, which waits for the device
_FULL = sum(
    int(mujoco_warp.OverflowType[name])
    for name in ("NEFC", "NJMAX_NNZ", "BROADPHASE", "NARROWPHASE", "CCD", "CONTACT_MATCH")
)


class Worlds:
    """Warp's stream and torch's default one wait for each other, so neither is synchronised."""

    def __init__(
        self, model: Model, rig: Rig, atlas: Atlas, colliders: Colliders, count: int, device: str
    ) -> None:
        wp.config.log_level = max(wp.config.log_level, wp.LOG_WARNING)  # stdout is for results
        self._device, self._count, self._bodies = wp.get_device(device), count, len(rig.parents)
        self._steps, self._has_warned = 0, False
        with wp.ScopedDevice(self._device):
            own = dict.fromkeys(("geom_size", "actuator_forcerange"), count)
            self.model = mujoco_warp.put_model(model.mujoco, batch_sizes=own)
            self.model.opt.warn_overflow = 0  # it would print from the device, at every step
            pooled = count + _SPARE_WORLDS
            self.data = mujoco_warp.make_data(
                model.mujoco,
                count,
                njmax=_CONSTRAINTS,
                naconmax=_CONTACTS * pooled,
                naccdmax=_BOX_PAIRS * pooled,
            )
            self._rig = coordinates.device_rig(rig)
            self.readings = coordinates.empty_readings(count, self._bodies, model.mujoco.nu)
            self.ground = _ground(model, atlas, count)
            self._solids = nearby_solids.on_device(colliders, count, int(model.first_slot[-1]))
            self.targets = wp.zeros_like(self.data.ctrl)
            self.has_diverged = wp.zeros(count, dtype=bool)
            self._graph = self._capture()

    def write(self, ids: Tensor, state: State) -> None:
        """`state` is of contiguous tensors, with its root relative to each origin."""
        kinds = (wp.vec3, wp.quat, wp.float32, wp.vec3, wp.vec3, wp.float32)
        parts = map(wp.from_torch, (ids, *state), (wp.int64, *kinds))
        outputs = self.data.qpos, self.data.qvel
        self._launch(coordinates.write_state, len(ids), self._rig, *parts, *outputs)

    def read(self) -> None:
        given = self._rig, self.data.qpos, self.data.qvel, self.ground.origins
        self._launch(coordinates.read_state, self._count, *given, self.readings)

    def prepare(self) -> None:
        """Aim the servos at `targets`, and put boxes of terrain around the bodies."""
        each, data = (self._count, self._bodies), self.data
        aims = self.readings.dofs, self.targets, data.ctrl
        self._launch(coordinates.write_controls, each, self._rig, *aims)
        # Warp never moves the world's geoms, so their places are written straight into the data.
        boxes = self.ground, data.geom_xpos, self.model.geom_size
        self._launch(nearby.place_boxes, each, self._rig, self.readings, *boxes)
        if self._solids is not None:
            turned = *boxes, data.geom_xquat, self._solids
            self._launch(nearby_solids.place_solids, each, self._rig, self.readings, *turned)
        self._steps += 1
        if self._steps % _STEPS_PER_CHECK == 0:
            self.warn_if_full()

    def substep(self) -> None:
        with wp.ScopedDevice(self._device):
            if self._graph is None:
                self._advance()
            else:
                wp.capture_launch(self._graph)

    def warn_if_full(self) -> None:
        if not self._has_warned and (wp.to_torch(self.data.overflow) & _FULL).any():
            self._has_warned = True
            _log.warning(
                "A character had more contacts than MuJoCo Warp has room for, so some were "
                "dropped. If bodies sink into the terrain, use 'backend: mujoco'."
            )

    def _advance(self) -> None:
        data = self.data
        mujoco_warp.step(self.model, data)
        checked = data.qpos, data.qvel, data.qacc_warmstart, data.sensordata
        self._launch(coordinates.rescue, self._count, self.model.qpos0, *checked, self.has_diverged)

    def _capture(self) -> Any:
        """A substep is hundreds of small kernels, which a graph launches as one."""
        device = self._device
        can_capture = not device.is_cuda or (
            wp.is_mempool_enabled(device) and wp.is_conditional_graph_supported()
        )
        self.model.opt.graph_conditional = can_capture
        self._advance()  # compiles
        if not can_capture:
            _log.warning("Without memory pools and conditional graphs, MuJoCo Warp is much slower.")
            return None
        was_collecting = gc.isenabled()
        gc.disable()  # freeing an earlier simulator's graph would spoil the capture
        try:
            with wp.ScopedCapture() as capture:
                self._advance()
        finally:
            if was_collecting:
                gc.enable()
        return capture.graph

    def _launch(self, kernel: Any, threads: Any, *arguments: Any) -> None:
        wp.launch(kernel, threads, arguments, device=self._device)


def _ground(model: Model, atlas: Atlas, count: int) -> Any:
    ground: Any = nearby.Ground()
    slots = (count, int(model.first_slot[-1]))
    ground.heights = wp.array(atlas.heights, dtype=float)
    ground.layout = wp.array(atlas.layout, dtype=wp.float64)
    ground.terrains, ground.origins = wp.zeros(count, wp.int64), wp.zeros(count, wp.vec3)
    ground.first_slot = wp.array(model.first_slot, dtype=int)
    ground.cells, ground.tops = wp.zeros(slots, wp.vec4i), wp.zeros(slots, float)
    return ground
