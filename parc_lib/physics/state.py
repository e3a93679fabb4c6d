"""Where characters are and how they move. World metres and seconds, quaternions (x, y, z, w)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from parc_lib.character.skeleton import Character

TOUCH = 1e-5
"""Newtons. A body that the terrain pushes harder than this is in contact, as in PARC."""


class State(NamedTuple):
    """All that a simulation starts from. Each array has a row for each character."""

    root_pos: np.ndarray  # (count, 3)
    root_rot: np.ndarray  # (count, 4)
    dofs: np.ndarray  # (count, dofs)
    root_vel: np.ndarray  # (count, 3)
    root_spin: np.ndarray  # (count, 3), rad/s about the world's axes
    dof_vel: np.ndarray  # (count, dofs), rad/s about the axes of the body that the joint turns

    @classmethod
    def zeros(cls, character: Character, count: int) -> "State":
        """At rest in the zero pose, with the root at the origin."""
        widths = (3, 4, character.num_dofs, 3, 3, character.num_dofs)
        state = cls(*(np.zeros((count, width)) for width in widths))
        state.root_rot[:, 3] = 1
        return state

    @classmethod
    def joined(cls, states: Iterable["State"]) -> "State":
        return cls(*map(np.concatenate, zip(*states, strict=True)))

    def rows(self, ids: np.ndarray | list[int]) -> "State":
        return State(*(array[ids] for array in self))


class Bodies(NamedTuple):
    """What follows from a `State` for each body, in the world's axes."""

    pos: np.ndarray  # (count, bodies, 3)
    rot: np.ndarray  # (count, bodies, 4)
    vel: np.ndarray  # (count, bodies, 3)
    spin: np.ndarray  # (count, bodies, 3)
    centre: np.ndarray  # (count, 3): the whole character's centre of mass
    centre_vel: np.ndarray  # (count, 3)

    @classmethod
    def zeros(cls, character: Character, count: int) -> "Bodies":
        each = [np.zeros((count, character.num_bodies, width)) for width in (3, 4, 3, 3)]
        return cls._make([*each, np.zeros((count, 3)), np.zeros((count, 3))])


class Forces(NamedTuple):
    """What acted during a control step. Rows are characters, or the frames of a recording."""

    torque: np.ndarray  # (count, dofs), N·m: each motor's strongest of the step's substeps
    contact_force: np.ndarray  # (count, bodies, 3), N: the terrain's mean push on each body
    contact_point: np.ndarray  # (count, bodies, 3): where it pushed; 0 without a push
