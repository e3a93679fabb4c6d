"""What a file says about its clip and terrain beyond their arrays, as JSON values."""

import json
import sys
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip, Origin
from parc_lib.storage.limits import MAX_DESCRIPTION_BYTES, MAX_NESTING, MIB
from parc_lib.terrain.heightfield import Terrain

_ORIGIN_KINDS = ("imported", "generated", "refined", "recorded")
_DEEPEST = 3 * MAX_NESTING + 4  # a dictionary among the extras takes three levels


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
    if not all(map(_fits_a_float, scores.values())):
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
    text = json.dumps(values, default=_json_value)
    check_size(len(text))  # or the file would not open again
    return text


def check_size(size: int) -> None:
    if size > MAX_DESCRIPTION_BYTES:
        limit = f"{MAX_DESCRIPTION_BYTES // MIB} MiB"
        raise InputError(f"Its description is larger than the limit of {limit}.")


def from_json(text: Any) -> dict[str, Any]:
    check_size(len(text) if isinstance(text, str | bytes) else 0)
    try:
        values = json.loads(text)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError("Its description is not valid JSON.") from error
    if not isinstance(values, dict):
        raise InputError("Its description is not a JSON object.")
    for key, value in values.items():
        if _levels(value) > (_DEEPEST if key == "extras" else MAX_NESTING):
            raise InputError(f"Its {key:.40} is nested deeper than the limit of {MAX_NESTING}.")
    return values


def _levels(value: Any) -> int:
    levels, layer = 0, [value]
    while layer := [one for one in layer if isinstance(one, dict | list)]:
        layer = [item for one in layer for item in (one.values() if isinstance(one, dict) else one)]
        levels += 1
    return levels


def _fits_a_float(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, int) and abs(value) < sys.float_info.max)


def _json_value(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"A clip's origin and scores must be JSON values, not {type(value).__name__}.")


def _typed(values: dict[str, Any], key: str, default: Any) -> Any:
    value = values.get(key, default)
    if type(value) is not type(default):
        raise InputError(f"Its {key} should be {type(default).__name__}, not {value!r:.40}.")
    return value
