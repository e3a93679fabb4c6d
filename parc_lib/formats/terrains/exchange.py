"""Import and export a foreign terrain file. Its extension picks its format."""

import logging
import math
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import cast

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.contents import Contents
from parc_lib.formats.terrains.settings import (
    FAMILIES,
    WRITTEN,
    ExportSettings,
    ImportSettings,
    disagreement,
    export_settings_beside,
    family_of,
    import_settings_beside,
)
from parc_lib.storage.text import reading
from parc_lib.storage.whole import write_whole
from parc_lib.terrain.flatten import flattened
from parc_lib.terrain.heightfield import Terrain

_log = logging.getLogger(__name__)


def import_terrain(path: str | Path, settings: ImportSettings | None = None) -> Terrain:
    """Without `settings`, those in the YAML file beside it are used, if there is one.

    A mesh's axis and unit are logged. `import_contents` returns them.
    """
    contents = import_contents(path, settings)
    if contents.reading:
        _log.info("Read %s as %s.", path, contents.reading)
    return cast(Terrain, contents.terrain)


def import_contents(path: str | Path, settings: ImportSettings | None = None) -> Contents:
    path = Path(path)
    if (family := family_of(path)) is None:
        raise InputError(f"{path} is of no known format: try .npz, .pkl, {', '.join(FAMILIES)}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    # What overflows is refused afterwards, as not finite.
    with reading(path), np.errstate(over="ignore", invalid="ignore"):
        if path.stat().st_size == 0:
            raise InputError("It is empty.")
        read = _module_for(path).read(path, settings or import_settings_beside(path))
    return read if isinstance(read, Contents) else Contents(family, None, read)


def export_terrain(
    terrain: Terrain, path: str | Path, settings: ExportSettings | None = None
) -> None:
    """It is written as the YAML file beside it, if there is one, will have it read."""
    if (path := Path(path)).suffix.lower() not in WRITTEN:
        raise InputError(
            f"{path} is of no known format for terrain: its name should end in .npz or .pkl, "
            f"or in {', '.join(WRITTEN)}."
        )
    try:
        settings = export_settings_beside(path, settings)
        cell_size = import_settings_beside(path).cell_size or terrain.cell_size
        if family_of(path) != "mesh" and not math.isclose(
            cell_size, terrain.cell_size, rel_tol=1e-5
        ):
            raise disagreement(path, "cell_size", cell_size, f"{terrain.cell_size:g}")
        written = terrain if family_of(path) == "mesh" else flattened(terrain, keeps_grid=True)
        with write_whole(path) as stream:
            _module_for(path).write(stream, path, written, settings)
    except InputError as error:
        raise InputError(f"Cannot write {path}. {error}") from error


def _module_for(path: str | Path) -> ModuleType:
    """Imported on first use: trimesh alone takes longer than the window may to open."""
    return import_module(f"{__package__}.{family_of(path)}")
