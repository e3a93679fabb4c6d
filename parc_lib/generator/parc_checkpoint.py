"""Read a generator that PARC saved as if we had saved it."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from parc_lib.generator.model_settings import ModelSettings
from parc_lib.storage.settings import Settings, section_class

_OUR_NAMES = {
    "_obs_conv_net._net": "convolutions",
    "_obs_embed": "read_patches",
    "_in_mlp_target.model": "read_target",
    "_embed_prev_state_noise_indicator": "history_is_clean",
    "_transformer_encoder.layers": "layers",
    "_out_mlp.model": "write_frames",
    "_embed_t.time_embed": "read_level",
    "_in_mlp_gen_seq.model": "read_frames",
}


def from_parc(contents: Mapping[str, Any]) -> dict[str, Any]:
    """PARC does not record the character, so that is None."""
    config, weights = contents["cfg"], _renamed(contents["model"])
    averaged = contents.get("ema_model")
    training = {
        "step": int((contents.get("ema_meta") or {}).get("ema_step", 0)),
        "total_steps": int(config.get("epochs", 0)) * int(config.get("iters_per_epoch", 0)),
        "average": _renamed(averaged) if averaged else weights,
        "optimisers": _optimisers(contents.get("optimizer"), weights),
    }
    return {
        "character": None,
        "settings": _known_keys(ModelSettings, config) | {"architecture": "paper"},
        "mean": contents["extra"]["_mdm_features_mean"],
        "std": contents["extra"]["_mdm_features_std"],
        "weights": weights,
        "training": training,
    }


def _renamed(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Without the tables of sinusoids, which the network computes."""

    def ours(name: str) -> str:
        known = (old for old in _OUR_NAMES if name.startswith(old + "."))
        return name if (old := next(known, None)) is None else _OUR_NAMES[old] + name[len(old) :]

    return {ours(name): weight for name, weight in weights.items() if not name.endswith(".pe")}


def _optimisers(saved: Any, weights: Mapping[str, Tensor]) -> dict[str, Any]:
    """AdamW's moments are numbered, not named, so they are kept only if they all line up."""
    moments = saved.get("state") if isinstance(saved, Mapping) else None
    shapes = {index: state["exp_avg"].shape for index, state in (moments or {}).items()}
    lines_up = shapes == {index: weight.shape for index, weight in enumerate(weights.values())}
    return {"adamw": saved} if lines_up else {}


def _known_keys(kind: type[Settings], values: Mapping[str, Any]) -> dict[str, Any]:
    known = {key: value for key, value in values.items() if key in kind.model_fields}
    for key, value in known.items():
        if isinstance(value, Mapping) and (section := section_class(kind, key)):
            known[key] = _known_keys(section, value)
    return known
