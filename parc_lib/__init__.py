"""Terrain-traversal motion for simulated characters.

These names do the main job. Each is imported when it is first used, since some bring torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from parc_lib.character.mjcf import humanoid as humanoid
    from parc_lib.character.mjcf import load_character as load_character
    from parc_lib.formats.files import load_clip as load_clip
    from parc_lib.formats.files import load_terrain as load_terrain
    from parc_lib.formats.files import save_clip as save_clip
    from parc_lib.formats.rigs.files import load_rig as load_rig
    from parc_lib.formats.rigs.writer import export_on_rig as export_on_rig
    from parc_lib.generator.model import load_generator as load_generator
    from parc_lib.motion.retargeting.retarget import retarget as retarget
    from parc_lib.motion.scores import score_clip as score_clip
    from parc_lib.physics.stored import to_clip as to_clip
    from parc_lib.planning.astar import plan_path as plan_path
    from parc_lib.synthesis.generate import generate as generate
    from parc_lib.synthesis.refinement.refine import refine as refine
    from parc_lib.terrain.heightfield import Terrain as Terrain
    from parc_lib.tracker.perform import perform as perform

_HOMES = {
    "Terrain": "terrain.heightfield",
    "load_terrain": "formats.files",
    "humanoid": "character.mjcf",
    "load_character": "character.mjcf",
    "plan_path": "planning.astar",
    "load_generator": "generator.model",
    "generate": "synthesis.generate",
    "refine": "synthesis.refinement.refine",
    "retarget": "motion.retargeting.retarget",
    "score_clip": "motion.scores",
    "perform": "tracker.perform",
    "to_clip": "physics.stored",
    "load_clip": "formats.files",
    "save_clip": "formats.files",
    "load_rig": "formats.rigs.files",
    "export_on_rig": "formats.rigs.writer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'parc_lib' has no attribute '{name}'")
    return getattr(import_module(f"parc_lib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
