"""The flags of `parc convert`, `parc info` and `parc render` that are about skinned rigs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from parc_lib.cli.capture_flags import pairs_in
from parc_lib.cli.reporting import aligned
from parc_lib.errors import InputError

if TYPE_CHECKING:
    from parc_lib.motion.clip import Clip
    from parc_lib.motion.rigs.rig import Rig

RigFile = Annotated[
    Path | None,
    Option("--rig", metavar="FILE", help="Put the motion on this .glb, .gltf, .vrm or .fbx."),
]
Roles = Annotated[
    list[str] | None,
    Option(metavar="PART=BONE", help="Of the rig, such as left_shin=Bone_07; repeat for more."),
]
Skin = Annotated[
    str | None,
    Option(
        metavar="NAME", help="Which character, where the rig or else the file read has several."
    ),
]
RootMotion = Annotated[
    str | None,
    Option(
        metavar="root|hips|in-place",
        help="What travels. By default the rig's root bone, or its hips if it has none.",
    ),
]
Events = Annotated[
    Path | None, Option(metavar="FILE", help="Also write the rig's contacts and moves as JSON.")
]


def check_flags(
    rig: Path | None, target: Path, has_takes: bool, needs: object, bars: object
) -> None:
    """`needs` is any flag that has no use without a rig, and `bars` any that has none with one."""
    if rig and bars:
        raise InputError("--rig writes the rig's own file, so it takes no --as or --terrain-only.")
    if not rig and (has_takes or needs):
        what = "Several clips in one file" if has_takes else "--role, --root-motion and --events"
        raise InputError(f"{what} need --rig.")
    if not rig and target.suffix.lower() in (".fbx", ".vrm"):
        raise InputError(f"{target} needs --rig: a character's own file, or a .glb that we wrote.")


def rig_in(
    file: Path, roles: list[str] | None = None, skin: str | None = None, target: Path | None = None
) -> "Rig":
    """Flags override the keys of the file beside it. It can be written to `target`."""
    from parc_lib.formats.rigs.files import load_rig, rig_settings_beside

    beside = rig_settings_beside(file)
    given = {"roles": beside.roles | pairs_in("--role", roles or []), "skin": skin or beside.skin}
    rig = load_rig(file, beside.parse(beside.model_dump() | given, "The flags"))
    if target:
        from parc_lib.formats.rigs.writer import check_target

        check_target(rig, target)
    return rig


def roles_summary(
    file: Path, roles: list[str] | None, skin: str | None
) -> tuple[dict[str, str], dict[str, Any]]:
    """`rig_summary` with a line for each role; or nothing, for an animation without a skin."""
    from parc_lib.formats.rigs.files import has_skin

    if not has_skin(file):
        return {}, {}
    lines, fields = rig_summary(rig := rig_in(file, roles, skin))
    return lines | {"root": fields["root_bone"] or "none"} | dict(rig.roles), fields


def rig_summary(rig: "Rig") -> tuple[dict[str, str], dict[str, Any]]:
    """Lines by their titles, and JSON fields."""
    bones, triangles, height = len(rig.model.bones), len(rig.model.triangles), rig.height
    unit = f", taking 1 unit as {rig.metres_per_unit:g} m" * (rig.metres_per_unit != 1)
    lines = {"rig": f"{rig.name}, {bones} bones, {triangles:,} triangles, {height:.2f} m{unit}"}
    if rig.missing_images:
        lines["images"] = f"not found beside it: {', '.join(rig.missing_images)}"
    root = None if rig.root is None else rig.model.names[rig.root]
    fields = {"rig": rig.name, "bones": bones, "triangles": triangles, "height": height}
    fields |= {"metres_per_unit": rig.metres_per_unit, "root_bone": root, "roles": dict(rig.roles)}
    return lines, fields | {"missing_images": rig.missing_images}


def write_on_rig(
    clips: "list[tuple[str, Clip]]",
    rig: "Rig",
    target: Path,
    to_scale: bool,
    root_motion: str | None,
    events: Path | None,
) -> tuple[str, dict[str, Any]]:
    """A take for each named clip. Returns what to print."""
    from parc_lib.formats.rigs.writer import export_on_rig, save_events
    from parc_lib.motion.casting import character_of
    from parc_lib.motion.rigs.building import sized_like
    from parc_lib.motion.rigs.settings import RigExportSettings

    names = [name for name, _ in clips]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two takes would be named {twice}. Rename one of their files.")
    settings = RigExportSettings.parse({"root_motion": root_motion or "auto"}, "The flags")
    rig = sized_like(rig, character_of(clips[0][1])) if to_scale else rig
    takes = export_on_rig(dict(clips), rig, target, settings)
    if events:
        save_events(takes, events)
    lines, fields = rig_summary(rig)
    lines = {"file": str(target)} | lines | {"root motion": takes[0]["root_motion"]}
    for one in takes:
        length = f"{one['frames']} frames at {one['fps']:g} fps, {len(one['events'])} events"
        lines[f"take {one['name']}"] = "; ".join([length, *one["not_kept"]])
    fields |= {"file": str(target), "frames": takes[0]["frames"], "fps": takes[0]["fps"]}
    lost = [phrase for one in takes for phrase in one["not_kept"]]
    return aligned(lines), fields | {"takes": takes, "not_kept": lost}
