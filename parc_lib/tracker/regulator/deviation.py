"""How one state differs from another, in the regulator's freedoms. NumPy's arrays or torch's."""

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations, rotations_to_dofs
from parc_lib.character.rotations import Array, library_of
from parc_lib.character.skeleton import Character
from parc_lib.physics.state import State


def deviation(character: Character, state: State, origin: State) -> Array:
    """(rows, freedoms): the shifts and turns that take `origin` to `state`."""
    now, then = (dofs_to_rotations(character, one.dofs) for one in (state, origin))
    turn = rotations.multiply(rotations.inverse(origin.root_rot), state.root_rot)
    bends = rotations_to_dofs(character, rotations.multiply(rotations.inverse(then), now))
    parts = [state.root_pos - origin.root_pos, rotations.to_exp_map(turn), bends]
    return library_of(bends).concat(parts, axis=1)


def velocities(state: State) -> Array:
    """(rows, freedoms)."""
    spin = rotations.rotate(rotations.inverse(state.root_rot), state.root_spin)
    return library_of(spin).concat([state.root_vel, spin, state.dof_vel], axis=1)
