"""The flags of `parc convert` that are about heightmaps and meshes, and how a mesh was read."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from parc_lib.cli.options import passed
from parc_lib.errors import InputError

if TYPE_CHECKING:
    from parc_lib.formats.terrains.settings import ExportSettings, ImportSettings

TerrainOnly = Annotated[
    bool, Option("--terrain-only", help="Write a clip's terrain, and leave out its motion.")
]
Scale = Annotated[
    float | None,
    Option(metavar="METRES", help="One unit of the mesh, .npy or CSV read, or else written."),
]
CellSize = Annotated[
    float | None, Option(metavar="METRES", help="The side of a cell of a heightmap or mesh read.")
]
Black = Annotated[float | None, Option(metavar="METRES", help="The height of an image's black.")]
White = Annotated[float | None, Option(metavar="METRES", help="The height of an image's white.")]
MaxSide = Annotated[
    int | None, Option(metavar="CELLS", help="Reduce a heightmap or mesh with a longer side.")
]
Heightfield = Annotated[
    bool, Option("--heightfield", help="Turn a mesh or any other solids into blocks.")
]
LeaveOut = Annotated[
    list[str] | None, Option(metavar="NAME", help="An object of the mesh; repeat, or use *.")
]
Bits = Annotated[int | None, Option(metavar="8|16", help="In a pixel of the image written.")]
Decimal = Annotated[str | None, Option(metavar="point|comma", help="A CSV's decimal mark.")]
Header = Annotated[
    str | None, Option(metavar="yes|no", help="Whether a CSV's first numbers are only labels.")
]


def terrain_settings(
    source: Path,
    target: Path,
    unit: str | None,
    up: str | None,
    **flags: Any,
) -> tuple["ImportSettings | None", "ExportSettings"]:
    """Each flag goes to the file read if that has a use for it, and else to the file written."""
    from parc_lib.formats.bvh_settings import METRES
    from parc_lib.formats.files import CAPTURE_SUFFIXES
    from parc_lib.formats.terrains import settings as kinds

    if not {source.suffix.lower(), target.suffix.lower()} & set(CAPTURE_SUFFIXES):
        if unit and (unit not in METRES or flags["scale"] is not None):
            raise InputError(f"Give --scale, or else a --unit among {', '.join(METRES)}.")
        flags |= {"up": up} | ({"scale": METRES[unit]} if unit else {})
    is_lossy = flags.pop("as_heights", False) or kinds.family_of(target) not in (None, "mesh")
    given = passed(
        flags | {"keep": "heights" if is_lossy and kinds.family_of(source) == "mesh" else None}
    )
    read = {key: given.pop(key) for key in kinds.import_keys(source) if key in given}
    for key in sorted(given.keys() - set(kinds.export_keys(target))):
        flag = "unit" if unit and key == "scale" else key.replace("_", "-")
        raise InputError(f"--{flag} has no use in reading {source} or in writing {target}.")
    writing = kinds.ExportSettings.parse(given, "The flags")
    if not read:
        return None, writing
    beside = kinds.import_settings_beside(source).model_dump()
    return kinds.ImportSettings.parse(beside | read, "The flags"), writing


@contextmanager
def mesh_readings_on_stderr() -> Iterator[None]:
    """Say which axis and unit each mesh is read with, unless a stage prints the whole log."""
    log = logging.getLogger("parc_lib.formats.terrains.exchange")
    handler, level = logging.StreamHandler(sys.stderr), log.level
    handler.addFilter(lambda _: not logging.getLogger("parc_lib").handlers)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
