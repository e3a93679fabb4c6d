"""What a file says about its clip and terrain beyond their arrays, as JSON values."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip, Origin
from parc_lib.terrain.heightfield import Terrain

_ORIGIN_KINDS = ("imported", "generated", "refined", "recorded")


def provenance_of(clip: Clip | None, terrain: Terrain | None) -> dict[str, Any]:
    """Only what differs from a plain imported clip, so that PARC's own files gain nothing."""
    values: dict[str, Any] = {}
    if clip is not None and clip.character != Clip.character:
        values["character"] = clip.character
    if clip is not None and clip.mjcf:
        values["mjcf"] = clip.mjcf
    if clip is not None and clip.scores:
        values["scores"] = clip.scores
    if clip is not None and clip.origin != Origin():
        values["origin"] = asdict(clip.origin)
    if terrain is not None and (terrain.id or terrain.revision):
        values |= {"terrain_id": terrain.id, "terrain_revision": terrain.revision}
    return values


def terrain_with_provenance(terrain: Terrain, values: dict[str, Any]) -> Terrain:
    revision = _typed(values, "terrain_revision", 0)
    return replace(terrain, id=_typed(values, "terrain_id", ""), revision=revision)


def clip_with_provenance(clip: Clip, values: dict[str, Any]) -> Clip:
    origin, scores = _typed(values, "origin", {}), _typed(values, "scores", {})
    kind = _typed(origin, "kind", "imported")
    if kind not in _ORIGIN_KINDS:
        raise InputError(f"Its origin is {kind!r:.40}, not one of {', '.join(_ORIGIN_KINDS)}.")
    if not all(isinstance(score, int | float) for score in scores.values()):
        raise InputError("Its scores should all be numbers.")
    seed = None if origin.get("seed") is None else _typed(origin, "seed", 0)
    return replace(
        clip,
        character=_typed(values, "character", Clip.character),
        mjcf=_typed(values, "mjcf", ""),
        scores=scores,
        origin=Origin(kind, _typed(origin, "model", ""), seed, _typed(origin, "settings", {})),
    )


def to_json(values: dict[str, Any]) -> str:
    return json.dumps(values, default=_json_value)


def from_json(text: Any) -> dict[str, Any]:
    try:
        values = json.loads(text)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError("Its description is not valid JSON.") from error
    if not isinstance(values, dict):
        raise InputError("Its description is not a JSON object.")
    return values


def _json_value(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"A clip's origin and scores must be JSON values, not {type(value).__name__}.")


def _typed(values: dict[str, Any], key: str, default: Any) -> Any:
    value = values.get(key, default)
    if type(value) is not type(default):
        raise InputError(f"Its {key} should be {type(default).__name__}, not {value!r:.40}.")
    return value
