"""The flags of `parc convert` that are about BVH and AMC files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from parc_lib.errors import InputError

if TYPE_CHECKING:
    from parc_lib.formats.bvh_settings import BvhSettings

MappingFile = Annotated[
    Path | None, Option(metavar="FILE", help="YAML that says how to read a BVH or AMC file.")
]
Joints = Annotated[
    list[str] | None,
    Option(metavar="PART=JOINT", help="Such as left_shin=Bone_07; repeat for more."),
]


def bvh_settings(
    source: Path,
    target: Path,
    mapping: Path | None,
    joints: list[str],
    fps: float | None,
    axes: dict[str, str],
) -> tuple["BvhSettings | None", "BvhSettings | None"]:
    """For reading and for writing. Flags override a mapping file's keys."""
    from parc_lib.formats.bvh_settings import BvhSettings, settings_beside
    from parc_lib.formats.files import CAPTURE_SUFFIXES

    reads, writes = source.suffix.lower() in CAPTURE_SUFFIXES, target.suffix.lower() == ".bvh"
    if (mapping or joints) and not reads:
        raise InputError(f"--mapping and --joint are for BVH or AMC, which {source} is not.")
    for text in joints:
        if not all(part.strip() for part in text.partition("=")):
            raise InputError(f"--joint should be like left_shin=Bone_07, not '{text}'.")
    writing = BvhSettings.parse(axes, "The flags") if writes else None
    if not reads:
        return None, writing
    given = BvhSettings.load(mapping) if mapping else settings_beside(source)
    pairs = (text.partition("=") for text in joints)
    named = given.joints | {part.strip(): name.strip() for part, _, name in pairs}
    values = given.model_dump() | {"joints": named} | ({} if writes else axes)
    values |= {} if fps is None else {"fps": fps}
    return BvhSettings.parse(values, "The flags"), writing
