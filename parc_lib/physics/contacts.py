"""How the terrain pushes on a body. docs/physics.md gives the reasons for these constants."""

from typing import Any

import mujoco
import numpy as np

from parc_lib.character.shapes import Shape
from parc_lib.physics.settings import Contacts

_SKIN = 0.006  # m: how much of a shape yields to firm terrain. Its core does not.

SOFT: dict[str, Any] = {"solref": [0.02, 1], "solimp": [0.9, 0.99, 0.003, 0.5, 2]}
"""Between limbs, and against soft terrain."""

# Each step lifts a planted foot by half a millimetre, since its leg turns meanwhile. A skin that
# yields under the load keeps hold of the foot, where a hard one would drop it every few steps.
_BEARING = {"solref": [0.002, 6], "solimp": [0.1, 0.9, 0.005, 0.5, 2]}
_GRIP = 2.0  # how much stiffer friction is than the skin

# A contact is found only once shapes overlap, by when a fast foot is 4 cm deep. MuJoCo keeps an
# adhesive one across its gap, so with next to no adhesion it stops a core just at the surface.
_STOP = {
    "gap": 0.12,  # m: a step at 11 m/s, as of a hand that slaps a ledge
    "adhesion": 1e-9,  # N
    "solref": [-1e6, -1],  # a stiff spring with no damper, which would brake in the air
    "solimp": [0.9, 0.9, 0.001, 0.5, 2],
}


def set_options(spec: Any, contacts: Contacts) -> None:
    if contacts == "firm":
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, _GRIP
        # Otherwise Warp finds one corner of a box that is still in the air, and MuJoCo all.
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_NATIVECCD


def add_core(spec: Any, body: Any, shape: Shape, number: int) -> None:
    """The shape without its skin, which is thinner on a thin shape."""
    has_skin = np.array([True, not shape.is_round, not shape.is_round])
    size, name = shape.size - has_skin * np.minimum(_SKIN, shape.size / 2), f"parc/core{number}"
    core = body.add_geom(spec.default, name=name, size=size, contype=0, conaffinity=0, mass=0)
    core.type = getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.upper()}")
    core.pos, core.quat = shape.pos, np.roll(shape.rot, 1)
    if shape.kind == "mesh":
        spec.add_mesh(name=name, uservert=(shape.vertices * size / shape.size).ravel())
        core.meshname = name


def add_contact(spec: Any, slot: int, shape: int, contacts: Contacts) -> None:
    """Between a box of terrain and a shape of the character."""
    response = _BEARING if contacts == "firm" else SOFT
    box, friction = f"parc/slot{slot}", [1, 1, 0, 0, 0]
    spec.add_pair(geomname1=box, geomname2=f"parc/shape{shape}", friction=friction, **response)
    if contacts == "firm":
        spec.add_pair(geomname1=box, geomname2=f"parc/core{shape}", condim=1, **_STOP)
