"""What a policy that corrects the regulator also sees. It takes NumPy's arrays or torch's."""

from parc_lib.character import rotations
from parc_lib.character.rotations import Array, library_of
from parc_lib.character.skeleton import Character
from parc_lib.physics.state import State
from parc_lib.tracker.regulator.law import Advice, Regulator
from parc_lib.tracker.task.compact_observation import twins_among
from parc_lib.tracker.task.reflection import Reflection
from parc_lib.tracker.task.sensing import Rows, Senses

_LATER = 3  # frames ahead at which the terrain's pushes are seen too


def size_of(character: Character, senses: Senses) -> int:
    return 2 * character.num_dofs + 2 * 3 * len(senses.keys)


def reflection_of(character: Character, senses: Senses) -> Reflection:
    pushes = Reflection.of([1, -1, 1]).swapped(twins_among(character, senses.keys.tolist()))
    return Reflection.joined([Reflection.of_dofs(character)] * 2 + [pushes] * 2)


def observe(
    regulator: Regulator, senses: Senses, state: State, advice: Advice, rows: Rows
) -> Array:
    """The feedback, the reference's torques, and the pushes that it needs on the key bodies."""
    xp, rot = library_of(state.dofs), state.root_rot
    to_heading = rotations.about_z(-2 * xp.atan2(rot[:, 2], rot[:, 3]))[:, None, None]
    frames = xp.stack([rows.frames, xp.minimum(rows.frames + _LATER, rows.lasts)], axis=1)
    pushes = rotations.rotate(to_heading, regulator.pushes[frames[..., None], senses.keys])
    parts = [advice.offsets, regulator.effort[rows.frames], pushes]
    return xp.concat([part.reshape(len(rot), -1) for part in parts], axis=1)
