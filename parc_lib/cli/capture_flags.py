"""The flags of `parc convert` that are about mocap and animations."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from parc_lib.cli.options import passed
from parc_lib.errors import InputError

if TYPE_CHECKING:
    from parc_lib.formats.bvh_settings import BvhSettings

MappingFile = Annotated[
    Path | None, Option(metavar="FILE", help="YAML that says how to read mocap or an animation.")
]
Joints = Annotated[
    list[str] | None,
    Option(metavar="PART=JOINT", help="Such as left_shin=Bone_07; repeat for more."),
]
Take = Annotated[
    str | None, Option(metavar="NAME", help="Which animation, of a glTF or FBX that has several.")
]


def bvh_settings(
    source: Path,
    target: Path,
    mapping: Path | None,
    joints: list[str],
    axes: dict[str, str],
    wants_motion: bool = False,
    **keys: Any,
) -> tuple["BvhSettings | None", "BvhSettings | None"]:
    """For reading and for writing. Flags override a mapping file's `keys`, unless they are None."""
    from parc_lib.formats.bvh_settings import BvhSettings, settings_beside
    from parc_lib.formats.files import is_capture

    writes, keys = target.suffix.lower() == ".bvh", passed(keys)
    is_asked = bool(mapping or joints or keys.keys() - {"fps"})
    reads = is_capture(source, wants_motion or writes or is_asked)
    if is_asked and not reads:
        raise InputError(
            "--mapping, --joint, --take and --skin are for BVH or AMC, or an animation, which "
            f"{source} is not."
        )
    writing = BvhSettings.parse(axes, "The flags") if writes else None
    if not reads:
        return None, writing
    given = BvhSettings.load(mapping) if mapping else settings_beside(source)
    named = given.joints | pairs_in("--joint", joints)
    values = given.model_dump() | {"joints": named} | ({} if writes else axes) | keys
    return BvhSettings.parse(values, "The flags"), writing


def pairs_in(flag: str, texts: list[str]) -> dict[str, str]:
    for text in texts:
        if not all(part.strip() for part in text.partition("=")):
            raise InputError(f"{flag} should be like left_shin=Bone_07, not '{text}'.")
    pairs = (text.partition("=") for text in texts)
    return {part.strip(): name.strip() for part, _, name in pairs}
