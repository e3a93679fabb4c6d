"""What every back end refuses. Arrays are NumPy's or torch's."""

from collections.abc import Sequence

import numpy as np

from parc_lib.character.rotations import Array, library_of
from parc_lib.errors import InputError
from parc_lib.terrain.heightfield import Terrain


def check_batch(count: int, terrains: Sequence[Terrain]) -> None:
    if count < 1 or not terrains:
        raise InputError("A simulator needs at least one simulation and one terrain.")


def check_start(state: Sequence[Array], terrains: np.ndarray | int, num_terrains: int) -> None:
    xp = library_of(state[0])
    if not xp.isfinite(xp.concat([part.reshape(-1) for part in state])).all():
        raise InputError("A simulation cannot start from a state that is not finite.")
    if np.min(terrains) < 0 or np.max(terrains) >= num_terrains:
        raise InputError(f"The simulator has only {num_terrains} terrains.")


def check_targets(targets: Array, shape: Sequence[int]) -> None:
    if targets.shape != shape or not library_of(targets).isfinite(targets.sum()):
        raise InputError(f"Targets must be finite, and of shape {tuple(shape)}.")
