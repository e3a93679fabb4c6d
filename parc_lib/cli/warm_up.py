"""One-off costs that commands pay before they start the clock."""

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.motion.clip import Clip
from parc_lib.motion.scores import score_clip
from parc_lib.terrain.distance import signed_distance
from parc_lib.terrain.heightfield import Terrain


def warm_up_distances() -> None:
    """Read the character, and compile the terrain distances or load them from numba's cache."""
    character, ground = humanoid(), Terrain.flat((2, 2))
    score_clip(Clip.unposed(character, np.ones((5, 3)), terrain=ground), character)
    signed_distance(ground, np.ones((1, 3)))
