"""Pay for compiling and loading before a clock starts, or before workers would each pay."""

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.perform import perform
from parc_lib.tracker.settings import SimulationSettings


def warm_up_tracker(character: Character, settings: SimulationSettings) -> None:
    """Perform one step in mid-air. What would fail for every clip fails here."""
    unturned = np.tile([0.0, 0.0, 0.0, 1.0], (2, character.num_bodies, 1))
    ground = Terrain.flat((2, 2), height=-10.0)
    clip = Clip(np.zeros((2, 3)), unturned[:, 0], unturned[:, 1:], terrain=ground)
    perform(clip, character, settings, threads=1)
    if settings.tracker == "auto":  # the policy managed that step alone
        perform(clip, character, settings.changed(tracker="search"), threads=1)
