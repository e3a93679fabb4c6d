"""Where a run keeps its checkpoints, and how PARC's are told apart. This needs no torch."""

from collections.abc import Mapping
from typing import Any

FINAL, LATEST, NUMBERED = "final_model.ckpt", "latest.ckpt", "checkpoints"


def is_parc_generator(contents: Mapping[str, Any]) -> bool:
    return {"cfg", "model", "extra"} <= set(contents)


def is_parc_tracker(contents: Mapping[str, Any]) -> bool:
    return any(str(key).startswith(("_obs_norm.", "_model._actor_layers.")) for key in contents)
