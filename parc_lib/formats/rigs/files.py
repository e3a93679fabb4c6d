"""Open a rig, or the motion in a rig's file."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from parc_lib.errors import InputError
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.glb_file import OURS, GlbFile
from parc_lib.formats.questions import asking
from parc_lib.formats.rigs.fbx import read_fbx
from parc_lib.formats.rigs.model import read_model, refusing_damage
from parc_lib.formats.rigs.suffixes import RIG_SUFFIXES
from parc_lib.formats.rigs.takes import Take, read_take, takes_in, usual_take
from parc_lib.motion.rigs.building import make_rig
from parc_lib.motion.rigs.rig import Rig
from parc_lib.motion.rigs.settings import RigSettings
from parc_lib.storage.whole import write_text_whole, write_whole


def load_rig(path: str | Path, settings: RigSettings | None = None) -> Rig:
    """Without `settings`, those in `NAME.rig.yaml` beside it are used, if there is one."""
    path = Path(path)
    if (suffix := path.suffix.lower()) not in RIG_SUFFIXES:
        raise InputError(f"{path} is no rig: its name should end in {' or '.join(RIG_SUFFIXES)}.")
    settings = settings or rig_settings_beside(path)
    advice = (
        "A rig needs two arms and two legs, as a person has; a quadruped will not do. If it has "
        f"them, name its bones with --role PART=BONE, or in {settings_file(path).name}."
    )
    with asking(path, advice), refusing_damage():
        file = _opened(path, with_images=True)
        rig = rig_in(file, path.stem, settings)
        if suffix != ".fbx":
            return replace(rig, files={path.stem + suffix.replace(".gltf", ".glb"): rig.glb})
        notes = file.tree["asset"]["extras"][OURS]
        files = {name: (path.parent / name).read_bytes() for name in (path.name, *notes["images"])}
        return replace(rig, files=files, missing_images=tuple(notes["missing"]))


def rig_in(file: GlbFile, name: str, settings: RigSettings) -> Rig:
    model = read_model(file, settings.skin)
    if not (model.slot_skins[model.weighted_slots] >= 0).any():
        raise InputError(
            "It has no skin: no mesh in it is bound to a skeleton. "
            "Export the character together with its armature and its weights."
        )
    return replace(make_rig(model, name, settings), glb=file.packed())


def save_rig(rig: Rig, folder: str | Path) -> Path:
    """Its files and its settings, from which `load_rig` makes it again. Returns what to open."""
    for name, data in rig.files.items():
        with write_whole(Path(folder, name)) as stream:
            stream.write(data)
    path = Path(folder, next(iter(rig.files)))
    write_text_whole(settings_file(path), rig.settings.as_yaml())
    return path


def settings_file(rig: Path) -> Path:
    return rig.with_suffix(".rig.yaml")


def rig_settings_beside(rig: Path) -> RigSettings:
    return RigSettings.load(file) if (file := settings_file(rig)).is_file() else RigSettings()


def load_take(path: Path, settings: BvhSettings) -> Take:
    """For a caller that names the file in errors."""
    own = rig_settings_beside(path)
    with refusing_damage():
        file = _opened(path)
        model = read_model(file, settings.skin or own.skin)
        return read_take(file, model, settings.take or "", own.roles | settings.joints)


def has_skin(path: Path) -> bool:
    with asking(path), refusing_damage():
        return any("skin" in node for node in _opened(path).tree.get("nodes", []))


def list_takes(path: str | Path, skin: str = "") -> tuple[list[str], str]:
    """Their names, and the one that is read unless another is asked for; empty if none is."""
    with asking(path), refusing_damage():
        file = _opened(Path(path))
        takes = takes_in(file, read_model(file, skin or rig_settings_beside(Path(path)).skin))
        return list(takes), usual_take(takes)


def _opened(path: Path, with_images: bool = False) -> GlbFile:
    status = path.stat()
    if status.st_size == 0:
        raise InputError("It is empty.")
    if path.suffix.lower() != ".fbx":
        return GlbFile.gathered(path, with_images)
    return GlbFile(_converted(path.resolve(), status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=1)
def _converted(fbx: Path, *_version: int) -> bytes:
    """A command may ask for its rig, its list of takes and each take in turn."""
    return read_fbx(fbx).packed()
