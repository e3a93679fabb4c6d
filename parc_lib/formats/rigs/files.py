"""Open a rig, or the motion in a rig's file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from parc_lib.character.skinned import SkinnedModel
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
from parc_lib.motion.rigs.settings import RigSettings, settings_file
from parc_lib.storage.whole import write_text_whole, write_whole


@dataclass(frozen=True, eq=False)
class RigFile:
    """One character of a file, before it is known which bone is which."""

    name: str
    model: SkinnedModel
    glb: bytes
    files: Mapping[str, bytes] = field(default_factory=dict)
    missing_images: tuple[str, ...] = ()

    @classmethod
    def of(cls, file: GlbFile, name: str, skin: str) -> "RigFile":
        model = read_model(file, skin)
        if not (model.slot_skins[model.weighted_slots] >= 0).any():
            raise InputError(
                "It has no skin: no mesh in it is bound to a skeleton. "
                "Export the character together with its armature and its weights."
            )
        return cls(name, model, file.packed())

    def rig(self, settings: RigSettings) -> Rig:
        with refusing_damage():
            made = make_rig(self.model, self.name, settings)
        return replace(made, glb=self.glb, files=self.files, missing_images=self.missing_images)


def load_rig(path: str | Path, settings: RigSettings | None = None) -> Rig:
    """Without `settings`, those in `NAME.rig.yaml` beside it are used, if there is one."""
    _check_suffix(path := Path(path))
    settings = settings or rig_settings_beside(path)
    advice = (
        "A rig needs two arms and two legs, as a person has; a quadruped will not do. If it has "
        f"them, name its bones with --role PART=BONE, or in {settings_file(path).name}."
    )
    file = read_rig_file(path, settings.skin)
    with asking(path, advice):
        return file.rig(settings)


def read_rig_file(path: Path, skin: str = "") -> RigFile:
    suffix = _check_suffix(path)
    with asking(path), refusing_damage():
        file = _opened(path, with_images=True)
        read = RigFile.of(file, path.stem, skin)
        if suffix != ".fbx":
            return replace(read, files={path.stem + suffix.replace(".gltf", ".glb"): read.glb})
        notes = file.tree["asset"]["extras"][OURS]
        files = {name: (path.parent / name).read_bytes() for name in (path.name, *notes["images"])}
        return replace(read, files=files, missing_images=tuple(notes["missing"]))


def _check_suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in RIG_SUFFIXES:
        raise InputError(f"{path} is no rig: its name should end in {' or '.join(RIG_SUFFIXES)}.")
    return suffix


def save_rig(rig: Rig, folder: str | Path) -> Path:
    """Its files and its settings, from which `load_rig` makes it again. Returns what to open."""
    for name, data in rig.files.items():
        with write_whole(Path(folder, name)) as stream:
            stream.write(data)
    path = Path(folder, next(iter(rig.files)))
    write_text_whole(settings_file(path), rig.settings.as_yaml())
    return path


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
