"""Which motion ids an earlier run has made from the very inputs that this one has."""

import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from parc_lib.character.mjcf import character_in
from parc_lib.errors import InputError
from parc_lib.generator.checkpoint_folder import SHIPPED_GENERATOR, find_checkpoint
from parc_lib.pipeline.kin_gen import layout
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.kin_gen.tasks import Sources
from parc_lib.pipeline.kin_gen.terrains import source_files, terrain_inputs
from parc_lib.pipeline.stamps import SUPERSEDED, origin_in, set_aside, stamp_of
from parc_lib.storage.fingerprints import Inputs, fingerprint_of, inputs_of
from parc_lib.storage.limits import MIB
from parc_lib.storage.metrics_log import read_end
from parc_lib.storage.ownership import refuse_to_replace
from parc_lib.storage.run_folder import CONFIG, LOG, RunFolder, read_inputs, read_rows

_log = logging.getLogger(__name__)
_WITHOUT_EFFECT = (  # on a motion id's clips
    *("output_dir", "save_name", "motion_id_offset", "num_new_motions", "max_attempts", "device"),
    *("opt.output_dir", "opt.char_model", "opt.device", "opt.use_wandb", "mirror"),
)


def batch_inputs(settings: KinGenSettings, sources: Sources | None = None) -> Inputs:
    model, own = settings.mdm_model_path or SHIPPED_GENERATOR, sources or Sources()
    files = source_files(settings) if settings.procgen_mode == "FILE" else []
    return inputs_of(
        settings,
        _WITHOUT_EFFECT + ("suites",) * (settings.procgen_mode != "SUITES"),
        mdm_model_path=None if settings.only_gen else find_checkpoint(model),
        input_terrain_path=list(map(terrain_inputs, files)),
        char_model=character_in(settings.opt.char_model).mjcf,
        sources=[_code_of(one) for one in (own.terrain, own.planner) if one],
    )


def _code_of(function: Callable[..., Any]) -> Any:
    if inner := getattr(function, "func", None):  # a partial
        return _code_of(inner), repr(function.args), repr(function.keywords)  # type: ignore[attr-defined]
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return getattr(function, "__qualname__", type(function).__qualname__)


def clear_the_way(
    run: RunFolder, settings: KinGenSettings, sources: Sources | None, model: str
) -> list[int]:
    """The ids to make. What other inputs have left under their names is set aside."""
    wanted, pending, outdated, foreign = fingerprint_of(batch_inputs(settings, sources)), [], [], []
    unstamped = _first_releases(run, settings, sources)
    for motion_id in settings.motion_ids:
        stamps = {}
        for file, folder in _existing(settings, motion_id):
            origin = origin_in(file)
            stamps[file, folder] = stamp_of(origin)
            if stamp_of(origin):
                continue
            if motion_id not in unstamped:
                foreign.append(file)
            elif origin.model == model:
                stamps[file, folder] = unstamped[motion_id]
        outdated += [place for place, stamp in stamps.items() if stamp != wanted]
        is_whole = all(file.exists() for file in layout.results_of(settings, motion_id))
        if not is_whole or set(stamps.values()) != {wanted}:
            pending.append(motion_id)
    refuse_to_replace(foreign)
    for file, folder in outdated:
        set_aside(file, folder)
    if outdated:
        place = layout.dataset_folder(settings) / SUPERSEDED
        _log.warning("%d files came from other inputs, and are now in %s.", len(outdated), place)
    return pending


def _existing(settings: KinGenSettings, motion_id: int) -> Iterator[tuple[Path, Path]]:
    """Each of its clips, also those of a higher `top_k`, with the output folder that holds it."""
    if settings.only_gen:
        if (file := layout.terrain_file(settings, motion_id)).exists():
            yield file, settings.output_dir
        return
    folder = layout.dataset_folder(settings)
    for rank in count():
        one = layout.files_of_rank(settings, motion_id, rank)
        places = (one.raw, settings.output_dir), (one.clip, folder), (one.flipped, folder)
        found = [(file, home) for file, home in places if file and file.exists()]
        if not found and rank >= settings.mdm_path.top_k:
            return
        yield from found


def _first_releases(
    run: RunFolder, settings: KinGenSettings, sources: Sources | None
) -> dict[int, str]:
    """Its clips have no stamps, so its batches' configs give them, by id. Empty where in doubt."""
    stamps: dict[int, str] = {}
    for folder in run.path.parent.iterdir():
        if folder.name.rpartition("_")[0] != settings.save_name or not folder.is_dir():
            continue
        rows = read_rows(folder)
        if read_inputs(folder) is None and (folder / CONFIG).exists():
            with suppress(InputError):
                theirs = KinGenSettings.load(folder / CONFIG)
                stamps |= dict.fromkeys(theirs.motion_ids, "")
                # Each clip names its own model.
                theirs = theirs.changed(mdm_model_path=settings.mdm_model_path)
                is_mixed = b"done with another" in read_end(folder / LOG, 64 * MIB)
                stamp = "" if is_mixed else fingerprint_of(batch_inputs(theirs, sources))
                rows = [{"inputs": stamp} | row for row in rows]
                if folder == run.path:  # whose config is about to be replaced
                    run.rewrite(rows)
        stamps |= {row["motion_id"]: row["inputs"] for row in rows if "inputs" in row}
    return stamps
