"""Pay for compiling and loading before a clock starts, or before workers would each pay."""

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.physics.mujoco_batch import MujocoBatch
from parc_lib.storage.loop_cache import is_cached
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker import residuals
from parc_lib.tracker.perform import perform
from parc_lib.tracker.settings import SimulationSettings
from parc_lib.tracker.task import compact_observation
from parc_lib.tracker.task.controller import Controller
from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.task.settings import SenseSettings

_FAR_BELOW = Terrain.flat((2, 2), height=-10.0)


def warm_up_tracker(character: Character, settings: SimulationSettings) -> None:
    """Perform one step in mid-air. What would fail for every clip fails here."""
    clip = _in_mid_air(character)
    perform(clip, character, settings, threads=1)
    if settings.tracker == "auto":  # the policy managed that step alone
        perform(clip, character, settings.changed(tracker="search"), threads=1)


def compile_tracker() -> None:
    """Fill numba's cache for the search and the shipped policy, without torch and its memory."""
    character, settings = humanoid(), SimulationSettings(tracker="search")
    warm_up_tracker(character, settings)
    motions = Motions([_in_mid_air(character)], character, settings.physics)
    simulator = MujocoBatch(character, [_FAR_BELOW], 1, settings.physics)
    Controller(motions, SenseSettings(observation="compact")).observe(simulator, np.zeros(1, int))


def is_tracker_compiled() -> bool:
    """Going by the loops that the search and the policy each compile last."""
    return is_cached(residuals.measure) and is_cached(compact_observation.observe)


def _in_mid_air(character: Character) -> Clip:
    untouched = np.zeros((2, character.num_bodies))
    return Clip.unposed(character, np.zeros((2, 3)), contacts=untouched, terrain=_FAR_BELOW)
