"""Many characters simulated at once, each alone on its own terrain."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from parc_lib.character.rotations import Array
from parc_lib.character.skeleton import Character
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.state import Bodies, Forces, State
from parc_lib.terrain.heightfield import Terrain


class Simulator(Protocol):
    """`state`, `bodies` and `contact_force` are live: each call updates them. Do not write to them.

    `ids` are ascending indices of simulations, and None means all. Results are NumPy arrays from
    MuJoCo, and torch tensors on its device from MuJoCo Warp, which takes either.
    """

    count: int
    character: Character
    settings: PhysicsSettings
    stiffness: np.ndarray  # (dofs,), N·m/rad
    damping: np.ndarray  # (dofs,), N·m·s/rad
    state: State
    bodies: Bodies

    @property
    def contact_force(self) -> Array:
        """(count, bodies, 3), N: the terrain's push on each body as the last step ended."""

    @property
    def has_diverged(self) -> Array:
        """(count,): whether its numbers have blown up since it was last reset or restored."""

    def reset(
        self, state: State, terrains: np.ndarray | int = 0, ids: np.ndarray | None = None
    ) -> None:
        """Start afresh from `state`, which has a row for each of `ids`, or one for them all."""

    def step(self, targets: Array, ids: np.ndarray | None = None) -> None:
        """Servo the joints toward `targets` (count, dofs) for one control step.

        Targets are clamped to each axis's range, and torques to its motor's limit.
        """

    def step_measured(self, targets: Array, ids: np.ndarray | None = None) -> Forces:
        """A slower `step` for recordings, which watches every substep and has a row for each id.

        In an impact `step` can let a servo pass its limit for a substep. This never does.
        Otherwise the two move alike, bit for bit.
        """

    def snapshot(self, ids: np.ndarray | None = None) -> Array:
        """A row for each simulation, from which it goes on exactly as it would have."""

    def restore(self, snapshot: Array, ids: np.ndarray | None = None) -> None:
        """`snapshot` has a row for each of `ids`, or one for them all."""


def make_simulator(
    character: Character,
    terrains: Sequence[Terrain],
    count: int,
    settings: PhysicsSettings | None = None,
    warp_device: str | None = None,
    **options: Any,
) -> Simulator:
    """`count` simulations, each on the one of `terrains` that `reset` names.

    With `warp_device`, such as "cuda:0" or "cpu", MuJoCo Warp simulates them there.
    Options: `threads` (default 0, all cores), and `senses_contacts` (default true; without it
    steps are a little faster, but give no forces).
    """
    settings = settings or PhysicsSettings()
    if warp_device is None:
        from parc_lib.physics.mujoco_batch import MujocoBatch

        return MujocoBatch(character, terrains, count, settings, **options)
    from parc_lib.physics.warp.batch import WarpBatch

    options.pop("threads", None)
    return WarpBatch(character, terrains, count, settings, warp_device, **options)


def make_host_simulator(
    character: Character,
    terrains: Sequence[Terrain],
    count: int,
    settings: PhysicsSettings,
    warp_device: str | None = None,
    **options: Any,
) -> Simulator:
    """For the search: results are NumPy arrays, and only `step` runs on `warp_device`."""
    if warp_device is None:
        return make_simulator(character, terrains, count, settings, **options)
    from parc_lib.physics.warp.look_ahead import LookAhead

    return LookAhead(character, terrains, count, settings, warp_device, **options)
