"""Files with a skeleton of their own, whose motion is retargeted as it is read."""

from dataclasses import replace
from pathlib import Path

from parc_lib.character.skeleton import Character
from parc_lib.formats import amass, amc_reader, bvh_reader
from parc_lib.formats.bvh_import import import_capture
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.contents import Contents
from parc_lib.formats.rigs.files import load_take
from parc_lib.formats.rigs.suffixes import RIG_SUFFIXES
from parc_lib.motion.clip import UNTURNED
from parc_lib.motion.retargeting.capture import Capture


def read_capture(path: Path, settings: BvhSettings) -> Capture:
    if (suffix := path.suffix.lower()) in RIG_SUFFIXES:
        return load_take(path, settings).capture
    if suffix == ".npz":
        return amass.read(path, settings.fps)[0]
    return (amc_reader if suffix == ".amc" else bvh_reader).read(path)


def read_retargeted(path: Path, character: Character, settings: BvhSettings) -> Contents:
    if (suffix := path.suffix.lower()) == ".npz":
        capture, layout = amass.read(path, settings.fps)
        is_ours = amass.OURS in amass.keys_of(path)
        return Contents(layout, import_capture(capture, character, settings, is_ours), None)
    if suffix not in RIG_SUFFIXES:
        clip = import_capture(read_capture(path, settings), character, settings)
        return Contents(suffix[1:], clip, None)
    take = load_take(path, settings)
    up = "y" if settings.up == "auto" else settings.up  # both formats say which it is
    settings = settings.changed(up=up, joints=take.roles | settings.joints)
    capture = take.capture.changed(UNTURNED, UNTURNED, take.metres_per_unit or 1)
    clip = import_capture(capture, character, settings, take.metres_per_unit is not None)
    origin = replace(clip.origin, settings=clip.origin.settings | {"take": take.name})
    return Contents("fbx" if suffix == ".fbx" else "gltf", replace(clip, origin=origin), None)
